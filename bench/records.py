"""Records of runs and other measurements, each stored as one JSON file."""

import json
import logging
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar, get_origin

from bench.errors import UserError
from bench.storage import replacing

FORMAT = 1

Scores = dict[str, float]


@dataclass(frozen=True)
class Run:
    """One model trained once, with everything that decided the result."""

    key: str  # a fingerprint of the task, the job and the code
    dataset: str
    model: str
    params: dict[str, Any]
    seed: int
    protocol: dict[str, Any]
    links: dict[str, int]
    metric: str  # the validation metric that chose the epoch
    epochs: int  # how many were trained
    best_epoch: int  # the one whose state was kept and scored
    valid: Scores
    test: Scores  # empty for a trial
    curve: list[dict[str, Scores]]  # for each epoch: {"valid": ...}, and "test" if asked for
    seconds: dict[str, float]
    environment: dict[str, Any]  # versions, device and threads
    threshold: float | None = None  # F1's, fitted on validation links
    pruned: bool = False
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Measurement:
    """Anything else that a report shows: counts, timings, attention weights."""

    key: str
    dataset: str
    kind: str
    values: dict[str, Any]


Record = TypeVar("Record", Run, Measurement)


def slug(name: str) -> str:
    """A name made safe for a file."""
    return re.sub(r"[^\w.-]+", "-", name).strip("-.")[-60:] or "unnamed"


@dataclass(frozen=True)
class Records:
    """The records under one folder."""

    folder: Path

    def path(self, kind: type[Record], dataset: str, key: str) -> Path:
        return self.folder / f"{kind.__name__.lower()}s" / slug(dataset) / f"{key}.json"

    def save(self, record: Record) -> Path:
        path = self.path(type(record), record.dataset, record.key)
        with replacing(path) as scratch:
            scratch.write_text(json.dumps({"format": FORMAT, **asdict(record)}) + "\n")
        return path

    def find(self, kind: type[Record], dataset: str, key: str) -> Record | None:
        path = self.path(kind, dataset, key)
        return _read(kind, path) if path.exists() else None

    def all(self, kind: type[Record]) -> Iterator[Record]:
        for path in sorted(self.folder.glob(f"{kind.__name__.lower()}s/*/[!.]*.json")):
            if record := _read(kind, path):
                yield record


def _read(kind: type[Record], path: Path) -> Record | None:
    try:
        content = json.loads(path.read_bytes())
        if content.pop("format") > FORMAT:
            raise UserError(f"{path} was written by a newer release. Upgrade linkpred-bench.")
        record = kind(**content)
        for item in fields(record):
            container = get_origin(item.type)
            if container in (dict, list) and not isinstance(getattr(record, item.name), container):
                raise TypeError(item.name)
        return record
    except (ValueError, KeyError, TypeError, AttributeError):
        logging.getLogger(__name__).warning("Skipping the damaged record %s", path)
        return None
