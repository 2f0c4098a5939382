"""A network's weights as one vector, so that each update is one operation, however many layers."""

import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch.optim.adamw import adamw


class Weights:
    """The parameters become views of `values`, and their gradients views of `gradient`.

    Neither ever moves in memory, which CUDA graphs rely on.
    """

    def __init__(self, network: nn.Module) -> None:
        learnt = [each for each in network.parameters() if each.requires_grad]
        self.values = parameters_to_vector(learnt).detach()
        self.gradient = torch.zeros_like(self.values)
        vector_to_parameters(self.values, learnt)
        parts = self.gradient.split([each.numel() for each in learnt])
        for each, part in zip(learnt, parts, strict=True):
            each.grad = part.view_as(each)

    def differentiate(self, loss: Tensor) -> Tensor:
        """Sets `gradient` to that of the loss, and returns the loss's value."""
        self.gradient.zero_()
        loss.backward()
        return loss.detach()

    def exchange(self, other: Tensor) -> None:
        held = self.values.clone()
        self.values.copy_(other)
        other.copy_(held)


class AdamW:
    """torch's own step. Its optimiser class would add a second of imports to every process."""

    def __init__(self, weights: Weights, weight_decay: float) -> None:
        self._weights, self._weight_decay = weights, weight_decay
        self._mean, self._square = (
            torch.zeros_like(weights.values),
            torch.zeros_like(weights.values),
        )
        self._steps = torch.zeros((), device=weights.values.device)

    def step(self, lr: float) -> None:
        adamw(
            [self._weights.values], [self._weights.gradient], [self._mean], [self._square], [],
            [self._steps], fused=True, amsgrad=False, maximize=False, beta1=0.9, beta2=0.999,
            eps=1e-8, lr=lr, weight_decay=self._weight_decay,
        )  # fmt: skip
