"""One file's or DataFrame's links, as named columns of the user's own text."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bench.datasets.own import roles, vocabulary
from bench.datasets.own.formats import open_grid
from bench.datasets.own.table import Table, find_table
from bench.datasets.own.values import TRUTH, Column, join, keyword
from bench.errors import UserError
from bench.options import Reading

log = logging.getLogger(__name__)

ENDS = ("source", "target")


@dataclass(frozen=True, eq=False)
class LinkTable:
    table: Table
    positions: roles.Roles
    columns: dict[str, Column]
    guessed: bool  # whether only their order gave the columns their roles
    kinds: tuple[str, ...] = ()  # of the two ends' nodes, if the header names them

    def __len__(self) -> int:
        return len(self.columns["source"].lines)

    def ids(self, end: str) -> pd.Categorical:
        return self.columns[end].texts

    def types(self, end: str) -> pd.Categorical | None:
        if f"{end}_type" in self.columns:
            return self.columns[f"{end}_type"].names()
        if self.kinds:
            name = pd.Index([self.kinds[ENDS.index(end)]], dtype="str")
            return pd.Categorical.from_codes(np.zeros(len(self), np.int8), name)
        return None


def read_links(source: Any, reading: Reading, *, only_ends: bool = False) -> LinkTable:
    table = find_table(open_grid(source, reading), reading.header, roles.has_usual_names)
    if reading.columns is not None:
        positions = roles.given_roles(table, reading.columns)
    else:
        positions = roles.usual_roles(table)
    guessed = reading.columns is None and table.header is None
    if only_ends and not guessed:
        positions = {role: at for role, at in positions.items() if role.startswith(ENDS)}
    wanted = {role: at for role, at in positions.items() if role != "weight"}
    unused = [at for at in range(table.width) if at not in wanted.values() and table.sampled(at)]
    if reading.columns is not None or only_ends:
        unused = []
    suspects = {
        str(at): at for at in unused if "label" not in wanted and _binary(table.sampled(at))
    }

    columns = table.read(wanted | suspects)
    for name, at in suspects.items():
        values = columns.pop(name).texts.categories
        if _binary(values) and len({TRUTH[keyword(value)] for value in values}) == 2:
            raise UserError(
                f"{table.grid.name}: {table.title(at)} has two values, and could tell links from "
                "non-links. Give --columns with `label` in its place if it does, and else with _."
            )
    if unused:
        titles = ", ".join(map(table.title, unused[:10]))
        log.info("%s: not using %s. --columns gives columns a role.", table.grid.name, titles)
    for end in ENDS:
        columns[end].names()

    kinds: Sequence[Any] = ()
    if table.header and reading.columns is None:
        kinds = [vocabulary.kind(table.header[positions[end]]) for end in ENDS]
    return LinkTable(
        table, positions, columns, guessed, tuple(kinds) if len({*kinds} - {None}) == 2 else ()
    )


def check_guesses(tables: Sequence[LinkTable], known: pd.Index | None = None) -> None:
    """Holds what was assumed from each table's first rows against all the rows of them all."""
    for links in tables:
        _check_comments(links)
        _check_decimals(links)
        if links.table.unsure:
            _check_header(links, tables, known)
    triples = [links for links in tables if links.guessed and "relation" in links.columns]
    if triples and not _are_triples(triples):
        raise roles.unclear(triples[0].table)


def _binary(values: Sequence[str]) -> bool:
    return all(keyword(value) in TRUTH for value in values)


def _check_header(links: LinkTable, tables: Sequence[LinkTable], known: pd.Index | None) -> None:
    """A header's names are nowhere else, while a first row's values, like any row's, recur."""
    table = links.table
    names = [table.top.cells[links.positions[end]] for end in ENDS]
    ids = pd.Series(join([other.ids(end) for other in tables for end in ENDS])).value_counts()
    own = table.header is None
    recurs = any(ids.get(name, 0) > own or (known is not None and name in known) for name in names)
    if own and "relation" in links.columns:
        relations = join([t.columns["relation"].texts for t in tables if "relation" in t.columns])
        recurs |= (relations == links.columns["relation"].texts[0]).sum() > 1
    if recurs != own:
        raise table.doubt()


def _are_triples(tables: Sequence[LinkTable]) -> bool:
    """Whether the middle of three columns is a relation, and not the target before a value."""
    first, middle, last = (
        join([links.columns[role].texts for links in tables]).categories
        for role in ("source", "relation", "target")
    )
    rows = sum(map(len, tables))
    numeric = [texts.str.fullmatch(r"[-+\d.,:/ eTZ]*\d[Z]?|\{.*").all() for texts in (first, last)]
    if middle.str.fullmatch(r"[-+\d.]+").any() or (numeric[1] and not numeric[0]):
        return False
    if 2 * (middle.isin(first) | middle.isin(last)).sum() >= len(middle):
        return False
    if not numeric[1] and last.isin(first).any():
        return True
    return len(middle) <= len(last) and len(middle) <= max(3, rows / 2)


def _check_comments(links: LinkTable) -> None:
    grid = links.table.grid
    if grid.comments:
        target = links.columns["target"]
        target.refuse(
            target.texts.categories.str.match("[#%]"),
            "starts like a comment, and so do some lines. Give --no-comments if those are links, "
            "and else --comments.",
        )
        log.warning(
            "%s: skipped as comments: %d lines that could be rows. --no-comments reads them.",
            grid.name,
            grid.comments,
        )


def _check_decimals(links: LinkTable) -> None:
    """One column saved as floats would turn every node into two."""
    for end, other in (ENDS, ENDS[::-1]):
        ids = links.ids(end).categories
        if re.fullmatch(r"\d+\.0", ids[0]) and ids.str.fullmatch(r"\d+\.0").all():
            links.columns[end].refuse(
                ids.str.removesuffix(".0").isin(links.ids(other).categories) & (len(ids) > 1),
                f"has a decimal point, but the same number as a {other} has none. "
                "Write both columns alike.",
            )
