"""Forward and backward loops of the primitives in `edge_networks`, for the CPU.

An edge's hidden layer is computed again on the way back: that is quicker than storing it.
"""

import numpy as np

from bench.kernels.activations import (
    add_relu_slope,
    add_tanh_slope,
    relu_of_sum,
    sigmoid,
    tanh_of_sum,
)
from bench.kernels.compiling import kernel
from bench.kernels.rows import add_scaled, dot

Array = np.ndarray


@kernel
def additive(
    ptr: Array, source: Array, values: Array, keys: Array, queries: Array, scorer: Array
) -> tuple[Array, Array]:
    """Also returns each edge's share."""
    out = np.zeros((len(queries), values.shape[1]), np.float32)
    share, hidden = np.zeros(len(source), np.float32), np.zeros_like(scorer)
    for target in range(len(out)):
        start, stop = ptr[target], ptr[target + 1]
        if stop - start == 1:
            add_scaled(out, target, 1, values, source[start])
            continue
        top, total = np.float32(-np.inf), np.float32(0)
        for edge in range(start, stop):
            tanh_of_sum(hidden, 0, keys, source[edge], queries, target)
            share[edge] = dot(hidden, 0, scorer, 0)
            top = max(top, share[edge])
        for edge in range(start, stop):
            share[edge] = np.exp(share[edge] - top)
            total += share[edge]
        for edge in range(start, stop):
            share[edge] /= total
            add_scaled(out, target, share[edge], values, source[edge])
    return out, share


@kernel
def additive_back(
    ptr: Array,
    source: Array,
    values: Array,
    keys: Array,
    queries: Array,
    scorer: Array,
    out: Array,
    share: Array,
    grad: Array,
) -> tuple[Array, Array, Array, Array]:
    """The gradients of the keys and queries still lack their common factor, `scorer`."""
    to_values, to_keys = np.zeros_like(values), np.zeros_like(keys)
    to_queries, to_scorer = np.zeros_like(queries), np.zeros_like(scorer)
    hidden = np.zeros_like(scorer)
    for target in range(len(grad)):
        start, stop = ptr[target], ptr[target + 1]
        if stop - start == 1:
            add_scaled(to_values, source[start], 1, grad, target)
            continue
        mean = dot(grad, target, out, target)
        for edge in range(start, stop):
            add_scaled(to_values, source[edge], share[edge], grad, target)
            to_score = share[edge] * (dot(grad, target, values, source[edge]) - mean)
            tanh_of_sum(hidden, 0, keys, source[edge], queries, target)
            add_scaled(to_scorer, 0, to_score, hidden, 0)
            add_tanh_slope(to_keys, source[edge], to_score, hidden, 0)
            add_tanh_slope(to_queries, target, to_score, hidden, 0)
    return to_values, to_keys, to_queries, to_scorer


@kernel
def relational(
    ptr: Array,
    source: Array,
    kind: Array,
    weight: Array,
    values: Array,
    keys: Array,
    queries: Array,
    type_keys: Array,
    scorer: Array,
    mixture: Array,
    bias: float,
) -> tuple[Array, Array]:
    """One row for each target and basis, and each edge's gate."""
    bases = mixture.shape[1]
    out = np.zeros((len(queries) * bases, values.shape[1]), np.float32)
    gate, hidden = np.empty(len(source), np.float32), np.zeros_like(scorer)
    for target in range(len(queries)):
        for edge in range(ptr[target], ptr[target + 1]):
            relu_of_sum(hidden, 0, keys, source[edge], queries, target, type_keys, kind[edge])
            gate[edge] = dot(hidden, 0, scorer, 0) + np.float32(bias)
    for edge in range(len(gate)):
        gate[edge] = sigmoid(gate[edge])
    for target in range(len(queries)):
        for edge in range(ptr[target], ptr[target + 1]):
            for basis in range(bases):
                scale = weight[edge] * gate[edge] * mixture[kind[edge], basis]
                add_scaled(out, target * bases + basis, scale, values, source[edge])
    return out, gate


@kernel
def relational_back(
    ptr: Array,
    source: Array,
    kind: Array,
    weight: Array,
    values: Array,
    keys: Array,
    queries: Array,
    type_keys: Array,
    scorer: Array,
    mixture: Array,
    gate: Array,
    grad: Array,
) -> tuple[Array, Array, Array, Array, Array, Array, np.float32]:
    """The gradients of both kinds of keys and of the queries still lack the factor `scorer`."""
    to_values, to_keys = np.zeros_like(values), np.zeros_like(keys)
    to_queries, to_type_keys = np.zeros_like(queries), np.zeros_like(type_keys)
    to_scorer, to_mixture = np.zeros_like(scorer), np.zeros_like(mixture)
    bases, hidden, to_bias = mixture.shape[1], np.zeros_like(scorer), np.float32(0)
    for target in range(len(queries)):
        for edge in range(ptr[target], ptr[target + 1]):
            row, relation, passed = source[edge], kind[edge], weight[edge] * gate[edge]
            to_passed = np.float32(0)
            for basis in range(bases):
                slot, mixed = target * bases + basis, mixture[relation, basis]
                to_scale = dot(grad, slot, values, row)
                add_scaled(to_values, row, passed * mixed, grad, slot)
                to_mixture[relation, basis] += passed * to_scale
                to_passed += mixed * to_scale
            to_score = to_passed * passed * (np.float32(1) - gate[edge])
            to_bias += to_score
            relu_of_sum(hidden, 0, keys, row, queries, target, type_keys, relation)
            add_scaled(to_scorer, 0, to_score, hidden, 0)
            add_relu_slope(to_keys, row, to_score, hidden, 0)
            add_relu_slope(to_queries, target, to_score, hidden, 0)
            add_relu_slope(to_type_keys, relation, to_score, hidden, 0)
    return to_values, to_keys, to_queries, to_type_keys, to_scorer, to_mixture, to_bias
