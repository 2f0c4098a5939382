from collections import Counter

import networkx as nx
import numpy as np
import pytest

from bench.graph import Graph
from bench.kernels.walks import random_walks

NETWORK = nx.Graph([(0, 1), (0, 2), (1, 2), (1, 3), (1, 4), (3, 4), (2, 5), (0, 4)])
GRAPH = Graph.from_edges(6, np.array(NETWORK.edges))


def walk(starts, length, p=1.0, q=1.0, seed=0):
    starts = np.array(starts, np.int32)
    return random_walks(GRAPH.indptr, GRAPH.indices, starts, length, p, q, seed)


@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.25, 4), (4, 0.25), (2, 2), (0.1, 0.5), (1, 0.5)])
def test_transition_frequencies_match_p_and_q(p, q):
    walks = walk(list(range(6)) * 500, 60, float(p), float(q))
    steps = (walks[:, start : start + 58].ravel().tolist() for start in range(3))
    seen = Counter(zip(*steps, strict=True))
    assert all(NETWORK.has_edge(a, b) and NETWORK.has_edge(b, c) for a, b, c in seen)
    for before, here in NETWORK.to_directed().edges:
        onward = list(NETWORK[here])
        distance = [nx.shortest_path_length(NETWORK, before, node) for node in onward]
        weights = np.array([1 / p, 1, 1 / q])[distance]
        counts = np.array([seen[before, here, node] for node in onward])
        error = np.abs(counts / counts.sum() - weights / weights.sum())
        assert error.max() < 2 / np.sqrt(counts.sum())  # four standard errors


def test_the_first_step_is_uniform():
    shares = np.bincount(walk([1] * 8000, 2, 0.25, 4.0)[:, 1]) / 8000
    np.testing.assert_allclose(shares, [0.25, 0, 0.25, 0.25, 0.25], atol=0.02)


def test_the_seed_decides_the_walks():
    assert np.array_equal(walk([0, 1], 30), walk([0, 1], 30))
    assert not np.array_equal(walk([0, 1], 30), walk([0, 1], 30, seed=1))
