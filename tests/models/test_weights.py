from copy import deepcopy

import torch
from torch import nn

from bench.models.weights import AdamW, Weights


def test_steps_equal_those_of_torchs_optimiser_and_spare_frozen_weights():
    torch.manual_seed(0)
    ours, x = nn.Sequential(nn.Linear(3, 5), nn.Tanh(), nn.Linear(5, 2)), torch.randn(9, 3)
    ours[0].bias.requires_grad_(False)
    stock, weights = deepcopy(ours), Weights(ours)
    flat, plain = AdamW(weights, 0.3), torch.optim.AdamW(stock.parameters(), 0.1, weight_decay=0.3)
    for _ in range(5):
        weights.differentiate(ours(x).square().mean())
        flat.step(0.1)
        plain.zero_grad()
        stock(x).square().mean().backward()
        plain.step()
    torch.testing.assert_close(ours.state_dict(), stock.state_dict())
