"""How kernels are compiled, and how their work is spread over threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

import numba
import numpy as np
from filelock import FileLock
from numba.core import event
from platformdirs import user_cache_path

from bench.stopwatch import timed
from bench.storage import digest

T = TypeVar("T")

# Reordering lets sums use vector instructions. NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: Callable[..., Any]) -> Any:
    """Compiles a serial function that releases the GIL.

    numba's own threads would fight torch's, so parallel work goes through `in_blocks`. A cached
    kernel is rebuilt only when its own file changes: keep kernels that call each other together.
    """
    compiled = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    with suppress(RuntimeError):  # nowhere to write: compile afresh in each process
        compiled.enable_caching()
    return compiled


def in_blocks(work: Callable[[slice], T], count: int, threads: int, size: int = 512) -> list[T]:
    """`work` on consecutive blocks of `count` rows, in order whatever the number of threads."""
    blocks = [slice(start, start + size) for start in range(0, max(count, 1), size)]
    first = work(blocks[0])  # on this thread, where any compiling is timed apart
    if threads == 1:
        return [first, *map(work, blocks[1:])]
    with ThreadPoolExecutor(threads) as pool:
        return [first, *pool.map(work, blocks[1:])]


@numba.njit(inline="always")
def mix(value: Any) -> np.uint64:
    """Scrambles 64 bits (the SplitMix64 finaliser): seeded randomness with no state to share."""
    bits = np.uint64(value) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


class _Compiling(event.Listener):
    """Times compiling apart, and lets one process at a time do it.

    numba's cache has no lock of its own. With this one, workers that start together compile each
    kernel once, and can't leave an index that disagrees with its data.
    """

    def __init__(self) -> None:
        install = digest(__file__)
        self._lock = FileLock(user_cache_path("linkpred-bench") / f"compiling-{install}.lock")
        self._open: list[ExitStack] = []

    def on_start(self, _: event.Event) -> None:
        held = ExitStack()
        held.enter_context(timed("compile"))
        with suppress(OSError):
            held.enter_context(self._lock)
        self._open.append(held)

    def on_end(self, _: event.Event) -> None:
        self._open.pop().close()


event.register("numba:compiler_lock", _Compiling())
