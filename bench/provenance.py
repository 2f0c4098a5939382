"""Which code made a result."""

import inspect
import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from bench.storage import digest

_PACKAGE = Path(__file__).parent
_DECISIVE = ("models/**/*.py", "kernels/*.py", "experiment.py", "graph.py", "metrics.py")
_LIBRARIES = (
    "linkpred-bench",
    "torch",
    "torch-geometric",
    "numpy",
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
    """A hash of the code that trains and scores a model, a plug-in's source included."""
    return _as_first_seen(model)


@cache
def _as_first_seen(model: type) -> str:
    """A file edited since it was loaded must not change the name of the code that is running."""
    members = [member for kind in model.__mro__[:-1] for member in (kind, *vars(kind).values())]
    sources = dict.fromkeys(_outside_source(member) for member in members)
    return digest(source_fingerprint(*_DECISIVE), list(sources))


def _outside_source(member: Any) -> str:
    """The whole file or notebook cell that defines a user's class or function."""
    member = member.__func__ if isinstance(member, staticmethod | classmethod) else member
    if not (inspect.isclass(member) or inspect.isfunction(member)):
        return ""
    if (member.__module__ or "").partition(".")[0] in ("bench", "builtins"):
        return ""
    try:
        return "".join(inspect.findsource(member)[0])
    except (OSError, TypeError):
        code = getattr(member, "__code__", None)
        return repr((code.co_code, code.co_consts, code.co_names)) if code else ""
