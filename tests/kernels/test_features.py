import mmap
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from bench import storage
from bench.graph import Graph
from bench.kernels.features import feature_rows

TABLE = np.random.default_rng(0).random((3000, 37), np.float32)
NODES = np.array([2999, 0, 5, 5, 1234, 26, 27], np.int32)


def holding(features):
    return Graph.from_edges(len(TABLE), np.array([[0, 1]]), features=features)


@pytest.mark.parametrize("table", [TABLE, np.asfortranarray(TABLE), TABLE[::-1, ::2]])
@pytest.mark.parametrize("nodes", [NODES, NODES[:0]])
def test_gives_the_rows_in_any_layout(table, nodes):
    assert np.array_equal(feature_rows(holding(table), nodes), table[nodes])


@pytest.mark.skipif(not hasattr(mmap, "MADV_WILLNEED"), reason="the system takes no advice")
@pytest.mark.parametrize(("layout", "memory"), [("C", 1e5), ("F", 1e5), ("C", 1e9)])
def test_a_file_beyond_memory_is_asked_once_for_each_row(tmp_path, monkeypatch, layout, memory):
    asked = []

    class Listening(mmap.mmap):
        def madvise(self, option, start, length):
            super().madvise(option, start, length)
            asked.append(self[start : start + length])

    monkeypatch.setattr(mmap, "mmap", Listening)
    monkeypatch.setattr(storage, "HUGE", 1000)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=memory))
    np.save(tmp_path / "features.npy", np.asarray(TABLE, order=layout))
    graph = holding(np.asarray(np.load(tmp_path / "features.npy", mmap_mode="c")))
    for nodes in (NODES[:4], NODES):
        assert np.array_equal(feature_rows(graph, nodes), TABLE[nodes])
    rows = [TABLE[node].tobytes() for node in set(NODES) if (layout, memory) == ("C", 1e5)]
    assert sorted(pages[-len(TABLE[0].tobytes()) :] for pages in asked) == sorted(rows)
