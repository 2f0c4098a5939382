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


@pytest.mark.parametrize("width", [1, 7, 16, 37, 64])
@pytest.mark.parametrize("name", ["weighted_sum", "gated_sum", "attend"])
def test_sums_and_attention(name, width):
    torch.manual_seed(width)
    more = {"weighted_sum": [], "gated_sum": [(TYPES, width)], "attend": [(2, width), TYPES, width]}
    tensors = [torch.randn(shape) for shape in [(SOURCES, width), *more[name]]]
    assert_same(name, [random_edges(np.random.default_rng(width))], tensors)


@pytest.mark.parametrize("k", [1, 5, 40])
def test_sort_pool_with_ties_and_copies(k):
    torch.manual_seed(k)
    node_ptr = np.uint32([0, 2, 30, 37])
    copies = np.random.default_rng(k).integers(1, 4, 37).astype(np.float32)
    key = torch.randint(4, (37,)).float()
    assert_same("sort_pool", [node_ptr, copies, key], [torch.randn(37, 3)], k, k + 2)


def test_sort_pool_ignores_node_order():
    torch.manual_seed(0)
    key, values, order = torch.randint(3, (50,)).float(), torch.randn(50, 4), torch.randperm(50)
    shape = np.uint32([0, 50]), np.ones(50, np.float32)
    pooled = messages.sort_pool(*shape, key, values, 9, 9)
    assert torch.equal(pooled, messages.sort_pool(*shape, key[order], values[order], 9, 9))
