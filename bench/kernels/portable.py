"""The message-passing primitives in plain torch operations, for devices other than the CPU."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from bench.kernels.edges import Edges


class _Moved(NamedTuple):
    source: Tensor
    target: Tensor
    kind: Tensor
    weight: Tensor


_moved: WeakKeyDictionary[Edges, _Moved] = WeakKeyDictionary()


def on_device(edges: Edges, device: torch.device) -> _Moved:
    """The edges on the device, copied once for all of a batch's layers."""
    if edges not in _moved or _moved[edges].source.device != device:
        indices = np.stack([edges.source, edges.target, edges.type], dtype=np.int64)
        source, target, kind = torch.as_tensor(indices, device=device)
        _moved[edges] = _Moved(source, target, kind, torch.as_tensor(edges.weight, device=device))
    return _moved[edges]


def sum_by_target(edges: Edges, messages: Tensor) -> Tensor:
    empty = messages.new_zeros(edges.num_targets, *messages.shape[1:])
    return empty.index_add(0, on_device(edges, messages.device).target, messages)


def weighted_sum(edges: Edges, values: Tensor) -> Tensor:
    source, _, _, weight = on_device(edges, values.device)
    return sum_by_target(edges, weight[:, None] * values[source])


def gated_sum(edges: Edges, values: Tensor, gates: Tensor) -> Tensor:
    source, _, kind, weight = on_device(edges, values.device)
    return sum_by_target(edges, weight[:, None] * values[source] * gates[kind])


def attention_shares(
    edges: Edges, values: Tensor, attention: Tensor, type_scores: Tensor
) -> tuple[Tensor, Tensor]:
    """The share of each edge, and of each target's self-loop, in `attend`."""
    source, target, kind, weight = on_device(edges, values.device)
    as_source, as_target = attention @ values.T
    mean_type = sum_by_target(edges, weight * type_scores[kind]) / sum_by_target(
        edges, weight
    ).clamp(min=1)
    loop = F.leaky_relu((as_source + as_target)[: edges.num_targets] + mean_type, 0.2)
    score = F.leaky_relu(as_source[source] + as_target[target] + type_scores[kind], 0.2)
    top = loop.detach().scatter_reduce(0, target, score.detach(), "amax")
    loop, score = (loop - top).exp(), weight * (score - top[target]).exp()
    total = loop + sum_by_target(edges, score)
    return score / total[target], loop / total


def attend(
    edges: Edges, values: Tensor, attention: Tensor, type_scores: Tensor, bias: Tensor
) -> Tensor:
    share, own = attention_shares(edges, values, attention, type_scores)
    messages = share[:, None] * values[on_device(edges, values.device).source]
    return sum_by_target(edges, messages) + own[:, None] * values[: edges.num_targets] + bias


def sort_pool(
    node_ptr: np.ndarray,
    copies: np.ndarray,
    states: Sequence[Tensor],
    weight: Tensor,
    k: int,
    length: int,
) -> Tensor:
    values = torch.cat(list(states), 1)
    graphs = len(node_ptr) - 1
    rows = np.repeat(np.arange(len(copies)), np.minimum(copies, k).astype(np.int64))
    graph = np.searchsorted(node_ptr, rows, "right") - 1
    slot = np.arange(len(rows)) - np.searchsorted(graph, graph)
    kept = np.flatnonzero(slot < k)

    order, owner = torch.as_tensor(np.stack([rows, graph]), device=values.device)
    for descending in (values.detach().sum(1), values.detach()[:, -1]):  # the tie-breaker first
        moved = descending[order].argsort(descending=True, stable=True)
        order, owner = order[moved], owner[moved]
    order = order[owner.argsort(stable=True)]
    places = np.stack([kept, graph[kept] * length + slot[kept]])
    taken, placed = torch.as_tensor(places, device=values.device)
    pooled = values.new_zeros(graphs * length, len(weight))
    return pooled.index_copy(0, placed, values[order[taken]] @ weight.T).view(graphs, length, -1)
