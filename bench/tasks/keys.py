"""Links as single numbers, so that set operations on millions of them stay in numpy."""

import numpy as np
import pandas as pd

from bench.graph import pair_keys, run_starts
from bench.storage import digest
from bench.tasks.dataset import Dataset

Rows = np.ndarray | slice


def triple_keys(dataset: Dataset, pairs: np.ndarray, relations: np.ndarray) -> np.ndarray:
    """One int64 for each triple. Only a directed relation tells its two ends apart."""
    first, second = pairs[:, 0], pairs[:, 1]
    keys = np.minimum(first, second).astype(np.int64)
    keys *= dataset.num_nodes
    keys += np.maximum(first, second)
    keys *= len(dataset.directed)
    keys += relations
    return np.invert(keys, out=keys, where=dataset.directed[relations] & (first > second))


def link_keys(dataset: Dataset, rows: Rows, by_triple: bool) -> np.ndarray:
    """The keys of some of a dataset's links, as triples or as unordered pairs."""
    pairs = take(dataset.pairs, rows)
    return triple_keys(dataset, pairs, dataset.relations[rows]) if by_triple else pair_keys(pairs)


def take(pairs: np.ndarray, rows: Rows) -> np.ndarray:
    """`pairs[rows]`, several times faster."""
    if isinstance(rows, slice):
        return pairs[rows]
    return pairs.compress(rows, axis=0) if rows.dtype == bool else pairs.take(rows, axis=0)


def lottery(keys: np.ndarray, *salt: int | str) -> np.ndarray:
    """A random uint64 for each key: the same for equal keys, and different for all others."""
    bits = keys.view(np.uint64) + np.uint64(int(digest(*salt)[:16], 16))
    return pd.util.hash_array(bits)  # a bijection on 64 bits


def among(keys: np.ndarray, others: np.ndarray) -> np.ndarray:
    """`np.isin` by hashing, where numpy would sort both arrays."""
    return pd.Index(keys, copy=False).isin(others)


def among_sorted(keys: np.ndarray, ascending: np.ndarray) -> np.ndarray:
    """`np.isin` for many look-ups in one sorted array."""
    if not len(ascending):
        return np.zeros(len(keys), bool)
    return ascending.take(np.searchsorted(ascending, keys), mode="clip") == keys


def distinct(keys: np.ndarray) -> np.ndarray:
    """`np.unique` by sorting, which is much faster than its hashing on large integer arrays."""
    ascending = np.sort(keys)
    return ascending[run_starts(ascending)]


def first_of_each(keys: np.ndarray) -> np.ndarray:
    """Where each distinct key first occurs, in ascending order of the keys."""
    order = np.argsort(keys)
    starts = run_starts(keys[order])
    return order if starts.all() else np.minimum.reduceat(order, np.flatnonzero(starts))
