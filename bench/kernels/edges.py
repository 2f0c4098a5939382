"""The edges along which a batch's messages pass."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from bench.kernels.compiling import kernel

Array = np.ndarray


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
    def of_rows(cls, matrix: sparse.csr_array) -> "Edges":
        """To each row from its columns, so that a weighted sum is a product with the matrix."""
        return cls.of(matrix.indptr, matrix.indices, weight=matrix.data)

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
        return _totals(self.ptr, self.weight)

    def weighted(self, weight: np.ndarray | None) -> "Edges":
        return Edges.of(self.ptr, self.source, self.type, weight)

    def into(self, targets: np.ndarray) -> "Edges":
        """The edges of some targets, which are numbered anew in the order given."""
        return Edges(*_into(targets, self.ptr, self.source, self.type, self.weight))


@kernel
def _totals(ptr: Array, weight: Array) -> Array:
    totals = np.zeros(len(ptr) - 1, np.float32)
    for target in range(len(totals)):
        for edge in range(ptr[target], ptr[target + 1]):
            totals[target] += weight[edge]
    return totals


@kernel
def _into(
    targets: Array, ptr: Array, source: Array, kind: Array, weight: Array
) -> tuple[Array, Array, Array, Array]:
    new_ptr = np.zeros(len(targets) + 1, np.uint32)
    for place, target in enumerate(targets):
        new_ptr[place + 1] = new_ptr[place] + ptr[target + 1] - ptr[target]
    edges, at = new_ptr[-1], np.uint64(0)
    to_source, to_kind = np.empty(edges, np.uint32), np.empty(edges, np.uint16)
    to_weight = np.empty(edges, np.float32)
    for target in targets:
        for edge in range(ptr[target], ptr[target + 1]):
            to_source[at], to_kind[at], to_weight[at] = source[edge], kind[edge], weight[edge]
            at += np.uint64(1)
    return new_ptr, to_source, to_kind, to_weight
