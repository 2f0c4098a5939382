"""The compiled primitives against their plain torch forms, which other devices run."""

import numpy as np
import pytest
import torch

from bench.kernels import messages, portable
from bench.kernels.edges import Edges

SOURCES, TARGETS, TYPES = 20, 12, 4


def random_edges(rng):
    ptr = np.r_[0, np.cumsum(rng.integers(5, size=TARGETS))]
    draws = (rng.integers(low, high, ptr[-1]) for low, high in [(0, SOURCES), (0, TYPES), (1, 4)])
    return Edges.of(ptr, *draws)


def assert_same(name, fixed, tensors, *last):
    results = []
    for module in (messages, portable):
        leaves = [tensor.clone().requires_grad_() for tensor in tensors]
        out = getattr(module, name)(*fixed, *leaves, *last)
        probe = torch.randn(out.shape, generator=torch.Generator().manual_seed(0))
        probe[::3] = 0
        results.append((out, torch.autograd.grad(out, leaves, probe, materialize_grads=True)))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("width", [1, 7, 16, 37, 53, 64])
@pytest.mark.parametrize("name", ["weighted_sum", "gated_sum", "attend"])
def test_sums_and_attention(name, width):
    torch.manual_seed(width)
    more = {"weighted_sum": [], "gated_sum": [(TYPES, width)], "attend": [(2, width), TYPES, width]}
    tensors = [torch.randn(shape) for shape in [(SOURCES, width), *more[name]]]
    assert_same(name, [random_edges(np.random.default_rng(width))], tensors)


@pytest.mark.parametrize("width", [1, 16, 37])
def test_look_ups_equal_indexing(width):
    torch.manual_seed(width)
    values, probe = torch.randn(SOURCES, width, requires_grad=True), torch.randn(50, width)
    pairs = np.random.default_rng(0).integers(SOURCES, size=(50, 2))
    u, v = values[pairs[:, 0]], values[pairs[:, 1]]
    for ways in [
        (messages.pick(values, pairs[:, 0]), u),
        (messages.pair_products(values, pairs), u * v),
    ]:
        results = [
            (out, torch.autograd.grad(out, values, probe, retain_graph=True)) for out in ways
        ]
        torch.testing.assert_close(*results)


def test_the_edges_of_some_targets_give_those_rows():
    edges, values = random_edges(np.random.default_rng(0)), torch.randn(SOURCES, 3)
    targets = np.array([7, 0, 7, 11])
    whole = messages.weighted_sum(edges, values)
    assert torch.equal(messages.weighted_sum(edges.into(targets), values), whole[targets])
