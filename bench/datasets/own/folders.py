"""The train, valid and test files in a folder."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.datasets.own.grid import shown
from bench.datasets.own.text import unpacked
from bench.datasets.own.vocabulary import PARTS, words
from bench.errors import UserError
from bench.tasks.dataset import TRAIN

log = logging.getLogger(__name__)

_TABLES = {"", ".txt", ".csv", ".tsv", ".tab", ".dat", ".edges", ".edgelist", ".triples"}
_TABLES |= {".parquet", ".pq", ".xlsx", ".xlsm"}
_NEGATIVE = re.compile(r"\b(neg|negative|false|non ?edge|non ?link)s?\b")


@dataclass(frozen=True)
class Piece:
    """A table, and what its file's name says about its rows."""

    source: Any
    part: int | None = None
    negative: bool = False


def pieces(path: Path) -> list[Piece]:
    """A file by itself, or a folder's files in the order train, valid, test."""
    if not path.is_dir():
        return [Piece(path)]
    try:
        files = sorted(file for file in path.iterdir() if not file.is_dir())
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    found: dict[tuple[int, bool], list[Path]] = {}
    likely = []
    for file in files:
        named, suffix = words(unpacked(file).name), unpacked(file).suffix.lower()
        if file.name.startswith((".", "~$")) or file.stem.lower() in ("readme", "license", "nodes"):
            continue
        parts = {PARTS[word] for word in named if word in PARTS}
        is_table = suffix in _TABLES or suffix[1:] in PARTS
        if is_table or parts:
            likely.append(file)
        if is_table and len(parts) == 1:
            negative = _NEGATIVE.search(" ".join(named)) is not None
            found.setdefault((parts.pop(), negative), []).append(file)
    if (TRAIN, False) not in found:
        raise UserError(
            f"{path} has no training file. A folder needs train.txt (or .csv, .tsv, ...), with "
            "valid and test files beside it. For a single table, name its file."
        )
    chosen = {key: _one_of(found[key]) for key in sorted(found)}
    # A test file that went unnoticed would leave the user with a random split in place of theirs.
    if unread := [file.name for file in likely if file not in chosen.values()]:
        log.warning(
            "%s: not reading %s. Each split is one table, with a name such as test.csv.",
            path,
            shown(unread),
        )
    split = any(part != TRAIN for part, _ in chosen)
    return [Piece(file, part if split else None, neg) for (part, neg), file in chosen.items()]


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
    return (plain or files)[0]
