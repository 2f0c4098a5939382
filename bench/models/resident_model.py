"""Subgraph models whose batches and training steps never leave the GPU."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from bench.graph import Query
from bench.kernels.replay import Replays
from bench.kernels.resident import Resident
from bench.models.subgraph_model import Enclosed, SubgraphModel

ROOM = 1e9  # bytes on the device for one split, as workers share a GPU; more stay on the host


@dataclass(frozen=True, eq=False)
class Moved(Enclosed):
    resident: Resident


class ResidentModel(SubgraphModel):
    """Its network also takes a `Padded` batch, so that a step can be replayed as a CUDA graph."""

    def prepare(self, query: Query) -> Enclosed:
        inputs, device = super().prepare(query), self.context.device
        if device == "cpu" or not inputs.stored or not self._is_built_in():
            return inputs
        if Resident.bytes_for(inputs.stored, query.graph) > ROOM:
            return inputs
        return Moved(**vars(inputs), resident=Resident(inputs.stored, query.graph, device))

    def batch(self, inputs: Enclosed, rows: np.ndarray) -> Any:
        if not isinstance(inputs, Moved):
            return super().batch(inputs, rows)
        links = torch.as_tensor(rows, device=self.context.device)
        return inputs.resident.batch(links, inputs.resident.bucket(rows))

    def differentiate(self, inputs: Enclosed, rows: np.ndarray, labels: np.ndarray) -> Tensor:
        if not isinstance(inputs, Moved):
            return super().differentiate(inputs, rows, labels)
        shape = inputs.resident.bucket(rows)

        def step(links: Tensor, labels: Tensor) -> Tensor:
            logits = self.network(inputs.resident.batch(links, shape))
            return self.weights.differentiate(F.cross_entropy(logits, labels))

        return self._replays.run((inputs, shape), step, rows, labels)

    @cached_property
    def _replays(self) -> Replays:
        return Replays(self.context.device)

    def _is_built_in(self) -> bool:
        """A user's own network, batch or loss may compute on the host, which a replay skips."""
        steps = self.build, self.batch, self.loss
        return all(step.__module__.startswith("bench.models.") for step in steps)
