"""Forward and backward loops of the message-passing primitives, for the CPU."""

import numpy as np

from bench.kernels.compiling import kernel
from bench.kernels.rows import (
    add_gathered,
    add_product,
    add_scaled,
    add_scattered,
    copy,
    dot,
    empty,
    rescale,
    zeros,
)

Array = np.ndarray
SLOPE = np.float32(0.2)  # of the LeakyReLU in attention


@kernel
def weighted_sum(ptr: Array, source: Array, weight: Array, values: Array) -> Array:
    out = zeros(len(ptr) - 1, values.shape[1])
    for target in range(len(out)):
        add_gathered(out, target, values, source, weight, ptr[target], ptr[target + 1])
    return out


@kernel
def weighted_sum_back(ptr: Array, source: Array, weight: Array, grad: Array, rows: int) -> Array:
    to_values = zeros(rows, grad.shape[1])
    for target in range(len(grad)):
        if grad[target, 0] != 0 or dot(grad, target, grad, target) != 0:  # many are never pooled
            add_scattered(grad, target, to_values, source, weight, ptr[target], ptr[target + 1])
    return to_values


@kernel
def pick(rows: Array, values: Array) -> Array:
    out = empty(len(rows), values.shape[1])
    for target, row in enumerate(rows):
        copy(out, target, values, row)
    return out


@kernel
def pick_back(rows: Array, count: int, grad: Array) -> Array:
    to_values = zeros(count, grad.shape[1])
    for target, row in enumerate(rows):
        add_scaled(to_values, row, 1, grad, target)
    return to_values


@kernel
def pair_products(pairs: Array, values: Array) -> Array:
    out = zeros(len(pairs), values.shape[1])
    for pair in range(len(pairs)):
        add_product(out, pair, 1, values, pairs[pair, 0], values, pairs[pair, 1])
    return out


@kernel
def pair_products_back(pairs: Array, values: Array, grad: Array) -> Array:
    to_values = zeros(*values.shape)
    for pair in range(len(pairs)):
        for end in range(2):
            add_product(to_values, pairs[pair, end], 1, grad, pair, values, pairs[pair, 1 - end])
    return to_values


@kernel
def gated_sum(
    ptr: Array, source: Array, kind: Array, weight: Array, values: Array, gates: Array
) -> Array:
    out = zeros(len(ptr) - 1, values.shape[1])
    for target in range(len(out)):
        for edge in range(ptr[target], ptr[target + 1]):
            add_product(out, target, weight[edge], values, source[edge], gates, kind[edge])
    return out


@kernel
def gated_sum_back(
    ptr: Array, source: Array, kind: Array, weight: Array, values: Array, gates: Array, grad: Array
) -> tuple[Array, Array]:
    to_values, to_gates = zeros(*values.shape), zeros(*gates.shape)
    for target in range(len(grad)):
        for edge in range(ptr[target], ptr[target + 1]):
            add_product(to_values, source[edge], weight[edge], grad, target, gates, kind[edge])
            add_product(to_gates, kind[edge], weight[edge], grad, target, values, source[edge])
    return to_values, to_gates


def attend(
    ptr: Array,
    source: Array,
    kind: Array,
    weight: Array,
    values: Array,
    attention: Array,
    type_scores: Array,
    bias: Array,
) -> tuple[Array, Array, Array, Array]:
    """Also returns, for each edge and then each self-loop, its raw score and its share before
    division by the target's total; and each target's total and degree."""
    raw, share, sums = _scores(ptr, source, kind, weight, values, attention, type_scores)
    np.exp(share, out=share)  # NumPy's is vectorised, and numba's is not
    share[: len(source)] *= weight
    return _mean_by_share(ptr, source, share, values, bias, sums), raw, share, sums


@kernel
def _scores(
    ptr: Array,
    source: Array,
    kind: Array,
    weight: Array,
    values: Array,
    attention: Array,
    type_scores: Array,
) -> tuple[Array, Array, Array]:
    targets, loops = len(ptr) - 1, len(source)
    as_source = np.empty(len(values), np.float32)
    for row in range(len(values)):
        as_source[row] = dot(values, row, attention, 0)

    raw, exponent = np.empty(loops + targets, np.float32), np.empty(loops + targets, np.float32)
    sums = np.empty((targets, 2), np.float32)
    for target in range(targets):
        start, stop, loop = ptr[target], ptr[target + 1], loops + target
        as_target = dot(values, target, attention, 1)
        type_total, degree, top = np.float32(0), np.float32(0), np.float32(-np.inf)
        for edge in range(start, stop):
            raw[edge] = as_source[source[edge]] + as_target + type_scores[kind[edge]]
            type_total += weight[edge] * type_scores[kind[edge]]
            degree += weight[edge]
            top = max(top, raw[edge])
        sums[target, 1] = max(degree, np.float32(1))
        raw[loop] = as_source[target] + as_target + type_total / sums[target, 1]
        top = _leaky(max(top, raw[loop]))
        exponent[loop] = _leaky(raw[loop]) - top
        for edge in range(start, stop):
            exponent[edge] = _leaky(raw[edge]) - top
    return raw, exponent, sums


@kernel
def _mean_by_share(
    ptr: Array, source: Array, share: Array, values: Array, bias: Array, sums: Array
) -> Array:
    out = zeros(len(ptr) - 1, values.shape[1])
    for target in range(len(out)):
        total = share[len(source) + target]
        add_scaled(out, target, total, values, target)
        add_gathered(out, target, values, source, share, ptr[target], ptr[target + 1])
        for edge in range(ptr[target], ptr[target + 1]):
            total += share[edge]
        rescale(out, target, np.float32(1) / total, bias, 0)
        sums[target, 0] = total
    return out


@kernel
def attend_back(
    ptr: Array,
    source: Array,
    kind: Array,
    weight: Array,
    values: Array,
    attention: Array,
    type_scores: Array,
    bias: Array,
    out: Array,
    raw: Array,
    share: Array,
    sums: Array,
    grad: Array,
) -> tuple[Array, Array, Array, Array]:
    to_values, to_attention = zeros(*values.shape), zeros(*attention.shape)
    to_types, to_bias = np.zeros_like(type_scores), zeros(*bias.shape)
    to_as_source = np.zeros(len(values), np.float32)
    for target in range(len(grad)):
        if dot(grad, target, grad, target) == 0:  # many rows are never pooled
            continue
        loop, scale = len(source) + target, np.float32(1) / sums[target, 0]
        mean = dot(grad, target, out, target) - dot(grad, target, bias, 0)
        add_scaled(to_bias, 0, 1, grad, target)
        add_scaled(to_values, target, scale * share[loop], grad, target)
        to_loop = (
            scale * share[loop] * (dot(grad, target, values, target) - mean) * _slope(raw[loop])
        )
        to_as_source[target] += to_loop
        to_as_target, to_mean_type = to_loop, to_loop / sums[target, 1]
        for edge in range(ptr[target], ptr[target + 1]):
            other, alpha = source[edge], scale * share[edge]
            add_scaled(to_values, other, alpha, grad, target)
            to_raw = alpha * (dot(grad, target, values, other) - mean) * _slope(raw[edge])
            to_as_source[other] += to_raw
            to_types[kind[edge]] += to_raw + weight[edge] * to_mean_type
            to_as_target += to_raw
        add_scaled(to_values, target, to_as_target, attention, 1)
        add_scaled(to_attention, 1, to_as_target, values, target)
    for row in range(len(values)):
        add_scaled(to_values, row, to_as_source[row], attention, 0)
        add_scaled(to_attention, 0, to_as_source[row], values, row)
    return to_values, to_attention, to_types, to_bias


@kernel
def _leaky(score: np.float32) -> np.float32:
    return max(score, SLOPE * score)


@kernel
def _slope(score: np.float32) -> np.float32:
    return np.float32(1) if score > 0 else SLOPE


@kernel
def loops_and_scales(ptr: Array, source: Array, weight: Array) -> tuple[Array, Array, None, Array]:
    """The fields of `Edges` for a GCN layer."""
    targets = len(ptr) - 1
    scale = np.empty(targets, np.float32)
    for target in range(targets):
        scale[target] = 1 / np.sqrt(1 + weight[ptr[target] : ptr[target + 1]].sum())
    new_ptr = ptr + np.arange(targets + 1, dtype=np.uint32)
    new_source, new_weight = np.empty(new_ptr[-1], np.uint32), np.empty(new_ptr[-1], np.float32)
    for target in range(targets):
        new_source[new_ptr[target]], new_weight[new_ptr[target]] = target, scale[target] ** 2
        for edge in range(ptr[target], ptr[target + 1]):
            new_source[edge + target + 1] = source[edge]
            new_weight[edge + target + 1] = weight[edge] * scale[target] * scale[source[edge]]
    return new_ptr, new_source, None, new_weight
