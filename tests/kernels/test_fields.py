import networkx as nx
import numpy as np
import pytest

from bench.graph import Graph
from bench.kernels.fields import Sampler

NETWORK = nx.barabasi_albert_graph(120, 2, seed=0)
NETWORK.add_node(120)
GRAPH = Graph.from_edges(121, np.array(NETWORK.edges))


def star(leaves):
    return Graph.from_edges(leaves + 1, np.c_[np.zeros(leaves, int), np.arange(1, leaves + 1)])


def heard(field):
    """Each updated node's sampled neighbours."""
    rows = np.split(field.nodes[field.edges.source], field.edges.ptr[1:-1])
    return {int(node): row.tolist() for node, row in zip(field.nodes, rows, strict=False)}


@pytest.mark.parametrize("hops", [1, 2, 5])
def test_a_field_holds_the_nodes_within_reach_nearest_first(hops):
    asked = np.array([90, 120, 7, 90])
    field = Sampler(GRAPH, 1000, 0).around(asked, hops)
    distance = nx.multi_source_dijkstra_path_length(NETWORK, set(asked), cutoff=hops)
    assert sorted(field.nodes) == sorted(distance)
    assert [distance[node] for node in field.nodes] == sorted(distance.values())
    assert list(field.within) == [sum(d <= k for d in distance.values()) for k in range(hops + 1)]
    assert list(field.nodes[field.rows]) == list(asked)
    assert heard(field) == {n: sorted(NETWORK[n]) for n, d in distance.items() if d < hops}
    assert [edges.num_targets for edges in field.layers()] == list(field.within[:-1][::-1])


def test_parallel_edges_count_once():
    pairs = np.array([[0, 1], [0, 1], [1, 2]])
    graph = Graph.from_edges(3, pairs, np.array([0, 1, 0]), np.ones(2, bool))
    field = Sampler(graph, 10, 0).around(np.array([1]), 1)
    assert heard(field) == {1: [0, 2]}
    assert list(field.degree) == [2, 1, 1]


def test_a_sample_depends_on_the_node_and_the_seed_alone():
    sampler = Sampler(GRAPH, 3, 0)
    everyone = heard(sampler.around(np.arange(121), 1))
    for node, sample in everyone.items():
        assert set(sample) <= set(NETWORK[node])
        assert len(set(sample)) == len(sample) == min(3, NETWORK.degree[node])
    for asked in ([5], [77, 0, 5]):
        assert heard(sampler.around(np.array(asked), 3)).items() <= everyone.items()
    assert heard(Sampler(GRAPH, 3, 1).around(np.arange(121), 1)) != everyone


def test_every_neighbour_is_as_likely():
    graph = star(7)
    samples = [heard(Sampler(graph, 3, seed).around(np.array([0]), 1))[0] for seed in range(2000)]
    np.testing.assert_allclose(np.bincount(np.ravel(samples))[1:] / 2000, 3 / 7, atol=0.04)


def test_a_hub_is_bounded_and_its_sample_weighs_as_much_as_its_row():
    field = Sampler(star(200_000), 10, 0).around(np.array([0]), 1)
    assert len(field.nodes) == 11
    (edges,) = field.convolutions()
    assert edges.weight.sum() == pytest.approx(1 / 200_001 + 200_000 / np.sqrt(2 * 200_001))
