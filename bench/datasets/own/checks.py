"""What only all the rows can tell: whether the first ones were understood, and ids are sound."""

import logging
from collections.abc import Sequence

import pandas as pd

from bench.datasets.own import roles, vocabulary
from bench.datasets.own.grid import shown
from bench.datasets.own.links import ENDS, LinkTable
from bench.datasets.own.values import join

log = logging.getLogger(__name__)


def check_guesses(tables: Sequence[LinkTable], known: pd.Index | None = None) -> None:
    """Holds what was assumed from each table's first rows against all the rows of them all."""
    for links in tables:
        _check_comments(links)
        _check_brackets(links)
        _check_decimals(links, tables)
        _mention_strays(links)
        _mention_shared_numbers(links)
        if links.table.unsure:
            _check_header(links, tables, known)
    triples = [links for links in tables if links.guessed and "relation" in links.columns]
    if triples and not _are_triples(triples):
        raise roles.unclear(triples[0].table)


def mention_case(name: str, ids: pd.Index) -> None:
    """ASPIRIN is Aspirin, but the gene TP53 is not Tp53: only the user can tell."""
    folded = ids.str.lower()
    if (again := folded.duplicated()).any():
        first, second = ids[folded == folded[again][0]][:2]
        log.warning(
            "%s: ids that differ only in letter case are separate nodes, such as %s and %s "
            "(%s in all). --ignore-case makes them one.",
            name,
            shown(first),
            shown(second),
            f"{again.sum():,}",
        )


def _check_header(links: LinkTable, tables: Sequence[LinkTable], known: pd.Index | None) -> None:
    """A header's names are nowhere else, while a first row's values, like any row's, recur."""
    table = links.table
    names = [table.top.cells[links.positions[end]] for end in ENDS]
    ids = pd.Series(_all_ids(tables)).value_counts()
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
            "%s: %d of the comment lines could be rows. --no-comments reads them as such.",
            grid.name,
            grid.comments,
        )


def _check_brackets(links: LinkTable) -> None:
    """Printed tuples, such as (1, 2), would turn every node into two: '(1' and '1)'."""
    opened = links.ids("source").categories.str.fullmatch(r"[(\[][^)\]]*")
    links.columns["source"].refuse(
        opened & opened.all(), "opens a bracket around the row. Save the rows without brackets."
    )


def _check_decimals(links: LinkTable, tables: Sequence[LinkTable]) -> None:
    """So would a column, a file or some rows saved as floats. Codes such as 250.1 are no floats."""
    for end in ENDS:
        ids = links.ids(end).categories
        floats = ids.str.endswith(".0")
        if floats.any() and len(ids) > 1 and ids.str.fullmatch(r"\d+(\.0)?").all():
            links.columns[end].refuse(
                floats & ids.str.removesuffix(".0").isin(_all_ids(tables).categories),
                "has a decimal point, but elsewhere the same number has none. Write them alike.",
            )


def _all_ids(tables: Sequence[LinkTable]) -> pd.Categorical:
    return join([links.ids(end) for links in tables for end in ENDS])


def _mention_strays(links: LinkTable) -> None:
    """Any text is an id, but one NaN or 1,200 among whole numbers is more likely a slip."""
    for end in ENDS:
        ids = links.ids(end).categories
        strays = ids[~ids.str.fullmatch("[0-9]+")]
        if 0 < len(strays) <= min(3, len(ids) / 4):
            log.warning(
                "%s: every %s is a whole number but for %s, which is read as an id of its own.",
                links.table.grid.name,
                end,
                shown(list(strays)),
            )


def _mention_shared_numbers(links: LinkTable) -> None:
    """Under user,friend a number is the same node in both columns; under user,shop it isn't."""
    header = links.table.header
    if not header or links.kinds or vocabulary.ends(header) or links.stated:
        return
    sources, targets = (links.ids(end).categories for end in ENDS)
    if sources.str.fullmatch("[0-9]+").all() and sources.isin(targets).any():
        log.warning(
            "%s: the same number in %s and %s is read as the same node. For two kinds of node, "
            "give --columns user,item.",
            links.table.grid.name,
            *(links.table.title(links.positions[end]) for end in ENDS),
        )
