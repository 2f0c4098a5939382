"""The edges along which a batch's messages pass."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Edges:
    """Edges grouped by target. Where a primitive needs a target's own state, it is row `target`
    of the sources' states: targets come first among the sources."""

    ptr: np.ndarray  # [targets + 1] uint32
    source: np.ndarray  # [edges] uint32; unsigned indices spare kernels a check for negatives
    type: np.ndarray  # [edges] uint16
    weight: np.ndarray  # [edges] float32: a coefficient, or how many like edges this stands for

    @classmethod
    def of(
        cls,
        ptr: np.ndarray,
        source: np.ndarray,
        type: np.ndarray | None = None,
        weight: np.ndarray | None = None,
    ) -> "Edges":
        """From arrays of any number type; by default untyped, with weight 1."""
        return cls(
            np.ascontiguousarray(ptr, np.uint32),
            np.ascontiguousarray(source, np.uint32),
            np.zeros(len(source), np.uint16) if type is None else np.asarray(type, np.uint16),
            np.ones(len(source), np.float32) if weight is None else np.asarray(weight, np.float32),
        )

    @classmethod
    def picking(cls, rows: np.ndarray) -> "Edges":
        """Target i receives row `rows[i]`: a look-up."""
        return cls.of(np.arange(len(rows) + 1, dtype=np.uint32), rows)

    @property
    def num_targets(self) -> int:
        return len(self.ptr) - 1

    @cached_property
    def target(self) -> np.ndarray:
        return np.repeat(np.arange(self.num_targets), np.diff(self.ptr))

    @cached_property
    def degree(self) -> np.ndarray:
        """Each target's total weight."""
        return np.bincount(self.target, self.weight, self.num_targets).astype(np.float32)

    def weighted(self, weight: np.ndarray) -> "Edges":
        return Edges.of(self.ptr, self.source, self.type, weight)
