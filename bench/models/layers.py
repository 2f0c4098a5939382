"""Layers that several models share."""

import math
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np
import torch
import torch.nn.functional as F
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse
from torch import Tensor, nn

from bench.graph import Graph
from bench.kernels import portable
from bench.kernels.edges import Edges
from bench.kernels.message_loops import loops_and_scales
from bench.kernels.messages import attend, weighted_sum
from bench.kernels.pooling import sort_pool
from bench.kernels.subgraphs import Batch
from bench.tasks.task import Schema

BAG_OF_WORDS = 256  # features, from which on sparse ones are taken for words
DEGREE_BINS = 24  # two for each doubling


def degree_bins(degree: np.ndarray) -> np.ndarray:
    """floor(2 log2(1 + degree)), capped."""
    return np.minimum(np.frexp(np.square(degree + 1.0))[1] - 1, DEGREE_BINS - 1)


def glorot(*shape: int, fans: int | None = None) -> nn.Parameter:
    bound = math.sqrt(6 / (fans or sum(shape)))
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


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

    def forward(self, graph: Graph, nodes: np.ndarray, label: np.ndarray | None = None) -> Tensor:
        terms = []
        if self.label is not None and label is not None:
            terms.append(weighted_sum(Edges.picking(label), self.label))
        if self.node_type is not None and graph.node_type is not None:
            terms.append(weighted_sum(Edges.picking(graph.node_type[nodes]), self.node_type))
        if self.feature is not None:
            terms.append(project_features(graph, nodes, self.feature, self.as_shares))
        return sum(terms[1:], terms[0])


_sparse_features: WeakKeyDictionary[Graph, Edges | None] = WeakKeyDictionary()


def project_features(
    graph: Graph, nodes: np.ndarray, weight: Tensor, as_shares: bool = False
) -> Tensor:
    """features[nodes] @ weight, which skips the zeros of sparse features.

    `as_shares` scales a bag of words to sum to 1. Raw, it drowns DRNL's labels, and DGCNN
    learns the training nodes by heart before it learns from structure.
    """
    features = graph.features
    assert features is not None
    if graph not in _sparse_features:
        sample = features[:: len(features) // 1000 + 1]
        mostly_zero = np.count_nonzero(sample) < 0.15 * sample.size
        _sparse_features[graph] = Edges.of_rows(sparse.csr_array(features)) if mostly_zero else None
    if (words := _sparse_features[graph]) is None:
        return torch.as_tensor(features[nodes], device=weight.device) @ weight
    rows = words.into(nodes)
    if as_shares and len(weight) >= BAG_OF_WORDS:
        rows = rows.weighted(rows.weight / rows.weighted(abs(rows.weight)).degree[rows.target])
    return weighted_sum(rows, weight)


class Attention(nn.Module):
    """A one-head GATConv, less its input projection, with one-hot edge attributes if any."""

    def __init__(self, width: int, edge_kinds: int = 0) -> None:
        super().__init__()
        self.attention = glorot(2, width, fans=1 + width)
        self.bias = nn.Parameter(torch.zeros(width))
        self.edge_projection = glorot(edge_kinds, width) if edge_kinds else None
        self.edge_attention = glorot(width, fans=1 + width) if edge_kinds else None

    def forward(self, edges: Edges, values: Tensor) -> Tensor:
        return attend(edges, values, self.attention, self._type_scores(), self.bias)

    def shares(self, edges: Edges, values: Tensor) -> Tensor:
        """The attention on each edge, and then on each target's self-loop."""
        return torch.cat(
            portable.attention_shares(edges, values, self.attention, self._type_scores())
        )

    def _type_scores(self) -> Tensor:
        if self.edge_projection is None or self.edge_attention is None:
            return self.bias.new_zeros(1)
        return self.edge_projection @ self.edge_attention


class Convolution(nn.Module):
    """A GCNConv, less its input projection, on edges from `normalised`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, edges: Edges, values: Tensor) -> Tensor:
        return weighted_sum(edges, values).add_(self.bias)


def normalised(edges: Edges) -> Edges:
    """The edges with self-loops, weighted by 1 / sqrt(both degrees)."""
    return Edges.of(*loops_and_scales(edges.ptr, edges.source, edges.weight))


class SortPoolHead(nn.Module):
    """DGCNN's readout: sort-pooling on the last channel, two convolutions, and a dense layer."""

    KERNEL = 5

    def __init__(self, channels: int, k: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.k = k
        # Below 10 rows the second convolution would have no input, so pad as for a small graph.
        self.length = max(k - k % 2, 2 * self.KERNEL)
        self.per_row = nn.Linear(channels, 16)
        self.across_rows = nn.Linear(16 * self.KERNEL, 32)
        self.dense = nn.Linear(32 * (self.length // 2 - self.KERNEL + 1), 128)
        self.dropout = dropout
        self.out = nn.Linear(128, classes)

    def forward(self, batch: Batch, states: list[Tensor]) -> Tensor:
        # The first convolution sees one row at a time, so pooling applies it to the kept rows.
        k = min(self.k, self.length)
        x = sort_pool(batch.node_ptr, batch.copies, states, self.per_row.weight, k, self.length)
        x = F.max_pool2d(x[:, None].permute(0, 3, 1, 2), (1, 2))  # fast only with channels last
        x = (x.permute(0, 2, 3, 1).reshape(-1, 16) + self.per_row.bias).relu_()
        windows = weighted_sum(_windows(len(batch), self.length // 2, self.KERNEL), x)
        x = self.across_rows(windows.view(-1, 16 * self.KERNEL)).relu()
        x = self.dense(x.view(len(batch), -1)).relu_()
        return self.out(F.dropout(x, self.dropout, self.training))


@lru_cache(8)
def _windows(links: int, length: int, size: int) -> Edges:
    """Picks every run of `size` rows among each link's `length`."""
    rows = np.arange(links * length).reshape(links, length)
    return Edges.picking(sliding_window_view(rows, size, axis=1).ravel())
