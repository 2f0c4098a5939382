"""Which nodes can stand in for each other, and which end of a pair comes first."""

import numpy as np

from bench.graph import pair_keys
from bench.tasks.choices import Choices
from bench.tasks.dataset import Dataset
from bench.tasks.keys import lottery, take
from bench.tasks.splitting import supplied_negatives

NO_KIND = -1


def node_kinds(dataset: Dataset, choices: Choices) -> tuple[np.ndarray, bool]:
    """A number for each node's type and side, and whether there are sides.

    There are if the two columns share no node. A node in no target link has NO_KIND: as a
    negative it would be trivially easy.
    """
    target = choices.is_target(dataset)
    links = take(dataset.pairs, slice(None) if target.all() else target)
    first, second = np.zeros((2, dataset.num_nodes), bool)
    for pairs in (links, supplied_negatives(dataset, choices)):
        first[pairs[:, 0]] = second[pairs[:, 1]] = True
    kind = np.zeros(dataset.num_nodes, np.int32)
    if dataset.node_type is not None:
        kind += dataset.node_type
    if two_sided := not (first & second).any():
        kind[second] += kind.max(initial=0) + 1
    kind[~(first | second)] = NO_KIND
    return kind, two_sided


def orient(pairs: np.ndarray, free: np.ndarray, kind: np.ndarray | None, seed: int) -> np.ndarray:
    """Orders the `free` pairs by kind and then by lot, so that order says nothing of a label.

    Files often list links with the lower id first, and their negatives any way round.
    """
    if not free.any():
        return pairs
    first, second = pairs[:, 0], pairs[:, 1]
    swap = (lottery(pair_keys(pairs), "order", seed) >= 2**63) != (first > second)
    if kind is not None and kind.max() > 0:
        swap = np.where(kind[first] == kind[second], swap, kind[first] > kind[second])
    swap &= free
    return np.column_stack([np.where(swap, second, first), np.where(swap, first, second)])
