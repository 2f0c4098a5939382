"""One numbering of the user's ids, for all of a graph's files."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from bench.datasets.own.values import in_order, recode


@dataclass(frozen=True, eq=False)
class Numbering:
    """An accent that is stored apart from its letter makes no other node."""

    ids: pd.Index
    qualified: bool = False  # whether each id has its type before it, as in user:1

    @classmethod
    def of(cls, groups: Sequence[pd.Index], qualified: bool = False) -> "Numbering":
        ids = groups[0].append(list(groups[1:])).unique()
        return cls(in_order(ids[~_composed(ids).duplicated()]), qualified)

    def find(self, ids: pd.Index) -> np.ndarray:
        """Each id's number, or -1."""
        found = compute.index_in(pa.array(_composed(ids)), value_set=self._keys)
        return np.asarray(found.fill_null(-1))

    def number(self, ids: pd.Categorical) -> np.ndarray:
        return self.find(ids.categories)[ids.codes]

    def pairs(self, ends: Sequence[pd.Categorical]) -> np.ndarray:
        pairs = np.empty((len(ends[0]), 2), np.int32)
        for column, ids in zip(pairs.T, ends, strict=True):
            column[:] = self.number(ids)
        return pairs

    @cached_property
    def _keys(self) -> pa.Array:
        return pa.array(_composed(self.ids))


def qualified(types: pd.Categorical, ids: pd.Categorical) -> pd.Categorical:
    """TYPE:ID, for ids that are unique only within a type."""
    count = len(types.categories)
    codes, both = pd.factorize(ids.codes.astype(np.int64) * count + types.codes)
    return recode(codes, types.categories[both % count] + ":" + ids.categories[both // count])


def usual_spellings(ids: pd.Categorical) -> pd.Index:
    """The ids, commonest first."""
    return ids.categories[
        np.argsort(-np.bincount(ids.codes, minlength=len(ids.categories)), kind="stable")
    ]


def respelt(ids: pd.Index, spellings: pd.Index) -> pd.Index:
    """Each id as the first of `spellings` that differs from it only in letter case, if any does."""
    found = Numbering(spellings.str.lower()).find(ids.str.lower())
    return ids.where(found < 0, spellings[found])


def respelt_rows(ids: pd.Categorical, spellings: pd.Index) -> pd.Categorical:
    return recode(ids.codes, respelt(ids.categories, spellings))


def _composed(ids: pd.Index) -> pd.Index:
    return ids if ids.str.isascii().all() else ids.str.normalize("NFC")
