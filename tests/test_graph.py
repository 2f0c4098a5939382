import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bench.graph import HIDE_NOTHING, HIDE_PAIR, Graph

DIRECTED = np.array([True, False, True])
REVERSE = {0: 3, 1: 1, 2: 4}

nodes = st.integers(0, 5)
triple_lists = st.lists(st.tuples(nodes, nodes, st.integers(0, 2)), max_size=25)


def graph_of(triples):
    rows = np.array(triples, int).reshape(-1, 3)
    return Graph.from_edges(6, rows[:, :2], rows[:, 2], DIRECTED)


def entries(graph):
    return list(zip(graph.owners(), graph.indices, graph.edge_type, strict=True))


def both_ways(triples):
    return {seen for a, b, r in triples if a != b for seen in [(a, b, r), (b, a, REVERSE[r])]}


@given(triple_lists)
def test_rows_are_sorted_and_distinct(triples):
    graph = graph_of(triples)
    assert entries(graph) == sorted(both_ways(triples))
    plain = nx.empty_graph(6)
    plain.add_edges_from((a, b) for a, b, _ in triples if a != b)
    assert graph.degree.tolist() == [plain.degree[node] for node in range(6)]
    assert [graph.neighbours(node).tolist() for node in plain] == [sorted(plain[n]) for n in plain]


@given(triple_lists, st.lists(st.tuples(nodes, nodes, st.integers(HIDE_NOTHING, 2)), max_size=6))
def test_without_removes_just_what_is_hidden(triples, hidden):
    rows = np.array(hidden, int).reshape(-1, 3)
    left = both_ways(triples) - both_ways(row for row in hidden if row[2] >= 0)
    pairs = [{a, b} for a, b, kind in hidden if kind == HIDE_PAIR]
    expected = sorted(entry for entry in left if set(entry[:2]) not in pairs)
    assert entries(graph_of(triples).without(rows[:, :2], rows[:, 2])) == expected


@given(triple_lists, triple_lists)
def test_the_fingerprint_follows_the_content(one, other):
    same = graph_of(one).fingerprint == graph_of(other).fingerprint
    assert same == (both_ways(one) == both_ways(other))
    assert graph_of(one).fingerprint == graph_of(one[::-1]).fingerprint
