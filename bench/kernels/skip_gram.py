"""Skip-gram with negative sampling (Mikolov et al., 2013), on walks.

It runs on one thread, so a seed repeats exactly. On a large graph most of its work is fetching
the rows of noise nodes, so those are drawn a few pairs ahead.
"""

import numba
import numpy as np

from bench.kernels.activations import tanh_of_sum
from bench.kernels.compiling import kernel, mix
from bench.kernels.rows import LANES, add_scaled, copy, dot, prefetch, zeros

Array = np.ndarray

AHEAD = 4  # pairs
SETTLED = 6  # a logit beyond this makes no update, as in gensim
ONE, HALF = np.uint64(1), np.uint64(32)  # the latter of a draw's bits


@kernel
def alias_table(weights: Array) -> Array:
    """Walker's method, for draws in proportion to the weights. A uniformly drawn row holds a
    chance out of 2³², the node that has that chance, and the node that has the rest."""
    mass, table = weights * (len(weights) / weights.sum()), np.zeros((len(weights), 3), np.uint32)
    table[:, 1] = table[:, 2] = np.arange(len(weights))
    light, heavy = list(np.flatnonzero(mass < 1)), list(np.flatnonzero(mass >= 1))
    while light and heavy:
        node, donor = light.pop(), heavy[-1]
        table[node, 0], table[node, 2] = mass[node] * 2.0**32, donor
        mass[donor] -= 1 - mass[node]
        if mass[donor] < 1:
            light.append(heavy.pop())
    return table


@numba.njit(inline="always")
def _slot(table: Array, bits: np.uint64) -> np.uint32:
    return np.uint32((bits >> HALF) * np.uint64(len(table)) >> HALF)


@numba.njit(inline="always")
def _draw(table: Array, bits: np.uint64) -> np.uint32:
    slot = _slot(table, bits)
    return table[slot, 1 + np.uint32(np.uint32(bits) >= table[slot, 0])]  # with no branch


@kernel
def learn(
    layers: Array, walks: Array, rate: float, window: int, negative: int, noise: Array, seed: int
) -> None:
    """Updates the input and output `layers` in place, by stochastic gradient descent.

    Each node within a random reach of up to `window` learns to tell the centre from `negative`
    nodes of the alias table `noise`.
    """
    inputs, outputs, width, length = layers[0], layers[1], layers.shape[2], walks.shape[1]
    queue, state = np.empty((AHEAD, 1 + negative), np.uint32), mix(seed)  # the centre, and noise
    for entry in np.ndindex(queue.shape):
        queue[entry], state = _draw(noise, mix(state)), state + ONE
    # sigmoid(x) is (1 + tanh(x / 2)) / 2, which is taken of all a pair's logits at once.
    lanes = (negative // LANES + 1) * LANES
    halves, tanhs, before, turn = zeros(2, lanes), zeros(1, lanes), zeros(1, width), ONE
    for walk in range(len(walks)):
        for at in range(length):
            centre = np.uint32(walks[walk, at])
            reach, state = 1 + int(np.uint32(mix(state) % np.uint64(window))), state + ONE
            for near in range(max(at - reach, 0), min(at + reach + 1, length)):
                if near == at:
                    continue
                node, turn = np.uint32(walks[walk, near]), (turn + ONE) % np.uint64(AHEAD)
                queue[turn, 0] = centre
                for k in range(1 + negative):
                    halves[0, k] = np.float32(0.5) * dot(inputs, node, outputs, queue[turn, k])
                tanh_of_sum(tanhs, 0, halves, 0, halves, 1)
                copy(before, 0, inputs, node)
                for k in range(1 + negative):
                    other, sign = queue[turn, k], np.float32(-1 if k else 1)
                    if abs(halves[0, k]) < SETTLED / 2 and (k == 0 or other != centre):
                        step = np.float32(rate / 2) * (sign - tanhs[0, k])
                        add_scaled(inputs, node, step, outputs, other)
                        add_scaled(outputs, other, step, before, 0)
                for k in range(1, 1 + negative):
                    prefetch(noise, (_slot(noise, mix(state + np.uint64(AHEAD * negative))), 0))
                    queue[turn, k], state = _draw(noise, mix(state)), state + ONE
                    for column in range(0, width, LANES):
                        prefetch(outputs, (queue[turn, k], column))
