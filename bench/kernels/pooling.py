"""Sort-pooling: each subgraph's first rows by their last channel."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor
from torch.autograd import Function

from bench.kernels import messages, portable
from bench.kernels.compiling import kernel
from bench.kernels.edges import Edges
from bench.kernels.messages import Indices
from bench.kernels.products import product
from bench.kernels.rows import zeros

Array = np.ndarray


def sort_pool(
    node_ptr: Indices,
    copies: Indices,
    states: Sequence[Tensor],
    weight: Tensor,
    k: int,
    length: int,
) -> Tensor:
    """[subgraphs, length, outputs]: each subgraph's first `k` rows times `weight`, then zeros.

    A row is a node's `states` side by side, and rows go by their last channel, descending. Ties go
    to the row with the larger sum, so neither node order nor batch mates matter.
    """
    if isinstance(node_ptr, Tensor) or not messages.is_compiled(weight):
        node_ptr, copies = (_moved(each, weight.device) for each in (node_ptr, copies))
        return portable.sort_pool(node_ptr, copies, states, weight, k, length)
    arrays = tuple(messages.array(state.detach()) for state in states)
    kept, *slots = _top_rows(node_ptr, copies, arrays, k, length)
    rows = product(_Gather.apply(kept, arrays, *states), weight.T)
    return messages.weighted_sum(Edges.of(*slots), rows).view(-1, length, len(weight))


def windows(rows: Tensor, size: int) -> Tensor:
    """[links * runs, size * width]: every run of `size` among `rows` [links, length, width]."""
    links, length, width = rows.shape
    if not messages.is_compiled(rows):
        return rows.flatten(1).unfold(1, size * width, width).flatten(0, 1)
    runs = messages.pick(rows.flatten(0, 1), _runs(links, length, size))
    return runs.view(-1, size * width)


@lru_cache(8)
def _runs(links: int, length: int, size: int) -> Array:
    rows = np.arange(links * length, dtype=np.uint32).reshape(links, length)
    return sliding_window_view(rows, size, axis=1).flatten()


def _moved(counts: Indices, device: torch.device) -> Tensor:
    return counts if isinstance(counts, Tensor) else torch.tensor(np.int64(counts), device=device)


class _Gather(Function):
    """torch.cat(states, 1)[kept], without the rows that are not kept."""

    @staticmethod
    def forward(ctx: Any, kept: Array, arrays: tuple[Array, ...], *_: Tensor) -> Tensor:
        ctx.given = kept, arrays
        return torch.from_numpy(_gather(kept, arrays))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        return None, None, *map(torch.from_numpy, _gather_back(*ctx.given, messages.array(grad)))


@kernel
def _gather(kept: Array, states: tuple[Array, ...]) -> Array:
    out = np.empty((len(kept), sum([state.shape[1] for state in states])), np.float32)
    start = 0
    for state in states:
        for place, row in enumerate(kept):
            _copy(out[place, start:], state[row], state.shape[1])
        start += state.shape[1]
    return out


@kernel
def _gather_back(kept: Array, states: tuple[Array, ...], grad: Array) -> list[Array]:
    to_states, start = [zeros(*state.shape) for state in states], 0
    for to_state in to_states:
        for place, row in enumerate(kept):
            _copy(to_state[row], grad[place, start:], to_state.shape[1])
        start += to_state.shape[1]
    return to_states


@kernel
def _copy(to: Array, given: Array, count: int) -> None:
    """Several times as fast as numba's assignment to a slice."""
    for column in range(np.uint64(count)):
        to[column] = given[column]


@kernel
def _top_rows(
    node_ptr: Array, copies: Array, states: tuple[Array, ...], k: int, length: int
) -> tuple[Array, Array, Array]:
    """The rows that are pooled, and edges from their positions to `length` slots per subgraph."""
    graphs, key = len(node_ptr) - 1, states[-1][:, -1].copy()
    ptr = np.zeros(graphs * length + 1, np.uint32)
    kept, source = np.empty(graphs * k, np.uint32), np.empty(graphs * k, np.uint32)
    best, used, filled = np.empty(k + 1, np.uint32), 0, 0
    for graph in range(graphs):
        count = 0
        for row in range(node_ptr[graph], node_ptr[graph + 1]):
            place = count
            while place > 0 and key[row] >= key[best[place - 1]]:
                other = best[place - 1]
                if key[row] == key[other] and _sum(states, row) <= _sum(states, other):
                    break
                best[place] = other
                place -= 1
            best[place] = row
            count = min(count + 1, k)

        slot = 0
        for row in best[:count]:
            if slot == k:
                break
            for _ in range(min(int(copies[row]), k - slot)):
                source[filled] = used
                filled, slot = filled + 1, slot + 1
                ptr[graph * length + slot] = filled
            kept[used] = row
            used += 1
        ptr[graph * length + slot + 1 : (graph + 1) * length + 1] = filled
    return kept[:used], ptr, source[:filled]


@kernel
def _sum(states: tuple[Array, ...], row: int) -> np.float32:
    total = np.float32(0)
    for state in states:
        for column in range(state.shape[1]):
            total += state[row, column]
    return total
