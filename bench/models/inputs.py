"""What a network is told of each node: a label, a type and features."""

from weakref import WeakKeyDictionary

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor, nn

from bench.graph import Graph
from bench.kernels.edges import Edges
from bench.kernels.features import feature_rows
from bench.kernels.messages import Indices, pick, weighted_sum
from bench.kernels.products import product
from bench.kernels.resident import Attributes
from bench.models.layers import glorot
from bench.tasks.task import Schema

BAG_OF_WORDS = 256  # features, from which on sparse ones are taken for words
DEGREE_BINS = 24  # two for each doubling
_BINS = np.frexp(np.arange(1, 2 ** (DEGREE_BINS // 2)) ** 2)[1].astype(np.uint32) - 1


def degree_bins(degree: np.ndarray) -> np.ndarray:
    """floor(2 log2(1 + degree)), capped."""
    return _BINS.take(degree, mode="clip")


class NodeInput(nn.Module):
    """A linear map of [one-hot label, one-hot node type, features], done by look-ups."""

    def __init__(self, schema: Schema, labels: int, width: int, as_shares: bool = False) -> None:
        super().__init__()
        self.as_shares = as_shares  # see `project_features`
        sizes = (labels, schema.num_node_types, schema.num_features)
        fans = sum(sizes) + width
        self.label, self.node_type, self.feature = (
            glorot(size, width, fans=fans) if size else None for size in sizes
        )

    def forward(
        self, graph: Graph | Attributes, nodes: Indices, label: Indices | None = None
    ) -> Tensor:
        terms = []
        if self.label is not None and label is not None:
            terms.append(pick(self.label, label))
        if self.node_type is not None and graph.node_type is not None:
            terms.append(pick(self.node_type, graph.node_type[nodes]))
        if self.feature is not None:
            terms.append(project_features(graph, nodes, self.feature, self.as_shares))
        return sum(terms[1:], terms[0])


def project_features(
    graph: Graph | Attributes, nodes: Indices, weight: Tensor, as_shares: bool = False
) -> Tensor:
    """features[nodes] @ weight, which skips the zeros of sparse features.

    `as_shares` first scales each node's features, so that their magnitudes sum to 1.
    """
    assert graph.features is not None
    if isinstance(graph, Attributes):
        dense = graph.features[nodes]
    elif (words := _words(graph, as_shares)) is not None:
        return weighted_sum(words.into(nodes), weight)
    else:
        dense = torch.as_tensor(feature_rows(graph, nodes), device=weight.device)
    return product(F.normalize(dense, 1) if as_shares else dense, weight)


def is_bag_of_words(graph: Graph) -> bool:
    features = graph.features
    return features is not None and features.shape[1] >= BAG_OF_WORDS and _is_sparse(features)


def _is_sparse(features: np.ndarray) -> bool:
    sample = features[:: len(features) // 1000 + 1]
    return bool(np.count_nonzero(sample) < 0.15 * sample.size)


_known_words: WeakKeyDictionary[Graph, dict[bool, Edges | None]] = WeakKeyDictionary()


def _words(graph: Graph, as_shares: bool) -> Edges | None:
    """Sparse features as edges from words to nodes."""
    assert graph.features is not None
    known = _known_words.setdefault(graph, {})
    if as_shares not in known and _is_sparse(graph.features):
        words = Edges.of_rows(sparse.csr_array(graph.features))
        if as_shares:
            totals = words.weighted(abs(words.weight)).degree
            words = words.weighted(words.weight / totals[words.target])
        known[as_shares] = words
    return known.setdefault(as_shares, None)
