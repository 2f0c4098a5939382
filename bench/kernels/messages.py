"""The message-passing primitives that models are written in. Only these know the device."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import Function

from bench.kernels import message_loops as loops
from bench.kernels import portable
from bench.kernels.edges import Edges
from bench.kernels.portable import AnyEdges

Indices = Any  # an array, or a tensor on the device


def weighted_sum(edges: AnyEdges, values: Tensor) -> Tensor:
    """For each target, the sum of weight * values[source]."""
    if isinstance(edges, Edges) and is_compiled(values):
        return _WeightedSum.apply(edges, values)
    return portable.weighted_sum(edges, values)


def pick(values: Tensor, rows: Indices) -> Tensor:
    """values[rows], with a quicker gradient."""
    if isinstance(rows, np.ndarray) and is_compiled(values):
        return _Pick.apply(values, np.ascontiguousarray(rows, np.uint32))
    return values.index_select(0, torch.as_tensor(rows, dtype=torch.long, device=values.device))


def pair_products(values: Tensor, pairs: np.ndarray) -> Tensor:
    """values[pairs[:, 0]] * values[pairs[:, 1]]"""
    if is_compiled(values):
        return _PairProducts.apply(values, np.ascontiguousarray(pairs, np.uint32))
    return pick(values, pairs[:, 0]) * pick(values, pairs[:, 1])


def normalised(edges: AnyEdges) -> AnyEdges:
    """A GCN's edges: with self-loops, and weighted by 1 / sqrt(both degrees)."""
    if isinstance(edges, Edges):
        return Edges.of(*loops.loops_and_scales(edges.ptr, edges.source, edges.weight))
    return portable.normalised(edges)


def gated_sum(edges: Edges, values: Tensor, gates: Tensor) -> Tensor:
    """For each target, the sum of weight * values[source] * gates[type]."""
    if is_compiled(values):
        return _GatedSum.apply(edges, values, gates)
    return portable.gated_sum(edges, values, gates)


def attend(
    edges: AnyEdges, values: Tensor, attention: Tensor, type_scores: Tensor, bias: Tensor
) -> Tensor:
    """One GAT head over projected `values`, with a self-loop of its target's mean type score.

    `attention` [2, width] scores a row as a source and as a target; `type_scores` is [types].
    """
    if isinstance(edges, Edges) and is_compiled(values):
        return _Attend.apply(edges, values, attention, type_scores, bias)
    return portable.attend(edges, values, attention, type_scores, bias)


def tanh(x: Tensor) -> Tensor:
    """torch.tanh, by way of NumPy on the CPU, where that is up to ten times as fast."""
    return _Tanh.apply(x) if is_compiled(x) else x.tanh()


def is_compiled(tensor: Tensor) -> bool:
    """Whether compiled loops can work on this tensor."""
    return tensor.is_cpu and tensor.dtype == torch.float32


def array(tensor: Tensor) -> np.ndarray:
    """A view for kernels. Outside a `Function`, a tensor that has a gradient must be detached."""
    return tensor.contiguous().numpy()


class _WeightedSum(Function):
    @staticmethod
    def forward(ctx: Any, edges: Edges, values: Tensor) -> Tensor:
        ctx.edges, ctx.rows = (edges.ptr, edges.source, edges.weight), len(values)
        return torch.from_numpy(loops.weighted_sum(*ctx.edges, array(values)))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        return None, torch.from_numpy(loops.weighted_sum_back(*ctx.edges, array(grad), ctx.rows))


class _Pick(Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, rows: np.ndarray) -> Tensor:
        ctx.given = rows, values.shape[0]
        return torch.from_numpy(loops.pick(rows, array(values)))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        return torch.from_numpy(loops.pick_back(*ctx.given, array(grad))), None


class _PairProducts(Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, pairs: np.ndarray) -> Tensor:
        ctx.given = pairs, array(values)
        return torch.from_numpy(loops.pair_products(*ctx.given))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        return torch.from_numpy(loops.pair_products_back(*ctx.given, array(grad))), None


class _GatedSum(Function):
    @staticmethod
    def forward(ctx: Any, edges: Edges, values: Tensor, gates: Tensor) -> Tensor:
        ctx.given = (edges.ptr, edges.source, edges.type, edges.weight, array(values), array(gates))
        return torch.from_numpy(loops.gated_sum(*ctx.given))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        return None, *map(torch.from_numpy, loops.gated_sum_back(*ctx.given, array(grad)))


class _Attend(Function):
    @staticmethod
    def forward(
        ctx: Any, edges: Edges, values: Tensor, attention: Tensor, type_scores: Tensor, bias: Tensor
    ) -> Tensor:
        tensors = map(array, (values, attention, type_scores, bias[None]))
        given = (edges.ptr, edges.source, edges.type, edges.weight, *tensors)
        out, *found = loops.attend(*given)
        ctx.given, ctx.found = given, found
        result = torch.from_numpy(out)
        ctx.save_for_backward(result)  # so that torch notices if it is changed in place
        return result

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        out = array(ctx.saved_tensors[0])
        *grads, to_bias = loops.attend_back(*ctx.given, out, *ctx.found, array(grad))
        return None, *map(torch.from_numpy, (*grads, to_bias[0]))


class _Tanh(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        result = x.new_empty(x.shape)  # NumPy's own would not start on a cache line
        np.tanh(array(x), out=result.numpy())
        ctx.save_for_backward(result)
        return result

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        return torch.ops.aten.tanh_backward.default(grad, *ctx.saved_tensors)
