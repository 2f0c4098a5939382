"""What the rows of one or more tables say: which are links, of what relation, in which split."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from bench.datasets.own.folders import Piece
from bench.datasets.own.grid import shown
from bench.datasets.own.links import LinkTable
from bench.datasets.own.values import TRUTH, are_truths, classes, join, keyword, times
from bench.datasets.own.vocabulary import PARTS
from bench.errors import UserError
from bench.graph import MAX_RELATIONS
from bench.options import Reading

log = logging.getLogger(__name__)

SYMMETRIC_SHARE = 0.9  # of a relation's links have their reverse stored too


@dataclass(frozen=True, eq=False)
class Meaning:
    """One value for each row, table after table."""

    is_link: np.ndarray
    relations: pd.Categorical | None  # for the links alone, as is `time`
    are_classes: bool  # the class of a pair, unlike a relation, has no direction
    time: np.ndarray | None
    part: np.ndarray | None


def interpret(tables: Sequence[LinkTable], pieces: Sequence[Piece], reading: Reading) -> Meaning:
    positive = [links for links, piece in zip(tables, pieces, strict=True) if not piece.negative]
    labelled = [links for links in tables if "label" in links.columns]
    binary = _labels_are_binary(labelled, stated=bool(reading.columns))
    flags = [
        _is_link(links, binary) & (not piece.negative)
        for links, piece in zip(tables, pieces, strict=True)
    ]
    is_link = np.concatenate(flags)
    if not is_link.any():
        raise UserError(f"{tables[0].table.grid.name} has no links: every label is 0.")

    def linked(role: str) -> list:
        """A role's column in each table that has links, without the non-links' rows."""
        found = []
        for links, kept in zip(tables, flags, strict=True):
            if kept.any() and role not in links.columns:
                other = next(other for other in positive if role in other.columns)
                raise UserError(
                    f"{other.table.grid.name} has a {role} column, but {links.table.grid.name} "
                    "has none. The files need the same columns."
                )
            if kept.any():
                found.append(links.columns[role].only(kept))
        return found

    present = {role for links in positive for role in links.columns}
    kinds = [role for role in ("relation", "class", "label") if role in present]
    kinds = [role for role in kinds if role != "label" or not binary]
    if len(kinds) > 1:
        raise UserError(
            f"{tables[0].table.grid.name} has both a {kinds[0]} and a {kinds[1]} column. "
            "Choose one with --columns, and skip the other with _."
        )
    relations = None
    if kinds:
        texts = join([column.names() for column in linked(kinds[0])])
        if len(texts.categories) > MAX_RELATIONS:
            raise UserError(
                f"{tables[0].table.grid.name} has {len(texts.categories):,} different {kinds[0]} "
                f"values, over the limit of {MAX_RELATIONS:,}. Check the roles with --columns."
            )
        relations = classes(texts, kinds[0])
        names = list(relations.categories)
        if len(names) == 2 and not reading.columns and (kinds == ["label"] or are_truths(names)):
            log.warning(
                "%s: every row is read as a link, of the class %s or %s. To have non-links, write "
                "1 and 0, and call that column `label`.",
                tables[0].table.grid.name,
                *map(shown, names),
            )
    time = times(linked("time"), reading.date_format) if "time" in present else None
    return Meaning(is_link, relations, kinds != ["relation"], time, _parts(tables, pieces))


def directions(graphs: Sequence[tuple[np.ndarray, np.ndarray]], names: Sequence[str]) -> np.ndarray:
    """Which relations are directed: all but those whose links are stored both ways."""
    links, mirrored = np.zeros((2, len(names)), np.int64)
    for pairs, relations in graphs:
        (head, tail), nodes = pairs.T, int(pairs.max()) + 1
        # Sorted, a link's reverse comes right after it: their keys differ in the last bit alone.
        keys = relations.astype(np.int64)
        for end in (np.minimum, np.maximum):
            keys *= nodes
            keys += end(head, tail)
        keys <<= 1
        keys |= head > tail
        keys[head == tail] = -1
        keys.sort()
        starts = np.searchsorted(keys, np.arange(len(names)) * 2 * nodes**2)
        for relation, own in enumerate(np.split(keys, starts)[1:]):
            change = own[1:] ^ own[:-1]
            links[relation] += np.count_nonzero(change) + (len(own) > 0)
            mirrored[relation] += 2 * np.count_nonzero(change == 1)
    symmetric = (mirrored >= SYMMETRIC_SHARE * links) & (links > 0)
    if symmetric.any():
        log.info(
            "%d of %d relations are stored in both directions, and read as undirected: %s.",
            symmetric.sum(),
            len(names),
            shown(list(compress(names, symmetric))),
        )
    return ~symmetric


def _labels_are_binary(tables: Sequence[LinkTable], *, stated: bool) -> bool:
    """Whether the labels tell links from non-links, and aren't classes."""
    if not tables:
        return True
    labels = pd.Series(join([links.columns["label"].names() for links in tables])).value_counts()
    if len(labels) > MAX_RELATIONS:
        return False
    counts = labels.groupby(labels.index.astype("str").map(keyword)).sum()
    if set(counts.index) == {"-1", "1"} and not stated:
        raise UserError(
            f"{tables[0].table.grid.name} has the labels -1 and 1. Give --columns with `label` in "
            "that column's place if -1 is a non-link, and with `class` if links have signs."
        )
    if set(counts.index) <= {*TRUTH} or set(counts.index) == {"-1", "1"}:
        return True
    # Among 0s and 1s, 2 is a third class, as neutral is beside positive; anything else is a slip.
    if (
        counts[counts.index.isin(list(TRUTH))].sum() >= counts.sum() / 2
        and counts.index.isin(["0", "1", "true", "false", "yes", "no"]).any()
    ):
        for links in tables:
            column = links.columns["label"]
            words = column.texts.categories.map(keyword)
            column.refuse(
                ~(words.isin(list(TRUTH)) | words.str.fullmatch(r"-?\d+")),
                "is not 0 or 1 like most others. Mend it, or call the column `class`.",
            )
    for links in tables:
        column = links.columns["label"]
        column.refuse(
            column.texts.categories.str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*"),
            "is a fraction, but a label is 0, 1 or a class. --columns can skip the column with _.",
        )
    return False


def _is_link(links: LinkTable, binary: bool) -> np.ndarray:
    if not binary or "label" not in links.columns:
        return np.ones(len(links), bool)
    labels = links.columns["label"].texts
    return np.array([TRUTH.get(keyword(label), False) for label in labels.categories])[labels.codes]


def _parts(tables: Sequence[LinkTable], pieces: Sequence[Piece]) -> np.ndarray | None:
    parts = []
    for links, piece in zip(tables, pieces, strict=True):
        if piece.part is not None:
            parts.append(np.full(len(links), piece.part, np.int8))
        elif column := links.columns.get("split"):
            found = np.array([PARTS.get(keyword(word), -1) for word in column.names().categories])
            column.refuse(found < 0, "is not train, valid or test. --columns can skip it with _.")
            parts.append(found.astype(np.int8)[column.texts.codes])
        else:
            return None
    return np.concatenate(parts)
