"""PaGNN against stock PyG parts, and its inference cache against no cache.

The baseline is handed our sampled ego graphs ready-made. Our times include cutting them.
"""

from dataclasses import replace

import networkx as nx
import numpy as np

from bench.graph import Graph, Query
from bench.models.pagnn import PaGNN
from tests.reference.pagnn import as_data, stock_twin
from tests.speed._against_pyg import default_model, links_and_non_links, race, train_and_score


def graphs():
    """The sizes of Facebook (twice), Cora and Power."""
    rng = np.random.default_rng(0)
    profiles, words = rng.random((4050, 1406)) < 0.007, rng.random((2700, 1433)) < 0.013
    profiles, words = np.float32(profiles), np.float32(words)
    for name, network, features in [
        ("dense communities", nx.relaxed_caveman_graph(90, 45, 0.1, seed=0), profiles),
        ("dense with hubs", nx.powerlaw_cluster_graph(4000, 22, 0.5, seed=0), None),
        ("sparse with words", nx.powerlaw_cluster_graph(2700, 2, 0.5, seed=0), words),
        ("sparse", nx.random_geometric_graph(5000, 0.013, seed=0), None),
    ]:
        yield name, Graph.from_edges(len(network), np.array(network.edges), features=features)


def with_and_without_cache(name, model, graph, nodes=20, candidates=1000):
    chosen = np.random.default_rng(0).permutation(graph.num_nodes)
    pairs = [(u, v) for u in chosen[:nodes] for v in chosen[-candidates:]]
    inputs, uncached = model.prepare(Query.about(graph, pairs)), replace(model, cache=False)
    times = race(lambda: uncached.predict(inputs), lambda: model.predict(inputs))
    return f"{name}: the cache, {nodes} nodes x {candidates:,} candidates", *times


def measure(count: int = 1024) -> list[tuple[str, float, float]]:
    rows = []
    for name, graph in graphs():
        model = default_model(PaGNN, graph)
        inputs = model.prepare(links_and_non_links(graph, count))
        links = [as_data(model.batch(inputs, [row]).egos) for row in range(count)]
        uncached = replace(model, cache=False)
        rows += train_and_score(name, uncached, inputs, stock_twin(model, graph), links)
        rows.append(with_and_without_cache(name, model, graph))
    return rows
