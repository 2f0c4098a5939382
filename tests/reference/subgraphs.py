"""Enclosing subgraphs the slow way, with networkx."""

import networkx as nx
import numpy as np

from bench.graph import HIDE_PAIR, Graph


def random_triples(seed, nodes=30, edges=60, relations=3):
    rng = np.random.default_rng(seed)
    rows = np.column_stack(
        [rng.integers(nodes, size=(edges, 2)), rng.integers(relations, size=edges)]
    )
    return np.unique(rows[rows[:, 0] != rows[:, 1]], axis=0)


def directed_graph(triples, nodes=30, relations=3, **columns):
    directed = np.ones(relations, bool)
    return Graph.from_edges(nodes, triples[:, :2], triples[:, 2], directed, **columns)


def enclose(triples, relations, u, v, hidden, hops, neighbourhood):
    """({node: DRNL label}, {(source, target, type)}) around the pair."""
    kept = [
        (a, b, r)
        for a, b, r in triples.tolist()
        if (a, b, r) != (u, v, hidden) and not (hidden == HIDE_PAIR and {a, b} == {u, v})
    ]
    graph = nx.Graph([(a, b) for a, b, _ in kept])
    graph.add_nodes_from([u, v])
    near_u, near_v = (nx.single_source_shortest_path_length(graph, end, hops) for end in (u, v))
    both = near_u.keys() & near_v.keys()
    nodes = {u, v} | {
        "union": near_u.keys() | near_v.keys(),
        "overlap": both,
        "intersection": {node for node in both if near_u[node] + near_v[node] <= hops + 1},
    }[neighbourhood]

    from_u = nx.single_source_shortest_path_length(graph.subgraph(nodes - {v}), u)
    from_v = nx.single_source_shortest_path_length(graph.subgraph(nodes - {u}), v)
    labels = dict.fromkeys(nodes, 0) | {u: 1, v: 1}
    for node in from_u.keys() & from_v.keys():
        x, y = from_u[node], from_v[node]
        d = x + y
        labels[node] = min(1 + min(x, y) + (d // 2) * (d // 2 + d % 2 - 1), 63)
    inside = [(a, b, r) for a, b, r in kept if a in nodes and b in nodes]
    return labels, set(inside) | {(b, a, r + relations) for a, b, r in inside}
