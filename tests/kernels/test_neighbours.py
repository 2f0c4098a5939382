import numpy as np
import pytest

from bench.graph import Graph
from bench.kernels.neighbours import are_joined


@pytest.mark.parametrize("edges", [0, 300])
@pytest.mark.parametrize("asked", [0, 200, 5000])  # fewer and more pairs than there are edges
def test_joined_pairs_are_those_of_the_adjacency_matrix(edges, asked):
    random = np.random.default_rng(0)
    links = random.integers(40, size=(edges, 2))
    matrix = np.zeros((41, 41), bool)
    matrix[*links.T] = matrix[*links.T[::-1]] = links[:, 0] != links[:, 1]
    graph, pairs = Graph.from_edges(41, links), random.integers(41, size=(asked, 2), dtype=np.int32)
    assert np.array_equal(are_joined(graph.indptr, graph.indices, pairs), matrix[*pairs.T])
