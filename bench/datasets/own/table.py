"""Where in a grid the table starts, and whether its first row names the columns."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from bench.datasets.own import vocabulary
from bench.datasets.own.grid import Grid, Row, shown
from bench.datasets.own.values import NUMBER, Column
from bench.errors import UserError

log = logging.getLogger(__name__)

_TITLE_ROWS = 30  # how far down a header may be


@dataclass(eq=False)
class Table:
    """A grid's rows of data. `unsure` marks a first row that only the ids below can settle."""

    grid: Grid
    header: list[str] | None
    top: Row  # the header's row, or else the first of data
    sample: list[Row]
    width: int
    unsure: bool = False
    dropped: Counter[str] = field(default_factory=Counter)

    def sampled(self, position: int) -> list[str]:
        """A column's first values, without the missing ones."""
        return _column(self.sample, position)

    def title(self, position: int) -> str:
        named = self.header and self.header[position]
        return shown(named) if named else f"column {position + 1}"

    def read(self, positions: Mapping[str, int]) -> dict[str, Column]:
        """Whole columns, under the names that messages give them."""
        block = self.grid.read(self.sample[0].line, self.width, sorted(set(positions.values())))
        columns = {
            name: Column(self.grid, name.replace("_", " "), block.columns[at], block.lines)
            for name, at in positions.items()
        }
        if not self.header or not self.grid.may_have_header or len(block.columns) < 2:
            return columns
        # Files that were joined end to end have their header again further down.
        again = np.ones(len(block.lines), bool)
        for name, at in positions.items():
            texts = columns[name].texts
            again &= (texts.categories.str.lower() == self.header[at].lower())[texts.codes]
            if not again.any():
                return columns
        if again.all():
            raise UserError(f"{self.grid.name} has only headers, and no rows.")
        self.dropped["repeated headers"] = int(again.sum())
        return {name: column.only(~again) for name, column in columns.items()}

    def doubt(self) -> UserError:
        return _doubt(self.grid, self.top)


def find_table(
    grid: Grid, header: bool | None, has_usual_names: Callable[[list[str]], bool]
) -> Table:
    rows = grid.head
    if not rows:
        raise UserError(
            f"{grid.name} has no rows."
            + " If its ids start with #, give --no-comments." * (grid.unit == "line")
        )
    if not grid.may_have_header:
        width = len(grid.labels) if grid.labels else max(len(row.cells) for row in rows)
        return Table(grid, grid.labels, rows[0], rows, width)

    start, named = _start(grid, header, has_usual_names)
    top, below = rows[start], rows[start + 1 :]
    if start:
        title = shown(_filled(rows[0]))
        log.info("%s: the table starts at %s %d, below %s.", grid.name, grid.unit, top.line, title)
    unsure = False
    if header is None:
        header, unsure = (True, False) if named else _is_header(grid, top, below)
    if header and not below:
        raise UserError(f"{grid.name} has a header, {shown(top.cells)}, but no rows.")
    sample = below if header else rows[start:]
    width = len(top.cells) if header else _usual_width(sample)
    return Table(grid, top.cells if header else None, top, sample, width, unsure)


def _start(
    grid: Grid, header: bool | None, has_usual_names: Callable[[list[str]], bool]
) -> tuple[int, bool]:
    """The first row below any title, and whether it has usual column names."""
    rows = grid.head
    width = _usual_width(rows)
    for at, row in enumerate(rows[:_TITLE_ROWS] if header is not False else []):
        if len(row.cells) >= width and has_usual_names(row.cells):
            if header is None and _recurring(row, rows[at + 1 :]) == len(row.cells):
                raise _doubt(grid, row)
            if all(_is_title(above, rows[: at + 1], rows[at:], width) for above in rows[:at]):
                return at, True
            if not any(_recurring(above, rows[at + 1 :]) for above in rows[:at]):
                raise grid.problem(
                    row.line,
                    f"{shown(row.cells)} looks like the header, but there are rows above it. "
                    "Delete them, or give --no-header if this row is data too.",
                )
            break
    start = 0
    while start < min(_TITLE_ROWS, len(rows) - 1) and len(_filled(rows[start])) != width:
        if not _is_title(rows[start], rows[:_TITLE_ROWS], rows[start + 1 :], min(width, 2)):
            break
        start += 1
    return start, False


def _is_title(row: Row, top: Sequence[Row], below: Sequence[Row], width: int) -> bool:
    """Whether a row is unlike data: short, wordy, a `Name:` and its value, or above a gap."""
    cells = _filled(row)
    following = [other.line for other in top if other.line >= row.line]
    set_apart = following[-1] - following[0] >= len(following)
    unlike = len(cells) < width or cells[0].endswith(":") or set_apart
    recurring = _recurring(row, below)
    numeric = all(NUMBER.fullmatch(cell) for other in below for cell in other.cells)
    words = [not NUMBER.fullmatch(cell) for cell in cells]
    wordy = len(cells) > _usual_width(below) and (all(words) or (numeric and words[0]))
    return (unlike and 2 * recurring <= len(cells)) or (wordy and not recurring)


def _is_header(grid: Grid, top: Row, below: list[Row]) -> tuple[bool, bool]:
    """Whether a first row that could hold ids is a header, and whether that is still unsure."""
    columns = [(cell, _column(below, at)) for at, cell in enumerate(top.cells)]
    if not top.cells[0] and columns[0][1][:2] in (["0", "1"], ["1", "2"]):
        return True, False  # above the row numbers that pandas and R save
    if not below or _recurring(top, below):
        return False, False
    numeric = [cell for cell, values in columns if values and all(map(NUMBER.fullmatch, values))]
    words = [cell for cell, values in columns if values and not any(map(NUMBER.fullmatch, values))]
    if any(map(NUMBER.fullmatch, words)):  # a title with a year, or pandas' numbers for columns
        return top.cells == [str(at) for at in range(len(top.cells))], True
    numbers = any(map(NUMBER.fullmatch, top.cells))
    if not all(map(NUMBER.fullmatch, numeric)):
        if numbers:
            raise _doubt(grid, top)
        return True, True
    # P31 above P279 and P17 is one more id, whether or not it comes again.
    alike = all(
        _shape(cell) != cell and _shape(cell) in map(_shape, values) for cell, values in columns
    )
    if numbers or alike:
        return False, bool(vocabulary.lettered_roles(top.cells))
    # A title may happen to be as wide as the table, and then goes the way of a header.
    set_apart = len(below) > 1 and below[0].line - top.line > 1 == below[1].line - below[0].line
    return set_apart or vocabulary.could_be_header(top.cells), True


def _recurring(row: Row, below: Sequence[Row]) -> int:
    """How many of a row's cells are also values in the rows below it."""
    values = {cell for other in below if other.cells != row.cells for cell in other.cells}
    return sum(cell in values for cell in _filled(row))


def _usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (width > 1, widths[width], len(rows[-1].cells) == width))


def _column(rows: Sequence[Row], position: int) -> list[str]:
    return [cell for row in rows for cell in row.cells[position : position + 1] if cell]


def _filled(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell]


def _shape(text: str) -> str:
    """The text with its numbers and lone letters masked."""
    return re.sub(r"\d+|(?<![^\W_])[^\W_](?![^\W_])", "\0", text)


def _doubt(grid: Grid, row: Row) -> UserError:
    return grid.problem(
        row.line,
        f"{shown(row.cells)} could be column names or data. Say which: --header or --no-header.",
    )
