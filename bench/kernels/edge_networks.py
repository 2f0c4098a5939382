"""Message-passing primitives in which a small network weighs each edge.

Its first layer is linear, so its terms are computed once for each node: `keys` for the sources
and `queries` for the targets. Each primitive has a compiled form and one in plain torch.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd import Function

from bench.kernels import edge_network_loops as loops
from bench.kernels.edges import Edges
from bench.kernels.messages import array, is_compiled
from bench.kernels.portable import on_device, softmax, weighted_sum


def additive_attention(
    edges: Edges, values: Tensor, keys: Tensor, queries: Tensor, scorer: Tensor
) -> Tensor:
    """For each target, the mean of its sources' values, weighted by the softmax of
    scorer · tanh(keys[source] + queries[target]). Edge weights and types play no part."""
    if is_compiled(values):
        return _Additive.apply(edges, values, keys, queries, scorer)
    moved = on_device(edges.weighted(None), values.device)
    hidden = keys.index_select(0, moved.source) + queries.index_select(0, moved.target)
    return weighted_sum(softmax(moved, hidden.tanh() @ scorer), values)


class Gate(NamedTuple):
    """sigmoid(scorer · relu(key[source] + query[target] + type_keys[type]) + bias)"""

    terms: Tensor  # [nodes, 2 * width]: keys and queries side by side
    type_keys: Tensor
    scorer: Tensor
    bias: Tensor  # [1]

    def on(self, edges: Edges) -> Tensor:
        source, target, kind, *_ = on_device(edges, self.terms.device)
        keys, queries = self.terms.chunk(2, 1)
        by_ends = keys.index_select(0, source) + queries.index_select(0, target)
        hidden = (by_ends + self.type_keys.index_select(0, kind)).relu()
        return (hidden @ self.scorer + self.bias).sigmoid()


def relational_sum(edges: Edges, values: Tensor, mixture: Tensor, gate: Gate) -> Tensor:
    """For every node and basis, the sum of weight * gate * mixture[type, basis] * values[source],
    and then the node's own values: [nodes, (bases + 1) * width].

    Multiplying that by stacked matrices gives each type a matrix of its own, at a cost that
    doesn't depend on the number of types.
    """
    if is_compiled(values):
        return _Relational.apply(edges, values, mixture, *gate)
    moved = on_device(edges, values.device)
    scales = (moved.weight * gate.on(edges))[:, None] * mixture.index_select(0, moved.kind)
    sums = moved.summed(scales[:, :, None] * values.index_select(0, moved.source)[:, None])
    return torch.cat([sums.flatten(1), values], 1)


class _Additive(Function):
    @staticmethod
    def forward(ctx: Any, edges: Edges, *tensors: Tensor) -> Tensor:
        *rows, scorer = map(array, tensors)
        ctx.given = (edges.ptr, edges.source, *rows, scorer[None])
        out, ctx.share = loops.additive(*ctx.given)
        ctx.save_for_backward(result := torch.from_numpy(out))
        return result

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        *grads, to_scorer = loops.additive_back(
            *ctx.given, array(*ctx.saved_tensors), ctx.share, array(grad)
        )
        return None, *map(torch.from_numpy, (*grads, to_scorer[0]))


class _Relational(Function):
    @staticmethod
    def forward(ctx: Any, edges: Edges, *tensors: Tensor) -> Tensor:
        values, mixture, terms, type_keys, scorer, bias = map(array, tensors)
        gate = terms.reshape(-1, len(scorer)), type_keys, scorer[None]
        ctx.given = (edges.ptr, edges.source, edges.type, edges.weight, values, *gate, mixture)
        out, ctx.gate = loops.relational(*ctx.given, bias[0])
        ctx.shape = out.shape
        return torch.from_numpy(out.reshape(len(values), -1))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        to_values, to_terms, to_type_keys, to_scorer, to_mixture, to_bias = loops.relational_back(
            *ctx.given, ctx.gate, array(grad).reshape(ctx.shape)
        )
        to_gate = to_terms.reshape(len(grad), -1), to_type_keys, to_scorer[0], to_bias
        return None, *map(torch.from_numpy, (to_values, to_mixture, *to_gate))
