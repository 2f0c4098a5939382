"""From numbered rows to a Dataset: the one place where rows are dropped, and counted."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bench.errors import UserError
from bench.graph import MAX_RELATIONS, pair_keys, run_starts
from bench.tasks.dataset import PART_NAMES, Dataset
from bench.tasks.keys import among

MAX_NODES = 2**31 - 1  # node numbers are 32-bit


def assemble(
    name: str,
    node_ids: pd.Index,
    pairs: np.ndarray,
    relations: np.ndarray | None = None,
    relation_names: Sequence[str] = ("link",),
    directed: np.ndarray | Sequence[bool] | bool = False,
    *,
    part: np.ndarray | None = None,
    time: np.ndarray | None = None,
    non_links: np.ndarray | None = None,
    non_link_part: np.ndarray | None = None,
    dropped: Mapping[str, int] | None = None,
    **rest: Any,
) -> Dataset:
    """The distinct links among the rows, each placed and turned as its first row is.

    A repeated link takes its earliest time, and its latest part: what is held out is never also
    trained on. Given both times and parts, rows are events, and a link stays in each of its parts.
    `dropped` is what the caller has dropped already; `rest` goes to the Dataset.
    """
    pairs = np.asarray(pairs).reshape(-1, 2)
    relations = np.zeros(len(pairs), np.int16) if relations is None else np.asarray(relations)
    _check(name, len(node_ids), pairs, len(relation_names))
    one_way = np.broadcast_to(np.asarray(directed, bool), len(relation_names)).copy()
    counts = Counter(dropped or {})

    keys = _link_keys(len(node_ids), pairs, relations, one_way)
    if part is not None and time is not None:
        keys = keys * len(PART_NAMES) + part
    links = _Repeats(keys)
    part = links.settle(part, counts, "self-loops", "repeats")
    if non_links is not None:
        non_links = np.asarray(non_links).reshape(-1, 2)
        _check(name, len(node_ids), non_links, 1)
        keys = pair_keys(non_links)
        joined = among(keys, pair_keys(pairs[links.rows]))
        counts["non-links that are links too"] += int(joined.sum())
        non_links, keys = non_links[~joined], keys[~joined]
        keys[non_links[:, 0] == non_links[:, 1]] = -1
        others = _Repeats(keys)
        given = None if non_link_part is None else np.asarray(non_link_part)[~joined]
        non_link_part = others.settle(given, counts, "self-loop non-links", "repeated non-links")
        non_links = non_links[others.rows].astype(np.int32)

    return Dataset(
        name,
        node_ids,
        pairs.astype(np.int32, copy=False).take(links.rows, axis=0),
        relations[links.rows].astype(np.int16, copy=False),
        tuple(relation_names),
        one_way,
        part=part,
        time=None if time is None else links.reduce(np.minimum, np.asarray(time)),
        non_links=non_links,
        non_link_part=non_link_part,
        dropped=dict(+counts),
        **rest,
    )


def _check(name: str, num_nodes: int, pairs: np.ndarray, num_relations: int) -> None:
    if num_relations > MAX_RELATIONS:
        raise UserError(
            f"{name} has {num_relations:,} relations, over the limit of {MAX_RELATIONS:,}."
        )
    if num_nodes > MAX_NODES or num_nodes**2 * num_relations * len(PART_NAMES) >= 2**63:
        raise UserError(
            f"{name} is over the limit: {num_nodes:,} nodes with {num_relations:,} relations."
        )
    if pairs.size and not 0 <= pairs.min() <= pairs.max() < num_nodes:
        stray = pairs.min() if pairs.min() < 0 else pairs.max()
        raise UserError(f"{name} has a link to node {stray}, but only {num_nodes:,} nodes.")


def _link_keys(
    num_nodes: int, pairs: np.ndarray, relations: np.ndarray, directed: np.ndarray
) -> np.ndarray:
    """One number for each distinct link, and -1 for a self-loop."""
    head, tail = pairs[:, 0], pairs[:, 1]
    turned = (head > tail) & ~directed[relations]
    keys = np.where(turned, tail, head).astype(np.int64)
    keys *= num_nodes
    keys += np.where(turned, head, tail)
    keys *= len(directed)
    keys += relations
    keys[head == tail] = -1
    return keys


def _sorted(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The stable order of the keys, which are used up, and the keys in that order."""
    bits = len(keys).bit_length()
    if bits > 31 or keys.max(initial=0) >> (63 - bits):
        order = np.argsort(keys, kind="stable")
        return order, keys[order]
    # Sorting numbers is many times faster than ordering them, so each key carries its row along.
    order = np.arange(len(keys), dtype=np.int32)
    keys <<= bits
    keys |= order
    keys.sort()
    np.bitwise_and(keys, (1 << bits) - 1, out=order, casting="unsafe")
    keys >>= bits
    return order, keys


class _Repeats:
    """Rows grouped by key; those with a negative key belong to no group."""

    def __init__(self, keys: np.ndarray) -> None:
        order, keys = _sorted(keys)
        self._refused = int(np.searchsorted(keys, 0))
        self._order, keys = order[self._refused :], keys[self._refused :]
        self._starts = np.flatnonzero(run_starts(keys))
        self._first = self._order[self._starts]
        self.rows = np.sort(self._first)

    def reduce(self, choose: np.ufunc, column: np.ndarray) -> np.ndarray:
        """One value of `column` for each group, in the order of `rows`."""
        chosen = np.empty_like(column)
        chosen[self._first] = choose.reduceat(column[self._order], self._starts)
        return chosen[self.rows]

    def settle(
        self, part: np.ndarray | None, counts: Counter[str], refused: str, repeated: str
    ) -> np.ndarray | None:
        """Counts the rows that go, and gives each group its part."""
        counts[refused] += self._refused
        counts[repeated] += len(self._order) - len(self.rows)
        if part is None:
            return None
        part = np.asarray(part, np.int8)
        earliest, latest = self.reduce(np.minimum, part), self.reduce(np.maximum, part)
        moved = int(np.count_nonzero(earliest != latest))
        counts[repeated] -= moved
        counts[f"{repeated} across splits"] += moved
        return latest
