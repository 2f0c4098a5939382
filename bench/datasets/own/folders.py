"""The train, valid and test files in a folder."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.datasets.own.formats import existing
from bench.datasets.own.text import UNPACKERS
from bench.datasets.own.vocabulary import PARTS, words
from bench.errors import UserError
from bench.tasks.dataset import TRAIN

log = logging.getLogger(__name__)

_TABLES = {"", ".txt", ".csv", ".tsv", ".tab", ".dat", ".edges", ".edgelist", ".triples"}
_TABLES |= {".parquet", ".pq", ".xlsx", ".xlsm"}
_NEGATIVE = {"neg", "negs", "negative", "negatives", "false"}


@dataclass(frozen=True)
class Piece:
    """A table, and what its file's name says about its rows."""

    source: Any
    part: int | None = None
    negative: bool = False


def pieces(path: Path) -> list[Piece]:
    """A file by itself, or a folder's files in the order train, valid, test."""
    if not existing(path).is_dir():
        return [Piece(path)]
    found: dict[tuple[int, bool], list[Path]] = {}
    try:
        files = sorted(file for file in path.iterdir() if not file.is_dir())
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    for file in files:
        name = Path(file.stem) if file.suffix.lower() in UNPACKERS else Path(file.name)
        named = words(name.name)
        parts = {PARTS[word] for word in named if word in PARTS}
        is_table = name.suffix.lower() in _TABLES or name.suffix.lower()[1:] in PARTS
        if len(parts) == 1 and is_table and not file.name.startswith((".", "~$")):
            found.setdefault((parts.pop(), bool(_NEGATIVE & {*named})), []).append(file)
    if (TRAIN, False) not in found:
        raise UserError(
            f"{path} has no training file. A folder needs train.txt (or .csv, .tsv, ...), with "
            "valid and test files beside it. For a single table, name its file."
        )
    split = any(part != TRAIN for part, _ in found)
    return [
        Piece(_one_of(found[part, negative]), part if split else None, negative)
        for part, negative in sorted(found)
    ]


def mention_neighbours(folder: Path, *, nodes: bool, test_graph: bool) -> None:
    """What lies beside the links is never used unasked, since it would change the task."""
    twin = folder.resolve().with_name(f"{folder.resolve().name or 'root'}_ind")
    if not test_graph and twin.is_dir():
        log.info("To test on the inductive graph beside this one, add --test-graph %s", twin)
    for table in [] if nodes else sorted(folder.glob("nodes.*"))[:1]:
        log.info("To use the node table in this folder, add --nodes %s", table)


def _one_of(files: list[Path]) -> Path:
    """train.txt is preferred to train2id.txt or train_old.txt; any other choice is the user's."""
    plain = [file for file in files if file.name.lower().split(".")[0] in PARTS]
    if len(plain or files) > 1:
        names = " and ".join(file.name for file in plain or files)
        raise UserError(f"{files[0].parent} has {names} for the same split. Keep one there.")
    chosen = (plain or files)[0]
    if others := [file.name for file in files if file != chosen]:
        log.warning("Reading %s, and not %s.", chosen, ", ".join(others))
    return chosen
