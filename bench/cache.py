"""Derived arrays on disk: computed once, memory-mapped by every process, limited in size."""

import logging
import os
import shutil
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from bench.errors import UserError

Arrays = dict[str, np.ndarray]

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    return Path(os.environ.get("BENCH_CACHE") or user_cache_path("linkpred-bench"))


def size_limit() -> float:
    """The bytes that derived arrays may take; downloads don't count."""
    text = os.environ.get("BENCH_CACHE_GB", "20")
    try:
        return float(text) * 1e9
    except ValueError:
        raise UserError(f"BENCH_CACHE_GB must be a number, not {text!r}.") from None


def cached(key: str, compute: Callable[[], Mapping[str, np.ndarray]]) -> Arrays:
    """The arrays stored under `key`, which must cover everything that decides them.

    Processes that ask at once wait for the first. A cache that can't be written only costs time.
    """
    root = cache_folder() / "derived"
    entry = root / key
    lock = FileLock(root / f"{key}.lock")
    try:
        root.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except OSError as error:
        log.warning("Working without the cache in %s: %s", root, error.strerror)
        return dict(compute())
    try:
        if (found := _open(entry)) is not None:
            return found
        arrays = dict(compute())
        try:
            _store(entry, arrays)
        except OSError as error:
            log.warning("Could not add to the cache in %s: %s", root, error)
        return _open(entry) or arrays
    finally:
        lock.release()


def _open(entry: Path) -> Arrays | None:
    try:
        arrays = {}
        for line in (entry / "contents").read_text().splitlines():
            name, stamp = line.split("\t")
            path = entry / f"{name}.npy"
            if _stamp(path) != stamp:  # compiled kernels trust their indices: never serve damage
                return None
            # Copy-on-write, since torch and numba treat read-only arrays as a different kind.
            arrays[name] = np.asarray(np.load(path, mmap_mode="c"))
        os.utime(entry)
        return arrays if len(arrays) == len(list(entry.glob("*.npy"))) else None
    except (OSError, ValueError, EOFError):
        return None


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def _store(entry: Path, arrays: Arrays) -> None:
    shutil.rmtree(entry, ignore_errors=True)
    room = size_limit() - sum(array.nbytes for array in arrays.values())
    if room < 0:
        return
    _evict(entry.parent, room)
    with tempfile.TemporaryDirectory(dir=entry.parent, ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        for name, array in arrays.items():
            np.save(folder / f"{name}.npy", array, allow_pickle=False)
        stamps = [f"{name}\t{_stamp(folder / f'{name}.npy')}" for name in arrays]
        (folder / "contents").write_text("\n".join(stamps))
        folder.rename(entry)


def _evict(root: Path, room: float) -> None:
    """Removes the entries used longest ago until the rest fit in `room`."""
    entries = []
    for entry in root.iterdir():
        with suppress(OSError):  # a lock file, or an entry that another process just removed
            size = sum(file.stat().st_size for file in entry.iterdir())
            entries.append((entry.stat().st_mtime, size, entry))
    for _, size, entry in sorted(entries, reverse=True):
        room -= size
        if room < 0:
            shutil.rmtree(entry, ignore_errors=True)
