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
from bench.kernels.portable import on_device, sum_by_target


def additive_attention(
    edges: Edges, values: Tensor, keys: Tensor, queries: Tensor, scorer: Tensor
) -> Tensor:
    """For each target, the mean of its sources' values, weighted by the softmax of
    scorer · tanh(keys[source] + queries[target]). Edge weights and types play no part."""
    if is_compiled(values):
        return _Additive.apply(edges, values, keys, queries, scorer)
    source, target, _, _ = on_device(edges, values.device)
    score = (keys[source] + queries[target]).tanh() @ scorer
    top = score.new_zeros(len(queries))
    top = top.scatter_reduce(0, target, score.detach(), "amax", include_self=False)
    share = (score - top[target]).exp()
    return sum_by_target(edges, (share / sum_by_target(edges, share)[target])[:, None] * values[source])


class Gate(NamedTuple):
    """sigmoid(scorer · relu(keys[source] + queries[target] + type_keys[type]) + bias)"""

    keys: Tensor
    queries: Tensor
    type_keys: Tensor
    scorer: Tensor
    bias: Tensor

    def on(self, edges: Edges) -> Tensor:
        source, target, kind, _ = on_device(edges, self.keys.device)
        hidden = (self.keys[source] + self.queries[target] + self.type_keys[kind]).relu()
        return (hidden @ self.scorer + self.bias).sigmoid()


def relational_sum(edges: Edges, values: Tensor, mixture: Tensor, gate: Gate) -> Tensor:
    """[targets, bases * width]: the sums of weight * gate * mixture[type, basis] * values[source].

    Multiplying them by the stacked bases gives each type a matrix of its own, at a cost that
    doesn't depend on the number of types.
    """
    if is_compiled(values):
        return _Relational.apply(edges, values, mixture, *gate)
    source, _, kind, weight = on_device(edges, values.device)
    scales = (weight * gate.on(edges))[:, None] * mixture[kind]
    return sum_by_target(edges, scales[:, :, None] * values[source][:, None]).flatten(1)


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
        for unscaled in grads[1:]:
            unscaled *= ctx.given[-1]
        return None, *map(torch.from_numpy, (*grads, to_scorer[0]))


class _Relational(Function):
    @staticmethod
    def forward(ctx: Any, edges: Edges, *tensors: Tensor) -> Tensor:
        values, mixture, *terms, scorer, bias = map(array, tensors)
        links = (edges.ptr, edges.source, edges.type, edges.weight)
        ctx.given = (*links, values, *terms, scorer[None], mixture)
        out, ctx.gate = loops.relational(*ctx.given, float(bias))
        return torch.from_numpy(out.reshape(-1, mixture.shape[1] * values.shape[1]))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        scorer, mixture = ctx.given[-2:]
        to_values, *to_terms, to_scorer, to_mixture, to_bias = loops.relational_back(
            *ctx.given, ctx.gate, array(grad).reshape(-1, grad.shape[1] // mixture.shape[1])
        )
        for unscaled in to_terms:
            unscaled *= scorer
        grads = map(torch.from_numpy, (to_values, to_mixture, *to_terms, to_scorer[0]))
        return None, *grads, torch.tensor(to_bias)
