"""Scattered rows of a feature table, at a cost that does not grow with the table."""

import mmap
from typing import cast
from weakref import WeakKeyDictionary

import numpy as np
import psutil

from bench.graph import Graph
from bench.kernels.compiling import kernel
from bench.kernels.rows import LANES, empty, prefetch
from bench.storage import huge_map

AHEAD = 8  # rows that are on their way from memory

_requested: WeakKeyDictionary[Graph, np.ndarray | None] = WeakKeyDictionary()


def feature_rows(graph: Graph, nodes: np.ndarray) -> np.ndarray:
    """graph.features[nodes]"""
    assert graph.features is not None
    if (mapped := huge_map(graph.features)) is not None:
        if graph not in _requested:
            _requested[graph] = np.zeros(len(mapped), bool) if _needs_advice(mapped) else None
        if (requested := _requested[graph]) is not None:
            _request(mapped, nodes[~requested[nodes]])
            requested[nodes] = True
    return _gather(np.uint32(nodes), graph.features)


def _needs_advice(table: np.memmap) -> bool:
    """A file that fits in memory is read as quickly whole. Windows takes no advice."""
    on_disk = isinstance(table.base, mmap.mmap) and table.flags.c_contiguous
    fits = 2 * table.nbytes < psutil.virtual_memory().available
    return on_disk and not fits and hasattr(mmap, "MADV_WILLNEED")


def _request(table: np.memmap, rows: np.ndarray) -> None:
    """Has the disk read these rows' pages, all at once.

    Left to itself, the system reads far around each row, which pushes the others out of memory.
    """
    pages, size = cast(mmap.mmap, table.base), table.strides[0]
    first = len(pages) - table.nbytes  # a map starts before its array, and ends with it
    for start in (first + size * np.unique(rows).astype(np.int64)).tolist():
        within = start % mmap.PAGESIZE
        pages.madvise(mmap.MADV_WILLNEED, start - within, within + size)


@kernel
def _gather(rows: np.ndarray, table: np.ndarray) -> np.ndarray:
    out = empty(len(rows), table.shape[1])
    for target, row in enumerate(rows):
        later = rows[min(target + AHEAD, len(rows) - 1)]
        for column in range(0, table.shape[1], LANES):
            prefetch(table, (later, column))
        for column in range(table.shape[1]):
            out[target, column] = table[row, column]
    return out
