"""Rows and columns of cells, as every kind of source gives them, before they mean anything."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bench.errors import UserError

MAX_ROWS = 100_000_000
MAX_BYTES = 8 * 10**9
HEAD_ROWS = 200  # the layout is judged on these


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Block:
    """Some columns by position, and the line that each of their rows came from."""

    lines: np.ndarray
    columns: dict[int, pa.ChunkedArray]


class Grid:
    """A source of cells. `head` has its first rows that aren't blank, as `tidy` leaves them."""

    name: str
    head: list[Row]
    labels: list[str] | None = None  # column names, where the format keeps them apart
    unit = "row"
    may_have_header = True
    altered: str | None = None  # matches what the program that saved it has made of some ids
    comments = 0  # skipped lines that could have been rows; known after `read`

    def read(self, first_line: int, width: int, positions: Sequence[int]) -> Block:
        """The wanted columns from `first_line` on, of a table that is `width` columns wide."""
        raise NotImplementedError

    def problem(self, line: int, message: str) -> UserError:
        return UserError(f"{self.name}, {self.unit} {line}: {message}")

    def _gather(self, rows: Iterable[Row], width: int, positions: Sequence[int]) -> Block:
        lines, kept = [], []
        for line, cells in rows:
            if len(cells) < width or len(tidy(cells[width:])):
                found = len(cells) if len(cells) < width else len(tidy(cells))
                raise self.problem(
                    line,
                    f"{shown(cells)} has {found} column{'s' * (found != 1)}, but the table has "
                    f"{width}. Mend the row; a value that holds the separator needs quotes.",
                )
            lines.append(line)
            kept.append(cells)
        columns = {
            at: pa.chunked_array([[cells[at] for cells in kept]], pa.string()) for at in positions
        }
        return Block(np.array(lines, np.int32), columns)


# Spaces of any kind, and the invisible marks that copying and joining files leave behind.
PADDING = " \t\r\n\x0b\x0c\x00\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"


def tidy(cells: Iterable[str]) -> list[str]:
    """The cells without their padding, and without the empty ones at the end."""
    trimmed = [cell.strip(PADDING) for cell in cells]
    while trimmed and not trimmed[-1]:
        trimmed.pop()
    return trimmed


def shown(value: str | Sequence[str]) -> str:
    """A value or a row, short and safe enough for a message."""
    text = value if isinstance(value, str) else ", ".join(value[:20])
    return repr(text if len(text) <= 70 else f"{text[:67]}...")


def check_size(name: str, *, rows: float = 0, size: float = 0) -> None:
    if rows > MAX_ROWS:
        raise UserError(f"{name} is over the limit of {MAX_ROWS:,} rows.")
    if size > MAX_BYTES:
        raise UserError(f"{name} is over the limit of {MAX_BYTES / 1e9:g} GB, unpacked.")
