"""A column's cells as ids, classes, numbers or times."""

import logging
import re
import unicodedata
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.tseries.api import guess_datetime_format
from pyarrow import compute

from bench.datasets.own.grid import PADDING, Grid, shown
from bench.errors import UserError

log = logging.getLogger(__name__)

NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
TRUTH = {
    **dict.fromkeys(["1", "true", "t", "yes", "y", "pos", "positive"], True),
    **dict.fromkeys(["0", "false", "f", "no", "n", "neg", "negative"], False),
}
_SPREADSHEET_ERROR = r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!)"


@dataclass(frozen=True, eq=False)
class Column:
    """Cells that know where they came from. Text is converted once for each distinct value."""

    grid: Grid
    title: str
    cells: pa.ChunkedArray
    lines: np.ndarray

    @cached_property
    def texts(self) -> pd.Categorical:
        """Each cell without its padding; a missing one is empty."""
        codes, values = _encoded(self.cells)
        return recode(codes, pd.Index(pd.array(compute.utf8_trim(as_text(values), PADDING), "str")))

    def only(self, kept: np.ndarray) -> "Column":
        if kept.all():
            return self
        return replace(self, cells=self.cells.filter(pa.array(kept)), lines=self.lines[kept])

    def refuse(self, bad: np.ndarray, message: str) -> None:
        """Stops at the first row whose text is `bad`, which has a flag for each distinct text."""
        if np.any(bad):
            row = np.argmax(np.asarray(bad)[self.texts.codes])
            text = self.texts[row]
            said = f"the {self.title} {shown(text)}" if text else f"the {self.title}"
            raise self.grid.problem(self.lines[row], f"{said} {message}")

    def names(self) -> pd.Categorical:
        """The texts, where each has to name something."""
        distinct = self.texts.categories
        self.refuse(distinct == "", "is missing. Fill it in, or delete the row.")
        self.refuse(distinct.str.fullmatch(_SPREADSHEET_ERROR), "is a spreadsheet's error value.")
        self.refuse(
            distinct.str.contains(r"[\x00-\x08\x0a-\x1f]"),
            "holds a line break or a control character. Is a quote unclosed, or --encoding wrong?",
        )
        if self.grid.altered:
            self.refuse(
                distinct.str.fullmatch(self.grid.altered),
                "looks as if Excel has changed it into a date or a rounded number. "
                "Format the column as text, and enter it again.",
            )
        return self.texts

    def numbers(self) -> np.ndarray:
        """Finite numbers, written with a decimal point or, where that is clear, a comma."""
        try:
            numbers = self.cells.cast(pa.float64()).to_numpy()
            if np.isfinite(numbers).all():
                return numbers
        except pa.ArrowException:
            pass
        distinct = self.texts.categories
        self.refuse(distinct == "", "is missing. Fill it in.")
        commas = distinct.str.contains(",", regex=False)
        thousands = distinct.str.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}")
        if thousands[commas].all() or distinct.str.contains(".", regex=False).any():
            self.refuse(commas, "could have a decimal or a thousands comma. Write it like 1234.5.")
        written = distinct.str.replace(",", ".").str.lower()
        written = written.str.replace("^true$", "1", regex=True)
        numbers = pd.to_numeric(written.str.replace("^false$", "0", regex=True), errors="coerce")
        numbers = numbers.to_numpy(float, na_value=np.nan)
        self.refuse(~np.isfinite(numbers), "is not a finite number.")
        return numbers[self.texts.codes]


def _encoded(cells: pa.ChunkedArray) -> tuple[np.ndarray, pa.ChunkedArray]:
    """Each cell's place among the values that occur, and those values."""
    plain = not cells.null_count
    if plain and pa.types.is_integer(cells.type):
        low, high = (bound.as_py() for bound in compute.min_max(cells).values())
        if low >= 0 and high < len(cells):  # they can be their own codes, with no hashing
            return _occurring(cells.to_numpy(), pa.array(np.arange(high + 1)))
    elif not (plain and pa.types.is_dictionary(cells.type)):
        cells = as_text(cells)
    encoded = compute.dictionary_encode(cells).combine_chunks()
    return _occurring(encoded.indices.to_numpy(), encoded.dictionary)


def _occurring(codes: np.ndarray, values: pa.Array) -> tuple[np.ndarray, pa.ChunkedArray]:
    occurs = np.zeros(len(values), bool)
    occurs[codes] = True
    codes = codes if occurs.all() else (np.cumsum(occurs, dtype=np.int32) - 1)[codes]
    return codes, pa.chunked_array([values.filter(pa.array(occurs))])


def as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    try:
        if pa.types.is_floating(cells.type):  # whole numbers turn into floats beside a gap
            whole = compute.and_(
                compute.equal(compute.floor(cells), cells), compute.less(compute.abs(cells), 2**53)
            )
            exact = compute.if_else(whole, cells, 0).cast(pa.int64()).cast(pa.string())
            cells = compute.if_else(whole, exact, cells.cast(pa.string()))
        texts = cells if cells.type in (pa.string(), pa.large_string()) else cells.cast(pa.string())
    except pa.ArrowException:
        values = [None if value is None else str(value) for value in cells.to_pylist()]
        texts = pa.chunked_array([values], pa.string())
    return texts.fill_null("") if texts.null_count else texts


def recode(codes: np.ndarray, names: pd.Index) -> pd.Categorical:
    """`names[codes]`, where some of the names may be equal."""
    merged, distinct = pd.factorize(names)
    codes = codes if len(distinct) == len(names) else merged.astype(np.int32)[codes]
    return pd.Categorical.from_codes(codes, distinct, validate=False)


def join(parts: list[pd.Categorical]) -> pd.Categorical:
    return parts[0] if len(parts) == 1 else pd.api.types.union_categoricals(parts)


def keyword(text: str) -> str:
    """What is left of a word or a whole number whichever way it was typed."""
    word = unicodedata.normalize("NFKC", text).casefold().rstrip(".") or text
    if re.fullmatch(r"[+-]?\d{1,15}([.,]0+)?(e[+]?0+)?", word, re.ASCII):
        return re.sub(r"^\+|[.,e].*", "", word)
    return word


def are_truths(texts: Iterable[str]) -> bool:
    """Whether each says yes or no, in one of the usual ways."""
    return all(keyword(text) in TRUTH for text in texts)


def classes(texts: pd.Categorical, what: str) -> pd.Categorical:
    """The texts in sorted classes, each under the spelling that most of its rows have."""
    spelt = list(texts.categories)
    keys = [text if text.isalpha() and len(text) == 1 else keyword(text) for text in spelt]
    names = texts.categories
    if len(set(keys)) < len(keys):
        counts = np.bincount(texts.codes, minlength=len(spelt))
        usual: dict[str, str] = {}
        for at in np.lexsort((np.array(spelt) != np.array(keys), -counts)):
            if (chosen := usual.setdefault(keys[at], spelt[at])) != spelt[at]:
                log.warning("The %s %s is read as %s.", what, shown(spelt[at]), shown(chosen))
        names = pd.Index([usual[key] for key in keys], dtype="str")
    distinct = in_order(names.unique())
    codes = distinct.get_indexer(names).astype(texts.codes.dtype)[texts.codes]
    return pd.Categorical.from_codes(codes, distinct, validate=False)


def in_order(names: pd.Index) -> pd.Index:
    """Sorted, by value if all are whole numbers, so that the order of rows decides nothing."""
    texts = pa.array(names)
    whole = names.str.fullmatch("[0-9]+").all()
    keys = {"length": compute.binary_length(texts), "text": texts} if whole else {"text": texts}
    order = compute.sort_indices(pa.table(keys), [(key, "ascending") for key in keys])
    return names[order.to_numpy().astype(np.int64)]


def times(columns: list[Column], date_format: str | None) -> np.ndarray:
    """Numbers as they are, and dates as seconds since 1970, all read in the same way."""
    distinct = [column.texts.categories for column in columns]
    for column, texts in zip(columns, distinct, strict=True):
        column.refuse(texts == "", "is missing. Fill it in, or skip the column with --columns.")
    first = columns[0].texts[0]
    if date_format is None and NUMBER.fullmatch(first):
        numbers = np.concatenate([column.numbers() for column in columns])
        whole = (numbers == np.floor(numbers)).all() and np.abs(numbers).max() < 2**63
        return numbers.astype(np.int64) if whole else numbers

    readings = [
        [_seconds(texts, form) for texts in distinct]
        for form in ([date_format] if date_format else _date_formats(first))
    ]
    readings.sort(key=lambda reading: sum(np.isnan(seconds).sum() for seconds in reading))
    for column, seconds in zip(columns, readings[0], strict=True):
        column.refuse(
            np.isnan(seconds),
            "is not a date or a number like the others. Mend it, or give --date-format.",
        )
    for other in readings[1:]:
        if not any(np.isnan(seconds).any() for seconds in other):
            for column, ours, theirs in zip(columns, readings[0], other, strict=True):
                column.refuse(
                    ours != theirs,
                    "could have the day or the month first. Say which, such as "
                    "--date-format %d/%m/%Y.",
                )
    found = zip(columns, readings[0], strict=True)
    return np.concatenate([seconds[column.texts.codes] for column, seconds in found])


def _date_formats(example: str) -> list[str]:
    if re.match(r"\d{4}\D", example):
        return ["ISO8601"]
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(example, dayfirst) for dayfirst in (False, True)]
    return [guess for guess in dict.fromkeys(guesses) if guess] or ["ISO8601"]


def _seconds(texts: pd.Index, form: str) -> np.ndarray:
    try:
        dated = texts.where(texts.str.contains(r"\d"))  # pandas would take "now" and "today"
        dates = pd.to_datetime(dated, format=form, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise UserError(f"--date-format {form!r} is not a valid format: {error}") from None
    return (dates - pd.Timestamp(0, unit="s", tz="UTC")).total_seconds().to_numpy()
