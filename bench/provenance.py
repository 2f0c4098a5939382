"""Which code made a result."""

import dis
import inspect
import platform
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from bench.storage import digest

_PACKAGE = Path(__file__).parent
_DECISIVE = (
    "models/**/*.py",
    "kernels/*.py",
    "experiment.py",
    "graph.py",
    "metrics.py",
    "tasks/task.py",
)
_LIBRARIES = (
    "linkpred-bench",
    "torch",
    "torch-geometric",
    "numpy",
    "scipy",
    "numba",
    "scikit-learn",
    "gensim",
)


@cache
def library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    return versions


@cache
def source_fingerprint(*patterns: str) -> str:
    """A hash of the package's own files that match the patterns."""
    files = sorted(file for pattern in patterns for file in _PACKAGE.glob(pattern))
    return digest(*(file.read_bytes() for file in files))


def code_fingerprint(model: type) -> str:
    """A hash of the code that trains and scores a model.

    For a user's model it covers the helpers and plain values that the code reads, since in a
    notebook those change while the model's own cell stays the same.
    """
    reached = [part for kind in model.__mro__[:-1] for part in (kind, *_members(kind))]
    sources: dict[str, None] = {}
    values, followed = [], set()
    for part in reached:  # grows as it is read
        if not (inspect.isclass(part) or inspect.isfunction(part) or inspect.ismodule(part)):
            with suppress(TypeError, ValueError):  # neither an array nor fit for JSON
                values.append(digest(np.asarray(part) if isinstance(part, np.generic) else part))
        elif part not in followed and not _is_ours(part):
            followed.add(part)
            if not _is_installed(part):
                reached += _members(part) if inspect.isclass(part) else _read_by(part)
            sources[_source(part)] = None  # type: ignore[arg-type]
    return digest(source_fingerprint(*_DECISIVE), list(sources), values)


def _members(kind: type) -> list[Any]:
    named = vars(kind).items()
    return [_unwrapped(member) for name, member in named if callable(member) or name[:2] != "__"]


def _read_by(part: Any) -> Iterator[Any]:
    """A function's defaults, and what it takes from enclosing functions and from its module."""
    if not isinstance(part, FunctionType):
        return
    yield from (*(part.__defaults__ or ()), *(part.__kwdefaults__ or {}).values())
    for cell in part.__closure__ or ():
        with suppress(ValueError):  # not yet assigned
            yield _unwrapped(cell.cell_contents)
    for name in _global_names(part.__code__):
        yield _unwrapped(part.__globals__.get(name))


def _global_names(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _global_names(instruction.argval)


def _unwrapped(part: Any) -> Any:
    """The function within a property, a static method, a cache or a compiled kernel."""
    if isinstance(part, property):
        return part.fget
    if isinstance(part, cached_property):
        return part.func
    wraps = isinstance(part, classmethod) or (callable(part) and not inspect.isclass(part))
    return inspect.unwrap(part) if wraps else part


def _is_ours(part: Any) -> bool:
    module = part.__name__ if inspect.ismodule(part) else part.__module__ or ""
    return module.partition(".")[0] in ("bench", "builtins")


def _is_installed(part: Any) -> bool:
    """Whether it belongs to a library, whose own workings are not followed."""
    try:
        file = Path(inspect.getfile(part))
    except (OSError, TypeError):
        return False
    packaged = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
    return packaged or file.is_relative_to(sysconfig.get_path("stdlib"))


@cache
def _source(part: Any) -> str:
    """The whole file or notebook cell that defines something, as first seen.

    A file edited since it was loaded must not change the name of the code that is running.
    """
    try:
        return "".join(inspect.findsource(part)[0])
    except (OSError, TypeError):
        code = getattr(part, "__code__", None)
        return repr((code.co_code, code.co_consts, code.co_names)) if code else ""
