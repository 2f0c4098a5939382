"""The one training loop."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bench.errors import Diverged
from bench.models.base import Examples, Model, State
from bench.models.weights import AdamW, Weights
from bench.parameters import parameter


class NeuralModel(Model):
    """A torch network, trained by Adam on cross-entropy. Its inputs must have a length."""

    lr: float = parameter(2e-3, "Adam's learning rate.", low=0)
    epochs: int = parameter(10, "Passes over the training links; the best one is kept.", low=1)
    batch_size: int = parameter(32, "Links in each training step.", low=1)
    weight_decay: float = parameter(0.0, "Decoupled weight decay, as in AdamW.", low=0)
    anneal: bool = parameter(False, "Lower the learning rate to zero along a half cosine.")
    average: bool = parameter(True, "Score with the weights' moving average over half an epoch.")

    scoring_batch_size: ClassVar[int] = 128

    def build(self) -> nn.Module:
        """A network that maps a batch to logits [links, classes]."""
        raise NotImplementedError

    def batch(self, inputs: Any, rows: np.ndarray) -> Any:
        """The network's input for some of the prepared links, on `context.device`."""
        raise NotImplementedError

    def loss(self, inputs: Any, rows: np.ndarray, labels: Tensor) -> Tensor:
        return F.cross_entropy(self.network(self.batch(inputs, rows)), labels)

    def differentiate(self, inputs: Any, rows: np.ndarray, labels: np.ndarray) -> Tensor:
        """Sets the weights' gradient to that of a batch's loss, and returns the loss."""
        moved = torch.as_tensor(labels, device=self.context.device)
        return self.weights.differentiate(self.loss(inputs, rows, moved))

    @cached_property
    def network(self) -> nn.Module:
        torch.manual_seed(self.context.seed)
        return self.build().to(self.context.device)

    @cached_property
    def weights(self) -> Weights:
        return Weights(self.network)

    def fit(self, train: Sequence[Examples]) -> Iterator[None]:
        weights = self.weights
        optimizer = AdamW(weights, self.weight_decay)
        shuffler = np.random.default_rng(self.context.seed)
        averaged = weights.values.clone() if self.average else weights.values
        for epoch in range(1, self.epochs + 1):
            self.network.train()
            total = torch.zeros((), device=self.context.device)
            steps = self._steps(train, shuffler)
            for step, ((inputs, labels), rows) in enumerate(steps):
                total += self.differentiate(inputs, rows, labels[rows])
                done = (epoch - 1 + step / len(steps)) / self.epochs if self.anneal else 0
                optimizer.step(self.lr * (1 + math.cos(math.pi * done)) / 2)
                if self.average:
                    averaged.lerp_(weights.values, min(2 / len(steps), 1))
            if not math.isfinite(total):
                raise Diverged(f"Training diverged in epoch {epoch}. Try a lower lr.")
            weights.exchange(averaged)
            yield
            if epoch < self.epochs:
                weights.exchange(averaged)

    def _steps(
        self, train: Sequence[Examples], shuffler: np.random.Generator
    ) -> list[tuple[Examples, np.ndarray]]:
        steps = [
            (fold, rows)
            for fold in train
            for rows in chunks(shuffler.permutation(len(fold.labels)), self.batch_size)
        ]
        return [steps[step] for step in shuffler.permutation(len(steps))]

    @torch.no_grad()
    def predict(self, inputs: Any) -> np.ndarray:
        self.network.eval()
        batches = chunks(np.arange(len(inputs)), self.scoring_batch_size)
        logits = torch.cat([self.network(self.batch(inputs, rows)) for rows in batches])
        return logits.cpu().double().softmax(1).numpy()  # in float32, sure scores would tie at 1

    def state(self) -> State:
        weights = self.network.state_dict()
        return {name: value.cpu().numpy().copy() for name, value in weights.items()}

    def restore(self, state: State) -> None:
        self.network.load_state_dict({name: torch.tensor(value) for name, value in state.items()})


def chunks(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
