"""The user's table of nodes: an id, then a type and features."""

import logging
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bench.datasets.own import vocabulary
from bench.datasets.own.formats import open_grid
from bench.datasets.own.grid import Row, shown
from bench.datasets.own.numbering import Numbering, qualified, respelt_rows
from bench.datasets.own.table import Table, find_table
from bench.datasets.own.values import NUMBER, Column, classes
from bench.errors import UserError
from bench.options import Reading

log = logging.getLogger(__name__)

_MISSING = {"na", "n/a", "nan", "null", "none", "?", "-", "#n/a"}
# Gephi and Cytoscape save such statistics with the nodes.
_OF_THE_GRAPH = re.compile("degree|centrality|page.?rank|betweenness|modularity|clustering", re.I)


@dataclass(frozen=True, eq=False)
class Nodes:
    name: str
    ids: pd.Index
    types: pd.Categorical | None = None
    features: np.ndarray | None = None


def read_nodes(source: Any, reading: Reading, linked: Numbering) -> Nodes:
    """`linked` are the ids that the links use, which tell the id column and a header from data."""
    if isinstance(source, pd.DataFrame) and (source.dtypes.map(lambda t: t.kind) == "f").all():
        source = source.rename(columns=str).rename_axis("id")  # all features, indexed by node
    grid = open_grid(source, replace(reading, sheet=None), ("nodes",))
    table = find_table(grid, _has_header(grid.head, linked), _has_usual_names)
    keys, typed, numeric = _roles(table)
    read = table.read({str(at): at for at in keys + typed + numeric})

    types = None
    if typed:
        types = classes(replace(read[str(typed[0])], title="type").names(), "node type")
    prefixes = types if linked.qualified else None
    candidates = {at: replace(read[str(at)], title="id") for at in keys}
    ids = _ids(table, candidates, prefixes, linked, ignore_case=bool(reading.ignore_case))
    columns = [_feature(replace(read[str(at)], title=f"{table.title(at)} value")) for at in numeric]
    return Nodes(grid.name, ids, types, np.column_stack(columns) if columns else None)


def _roles(table: Table) -> tuple[list[int], list[int], list[int]]:
    """The columns that could hold the ids, the one with the type, if any, and the features."""
    names = table.header or [""] * table.width
    filled = [at for at in range(table.width) if table.sampled(at) or names[at]]
    keys = [at for at in filled if vocabulary.names_a_node(names[at])]
    typed = [at for at in filled if vocabulary.names_a_type(names[at])][:1]
    if table.header:
        unnamed = [at for at in filled[:1] if names[at] in ("", "Unnamed: 0")]
        filled = filled[len(unnamed) if keys else 0 :]  # row numbers
    elif len(filled) > 1 and not _is_numeric(table, filled[1]):
        typed = [filled[1]]
    keys = keys or filled[:1]
    rest = [at for at in filled if at not in keys + typed]
    numeric = [at for at in rest if _is_numeric(table, at)]
    if unused := [table.title(at) for at in sorted({*rest} - {*numeric})[:10]]:
        log.info("%s: not using %s: features are numbers.", table.grid.name, ", ".join(unused))
    if derived := [names[at] for at in numeric if _OF_THE_GRAPH.search(names[at])]:
        log.warning(
            "%s: the features %s leak held-out links if they were computed on the whole graph. "
            "If so, delete those columns.",
            table.grid.name,
            shown(derived),
        )
    return keys, typed, numeric


def _ids(
    table: Table,
    keys: dict[int, Column],
    types: pd.Categorical | None,
    linked: Numbering,
    *,
    ignore_case: bool,
) -> pd.Index:
    """The column that has the most of the links' ids."""
    spelt = {
        at: key.texts if types is None else qualified(types, key.texts) for at, key in keys.items()
    }
    if ignore_case:
        spelt = {at: respelt_rows(ids, linked.ids) for at, ids in spelt.items()}
    numbers = {at: linked.number(ids) for at, ids in spelt.items()}
    found = {at: len(np.unique(rows[rows >= 0])) for at, rows in numbers.items()}
    best = max(found, key=found.__getitem__)
    for at in keys:
        if found[at] == len(linked.ids) and (numbers[at] != numbers[best]).any():
            raise UserError(
                f"{table.grid.name}: both {table.title(best)} and {table.title(at)} could be the "
                "ids that the links use. Delete the other column."
            )
    keys[best].names()
    ids = spelt[best].categories[spelt[best].codes]
    if (again := ids.str.normalize("NFC").duplicated()).any():
        row = np.argmax(again)
        raise table.grid.problem(
            keys[best].lines[row], f"the id {shown(ids[row])} has an earlier row too."
        )
    return ids


def _has_usual_names(cells: list[str]) -> bool:
    return any(vocabulary.names_a_node(cell) or vocabulary.names_a_type(cell) for cell in cells)


def _has_header(rows: list[Row], linked: Numbering) -> bool:
    """--header is about the links. Here, the ids that they use settle it."""
    rows = [row for row in rows if len(row.cells) > 1] or rows  # a title tells nothing
    if len(rows) < 2:
        return False
    first, second = rows[0].cells, rows[1].cells
    if _has_usual_names(first[:1]) or any(map(vocabulary.names_a_type, first)):
        return True
    if linked.find(pd.Index(first[:1], dtype="str"))[0] >= 0:
        return False
    numbers = [[NUMBER.fullmatch(cell) is not None for cell in row] for row in (first, second)]
    if numbers[0] != numbers[1]:
        return True
    if any(numbers[0]):  # pandas numbers the columns that have no name
        return len(first) > 2 and first[1:] == [str(at) for at in range(len(first) - 1)]
    return not any(row.cells[1:2] == first[1:2] != [] for row in rows[1:])  # a type would recur


def _is_numeric(table: Table, position: int) -> bool:
    """True if most values are numbers, so that a stray one is reported and not passed over."""
    values = [text.lower() for text in table.sampled(position) if text.lower() not in _MISSING]
    numbers = sum(
        NUMBER.fullmatch(text) is not None or text in ("true", "false") or text.startswith("[")
        for text in values
    )
    return 2 * numbers >= len(values) > 0


def _feature(column: Column) -> np.ndarray:
    """[nodes] or, where each cell is a list of numbers, [nodes, width]."""
    if pa.types.is_nested(column.cells.type):
        lists = column.cells.combine_chunks()
        lengths = lists.value_lengths().fill_null(0).to_numpy()
        if (uneven := lengths != lengths[0]).any():
            row = np.argmax(uneven)
            raise column.grid.problem(
                column.lines[row],
                f"the {column.title} has {lengths[row]} numbers, but the first has {lengths[0]}.",
            )
        flat = pa.chunked_array([lists.flatten()])
        column = replace(column, cells=flat, lines=np.repeat(column.lines, lengths))
        return _feature(column).reshape(len(lists), -1)
    numbers = column.numbers()
    if np.abs(numbers).max(initial=0) > np.finfo(np.float32).max:
        raise UserError(f"{column.grid.name}: a {column.title} is too large for a feature.")
    return numbers.astype(np.float32)
