from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from bench.datasets.assembly import assemble
from bench.prediction.candidates import Candidates


def candidates_of(pairs, nodes, targets=None, **rest):
    dataset = assemble("test", pd.RangeIndex(nodes), np.array(pairs), **rest)
    return Candidates(dataset, targets, threads=1)


def as_set(pairs):
    return {tuple(sorted(pair)) for pair in np.asarray(pairs).tolist()}


def everything(candidates, node=None):
    (pairs, _), complete = candidates.search(lambda some: np.zeros(len(some)), 10_000, node)
    assert complete
    assert len(as_set(pairs)) == len(pairs)
    return as_set(pairs)


def test_a_small_graph_offers_all_of_its_non_links():
    network = nx.karate_club_graph()
    candidates = candidates_of(network.edges, 34)
    assert everything(candidates) == as_set(list(nx.non_edges(network)))
    assert everything(candidates, 3) == as_set([(3, v) for v in nx.non_neighbors(network, 3)])


def test_two_sides_are_joined_only_across():
    candidates = candidates_of([(0, 3), (1, 3), (1, 4), (2, 4)], 5)
    assert everything(candidates) == {(0, 4), (2, 3)}
    assert as_set(candidates.by_proximity(5)[0]) == {(0, 4), (2, 3)}
    assert candidates.oriented(np.array([[4, 0], [2, 3]])).tolist() == [[0, 4], [2, 3]]


def test_only_links_to_predict_and_known_non_links_settle_a_pair():
    candidates = candidates_of(
        [(0, 3), (1, 4), (1, 5), (0, 4), (2, 6), (0, 6)],
        7,
        ["treats"],
        relations=[0, 0, 0, 1, 1, 1],
        relation_names=("treats", "other"),
        node_type=np.array([0, 0, 0, 1, 1, 1, 2], np.int16),
        non_links=np.array([[0, 5]]),
    )
    assert everything(candidates) == {(0, 4), (1, 3)}
    # A drug that treats nothing yet can still be asked about.
    assert everything(candidates, 2) == {(2, 3), (2, 4), (2, 5)}
    assert as_set(candidates.by_proximity(1, 2)[0]) <= {(2, 3), (2, 4), (2, 5)}
    assert candidates.oriented(np.array([[3, 2]])).tolist() == [[2, 3]]


@pytest.mark.parametrize("node", [None, 7])
def test_proximity_equals_the_matrix_formula(node):
    network = nx.powerlaw_cluster_graph(60, 3, 0.4, seed=0)
    adjacency = nx.to_numpy_array(network, range(60))
    spread = adjacency / adjacency.sum(1, keepdims=True)
    matrix = adjacency @ spread + adjacency @ spread @ spread
    wanted = [matrix[pair] for pair in nx.non_edges(network) if node is None or node in pair]
    pairs, proximity = candidates_of(network.edges, 60).by_proximity(15, node)
    np.testing.assert_allclose(proximity, sorted(wanted, reverse=True)[:15])
    np.testing.assert_allclose(proximity, matrix[*pairs.T])


@pytest.mark.parametrize("two_sided", [False, True])
@pytest.mark.parametrize("measure", ["walks", "share", "degrees"])
def test_a_tenth_of_the_pairs_holds_most_of_the_best(measure, two_sided):
    edges = np.array(nx.powerlaw_cluster_graph(300, 3, 0.5, seed=0).edges)
    edges[:, 1] += 300 * two_sided
    adjacency = np.zeros((600, 600))
    adjacency[*edges.T] = adjacency[*edges.T[::-1]] = 1
    degrees = np.outer(adjacency.sum(0), adjacency.sum(0))
    walks = np.linalg.matrix_power(adjacency, 2 + two_sided)
    matrix = {"walks": walks, "share": walks / np.maximum(degrees, 1), "degrees": degrees}[measure]
    free = np.array(list(combinations(range(600), 2)))
    free = free[(adjacency[*free.T] == 0) & (degrees[*free.T] > 0)]
    free = free[(free[:, 0] < 300) & (free[:, 1] >= 300)] if two_sided else free

    search = candidates_of(edges, 600).search(lambda some: matrix[*some.T], len(free) // 10)
    (pairs, scores), complete = search
    assert not complete
    assert len(as_set(pairs)) == len(pairs) == len(free) // 10
    assert as_set(pairs) <= as_set(free)
    assert (scores >= np.sort(matrix[*free.T])[-30]).sum() >= 27


def test_a_node_without_links_meets_those_with_like_features():
    features = np.eye(2, dtype=np.float32)[np.isin(np.arange(201), [150, 200]).astype(int)]
    candidates = candidates_of(nx.path_graph(200).edges, 201, features=features)
    (pairs, _), _ = candidates.search(lambda some: np.zeros(len(some)), 20, node=200)
    assert (150, 200) in as_set(pairs)


@pytest.mark.parametrize("shape", ["ring", "star"])
def test_a_graph_of_200_000_nodes_is_not_enumerated(shape):
    nodes = np.arange(200_000)
    edges = np.column_stack([nodes, np.roll(nodes, 1) * (shape == "ring")])
    edges[::2] = edges[::2, ::-1]
    (pairs, _), _ = candidates_of(edges, 200_000).search(lambda some: np.zeros(len(some)), 1000)
    assert len(as_set(pairs)) == 1000
