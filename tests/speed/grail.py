"""GraIL against stock PyG parts. Both are handed our subgraphs ready-made."""

import networkx as nx
import numpy as np

from bench.graph import Graph
from bench.kernels.subgraphs import Subgraphs
from bench.models.grail import GraIL
from tests.reference.grail import StockGraIL, as_data
from tests.speed._against_pyg import default_model, links_and_non_links, train_and_score


def graphs():
    """Name, graph and classes. The sizes are those of FB15k-237, WN18RR and Facebook."""
    for name, nodes, degree, relations in [
        ("237 relations", 14_500, 18, 237),
        ("sparse, 11 relations", 41_000, 2, 11),
        ("dense, untyped", 4000, 22, 1),
    ]:
        pairs = np.array(nx.powerlaw_cluster_graph(nodes, degree, 0.5, seed=0).edges)
        kinds = np.random.default_rng(0).integers(relations, size=len(pairs))
        directed = np.full(relations, relations > 1)
        yield name, Graph.from_edges(nodes, pairs, kinds, directed), max(relations, 2)


def measure(count: int = 1024) -> list[tuple[str, float, float]]:
    rows = []
    for name, graph, classes in graphs():
        model = default_model(GraIL, graph, classes)
        inputs = model.prepare(links_and_non_links(graph, count))
        plain, links = Subgraphs.cut(inputs.query, inputs.recipe), []
        for row in range(count):
            batch = plain.batch(graph, np.r_[row])
            distances = np.column_stack(np.divmod(batch.label, model.network.distances))
            edges = batch.edges
            links.append(as_data(batch.nodes, distances, edges.source, edges.target, edges.type))
        rows += train_and_score(name, model, inputs, StockGraIL(model, graph), links)
    return rows
