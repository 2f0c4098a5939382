"""The compiled primitives of PaGNN and GraIL against the plain torch forms of other devices."""

import numba
import numpy as np
import pytest
import torch

from bench.kernels import activations, edge_networks, lstm
from bench.kernels.edge_networks import Gate, additive_attention, relational_sum
from bench.kernels.edges import Edges

SOURCES, TARGETS, TYPES = 20, 12, 5
WIDTHS = [1, 7, 32, 37]


def random_edges(seed, targets=TARGETS):
    rng = np.random.default_rng(seed)
    ptr = np.r_[0, np.cumsum(np.arange(targets) % 5)]
    draws = (rng.integers(low, high, ptr[-1]) for low, high in [(0, SOURCES), (0, TYPES), (1, 4)])
    return Edges.of(ptr, *draws)


def assert_both_forms_agree(monkeypatch, module, function, shapes, scale=1):
    torch.manual_seed(0)
    leaves = [(scale * torch.randn(shape)).requires_grad_() for shape in shapes]
    results = []
    for compiled in (True, False):
        monkeypatch.setattr(module, "is_compiled", lambda _, answer=compiled: answer)
        out = function(*leaves)
        probe = torch.randn(out.shape, generator=torch.Generator().manual_seed(1))
        results.append((out, torch.autograd.grad(out, leaves, probe)))
    torch.testing.assert_close(*results, atol=1e-4 * scale**2, rtol=1e-4)


@pytest.mark.parametrize("scale", [1, 30])
@pytest.mark.parametrize("width", WIDTHS)
def test_additive_attention(width, scale, monkeypatch):
    def attend(*tensors):
        return additive_attention(random_edges(width), *tensors)

    shapes = [(SOURCES, width), (SOURCES, width), (TARGETS, width), width]
    assert_both_forms_agree(monkeypatch, edge_networks, attend, shapes, scale)


@pytest.mark.parametrize("bases", [1, 3])
@pytest.mark.parametrize("width", WIDTHS)
def test_relational_sum(width, bases, monkeypatch):
    def total(values, mixture, *gate):
        return relational_sum(random_edges(width, SOURCES), values, mixture, Gate(*gate))

    gate = [(SOURCES, 2 * width), (TYPES, width), width, 1]
    shapes = [(SOURCES, width), (TYPES, bases), *gate]
    assert_both_forms_agree(monkeypatch, edge_networks, total, shapes)


@pytest.mark.parametrize("width", WIDTHS)
def test_lstm_cell(width, monkeypatch):
    def cell(*tensors):
        return torch.cat(lstm.lstm_cell(*tensors))

    assert_both_forms_agree(monkeypatch, lstm, cell, [(9, 4 * width), (9, width)], scale=3)


def test_tanh_is_accurate_everywhere_and_keeps_nan():
    tanh = numba.njit(lambda x: activations.tanh(x))
    x = np.float32([*np.linspace(-12, 12, 4001), 1e-20, 1e30, np.inf, -np.inf, np.nan])
    np.testing.assert_allclose([tanh(one) for one in x], np.tanh(x.astype(float)), rtol=5e-7)
