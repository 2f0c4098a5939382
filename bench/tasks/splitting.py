"""Which links train, which validate and which test."""

from dataclasses import dataclass

import numpy as np

from bench.errors import UserError
from bench.graph import pair_keys
from bench.tasks.choices import Choices, Shares
from bench.tasks.dataset import TEST, TRAIN, VALID, Dataset
from bench.tasks.keys import distinct, link_keys, lottery

# Parts beside TRAIN, VALID and TEST. Their links are never examples.
VALID_CONTEXT = 3  # an edge of a validation node, shown so that the node has neighbours
TEST_CONTEXT = 4
BESIDE_VALID = 5  # an edge that would give a validation link away
UNUSED = 6


@dataclass(frozen=True, eq=False)
class Parts:
    """The part that each link, supplied negative and node belongs to."""

    link: np.ndarray  # [links] int8
    non_link: np.ndarray  # [supplied negatives in use] int8
    node: np.ndarray | None = None  # [nodes] int8, if nodes are held out
    valid_from_train: bool = False  # the data's own split had no validation links
    disjoint: bool = False  # nothing in one part can give away a link of another


def supplied_negatives(dataset: Dataset, choices: Choices) -> np.ndarray:
    if choices.negatives == "given" and dataset.non_links is not None:
        return dataset.non_links
    return np.empty((0, 2), np.int32)


def split(dataset: Dataset, choices: Choices, shares: Shares, seed: int) -> Parts:
    """A part with a share of 0 is not needed, and gets no links unless the data says so."""
    way = {"given": _as_given, "pair": _by_pair, "node": _by_node, "time": _by_time}
    return way[choices.split_by](dataset, choices, shares, seed)


def deal(keys: np.ndarray, shares: Shares, seed: int, least: int = 1) -> np.ndarray:
    """A random part for each key. Equal keys stay together; no share rounds to below `least`."""
    tickets = lottery(keys, "part", seed)
    ascending = distinct(tickets)
    part, end = np.zeros(len(keys), np.int8), len(ascending)
    for held_out in (TEST, VALID):
        if shares[held_out] and end > 1:
            end = max(end - max(round(shares[held_out] / sum(shares) * len(ascending)), least), 1)
            np.maximum(part, (tickets >= ascending[end]) * np.int8(held_out), out=part)
    return part


def _deal_links(
    dataset: Dataset, choices: Choices, rows: np.ndarray | slice, shares: Shares, seed: int
) -> np.ndarray:
    least = 1 if choices.existence else 2  # a lone link has no other class to be told from
    return deal(link_keys(dataset, rows, choices.by_triple), shares, seed, least)


def _by_pair(dataset: Dataset, choices: Choices, shares: Shares, seed: int) -> Parts:
    target = choices.is_target(dataset)
    rows = slice(None) if target.all() else target
    link = np.zeros(len(target), np.int8)
    link[rows] = _deal_links(dataset, choices, rows, shares, seed)
    non_link = deal(pair_keys(supplied_negatives(dataset, choices)), shares, seed)
    return Parts(link, non_link, disjoint=bool(target.all()) and not len(non_link))


def _as_given(dataset: Dataset, choices: Choices, shares: Shares, seed: int) -> Parts:
    assert dataset.part is not None
    link, target = dataset.part.astype(np.int8), choices.is_target(dataset)
    negatives = pair_keys(supplied_negatives(dataset, choices))
    if dataset.non_link_part is not None and len(negatives):
        non_link = dataset.non_link_part.astype(np.int8)
    else:
        non_link = deal(negatives, tuple(np.bincount(link, minlength=3).tolist()), seed)

    borrow = bool(shares[VALID]) and VALID not in link[target]
    if borrow:
        rest = (shares[TRAIN], shares[VALID], 0)
        rows = target & (link == TRAIN)
        link[rows] = _deal_links(dataset, choices, rows, rest, seed)
        if VALID not in non_link:
            non_link[non_link == TRAIN] = deal(negatives[non_link == TRAIN], rest, seed)
    return Parts(link, non_link, valid_from_train=borrow)


def _by_node(dataset: Dataset, choices: Choices, shares: Shares, seed: int) -> Parts:
    """The shares are of nodes. Half of a new node's links are scored, and half are shown."""
    target = choices.is_target(dataset)
    linked = np.zeros(dataset.num_nodes, bool)
    linked[dataset.pairs[target]] = True
    node = np.zeros(dataset.num_nodes, np.int8)
    node[linked] = deal(np.flatnonzero(linked), shares, seed)

    def latest(pairs: np.ndarray) -> np.ndarray:
        return np.maximum(node[pairs[:, 0]], node[pairs[:, 1]])

    link = latest(dataset.pairs)
    for held_out, context in ((VALID, VALID_CONTEXT), (TEST, TEST_CONTEXT)):
        rows = np.flatnonzero(target & (link == held_out))
        link[link == held_out] = context
        shown = deal(link_keys(dataset, rows, choices.by_triple), (1, 0, 1), seed) == TEST
        link[rows[~shown]] = held_out
    return Parts(link, latest(supplied_negatives(dataset, choices)), node)


def _by_time(dataset: Dataset, choices: Choices, shares: Shares, seed: int) -> Parts:
    """Cuts as near to the shares as it can without parting links of the same moment."""
    assert dataset.time is not None
    moments, counts = np.unique(dataset.time[choices.is_target(dataset)], return_counts=True)
    needed = [part for part in (TRAIN, VALID, TEST) if shares[part]]
    if len(moments) < len(needed):
        raise UserError(
            f"A split by time needs {len(needed)} different times, and the links of "
            f"{dataset.name} have {len(moments)}."
        )
    before = (np.cumsum(counts) - counts) / counts.sum()
    link, start = np.zeros(len(dataset.time), np.int8), 0
    for position, part in enumerate(needed[1:], 1):
        nearest = np.abs(before - sum(shares[:part]) / sum(shares)).argmin()
        start = np.clip(nearest, start + 1, len(moments) - len(needed) + position)
        link[dataset.time >= moments[start]] = part
    reached = tuple(np.bincount(link, minlength=3).tolist())
    return Parts(link, deal(pair_keys(supplied_negatives(dataset, choices)), reached, seed))
