"""Delimited text. Arrow parses the regular stretches of a file, and `csv` all the others."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zlib
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from bench.datasets.own.grid import HEAD_ROWS, Block, Grid, Row, check_size, tidy
from bench.errors import UserError
from bench.options import Reading

UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
STRETCH = 1 << 22  # characters parsed at a time
MAX_LINE = 1 << 24

_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
_REMARK = re.compile(r"[\s\ufeff]*(#|%(?![0-9A-Fa-f]{2}))")  # %C3 starts an escaped id


class Text(Grid):
    unit = "line"
    altered = r"\d(\.\d{1,5})?E\+[1-9]\d"  # as Excel saves a number of 12 digits or more

    def __init__(self, path: Path, reading: Reading) -> None:
        self.name, self._path, self._encoding = str(path), path, reading.encoding
        self._skips_comments = reading.comments is not False
        self._counts_comments = reading.comments is None
        self._separator = _given(reading.separator) or self._likeliest_separator()
        self.head = [Row(line, tidy(cells)) for line, cells in self._first_rows()]

    def read(self, first_line: int, width: int, positions: Sequence[int]) -> Block:
        self.comments, self._line, blocks = 0, 1, []
        with closing(self._stretches(STRETCH)) as stretches:
            for text in stretches:
                while self._line < first_line and text:
                    skipped, _, text = text.partition("\n")
                    self._count_comment(skipped, width)
                    self._line += 1
                if text and (block := self._read_regular(text, width, positions)):
                    self._line += len(block.lines)
                else:
                    rows = self._rows(_lines(text), stretches, width)
                    block = self._gather(rows, width, positions)
                blocks.append(block)
        blocks = [block for block in blocks if len(block.lines)]
        columns = {at: _joined([block.columns[at] for block in blocks]) for at in positions}
        return Block(np.concatenate([block.lines for block in blocks]), columns)

    def _stretches(self, length: int) -> Generator[str, None, None]:
        """The file's text in pieces that end where a line does, whichever line ends it has."""
        size = 0
        packed = self._path.stat().st_size
        unpack = UNPACKERS.get(self._path.suffix.lower(), lambda file: file)
        try:
            with (
                self._path.open("rb") as raw,
                io.TextIOWrapper(unpack(raw), self._encoding or "utf-8-sig") as file,
            ):
                while text := file.read(length):
                    text += (rest := file.readline(MAX_LINE))
                    if len(rest) == MAX_LINE:
                        raise UserError(f"{self.name} has a line of over {MAX_LINE:,} characters.")
                    size += len(text)
                    # Halved, so that a file which only starts densely isn't refused on a guess.
                    ahead = max(1, packed / raw.tell() / 2)
                    check_size(self.name, rows=(self._line - 1) * ahead, size=size * ahead)
                    yield text
        except UnicodeError as error:
            raise self._undecodable(error) from None
        except LookupError:
            raise UserError(f"There is no text encoding called {self._encoding!r}.") from None
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise UserError(f"{self.name} is damaged or can't be read: {error}.") from None

    def _undecodable(self, error: UnicodeError) -> UserError:
        before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        near = self._line + before.count(b"\n")
        return UserError(
            f"{self.name} is not {self._encoding or 'UTF-8'} text, near line {near}. Save it as "
            "UTF-8, or name its encoding, such as --encoding cp1252 or --encoding utf-16."
        )

    def _first_rows(self) -> Iterator[Row]:
        self._line = 1
        with closing(self._stretches(STRETCH // 32 + 1)) as stretches:
            rows = (row for text in stretches for row in self._rows(_lines(text), stretches))
            yield from islice(rows, HEAD_ROWS)

    def _likeliest_separator(self) -> str:
        """The one that gives the most rows the same number of columns."""
        fits, widths, cells = {}, {}, {}
        for separator in "\t;,| ":
            self._separator = separator
            rows: list[Row] = []
            with suppress(UserError):  # a true fault comes up again with the one that is chosen
                rows.extend(self._first_rows())
            cells[separator] = [cell for row in rows for cell in row.cells]
            found = Counter(len(row.cells) for row in rows)
            del found[0], found[1]
            widths[separator], fits[separator] = max(
                found.items(), key=lambda item: item[::-1], default=(0, 0)
            )
        best, rival = sorted("\t;,|", key=fits.__getitem__, reverse=True)[:2]
        mixed_blanks = best == "\t" and widths[" "] == widths[best] and fits[" "] > fits[best]

        def commas_are_decimal(separator: str) -> bool:
            return not any(re.search(r"\D,|,\D", cell) for cell in cells[separator])

        wider = best == "," and widths[" "] > widths[best] and fits[" "] >= fits[best]
        if (
            mixed_blanks
            or not fits[best]
            or 2 * fits[best] < fits[" "]
            or (wider and commas_are_decimal(" "))
        ):
            return " "
        decimal = rival == "," and commas_are_decimal(best)
        if best != "\t" and fits[best] == fits[rival] and not decimal:
            raise UserError(
                f"{self.name}: both '{best}' and '{rival}' could part the columns. "
                f"Say which, such as --separator '{best}'."
            )
        return best

    def _read_regular(self, text: str, width: int, positions: Sequence[int]) -> Block | None:
        """The stretch, if each of its lines is a plain row: none blank, short or a comment."""
        if '"' in text and (' "' in text or text.count('"') % 2):
            return None
        if self._separator == " " and ("\t" in text or "  " in text):
            return None
        cells = len(_split(text[: text.find("\n")], self._separator))
        names = [str(at) for at in range(max(width, cells))]
        wanted = [names[at] for at in sorted({0, *positions, *range(width, cells)})]
        data = text.encode()
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(data),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, column_names=names
                ),
                arrow_csv.ParseOptions(delimiter=self._separator, newlines_in_values=True),
                arrow_csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(wanted, pa.string()),
                    include_columns=wanted,
                ),
            )
        except pa.ArrowInvalid:
            return None
        ends = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        if len(table) != ends + (not text.endswith("\n")):
            return None
        if any(compute.any(compute.not_equal(table[name], "")).as_py() for name in names[width:]):
            return None
        columns = {at: _compact(table[str(at)].combine_chunks()) for at in {0, *positions}}
        if "\ufeff" in text or _starts_oddly(columns[0].chunk(0)):
            return None
        return Block(np.arange(self._line, self._line + len(table), dtype=np.int32), columns)

    def _rows(self, lines: deque[str], stretches: Iterator[str], width: int = 0) -> Iterator[Row]:
        """Uses up `lines`, and the next stretch too if a quoted value runs on into it."""

        def following() -> Iterator[str]:
            while True:
                lines.extend(() if lines else _lines(next(stretches, "")))
                if not lines:
                    return
                self._line += 1
                yield lines.popleft()

        while lines:
            line, text = self._line, lines.popleft()
            self._line += 1
            if self._is_comment(text):
                self._count_comment(text, width)
                continue
            cells = _split(text, self._separator)
            if cells and cells[-1].endswith("\n"):
                cells = self._finish_quoted(line, chain([text], following()))
            if any(cells) and tidy(cells):
                yield Row(line, cells)

    def _finish_quoted(self, line: int, lines: Iterator[str]) -> list[str]:
        with suppress(csv.Error):
            return next(
                csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True)
            )
        raise self.problem(line, 'a quote (") opens here and is not closed properly.')

    def _is_comment(self, line: str) -> bool:
        return self._skips_comments and _REMARK.match(line) is not None

    def _count_comment(self, line: str, width: int) -> None:
        if self._counts_comments and re.match(r"\s*[#%][^\s#%]", line):
            self.comments += len(tidy(_split(line, self._separator))) == width


def unpacked(path: Path) -> Path:
    """The name that a file has inside its packing."""
    return path.with_suffix("") if path.suffix.lower() in UNPACKERS else path


def _compact(cells: pa.StringArray) -> pa.ChunkedArray:
    """The same texts in less memory: as numbers if these spell them exactly, or else as codes."""
    if cells[0].as_py().isdecimal() and compute.all(compute.ascii_is_decimal(cells)).as_py():
        with_zero = cells.filter(compute.starts_with(cells, "0"))
        with suppress(pa.ArrowInvalid):  # too large
            if not compute.any(compute.not_equal(with_zero, "0")).as_py():
                return pa.chunked_array([cells.cast(pa.int32())])
    few = len(cells[:256].unique()) < 64
    return pa.chunked_array([cells.dictionary_encode() if few else cells])


def _joined(parts: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    if len({part.type for part in parts}) > 1:
        parts = [part.cast(pa.string()) for part in parts]
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks])


def _starts_oddly(first: pa.Array) -> bool:
    """Whether a row's first cell could be that of a comment, or of a row with nothing in it."""
    if pa.types.is_integer(first.type):
        return False
    texts = first.dictionary if pa.types.is_dictionary(first.type) else first
    starts = compute.binary_slice(texts.view(pa.binary()), 0, 1).unique().to_pylist()
    return not {b"", b" ", b"\t", b"#", b"%"}.isdisjoint(starts)


def _given(separator: str | None) -> str | None:
    if separator is None:
        return None
    character = _SEPARATORS.get(separator.lower(), separator)
    if len(character) != 1 or not character.isascii() or character in '"\r\n\0':
        raise UserError(f"--separator takes one character, tab or space, not {separator!r}.")
    return character


def _lines(text: str) -> deque[str]:
    return deque(io.StringIO(text))


def _split(line: str, separator: str) -> list[str]:
    """One line's cells. The last ends in a line break if its quote is still open."""
    line = line.removesuffix("\n")
    if separator == " ":
        line = line.replace("\t", " ").strip(" ")
    if '"' in line:
        with suppress(csv.Error):
            return next(csv.reader([f"{line}\n"], delimiter=separator, skipinitialspace=True))
    cells = line.split(separator)
    return [cell for cell in cells if cell] if separator == " " else cells
