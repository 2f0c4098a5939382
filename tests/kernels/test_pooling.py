from itertools import pairwise

import numpy as np
import pytest
import torch

from bench.kernels import messages, pooling


def by_sorted(node_ptr, copies, states, weight, k, length):
    rows, pooled = torch.cat(states, 1), []
    for start, stop in pairwise(node_ptr):
        nodes = [rows[node] for node in range(start, stop) for _ in range(int(copies[node]))]
        first = sorted(nodes, key=lambda row: (row[-1].item(), row.sum().item()), reverse=True)[:k]
        pooled.append(torch.stack(first + [0 * rows[0]] * (length - len(first))))
    return torch.stack(pooled) @ weight.T


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("k", [1, 5, 40])
def test_rows_and_gradients_with_ties_and_copies(compiled, k, monkeypatch):
    monkeypatch.setattr(messages, "is_compiled", lambda _: compiled)
    torch.manual_seed(k)
    node_ptr = np.uint32([0, 2, 30, 37])
    copies = np.random.default_rng(k).integers(1, 4, 37).astype(np.float32)
    leaves = [torch.randn(37, 3), torch.randint(4, (37, 1)).float(), torch.randn(5, 4)]
    *states, weight = (leaf.requires_grad_() for leaf in leaves)
    probe, results = torch.randn(3, k + 2, 5), []
    for pool in (pooling.sort_pool, by_sorted):
        out = pool(node_ptr, copies, states, weight, k, k + 2)
        results.append((out, torch.autograd.grad(out, leaves, probe)))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


def test_node_order_does_not_matter():
    torch.manual_seed(0)
    rows = torch.cat([torch.randn(50, 4), torch.randint(3, (50, 1))], 1)
    shape = np.uint32([0, 50]), np.ones(50, np.float32)
    pooled = [
        pooling.sort_pool(*shape, [each], torch.eye(5), 9, 9)
        for each in (rows, rows[torch.randperm(50)])
    ]
    assert torch.equal(*pooled)
