"""Which code made a result."""

import logging
import platform
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, NamedTuple, ParamSpec, TypeVar
from uuid import uuid4

from bench.footprint import Footprint, outside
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
)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

log = logging.getLogger(__name__)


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


class _Snapshot(NamedTuple):
    """A model as a command first saw it."""

    fingerprint: str
    footprint: Footprint
    outside: dict[str, str]


_snapshots: dict[type, _Snapshot] = {}
_settings: dict[str, Any] = {}  # the running command's `params`, which may name files
_before_running: dict[str, str] = {}  # a model's fingerprint, by the one that its run left it with


def code_fingerprint(model: type) -> str:
    """A hash of the code that trains and scores a model, and of all that a user's model reads.

    It holds until the command ends, so that a result is filed under what it started from.
    """
    if model not in _snapshots:
        footprint = Footprint(model)
        if footprint.hashes:  # a built-in model reads no file
            footprint.strings |= {str(v) for name, v in _settings.items() if hasattr(model, name)}
        read = outside(footprint.strings)
        found = uuid4().hex if footprint.opaque else _combined(footprint, read)
        _snapshots[model] = _Snapshot(_before_running.get(found, found), footprint, read)
    return _snapshots[model].fingerprint


def with_fresh_fingerprints(command: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Makes a command look anew at what users' models read: in a notebook, that changes."""

    @wraps(command)
    def wrapper(*args: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        params: Any = keywords.get("params") or {}
        _snapshots.clear()
        _settings.update({name.replace("-", "_"): value for name, value in params.items()})
        try:
            return command(*args, **keywords)
        finally:
            _settings.clear()
            while _snapshots:
                _review(*_snapshots.popitem())

    return wrapper


def _review(model: type, before: _Snapshot) -> None:
    """Lets the next command reuse this one's results, or says why it won't."""
    if before.footprint.opaque:
        log.warning(
            "%s reads a value that cannot be hashed, so its results are never reused (%s). "
            "Make that value inside the model.",
            *(model.__name__, before.footprint.opaque),
        )
    elif changed := outside(before.footprint.strings).items() ^ before.outside.items():
        log.warning(
            "%s may read %s, which changed meanwhile, so its results will not be reused. "
            "A file that ends in .log does not count.",
            *(model.__name__, min(changed)[0]),
        )
    elif not (after := Footprint(model)).opaque:
        # Only the model itself can have changed its values, as by filling a cache.
        _before_running[_combined(after, before.outside)] = before.fingerprint


def _combined(footprint: Footprint, read: dict[str, str]) -> str:
    return digest(source_fingerprint(*_DECISIVE), footprint.hashes, list(read.values()))
