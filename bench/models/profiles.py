"""Profiles: how many edges of each type a node has in the whole graph."""

import numpy as np
from scipy import sparse

from bench.graph import HIDE_PAIR, Graph, Query
from bench.kernels.neighbours import entries_between


def node_profiles(graph: Graph) -> sparse.csr_array:
    """[nodes, edge types]"""
    return _counts(graph.owners(), graph.edge_type, (graph.num_nodes, graph.num_edge_types))


def end_profiles(query: Query, profiles: sparse.csr_array) -> list[sparse.csr_array]:
    """[links, edge types] for the first ends and for the second, less each link's hidden edges."""
    graph, shape = query.graph, (len(query), query.graph.num_edge_types)
    start, stop = entries_between(graph.indptr, graph.indices, query.pairs).T
    link = np.repeat(np.arange(len(query)), stop - start)
    kind = graph.edge_type[np.arange(len(link)) + (stop - np.cumsum(stop - start))[link]]
    gone = (query.hidden[link] == HIDE_PAIR) | (query.hidden[link] == kind)
    return [
        profiles[query.pairs[:, end]] - _counts(link[gone], seen_as, shape)
        for end, seen_as in enumerate((kind[gone], graph.reverse_type[kind[gone]]))
    ]


def _counts(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    places = (rows.astype(np.int32), columns.astype(np.int32))  # scikit-learn's trees need 32 bits
    return sparse.csr_array((np.ones(len(rows), np.float32), places), shape=shape)
