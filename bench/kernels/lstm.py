"""The pointwise half of an LSTM cell, compiled for the CPU."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import Function

from bench.kernels.activations import sigmoid, tanh
from bench.kernels.compiling import kernel
from bench.kernels.messages import array, is_compiled

Array = np.ndarray
ONE = np.float32(1)


def lstm_cell(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """The new state and cell. `gates` holds the inputs of i, f, o and the candidate, in a row."""
    if is_compiled(gates):
        return _Cell.apply(gates, cell)
    i, f, o, candidate = gates.chunk(4, 1)
    cell = f.sigmoid() * cell + i.sigmoid() * candidate.tanh()
    return o.sigmoid() * cell.tanh(), cell


class _Cell(Function):
    @staticmethod
    def forward(ctx: Any, gates: Tensor, cell: Tensor) -> tuple[Tensor, ...]:
        state, after, active = _forward(array(gates), array(cell))
        ctx.given = active, array(cell)
        return torch.from_numpy(state), torch.from_numpy(after)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> Any:
        return tuple(map(torch.from_numpy, _backward(*ctx.given, *map(array, grads))))


# LLVM vectorises a loop only if it writes to few places, hence so many short ones.


@kernel
def _forward(gates: Array, before: Array) -> tuple[Array, Array, Array]:
    """Also returns i, f, o, the candidate and tanh(cell), as [rows, 5, width]."""
    rows, width = before.shape
    state, cell = np.empty_like(before), np.empty_like(before)
    active = np.empty((rows, 5, width), np.float32)
    for row in range(rows):
        for gate in range(3):
            for j in range(width):
                active[row, gate, j] = sigmoid(gates[row, gate * width + j])
        for j in range(width):
            active[row, 3, j] = tanh(gates[row, 3 * width + j])
        for j in range(width):
            cell[row, j] = (
                active[row, 1, j] * before[row, j] + active[row, 0, j] * active[row, 3, j]
            )
        for j in range(width):
            active[row, 4, j] = tanh(cell[row, j])
        for j in range(width):
            state[row, j] = active[row, 2, j] * active[row, 4, j]
    return state, cell, active


@kernel
def _backward(active: Array, before: Array, to_state: Array, to_cell: Array) -> tuple[Array, Array]:
    rows, width = before.shape
    to_gates, to_before = np.empty((rows, 4 * width), np.float32), np.empty_like(before)
    total = np.empty(width, np.float32)  # the new cell's gradient
    for row in range(rows):
        for j in range(width):
            o, shown = active[row, 2, j], active[row, 4, j]
            total[j] = to_cell[row, j] + to_state[row, j] * o * (ONE - shown * shown)
        for j in range(width):
            i = active[row, 0, j]
            to_gates[row, j] = total[j] * active[row, 3, j] * i * (ONE - i)
        for j in range(width):
            f = active[row, 1, j]
            to_gates[row, width + j] = total[j] * before[row, j] * f * (ONE - f)
        for j in range(width):
            o = active[row, 2, j]
            to_gates[row, 2 * width + j] = to_state[row, j] * active[row, 4, j] * o * (ONE - o)
        for j in range(width):
            new = active[row, 3, j]
            to_gates[row, 3 * width + j] = total[j] * active[row, 0, j] * (ONE - new * new)
        for j in range(width):
            to_before[row, j] = total[j] * active[row, 1, j]
    return to_gates, to_before
