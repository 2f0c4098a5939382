import numpy as np
import pytest

from bench.graph import HIDE_NOTHING, HIDE_PAIR, Graph, Query
from bench.kernels.subgraphs import Recipe, Subgraphs
from bench.models.labelling import double_radius
from tests.reference.subgraphs import directed_graph, enclose, random_triples


def cut(graph, pairs, hidden=HIDE_PAIR, hops=2, neighbourhood="union", cap=1000, seed=0, threads=1):
    pairs = np.array(pairs, np.int32).reshape(-1, 2)
    query = Query(graph, pairs, np.broadcast_to(hidden, len(pairs)).astype(np.int16))
    recipe = Recipe(hops, neighbourhood, cap, seed, double_radius(), graph.edge_attribute)
    return Subgraphs.cut(query, recipe, threads)


def spelt_out(graph, subgraphs, link):
    batch = subgraphs.batch(graph, np.array([link]))
    nodes, edges = batch.nodes, batch.edges
    found = list(zip(nodes[edges.source], nodes[edges.target], edges.type, strict=True))
    assert len(found) == len(set(found))
    return dict(zip(nodes, batch.label, strict=True)), set(found)


def same(a, b):
    return all(map(np.array_equal, vars(a).values(), vars(b).values()))


def star(leaves):
    return Graph.from_edges(leaves + 1, np.column_stack([[0] * leaves, np.arange(leaves) + 1]))


@pytest.mark.parametrize("neighbourhood", ["union", "intersection", "overlap"])
@pytest.mark.parametrize("hide", ["pair", "triple", "none"])
@pytest.mark.parametrize(("seed", "hops", "edges"), [(0, 1, 200), (1, 2, 60), (2, 3, 35)])
def test_equals_networkx(neighbourhood, hide, seed, hops, edges):
    triples = random_triples(seed, edges=edges)
    graph = directed_graph(triples)
    asked = np.r_[triples[::4], random_triples(seed + 9, edges=8)]
    hidden = {"pair": HIDE_PAIR, "triple": asked[:, 2], "none": HIDE_NOTHING}[hide]
    hidden = np.broadcast_to(hidden, len(asked))
    subgraphs = cut(graph, asked[:, :2], hidden, hops, neighbourhood)
    for link, (u, v, _) in enumerate(asked.tolist()):
        expected = enclose(triples, 3, u, v, hidden[link], hops, neighbourhood)
        assert spelt_out(graph, subgraphs, link) == expected


def test_a_hub_in_a_small_subgraph_equals_networkx():
    spokes = [(0, leaf, leaf % 3) for leaf in range(1, 300)]
    triples = np.array([*spokes, (1, 0, 2), (1, 2, 0), (2, 3, 1)])
    graph = directed_graph(triples, 300)
    for u, v, hidden in [(1, 3, HIDE_PAIR), (0, 1, 1), (0, 1, HIDE_PAIR)]:
        subgraphs = cut(graph, [u, v], hidden, 1, "intersection")
        expected = enclose(triples, 3, u, v, hidden, 1, "intersection")
        assert spelt_out(graph, subgraphs, 0) == expected


def test_labels_on_a_fan():
    edges = [(0, 2), (0, 3), (0, 4), (0, 5), (2, 3), (3, 4), (4, 5), (1, 2), (0, 6)]
    graph = Graph.from_edges(7, np.array(edges))
    labels, _ = spelt_out(graph, cut(graph, [0, 1], hops=1), 0)
    assert [labels[node] for node in range(7)] == [1, 1, 2, 3, 4, 6, 0]


def test_labels_are_capped():
    rim = np.arange(2, 66)
    edges = [(1, 2), *((0, node) for node in rim), *((node, node + 1) for node in rim[:-1])]
    assert cut(Graph.from_edges(66, np.array(edges)), [0, 1], hops=1).label.max() == 63


def test_a_hidden_edge_is_no_short_cut():
    square = Graph.from_edges(4, np.array([(0, 1), (1, 2), (2, 3), (3, 0)]))
    labels, edges = spelt_out(square, cut(square, [0, 1]), 0)
    assert labels == {0: 1, 1: 1, 2: 3, 3: 3}
    assert len(edges) == 6


@pytest.mark.parametrize("neighbourhood", ["union", "intersection"])
@pytest.mark.parametrize("cap", [2, 5, 1000])
def test_a_links_own_edges_leave_no_trace_even_in_a_sample(neighbourhood, cap):
    rest = random_triples(3, nodes=60, edges=2500)
    rest = rest[~np.isin(rest[:, :2], [4, 9]).all(1)]
    variants = [[], [(4, 9, 0)], [(4, 9, 2)], [(4, 9, 1), (9, 4, 0)]]
    graphs = [directed_graph(np.array([*rest, *own]), 60) for own in variants]
    first, *others = (cut(g, [4, 9], neighbourhood=neighbourhood, cap=cap) for g in graphs)
    assert all(same(first, other) for other in others)


def test_hubs_are_capped_by_a_seeded_sample():
    graph, pairs = star(200_000), [(1, 2), (0, 5), (7, 9)]
    subgraphs = cut(graph, pairs, cap=50)
    assert np.diff(subgraphs.node_ptr).tolist() == [53, 52, 53]
    assert same(subgraphs, cut(graph, pairs, cap=50))
    assert not same(subgraphs, cut(graph, pairs, cap=50, seed=1))
    assert spelt_out(graph, subgraphs, 2) == spelt_out(graph, cut(graph, (7, 9), cap=50), 0)


def test_a_cap_keeps_common_neighbours():
    edges = [(0, leaf) for leaf in range(2, 150)] + [(1, 70), (1, 140)]
    assert {70, 140} <= set(
        cut(Graph.from_edges(150, np.array(edges)), [0, 1], hops=1, cap=10).nodes
    )


def test_a_capped_overlap_keeps_the_ends_joined_to_it():
    far = [(hub, leaf) for hub in (2, 3) for leaf in range(5, 150)]
    graph = Graph.from_edges(150, np.array([(0, 2), (1, 3), (0, 4), (1, 4), *far]))
    nodes = cut(graph, [0, 1], neighbourhood="overlap", cap=10).nodes
    assert len(nodes) == 22 and 4 in nodes


def test_threads_change_nothing():
    nodes = np.arange(200_000)
    ring = Graph.from_edges(len(nodes), np.column_stack([nodes, np.roll(nodes, 1)]))
    pairs = np.column_stack([nodes[:2000], nodes[:2000] + 1 + nodes[:2000] % 7])
    one, two = cut(ring, pairs), cut(ring, pairs, threads=2)
    assert same(one, two)
    assert same(one.merged(ring), two.merged(ring, threads=2))


def test_like_nodes_merge_and_node_types_keep_them_apart():
    graph = star(9)
    merged = cut(graph, [1, 2]).merged(graph)
    assert merged.copies.tolist() == [2, 1, 7]
    assert merged.count.tolist() == [1, 2, 7, 1]
    typed = Graph(**vars(star(9)) | {"node_type": np.int16([0] * 7 + [1] * 3)})
    assert cut(typed, [1, 2]).merged(typed).copies.tolist() == [2, 1, 4, 3]
