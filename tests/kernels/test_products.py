import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.kernels import products


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(1, 40), st.integers(1, 300), st.integers(1, 70), st.booleans())
def test_any_shape_and_layout_equals_numpys_product(rows, depth, width, transposed):
    rng = np.random.default_rng(rows)
    a, b, start = (
        rng.standard_normal(n, np.float32) for n in [(rows, depth), (depth, width), width]
    )
    ours = products.multiplied(np.asfortranarray(a) if transposed else a, b, start)
    np.testing.assert_allclose(ours, a.astype(float) @ b + start, atol=1e-4)


@pytest.mark.parametrize("bias_shapes", [[], [21], [(403, 21)]])
def test_gradients_equal_torchs(bias_shapes, monkeypatch):
    monkeypatch.setattr(products, "_WIDE_REGISTERS", True)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    torch.manual_seed(0)
    leaves = [torch.randn(n, requires_grad=True) for n in [(403, 37), (21, 37), *bias_shapes]]
    x, weight, *bias = leaves
    ours, probe = products.product(x, weight.T, *bias), torch.randn(403, 21)
    assert "Product" in ours.grad_fn.name()
    results = [
        (out, torch.autograd.grad(out, leaves, probe))
        for out in (ours, torch.nn.functional.linear(x, weight, *bias))
    ]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)
