"""Small YAML files that users write: search spaces and papers."""

from pathlib import Path
from typing import Any

import yaml

from bench.errors import UserError

MAX_BYTES = 1_000_000


def read(path: str | Path, kind: str) -> bytes:
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"Cannot read the {kind} {path}: {error.strerror}.") from error
    if len(content) > MAX_BYTES:
        raise UserError(f"{path} is over the limit of 1 MB for a {kind}.")
    return content


def parse(content: bytes, path: str | Path) -> Any:
    try:
        return yaml.safe_load(content)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
