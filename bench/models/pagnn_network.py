"""PaGNN's network, in the notation of Yang et al. (2021), section 2."""

from typing import NamedTuple, cast

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bench.kernels.edge_networks import additive_attention
from bench.kernels.edges import Edges
from bench.kernels.egos import Aggregation, Broadcast, Egos
from bench.kernels.lstm import lstm_cell
from bench.kernels.merging import factorize
from bench.kernels.messages import pick, tanh, weighted_sum
from bench.kernels.products import product
from bench.models.inputs import DEGREE_BINS, NodeInput, degree_bins
from bench.models.layers import Attention, glorot
from bench.tasks.task import Schema


class Batch(NamedTuple):
    egos: Egos
    ends: np.ndarray  # [links, 2]: the ego graphs of u and v


class Embedded(NamedTuple):
    """All that a link needs of its ends' ego graphs: what the inference cache holds.

    The two halves of equation 3 are only ever multiplied by the first GAT layer's matrix, so
    they are held as those products.
    """

    egos: Egos
    table: Tensor
    x: np.ndarray  # [rows] uint32: where in the table each row's features are
    h: np.ndarray  # the same for a bridge's broadcast embedding; empty without a broadcast


class AttentionOperator(nn.Module):
    """ATT_OP for one step."""

    def __init__(self, width: int, first: bool) -> None:
        super().__init__()
        # The first step has one source, whose weight is 1 whatever equation 1's parameters are.
        self.w1 = None if first else glorot(2, width, width, fans=3 * width)
        self.v = None if first else glorot(width, fans=1 + width)
        self.w2 = glorot(2 * width, width)

    def forward(self, edges: Edges, x_p: Tensor, h_q: Tensor) -> Tensor:
        if self.w1 is None or self.v is None:
            received = weighted_sum(edges, h_q)
        else:
            for_x, for_h = self.w1.unbind()
            keys, queries = product(h_q, for_h), product(x_p, for_x)
            received = additive_attention(edges, h_q, keys, queries, self.v)  # (1)
        return tanh(product(torch.cat([received, x_p], 1), self.w2))  # (2)


class Broadcasting(nn.Module):
    """Algorithm 1."""

    def __init__(self, width: int, hops: int, lstm: bool) -> None:
        super().__init__()
        self.att_op = nn.ModuleList(AttentionOperator(width, k == 0) for k in range(hops))
        self.lstm = lstm
        # LSTM_OP's matrices for i, f, o and c side by side, or the ablation's projection.
        self.combine = glorot(2 * width, 4 * width if lstm else width, fans=3 * width)

    def forward(self, plan: Broadcast, x: Tensor) -> Tensor:
        # A step adds states for its destinations; any other node keeps its own (lines 10-12).
        h, c = [x], [torch.zeros_like(x)]  # line 1
        for step, att_op in zip(plan.steps, self.att_op, strict=True):  # lines 3-5
            x_p = pick(x, step.inputs)
            if len(h) == 1:
                h_p, c_p = x_p, torch.zeros_like(x_p)
            else:
                h_p, c_p = (pick(torch.cat(states), step.before) for states in (h, c))
            z = att_op(step.edges, x_p, h[-1])  # line 7
            combined = product(torch.cat([h_p, z], 1), self.combine)
            h_p, c_p = lstm_cell(combined, c_p) if self.lstm else (combined, c_p)  # line 8
            h.append(h_p)
            c.append(c_p)
        return pick(torch.cat(h), plan.final)


class Network(nn.Module):
    def __init__(
        self, schema: Schema, width: int, hops: int, *, two_way: bool, broadcast: bool, lstm: bool
    ) -> None:
        super().__init__()
        self.two_way = two_way
        self.input = NodeInput(schema, 0 if schema.num_features else DEGREE_BINS, width)
        self.input_bias = nn.Parameter(torch.zeros(width))
        self.broadcasting = Broadcasting(width, hops, lstm) if broadcast else None
        self.from_h = glorot(width, width, fans=3 * width) if broadcast else None
        self.from_x = glorot(width, width, fans=3 * width)
        self.projections = nn.ParameterList(glorot(width, width) for _ in range(hops - 1))
        self.layers = nn.ModuleList(Attention(width) for _ in range(hops))
        self.mlp = nn.Sequential(
            nn.Linear((1 + two_way) * width, width),
            nn.ReLU(),
            nn.Linear(width, len(schema.classes)),
        )

    def forward(self, batch: Batch) -> Tensor:
        return self.classify(self.embed(batch.egos, self.bridges(*batch)), batch.ends)

    def routes(self, ends: np.ndarray) -> np.ndarray:
        """(sender, receiver) for each link: from u to v, and then from v to u."""
        return np.hstack([ends, ends[:, ::-1]]).reshape(-1, 2) if self.two_way else ends

    def bridges(self, egos: Egos, ends: np.ndarray) -> np.ndarray:
        if self.broadcasting is None:
            return np.zeros(len(egos.nodes), bool)
        return egos.bridges(self.routes(ends))

    def embed(self, egos: Egos, bridges: np.ndarray) -> Embedded:
        """Section 2.3: each centre broadcasts, as far as that matters to the bridges."""
        x, row_x = self._inputs(egos)
        if self.broadcasting is None or self.from_h is None:
            return Embedded(egos, product(x, self.from_x), row_x, row_x[:0])
        plan = egos.broadcast(bridges, row_x, len(x))
        h, row_h = self.broadcasting(plan, x), np.zeros_like(row_x)
        row_h[bridges] = len(x) + plan.ending
        return Embedded(
            egos, torch.cat([product(x, self.from_x), product(h, self.from_h)]), row_x, row_h
        )

    def classify(self, embedded: Embedded, ends: np.ndarray) -> Tensor:
        """Sections 2.4 and 2.5: logits, from what each end aggregates."""
        plan = embedded.egos.aggregation(self.routes(ends), embedded.x, embedded.h)
        r = F.elu(self.layers[-1](plan.layers[-1], self._last_values(embedded, plan)))  # (4)
        return self.mlp(r.view(len(ends), -1))  # (5), (6)

    def attention(self, batch: Batch) -> tuple[np.ndarray, Edges, Tensor]:
        """The last layer's nodes, edges and weights, with each receiver's own share."""
        embedded = self.embed(batch.egos, self.bridges(*batch))
        plan = batch.egos.aggregation(self.routes(batch.ends), embedded.x, embedded.h)
        edges, nodes = plan.layers[-1], batch.egos.nodes[plan.rows]
        shares = cast(Attention, self.layers[-1]).shares(edges, self._last_values(embedded, plan))
        return nodes, edges, shares

    def _inputs(self, egos: Egos) -> tuple[Tensor, np.ndarray]:
        """The distinct projected inputs, and which of them each row has."""
        graph, bins, keys = egos.graph, None, egos.nodes
        if graph.features is None:
            keys = bins = degree_bins(egos.degree)
            if graph.node_type is not None:
                keys = bins + DEGREE_BINS * graph.node_type[egos.nodes].astype(np.int32)
        numbers, rows = factorize(keys)
        x = self.input(graph, egos.nodes[rows], None if bins is None else bins[rows])
        return x + self.input_bias, numbers

    def _last_values(self, embedded: Embedded, plan: Aggregation) -> Tensor:
        """The input of the last GAT layer, projected."""
        values = weighted_sum(plan.first, embedded.table)  # (3)
        for k, projection in enumerate(self.projections):
            values = product(F.elu(self.layers[k](plan.layers[k], values)), projection)  # (4)
        return values
