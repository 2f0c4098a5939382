"""Opens a file or a DataFrame as a Grid."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa

from bench.datasets.damage import reading_errors
from bench.datasets.own.grid import HEAD_ROWS, Block, Grid, Row, check_size, tidy
from bench.datasets.own.text import Text, unpacked
from bench.datasets.own.values import as_text
from bench.errors import UserError
from bench.options import Reading

_ADVICE = {
    "Save it as .xlsx or CSV.": (".xls", ".xlsb", ".ods", ".numbers"),
    "Unpack it first.": (".zip", ".tar", ".tgz", ".7z", ".rar", ".zst"),
    "Load it in Python, and pass the DataFrame, networkx graph or PyG Data.": (
        ".json", ".jsonl", ".graphml", ".gml", ".gexf", ".xml", ".pt", ".pth", ".pkl", ".pickle",
        ".npy", ".npz", ".mat", ".feather", ".h5",
    ),
}  # fmt: skip


def open_grid(source: Any, reading: Reading, sheets: Sequence[str] = ("edges", "links")) -> Grid:
    """`sheets` are the names to look for in a workbook that has several."""
    if isinstance(source, pd.DataFrame):
        return Frame(source)
    path = checked_file(source)
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".pq"):
        return Parquet(path)
    if suffix in (".xlsx", ".xlsm"):
        return Sheet(path, reading.sheet, sheets)
    return Text(path, reading)


def checked_file(source: Any) -> Path:
    """Refuses what can be refused without reading it."""
    path = existing(source)
    if not path.is_file():
        raise UserError(f"{path} is not a regular file. Save the table to a file, and name that.")
    check_size(str(path), size=path.stat().st_size)
    for advice, suffixes in _ADVICE.items():
        if unpacked(path).suffix.lower() in suffixes:
            raise UserError(f"{path} is not delimited text, Parquet or .xlsx. {advice}")
    return path


def existing(source: Any) -> Path:
    try:
        path = Path(source).expanduser()
        path.stat()
    except (OSError, ValueError, RuntimeError) as error:
        raise UserError(f"Cannot read {source}: {getattr(error, 'strerror', error)}.") from None
    except TypeError:
        raise UserError(
            f"Cannot read a {type(source).__name__}. Pass a path, a DataFrame, an array of pairs, "
            "a networkx graph or a PyG Data."
        ) from None
    return path


class Frame(Grid):
    """A DataFrame. Its rows are counted from 1."""

    may_have_header = False

    def __init__(self, frame: pd.DataFrame, name: str | None = None) -> None:
        self.name = name or frame.attrs.get("name", "DataFrame")
        check_size(self.name, rows=len(frame))
        means_something = any(frame.index.names) or frame.index.dtype.kind not in "iu"
        self._frame = frame.reset_index(allow_duplicates=True) if means_something else frame
        labels = self._frame.columns
        self.labels = None if labels.dtype.kind == "i" else [str(label) for label in labels]
        rest = [f"Unnamed: {at}" for at in range(1, len(labels))]
        if rest and list(labels[1:]) == rest:  # pandas took a title for the header
            self.labels, self.may_have_header = None, True
        first = [as_text(_arrow(column)) for _, column in self._frame.head(HEAD_ROWS).items()]
        rows = enumerate(zip(*(column.to_pylist() for column in first), strict=True), 1)
        self.head = [Row(line, cells) for line, row in rows if (cells := tidy(row))]

    def read(self, first_line: int, width: int, positions: Sequence[int]) -> Block:
        frame = self._columns(positions)
        filled = frame.notna().any(axis=1).to_numpy(copy=True)
        filled[: first_line - 1] = False
        frame = frame if filled.all() else frame[filled]
        columns = (_arrow(column) for _, column in frame.items())
        return Block(np.flatnonzero(filled) + 1, dict(zip(positions, columns, strict=True)))

    def _columns(self, positions: Sequence[int]) -> pd.DataFrame:
        return self._frame.iloc[:, list(positions)]


class Parquet(Frame):
    def __init__(self, path: Path) -> None:
        from pyarrow.parquet import ParquetFile

        self._path = path
        with reading_errors(path), ParquetFile(path) as file:
            check_size(str(path), rows=file.metadata.num_rows)
            first = next(file.iter_batches(HEAD_ROWS), None) or file.schema_arrow.empty_table()
        self._names = [name for name in first.schema.names if not name.startswith("__index_level")]
        super().__init__(_plain(first.select(self._names)), str(path))
        if self._names == [str(at) for at in range(len(self._names))]:
            self.labels = None

    def _columns(self, positions: Sequence[int]) -> pd.DataFrame:
        from pyarrow.parquet import ParquetFile

        with reading_errors(self._path), ParquetFile(self._path) as file:
            return _plain(file.read([self._names[at] for at in positions]))


class Sheet(Grid):
    """One sheet of a workbook, with each cell as the text that Excel shows for it."""

    altered = r"\d{4}-\d\d-\d\dT00:00:00|-?\d\.\d{16}e\+\d+"

    def __init__(self, path: Path, wanted: str | None, usual: Sequence[str]) -> None:
        from openpyxl import load_workbook

        with reading_errors(path), warnings.catch_warnings(action="ignore"):
            with ZipFile(path) as archive:
                check_size(str(path), size=sum(item.file_size for item in archive.infolist()))
            with closing(load_workbook(path, read_only=True, data_only=True)) as book:
                sheet = _choose_sheet(path, book.worksheets, wanted, usual)
                self.name = str(path) + f", sheet {sheet.title}" * (len(book.worksheets) > 1)
                self._rows = list(_filled_rows(sheet))
        self.head = self._rows[:HEAD_ROWS]

    def read(self, first_line: int, width: int, positions: Sequence[int]) -> Block:
        rows = (
            Row(line, cells + [""] * (width - len(cells)))
            for line, cells in self._rows
            if line >= first_line
        )
        return self._gather(rows, width, positions)


def _choose_sheet(path: Path, sheets: list[Any], wanted: str | None, usual: Sequence[str]) -> Any:
    names = usual if wanted is None else [wanted.strip().lower()]
    found = [sheet for sheet in sheets if sheet.title.strip().lower() in names]
    if not found and wanted is None:
        visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        found = [sheet for sheet in visible if _holds_a_table(sheet)] or sheets[:1]
    if len(found) != 1:
        titles = ", ".join(repr(sheet.title) for sheet in sheets)
        raise UserError(
            f"{path} has the sheets {titles}. Choose the one with the links by --sheet; "
            "a node table's must be called 'nodes'."
        )
    return found[0]


def _holds_a_table(sheet: Any) -> bool:
    """False for an empty sheet, or one of notes."""
    rows = islice(_filled_rows(sheet), HEAD_ROWS)
    return any(sum(map(bool, row.cells)) > 1 for row in rows)


def _filled_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some writers state them wrongly, which would cut the table short
    for line, row in enumerate(sheet.iter_rows(), 1):
        if cells := tidy(map(_cell_text, row)):
            yield Row(line, cells)


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, date):
        return value.isoformat()
    if type(value) in (int, float) and abs(value) >= 1e15:  # Excel keeps 15 digits
        return f"{value:.16e}"
    if type(value) in (int, float) and value == int(value):
        padded = set(cell.number_format) == {"0"}  # 7 in the format 000 shows as 007
        return str(int(value)).zfill(len(cell.number_format) * padded)
    return "" if value is None else str(value)


def _arrow(column: pd.Series) -> pa.ChunkedArray:
    try:
        values = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # values of mixed types
        values = pa.array(column.astype("str"), from_pandas=True)
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])


def _plain(table: Any) -> pd.DataFrame:
    """With Arrow's own types, which keep large whole numbers exact beside missing values."""
    return table.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
