"""One file's or DataFrame's links, as named columns of the user's own text."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bench.datasets.own import roles
from bench.datasets.own.formats import open_grid
from bench.datasets.own.table import Table, find_table
from bench.datasets.own.values import TRUTH, Column, are_truths, keyword
from bench.errors import UserError
from bench.options import Reading

log = logging.getLogger(__name__)

ENDS = ("source", "target")


@dataclass(frozen=True, eq=False)
class LinkTable:
    table: Table
    positions: roles.Roles
    columns: dict[str, Column]
    stated: bool  # whether --columns gave the roles
    kinds: tuple[str, ...] = ()  # of the two ends' nodes, if the header names them

    def __len__(self) -> int:
        return len(self.columns["source"].lines)

    @property
    def guessed(self) -> bool:
        """Whether only their order gave the columns their roles."""
        return not self.stated and self.table.header is None

    def ids(self, end: str) -> pd.Categorical:
        return self.columns[end].texts

    def types(self, end: str) -> pd.Categorical | None:
        if f"{end}_type" in self.columns:
            return self.columns[f"{end}_type"].names()
        if self.kinds:
            name = pd.Index([self.kinds[ENDS.index(end)]], dtype="str")
            return pd.Categorical.from_codes(np.zeros(len(self), np.int8), name)
        return None

    def between(self, kinds: tuple[str, ...]) -> "LinkTable":
        """With the kinds that another file names: item,user is turned to match its user,item."""
        if not kinds or self.kinds != kinds[::-1]:
            return replace(self, kinds=self.kinds or kinds)
        turned = {"source": self.columns["target"], "target": self.columns["source"]}
        return replace(self, columns=self.columns | turned, kinds=kinds)


def read_links(source: Any, reading: Reading, *, only_ends: bool = False) -> LinkTable:
    table = find_table(open_grid(source, reading), reading.header, roles.has_usual_names)
    stated = bool(reading.columns)
    positions = (
        roles.given_roles(table, reading.columns) if reading.columns else roles.usual_roles(table)
    )
    if only_ends and (stated or table.header):
        positions = {role: at for role, at in positions.items() if role.startswith(ENDS)}
    wanted = {role: at for role, at in positions.items() if role != "weight"}
    unused = [at for at in range(table.width) if at not in wanted.values() and table.sampled(at)]
    if stated or only_ends:
        unused = []
    suspects = {
        str(at): at for at in unused if "label" not in wanted and are_truths(table.sampled(at))
    }

    columns = table.read(wanted | suspects)
    for name, at in suspects.items():
        values = columns.pop(name).texts.categories
        if are_truths(values) and len({TRUTH[keyword(value)] for value in values}) == 2:
            raise UserError(
                f"{table.grid.name}: {table.title(at)} has two values, and could tell links from "
                "non-links. Give --columns with `label` in its place if it does, and else with _."
            )
    for role in columns.keys() - ENDS:
        if list(columns[role].texts.categories[:2]) == [""]:
            log.warning("%s: not using the %s column, which is empty.", table.grid.name, role)
            del columns[role]
    if unused:
        titles = ", ".join(map(table.title, unused[:10]))
        log.info("%s: not using %s. --columns gives columns a role.", table.grid.name, titles)
    for end in ENDS:
        columns[end].names()

    return LinkTable(
        table, positions, columns, stated, roles.kinds(table, positions, reading.columns)
    )
