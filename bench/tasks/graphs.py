"""A dataset's links as a graph."""

import numpy as np

from bench.cache import cached
from bench.graph import Graph, reverse_types
from bench.provenance import source_fingerprint
from bench.storage import digest
from bench.tasks.dataset import Dataset

CACHED_FROM = 2_000_000  # edges; a smaller graph is built about as fast as it is found


def graph_of(dataset: Dataset, pairs: np.ndarray, relations: np.ndarray) -> Graph:
    """The dataset's nodes with these edges. A large graph is memory-mapped from the cache."""
    nodes, directed = dataset.num_nodes, dataset.directed

    def build() -> dict[str, np.ndarray]:
        graph = Graph.from_edges(nodes, pairs, relations, directed)
        return {name: getattr(graph, name) for name in ("indptr", "indices", "edge_type")}

    if len(pairs) < CACHED_FROM:
        rows = build()
    else:
        key = digest(nodes, pairs, relations, directed, source_fingerprint("graph.py"))
        rows = cached(f"graph-{key}", build)

    reverse = reverse_types(directed)
    attribute = np.arange(len(reverse))
    if (coarse := dataset.relation_attribute) is not None:
        attribute = coarse[np.minimum(attribute, reverse)]  # a reverse has its relation's
    return Graph(
        **rows,
        reverse_type=reverse,
        edge_attribute=attribute.astype(np.int16),
        node_type=dataset.node_type,
        features=dataset.features,
    )
