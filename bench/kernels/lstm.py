"""The pointwise half of an LSTM cell, in one pass on the CPU."""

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
        ctx.given = array(gates), array(cell)
        return tuple(map(torch.from_numpy, _forward(*ctx.given)))

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> Any:
        return tuple(map(torch.from_numpy, _backward(*ctx.given, *map(array, grads))))


@kernel
def _forward(gates: Array, before: Array) -> tuple[Array, Array]:
    state, cell, width = np.empty_like(before), np.empty_like(before), before.shape[1]
    for row in range(len(gates)):
        for j in range(width):
            i, f = sigmoid(gates[row, j]), sigmoid(gates[row, width + j])
            o, candidate = sigmoid(gates[row, 2 * width + j]), tanh(gates[row, 3 * width + j])
            new = f * before[row, j] + i * candidate
            state[row, j], cell[row, j] = o * tanh(new), new
    return state, cell


@kernel
def _backward(gates: Array, before: Array, to_state: Array, to_cell: Array) -> tuple[Array, Array]:
    to_gates, to_before, width = np.empty_like(gates), np.empty_like(before), before.shape[1]
    for row in range(len(gates)):
        for j in range(width):
            i, f = sigmoid(gates[row, j]), sigmoid(gates[row, width + j])
            o, candidate = sigmoid(gates[row, 2 * width + j]), tanh(gates[row, 3 * width + j])
            old, to_output = before[row, j], to_state[row, j]
            shown = tanh(f * old + i * candidate)
            to_new = to_cell[row, j] + to_output * o * (ONE - shown * shown)
            to_gates[row, j] = to_new * candidate * i * (ONE - i)
            to_gates[row, width + j] = to_new * old * f * (ONE - f)
            to_gates[row, 2 * width + j] = to_output * shown * o * (ONE - o)
            to_gates[row, 3 * width + j] = to_new * i * (ONE - candidate * candidate)
            to_before[row, j] = to_new * f
    return to_gates, to_before
