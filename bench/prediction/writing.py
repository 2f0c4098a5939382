"""Predictions as a file, with every id as it was written."""

import csv
import re
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from bench.errors import UserError
from bench.storage import replacing

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
EXCEL_ROWS, EXCEL_CHARACTERS = 1_048_575, 32_767
# XML has no control characters and rewrites a carriage return, and Excel reads _x0041_ as A.
_NOT_FOR_EXCEL = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_x[0-9A-Fa-f]{4}_")


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise UserError(f"--output takes a file that ends in {', '.join(SUFFIXES)}, not {path}.")


def as_text(table: pd.DataFrame, separator: str = ",") -> bytes:
    write = partial(table.to_csv, index=False, sep=separator, lineterminator="\n")
    text = write()
    # Some Pythons leave a carriage return unquoted, and it would then end the row.
    return (write(quoting=csv.QUOTE_NONNUMERIC) if "\r" in text else text).encode()


def write_table(table: pd.DataFrame, path: Path) -> None:
    """The suffix chooses the format."""
    check_suffix(path)
    with replacing(path) as scratch:
        match path.suffix.lower():
            case ".xlsx":
                _write_excel(table, scratch)
            case ".parquet":
                table.to_parquet(scratch, index=False)
            case suffix:
                scratch.write_bytes(as_text(table, "\t" if suffix == ".tsv" else ","))


def _write_excel(table: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import WriteOnlyCell

    if len(table) > EXCEL_ROWS:
        raise UserError(f"Excel holds {EXCEL_ROWS:,} rows, not {len(table):,}. Write a .csv file.")
    for text in table.select_dtypes(exclude="number").stack().dropna().unique():
        if len(text) > EXCEL_CHARACTERS or _NOT_FOR_EXCEL.search(text):
            raise UserError(f"Excel cannot hold the text {text[:40]!r}. Write a .csv file.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("predictions")

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        text = WriteOnlyCell(sheet, value)
        text.data_type, text.number_format = "s", "@"  # or "=1+1" would become a formula
        return text

    sheet.append(list(table.columns))
    for row in table.itertuples(index=False):
        sheet.append([cell(value) for value in row])
    book.save(path)
