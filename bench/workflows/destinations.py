"""Refuses places that cannot be written to, or must not be, before any time is spent."""

import os
import tempfile
from pathlib import Path
from typing import Any

from bench.errors import UserError


def check_folder(folder: str | Path) -> None:
    places = (Path(folder), *Path(folder).parents)
    try:
        tempfile.TemporaryFile(dir=next(filter(os.path.lexists, places))).close()
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror}.") from error


def check_file(option: str, file: str | Path | None, *inputs: Any) -> None:
    """`inputs` are the command's, in whatever form: only those that are files matter."""
    if not file:
        return
    if Path(file).is_dir():
        raise UserError(f"{file} is a folder. Give {option} the name of a file.")
    paths = [os.path.expanduser(each) for each in inputs if isinstance(each, str | Path)]  # noqa: PTH111
    if Path(file).exists() and any(map(Path(file).samefile, filter(os.path.exists, paths))):
        raise UserError(f"{option} would overwrite {file}, which is an input.")
    check_folder(Path(file).parent)
