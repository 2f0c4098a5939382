import networkx as nx
import numpy as np
import pytest

from bench.graph import HIDE_NOTHING, HIDE_PAIR, Graph, Query
from bench.kernels.egos import Egos, centres
from tests.reference.subgraphs import directed_graph, random_triples


def of(network):
    return Graph.from_edges(len(network), np.array(network.edges))


def cut(graph, nodes, hops, cap, seed=0):
    return Egos.cut(graph, np.array([(node, -1) for node in nodes]), hops, cap, seed)


def arrays(egos):
    return [value.tolist() for value in vars(egos).values() if isinstance(value, np.ndarray)]


def edges_of(egos):
    target = np.repeat(egos.nodes, np.diff(egos.ptr))
    return sorted(zip(egos.nodes[egos.source].tolist(), target.tolist(), strict=True))


def with_hubs():
    """Nodes 0 and 1 have too many neighbours to be read whole under a small cap."""
    network = nx.gnm_random_graph(300, 600, seed=0)
    network.add_edges_from((hub, node) for hub in (0, 1) for node in range(hub + 1, 300, hub + 1))
    return network


@pytest.mark.parametrize("cap", [2, 5, 300])
@pytest.mark.parametrize("hops", [1, 2, 3, 5])
def test_ego_graphs_are_samples_of_networkx_s(hops, cap):
    network = with_hubs()
    for centre in (0, 1, 7, 150, 299):
        egos = cut(of(network), [centre], hops, cap)
        hop = dict(zip(egos.nodes.tolist(), egos.hop.tolist(), strict=True))
        assert len(hop) == len(egos.nodes)
        assert np.bincount(egos.hop).max() <= cap
        assert egos.degree.tolist() == [network.degree[node] for node in hop]
        kept = [(a, b) for b in hop for a in network[b] if a in hop and abs(hop[a] - hop[b]) < 2]
        assert edges_of(egos) == sorted((a, b) for a, b in kept if hop[b] < hops)
        assert hop == nx.shortest_path_length(nx.Graph(kept), centre)
        if cap == 300:
            assert hop == nx.single_source_shortest_path_length(network, centre, hops)


@pytest.mark.parametrize("cap", [2, 5, 300])
@pytest.mark.parametrize("hops", [1, 2, 4])
def test_a_hidden_link_leaves_no_trace(hops, cap):
    network = with_hubs()
    graph = of(network)
    for pair in [*list(network.edges)[::40], (0, 1), (299, 0), (1, 298)]:
        hidden, absent = (
            Egos.cut(shown, centres(Query.about(shown, pair))[0], hops, cap, 3)
            for shown in (graph, graph.without(np.array([pair])))
        )
        assert arrays(hidden) == arrays(absent)


def test_a_pair_stays_joined_while_any_of_its_edges_shows():
    triples = random_triples(0, nodes=8, edges=30)
    graph = directed_graph(triples, 8)
    asked = [
        (a, b, hidden)
        for a, b, relation in triples.tolist()
        for hidden in (relation, (relation + 1) % 3, HIDE_PAIR, HIDE_NOTHING)
    ]
    pairs, hidden = np.int32(asked)[:, :2], np.int16(asked)[:, 2]
    expected = [
        b not in graph.without(np.array([[a, b]]), np.array([what])).neighbours(a)
        for a, b, what in asked
    ]
    found = centres(Query(graph, pairs, hidden))
    assert np.array_equal(found[:, :, 0], pairs)
    assert np.array_equal(found[:, :, 1], np.where(np.c_[expected], pairs[:, ::-1], -1))


def test_a_sample_depends_on_its_centre_and_the_seed_alone():
    graph = of(with_hubs())
    together = cut(graph, [5, 0, 9, 0], 3, 4)
    for position in (1, 3):
        assert arrays(together.part(position, position + 1)[0]) == arrays(cut(graph, [0], 3, 4))
    assert arrays(cut(graph, [0], 3, 4, seed=1)) != arrays(cut(graph, [0], 3, 4))


def test_samples_are_uniform_and_keep_their_common_part():
    graph = of(nx.complete_bipartite_graph(2, 40))
    drawn = np.zeros(42)
    for seed in range(400):
        first, second = cut(graph, [0, 1], 1, 10, seed).nodes.reshape(2, -1)[:, 1:]
        assert set(first) == set(second)
        drawn[first] += 1
    assert np.abs(drawn[2:] - 100).max() < 35  # four standard deviations


def test_a_star_s_ego_graphs_stay_small():
    leaves = np.arange(1, 200_001)
    graph = Graph.from_edges(200_001, np.column_stack([0 * leaves, leaves]))
    assert np.diff(cut(graph, [0, 77], 5, 30).node_ptr).tolist() == [31, 32]


def test_only_what_reaches_a_bridge_is_broadcast():
    network = nx.path_graph(4)  # the ends are 0 and 3, and 0 also has a branch that leads nowhere
    nx.add_path(network, [0, 4, 5])
    egos = cut(of(network), [0, 3], 2, 10)
    bridges = egos.bridges(np.array([[0, 1]]))
    assert egos.nodes[bridges].tolist() == [1, 2]
    rows = np.arange(len(egos.nodes), dtype=np.uint32)
    steps = egos.broadcast(bridges, rows, len(rows)).steps
    assert [egos.nodes[step.inputs].tolist() for step in steps] == [[1], [2]]
    layers = egos.aggregation(np.array([[0, 1]]), rows, rows).layers
    assert [layer.num_targets for layer in layers] == [2, 1]


def test_like_destinations_share_a_state():
    network = nx.star_graph(6)
    network.add_edge(5, 6)
    egos = cut(of(network), [0], 2, 10)
    inputs = np.uint32([0, 1, 1, 2, 1, 1, 1])[egos.nodes]
    plan = egos.broadcast(np.ones(7, bool), inputs, 3)
    ending = dict(zip(egos.nodes.tolist(), plan.ending.tolist(), strict=True))
    assert [ending[2], ending[4], ending[6]] == [ending[1], ending[1], ending[5]]
    assert len({ending[node] for node in (0, 1, 3, 5)}) == len(plan.final) == 4
