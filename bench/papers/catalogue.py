"""Where paper files are, and their YAML."""

from pathlib import Path
from typing import Any

import yaml

from bench.errors import UserError, unknown

MAX_BYTES = 1_000_000


def shipped() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("definitions/*.yaml"))}


def summaries() -> dict[str, str]:
    return {name: parse(read(path))["title"] for name, path in shipped().items()}


def locate(paper: str | Path) -> Path:
    """A shipped paper's file, or else the user's own."""
    if found := shipped().get(str(paper).lower()):
        return found
    if Path(paper).is_file():
        return Path(paper)
    raise UserError(f"{unknown('paper', str(paper), shipped())} There is no such file either.")


def read(path: Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise UserError("It is over the limit of 1 MB for a paper file.")
    return content


def parse(content: bytes) -> Any:
    try:
        return yaml.safe_load(content)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UserError(f"It is not valid YAML: {' '.join(str(error).split())}") from error
