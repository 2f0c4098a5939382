from itertools import product

import networkx as nx
import numpy as np
import pytest

from bench.graph import Graph
from bench.kernels.overlaps import common_neighbours, inner_products


def test_common_neighbours_are_the_intersection_for_hubs_leaves_and_lone_nodes():
    network = nx.gnm_random_graph(70, 110, seed=0)
    network.add_edges_from((30, node) for node in range(5, 60) if node != 30)
    network.add_node(70)
    graph = Graph.from_edges(71, np.array(network.edges))
    pairs = np.array(list(product(network, network)), np.int32)
    ptr, common = common_neighbours(graph.indptr, graph.indices, pairs)
    found = [row.tolist() for row in np.split(common, ptr[1:-1])]
    assert found == [sorted(set(network[u]) & set(network[v])) for u, v in pairs]


@pytest.mark.parametrize("width", [1, 16, 37])
def test_inner_products(width):
    rng = np.random.default_rng(0)
    table, pairs = rng.random((9, width), np.float32), rng.integers(9, size=(20, 2), dtype=np.int32)
    expected = (table @ table.T)[tuple(pairs.T)]
    np.testing.assert_allclose(inner_products(table, pairs), expected, rtol=1e-5)
