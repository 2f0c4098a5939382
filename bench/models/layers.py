"""Layers that several models share."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bench.kernels import portable
from bench.kernels.messages import attend, weighted_sum
from bench.kernels.pooling import sort_pool, windows
from bench.kernels.portable import AnyEdges
from bench.kernels.products import product
from bench.kernels.resident import Padded
from bench.kernels.subgraphs import Batch


def glorot(*shape: int, fans: int | None = None) -> nn.Parameter:
    bound = math.sqrt(6 / (fans or sum(shape)))
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


class Linear(nn.Linear):
    """For many rows at a time."""

    def forward(self, input: Tensor) -> Tensor:
        return product(input, self.weight.T, self.bias)


class Attention(nn.Module):
    """A one-head GATConv, less its input projection, with one-hot edge attributes if any."""

    def __init__(self, width: int, edge_kinds: int = 0) -> None:
        super().__init__()
        self.attention = glorot(2, width, fans=1 + width)
        self.bias = nn.Parameter(torch.zeros(width))
        self.edge_projection = glorot(edge_kinds, width) if edge_kinds else None
        self.edge_attention = glorot(width, fans=1 + width) if edge_kinds else None

    def forward(self, edges: AnyEdges, values: Tensor) -> Tensor:
        return attend(edges, values, self.attention, self._type_scores(), self.bias)

    def shares(self, edges: AnyEdges, values: Tensor) -> Tensor:
        """The attention on each edge, and then on each target's self-loop."""
        return portable.attention_shares(edges, values, self.attention, self._type_scores()).weight

    def _type_scores(self) -> Tensor:
        if self.edge_projection is None or self.edge_attention is None:
            return self.bias.new_zeros(1)
        return self.edge_projection @ self.edge_attention


class Convolution(nn.Module):
    """A GCNConv, less its input projection, on edges from `normalised`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, edges: AnyEdges, values: Tensor) -> Tensor:
        return weighted_sum(edges, values).add_(self.bias)


class SortPoolHead(nn.Module):
    """DGCNN's readout: sort-pooling on the last channel, two convolutions, and a dense layer."""

    KERNEL = 5

    def __init__(self, channels: int, k: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.k = k
        # Below 10 rows the second convolution would have no input, so pad as for a small graph.
        self.length = max(k - k % 2, 2 * self.KERNEL)
        self.per_row = nn.Linear(channels, 16)
        self.across_rows = Linear(16 * self.KERNEL, 32)
        self.dense = nn.Linear(32 * (self.length // 2 - self.KERNEL + 1), 128)
        self.dropout = dropout
        self.out = nn.Linear(128, classes)

    def forward(self, batch: Batch | Padded, states: list[Tensor]) -> Tensor:
        # The first convolution sees one row at a time, so pooling applies it to the kept rows.
        k = min(self.k, self.length)
        x = sort_pool(batch.node_ptr, batch.copies, states, self.per_row.weight, k, self.length)
        x = F.max_pool2d(x[:, None].permute(0, 3, 1, 2), (1, 2))  # fast only with channels last
        x = (x.permute(0, 2, 3, 1)[:, 0] + self.per_row.bias).relu_()  # [links, length / 2, 16]
        x = self.across_rows(windows(x, self.KERNEL)).relu()
        x = self.dense(x.view(len(batch), -1)).relu_()
        return self.out(F.dropout(x, self.dropout, self.training))
