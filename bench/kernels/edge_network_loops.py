"""Forward and backward loops of the primitives in `edge_networks`, for the CPU.

An edge's hidden layer is computed again on the way back: that is quicker than storing it.
"""

import numpy as np

from bench.kernels.activations import (
    relu_of_sum,
    relu_score_back,
    sigmoid,
    tanh_of_sum,
    tanh_score_back,
)
from bench.kernels.compiling import kernel
from bench.kernels.rows import add_scaled, dot, zeros

Array = np.ndarray


@kernel
def additive(
    ptr: Array, source: Array, values: Array, keys: Array, queries: Array, scorer: Array
) -> tuple[Array, Array]:
    """Also returns each edge's share."""
    out = zeros(len(queries), values.shape[1])
    share, hidden = np.zeros(len(source), np.float32), zeros(*scorer.shape)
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
    to_values, to_keys = zeros(*values.shape), zeros(*keys.shape)
    to_queries, to_scorer = zeros(*queries.shape), zeros(*scorer.shape)
    for target in range(len(grad)):
        start, stop = ptr[target], ptr[target + 1]
        if stop - start == 1:
            add_scaled(to_values, source[start], 1, grad, target)
            continue
        mean = dot(grad, target, out, target)
        for edge in range(start, stop):
            add_scaled(to_values, source[edge], share[edge], grad, target)
            to_score = share[edge] * (dot(grad, target, values, source[edge]) - mean)
            tanh_score_back(
                to_score,
                (to_scorer, 0, to_keys, source[edge], to_queries, target),
                (scorer, 0, keys, source[edge], queries, target),
            )  # fmt: skip
    return to_values, to_keys, to_queries, to_scorer


@kernel
def relational(
    ptr: Array,
    source: Array,
    kind: Array,
    weight: Array,
    values: Array,
    terms: Array,
    type_keys: Array,
    scorer: Array,
    mixture: Array,
    bias: float,
) -> tuple[Array, Array]:
    """For each node a row per basis and its own row; and each edge's gate.

    `terms` holds each node's key and then its query.
    """
    bases = mixture.shape[1]
    out = zeros(len(values) * (bases + 1), values.shape[1])
    gate, hidden = np.empty(len(source), np.float32), zeros(*scorer.shape)
    for target in range(len(values)):
        query = 2 * target + 1
        for edge in range(ptr[target], ptr[target + 1]):
            relu_of_sum(hidden, 0, terms, 2 * source[edge], terms, query, type_keys, kind[edge])
            gate[edge] = dot(hidden, 0, scorer, 0)
    for edge in range(len(gate)):
        gate[edge] = sigmoid(gate[edge] + np.float32(bias))
    for target in range(len(values)):
        first = target * (bases + 1)
        add_scaled(out, first + bases, 1, values, target)
        for edge in range(ptr[target], ptr[target + 1]):
            for basis in range(bases):
                scale = weight[edge] * gate[edge] * mixture[kind[edge], basis]
                add_scaled(out, first + basis, scale, values, source[edge])
    return out, gate


@kernel
def relational_back(
    ptr: Array,
    source: Array,
    kind: Array,
    weight: Array,
    values: Array,
    terms: Array,
    type_keys: Array,
    scorer: Array,
    mixture: Array,
    gate: Array,
    grad: Array,
) -> tuple[Array, Array, Array, Array, Array, Array]:
    to_values, to_mixture = zeros(*values.shape), np.zeros_like(mixture)
    bases, to_score = mixture.shape[1], np.empty_like(gate)
    for target in range(len(values)):
        first = target * (bases + 1)
        add_scaled(to_values, target, 1, grad, first + bases)
        for edge in range(ptr[target], ptr[target + 1]):
            row, relation, passed = source[edge], kind[edge], weight[edge] * gate[edge]
            to_passed = np.float32(0)
            for basis in range(bases):
                to_scale = dot(grad, first + basis, values, row)
                add_scaled(to_values, row, passed * mixture[relation, basis], grad, first + basis)
                to_mixture[relation, basis] += passed * to_scale
                to_passed += mixture[relation, basis] * to_scale
            to_score[edge] = to_passed * passed * (np.float32(1) - gate[edge])

    to_terms, to_type_keys = zeros(*terms.shape), zeros(*type_keys.shape)
    to_scorer, to_bias = zeros(*scorer.shape), np.zeros(1, np.float32)
    for target in range(len(values)):
        query = 2 * target + 1
        for edge in range(ptr[target], ptr[target + 1]):
            key, relation = 2 * source[edge], kind[edge]
            to_bias[0] += to_score[edge]
            relu_score_back(
                to_score[edge],
                (to_scorer, 0, to_terms, key, to_terms, query, to_type_keys, relation),
                (scorer, 0, terms, key, terms, query, type_keys, relation),
            )  # fmt: skip
    return to_values, to_terms, to_type_keys, to_scorer, to_mixture, to_bias
