"""The user's table of nodes: an id, then a type and features."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bench.datasets.own import vocabulary
from bench.datasets.own.formats import open_grid
from bench.datasets.own.numbering import Numbering, qualified
from bench.datasets.own.table import Table, find_table
from bench.datasets.own.values import NUMBER, Column, classes
from bench.errors import UserError
from bench.options import Reading

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Nodes:
    name: str
    ids: pd.Index
    types: pd.Categorical | None = None
    features: np.ndarray | None = None


def read_nodes(source: Any, reading: Reading, linked: Numbering) -> Nodes:
    """`linked` are the ids that the links use, which tell the id column and a header from data."""
    shared = Reading(encoding=reading.encoding, comments=reading.comments)
    grid = open_grid(source, shared, ("nodes",))
    table = find_table(grid, _has_header(grid.head[0].cells, linked) if grid.head else None, _usual)
    names = table.header or [""] * table.width
    filled = [at for at in range(table.width) if table.sampled(at) or names[at]]
    keys = [at for at in filled if vocabulary.names_a_node(names[at])]
    typed = [at for at in filled if vocabulary.names_a_type(names[at])][:1]
    if table.header:
        filled = [at for at in filled if names[at] not in ("", "Unnamed: 0") or at == filled[0]]
    elif len(filled) > 1 and not _is_numeric(table, filled[1]):
        typed = [filled[1]]
    keys = list(dict.fromkeys([*keys, *(at for at in filled[:1] if not keys or not names[at])]))
    rest = [at for at in filled if at not in keys + typed]
    numeric = [at for at in rest if _is_numeric(table, at)]
    if unused := [table.title(at) for at in rest if at not in numeric]:
        log.info("%s: not using %s, which hold no numbers.", grid.name, ", ".join(unused[:10]))

    read = table.read({str(at): at for at in keys + typed + numeric})
    types = None
    if typed:
        types = classes(replace(read[str(typed[0])], title="type").names(), "node type")
    candidates = [replace(read[str(at)], title="id") for at in keys]

    def spelt(column: Column) -> pd.Categorical:
        return (
            qualified(types, column.texts)
            if linked.qualified and types is not None
            else column.texts
        )

    key = max(candidates, key=lambda c: (linked.find(spelt(c).categories) >= 0).sum())
    key.names()
    ids = pd.Index(spelt(key)).astype("str")
    if (again := ids.str.normalize("NFC").duplicated()).any():
        row = np.argmax(again)
        raise grid.problem(key.lines[row], f"the id {ids[row]!r} has an earlier row too.")
    columns = [_feature(replace(read[str(at)], title=f"{table.title(at)} value")) for at in numeric]
    return Nodes(grid.name, ids, types, np.column_stack(columns) if columns else None)


def _usual(cells: list[str]) -> bool:
    return any(vocabulary.names_a_node(cell) or vocabulary.names_a_type(cell) for cell in cells)


def _has_header(first: list[str], linked: Numbering) -> bool | None:
    if linked.find(pd.Index(first[:1], dtype="str"))[0] >= 0:
        return None if _usual(first[:1]) else False
    # A first row about no linked node would add little, and a header among the nodes does harm.
    counted = [str(at) for at in range(len(first))]
    worded = not any(map(NUMBER.fullmatch, first))
    return True if worded or first[1:] == counted[:-1] or _usual(first[:1]) else None


def _is_numeric(table: Table, position: int) -> bool:
    """True if most values are numbers, so that a stray one is reported and not passed over."""
    values = [text.lower() for text in table.sampled(position)]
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
