"""How much of a dataset's test answers its training links give away."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bench.graph import pair_keys, run_starts
from bench.tasks.dataset import TEST, TRAIN, VALID, Dataset
from bench.tasks.keys import among, distinct, link_keys, take

MOST_CLUES = 10


@dataclass(frozen=True)
class Clue:
    """A training relation that lies on the pairs of a test relation."""

    test_relation: str
    training_relation: str
    reversed: bool  # it points the other way, as an inverse relation does
    links: int  # test links that it lies beside
    of: int  # test links of that relation


@dataclass(frozen=True)
class Audit:
    """The overlaps in a dataset's own split. A pair counts once for each of its test links."""

    test_links: int
    test_pairs_joined_in_training: int
    test_pairs_joined_in_validation: int
    test_links_repeated: int  # the very same link is in an earlier part too
    test_links_with_unseen_node: int
    training_links: int
    training_links_on_held_out_pairs: int  # what hiding by pair drops
    clues: list[Clue]


def audit(dataset: Dataset) -> Audit | None:
    """The audit of the data's own split, if it has one with test links."""
    if dataset.part is None or TEST not in dataset.part:
        return None
    train, valid, test = (dataset.part == part for part in (TRAIN, VALID, TEST))
    keys = pair_keys(dataset.pairs)
    beside_test = among(keys, keys[test])
    seen = np.zeros(dataset.num_nodes, bool)
    seen[take(dataset.pairs, train)] = True
    earlier = link_keys(dataset, beside_test & ~test, by_triple=True)
    return Audit(
        test_links=int(test.sum()),
        test_pairs_joined_in_training=int(among(keys[test], keys[train & beside_test]).sum()),
        test_pairs_joined_in_validation=int(among(keys[test], keys[valid & beside_test]).sum()),
        test_links_repeated=int(among(link_keys(dataset, test, by_triple=True), earlier).sum()),
        test_links_with_unseen_node=int((~seen[take(dataset.pairs, test)].all(1)).sum()),
        training_links=int(train.sum()),
        training_links_on_held_out_pairs=int(among(keys[train], keys[~train]).sum()),
        clues=_clues(dataset, test, train & beside_test) if len(dataset.directed) > 1 else [],
    )


def links_sharing_a_pair(dataset: Dataset) -> tuple[int, int]:
    """How many distinct links there are, and how many have another on the same two nodes."""
    triples = distinct(link_keys(dataset, slice(None), by_triple=True))
    pairs = np.sort(np.maximum(triples, ~triples) // len(dataset.directed))
    starts = run_starts(pairs)
    alone = starts & np.roll(starts, -1)
    return len(triples), len(triples) - int(alone.sum())


def _clues(dataset: Dataset, test: np.ndarray, train: np.ndarray) -> list[Clue]:
    def table(rows: np.ndarray) -> pd.DataFrame:
        pairs = take(dataset.pairs, rows)
        columns = {"key": pair_keys(pairs), "head": pairs[:, 0]}
        return pd.DataFrame(columns | {"relation": dataset.relations[rows]})

    met = table(test).merge(table(train), on="key", suffixes=("", "_beside"))
    one_way = dataset.directed[met["relation"]] & dataset.directed[met["relation_beside"]]
    met["reversed"] = one_way & (met["head"] != met["head_beside"])
    counts = met.groupby(["relation", "relation_beside", "reversed"]).size().nlargest(MOST_CLUES)
    names, totals = dataset.relation_names, np.bincount(dataset.relations[test])
    return [
        Clue(names[relation], names[beside], bool(turned), int(count), int(totals[relation]))
        for (relation, beside, turned), count in counts.items()
    ]
