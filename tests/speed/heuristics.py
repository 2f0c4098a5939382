"""The heuristics against networkx's, on a million random pairs."""

from time import process_time

import networkx as nx
import numpy as np

from bench.graph import Graph, Query
from bench.registry import MODELS
from tests.reference.fitting import context_for

THEIRS = {
    "cn": lambda g, pairs: ((u, v, len(nx.common_neighbors(g, u, v))) for u, v in pairs),
    "jaccard": nx.jaccard_coefficient,
    "adamic-adar": nx.adamic_adar_index,
    "resource-allocation": nx.resource_allocation_index,
    "preferential-attachment": nx.preferential_attachment,
}


def measure(count: int = 1_000_000) -> list[tuple[str, float, float]]:
    network = nx.powerlaw_cluster_graph(4000, 22, 0.5, seed=0)  # about the size of Facebook's
    graph = Graph.from_edges(len(network), np.array(network.edges))
    pairs = np.random.default_rng(0).integers(len(network), size=(2 * count, 2))
    apart = nx.to_numpy_array(network, range(len(network)), bool) | np.eye(len(network), dtype=bool)
    pairs = pairs[~apart[*pairs.T]][:count]
    query, listed, rows = Query.about(graph, pairs), pairs.tolist(), []
    for name, theirs in THEIRS.items():
        model = MODELS[name](context_for(graph))
        model.predict(query[:10])  # compiles
        start = process_time()
        got = model.predict(query)
        middle = process_time()
        wanted = [score for _, _, score in theirs(network, listed)]
        rows.append((f"{name}, {count:,} pairs", process_time() - middle, middle - start))
        np.testing.assert_allclose(got, wanted, rtol=1e-9)
    return rows
