"""The message-passing primitives in plain torch operations, for devices other than the CPU.

Given `DeviceEdges`, none of them reads from the host or waits for the device, and no shape depends
on a value, so that a CUDA graph can replay them. They gather by `index_select`, whose gradient
needs no sorting, unlike that of `values[rows]`.
"""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from bench.kernels.edges import Edges


class DeviceEdges(NamedTuple):
    """`Edges` as tensors, in any order. A self-loop of weight 0 is padding, and has no effect."""

    source: Tensor
    target: Tensor
    kind: Tensor
    weight: Tensor
    num_targets: int

    def summed(self, messages: Tensor) -> Tensor:
        """For each target, the sum of its edges' messages."""
        totals = messages.new_zeros(self.num_targets, *messages.shape[1:])
        return totals.index_add_(0, self.target, messages)


AnyEdges = Edges | DeviceEdges

_moved: WeakKeyDictionary[Edges, DeviceEdges] = WeakKeyDictionary()


def on_device(edges: AnyEdges, device: torch.device) -> DeviceEdges:
    """The edges on the device, copied once for all of a batch's layers."""
    if isinstance(edges, DeviceEdges):
        return edges
    if edges not in _moved or _moved[edges].source.device != device:
        indices = np.stack([edges.source, edges.target, edges.type], dtype=np.int64)
        source, target, kind = torch.as_tensor(indices, device=device)
        weight = torch.as_tensor(edges.weight, device=device)
        _moved[edges] = DeviceEdges(source, target, kind, weight, edges.num_targets)
    return _moved[edges]


def weighted_sum(given: AnyEdges, values: Tensor) -> Tensor:
    edges = on_device(given, values.device)
    return edges.summed(edges.weight[:, None] * values.index_select(0, edges.source))


def gated_sum(given: AnyEdges, values: Tensor, gates: Tensor) -> Tensor:
    edges = on_device(given, values.device)
    gated = values.index_select(0, edges.source) * gates.index_select(0, edges.kind)
    return edges.summed(edges.weight[:, None] * gated)


def normalised(edges: DeviceEdges) -> DeviceEdges:
    looped = _with_loops(edges)
    scale = looped.summed(looped.weight).rsqrt()
    return looped._replace(weight=looped.weight * scale[looped.source] * scale[looped.target])


def attention_shares(
    given: AnyEdges, values: Tensor, attention: Tensor, type_scores: Tensor
) -> DeviceEdges:
    """The edges and then each target's self-loop, weighted by their shares in `attend`."""
    edges = on_device(given, values.device)
    by_type = type_scores.index_select(0, edges.kind)
    mean_type = edges.summed(edges.weight * by_type) / edges.summed(edges.weight).clamp(min=1)
    edges = _with_loops(edges)
    as_source, as_target = attention @ values.T
    by_ends = as_source.index_select(0, edges.source) + as_target.index_select(0, edges.target)
    return softmax(edges, F.leaky_relu(by_ends + torch.cat([by_type, mean_type]), 0.2))


def attend(
    edges: AnyEdges, values: Tensor, attention: Tensor, type_scores: Tensor, bias: Tensor
) -> Tensor:
    return weighted_sum(attention_shares(edges, values, attention, type_scores), values) + bias


def softmax(edges: DeviceEdges, scores: Tensor) -> DeviceEdges:
    """The edges, each weighted by its share of weight * exp(score) among its target's."""
    counted = scores.masked_fill(edges.weight == 0, -torch.inf)
    top = scores.new_full([edges.num_targets], -torch.inf)
    top.scatter_reduce_(0, edges.target, counted.detach(), "amax")
    shares = edges.weight * (counted - top[edges.target]).exp()
    return edges._replace(weight=shares / edges.summed(shares).index_select(0, edges.target))


def sort_pool(
    node_ptr: Tensor, copies: Tensor, states: Sequence[Tensor], weight: Tensor, k: int, length: int
) -> Tensor:
    """Rows after the last subgraph's are padding."""
    values = torch.cat(list(states), 1)
    order = torch.arange(len(values), device=values.device)
    owner = torch.searchsorted(node_ptr, order, right=True)
    for key in (-values.detach().sum(1), -values.detach()[:, -1], owner):  # the weakest first
        order = order[key[order].argsort(stable=True)]

    # Lay each row's copies end to end, and read `k` from where each subgraph's begin.
    ends = copies[order].long().cumsum(0)
    bounds, slots = F.pad(ends, (1, 0))[node_ptr, None], torch.arange(length, device=ends.device)
    places = bounds[:-1] + slots
    rows = order[torch.searchsorted(ends, places, right=True).clamp(max=len(order) - 1)]
    pooled = (values @ weight.T).index_select(0, rows.flatten()).view(*rows.shape, -1)
    return pooled * ((places < bounds[1:]) & (slots < k))[..., None]


def _with_loops(edges: DeviceEdges) -> DeviceEdges:
    count = edges.num_targets
    targets = torch.arange(count, device=edges.source.device)
    return DeviceEdges(
        torch.cat([edges.source, targets]), torch.cat([edges.target, targets]),
        F.pad(edges.kind, (0, count)), F.pad(edges.weight, (0, count), value=1), count,
    )  # fmt: skip
