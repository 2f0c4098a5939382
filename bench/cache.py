"""Derived arrays on disk: computed once, memory-mapped by every process, limited in size."""

import logging
import math
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from bench.errors import UserError

Arrays = dict[str, np.ndarray]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Blocks:
    """An array too large for memory, which `rows` makes a block at a time."""

    shape: tuple[int, ...]
    dtype: np.dtype
    rows: Callable[[], Iterable[np.ndarray]]

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def write(self, file: BinaryIO) -> None:
        # Not through a map, whose pages would all count as resident.
        for block in self.rows():
            file.write(np.ascontiguousarray(block, self.dtype).data)
        file.flush()


Computed = Mapping[str, np.ndarray | Blocks]


def cache_folder() -> Path:
    return Path(os.environ.get("BENCH_CACHE") or user_cache_path("linkpred-bench"))


def size_limit() -> float:
    """The bytes that derived arrays may take; downloads don't count."""
    text = os.environ.get("BENCH_CACHE_GB", "20")
    try:
        return float(text) * 1e9
    except ValueError:
        raise UserError(f"BENCH_CACHE_GB must be a number, not {text!r}.") from None


def cached(key: str, compute: Callable[[], Computed]) -> Arrays:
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
        return _uncached(compute())
    try:
        if (found := _open(entry)) is not None:
            return found
        arrays = compute()
        try:
            _store(entry, arrays)
        except OSError as error:
            log.warning("Could not add to the cache in %s: %s", root, error)
        return _open(entry) or _uncached(arrays)
    finally:
        lock.release()


def _uncached(arrays: Computed) -> Arrays:
    return {
        name: _spilled(array) if isinstance(array, Blocks) else array
        for name, array in arrays.items()
    }


def _spilled(array: Blocks) -> np.ndarray:
    """The array in a nameless file, which lasts as long as its map."""
    try:
        with tempfile.TemporaryFile() as file:
            array.write(file)
            return np.asarray(np.memmap(file, array.dtype, "c", shape=array.shape))
    except OSError as error:
        raise UserError(
            f"Neither the cache nor {tempfile.gettempdir()} can take {array.nbytes / 1e9:.1f} GB: "
            f"{error.strerror}. See BENCH_CACHE and BENCH_CACHE_GB."
        ) from error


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


def _store(entry: Path, arrays: Computed) -> None:
    shutil.rmtree(entry, ignore_errors=True)
    room = size_limit() - sum(array.nbytes for array in arrays.values())
    if room < 0:
        return
    _evict(entry.parent, room)
    with tempfile.TemporaryDirectory(dir=entry.parent, ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        for name, array in arrays.items():
            _save(folder / f"{name}.npy", array)
        stamps = [f"{name}\t{_stamp(folder / f'{name}.npy')}" for name in arrays]
        (folder / "contents").write_text("\n".join(stamps))
        folder.rename(entry)


def _save(path: Path, array: np.ndarray | Blocks) -> None:
    if not isinstance(array, Blocks):
        np.save(path, array, allow_pickle=False)
        return
    header = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        array.write(file)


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
