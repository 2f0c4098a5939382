"""Which record stands behind each cell, for one paper at one budget.

A report follows the ledger and never searches the records, so it cannot pick up those of another
budget, of other data or of an earlier run.
"""

import json
import logging
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from bench.errors import UserError
from bench.papers.grid import Work
from bench.records import Measurement, Records, Run
from bench.storage import replacing

FORMAT = 1
LEDGER, DEFINITION = "ledger.json", "paper.yaml"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Data:
    """What was loaded under one of the paper's dataset names."""

    name: str = ""  # as records have it
    fingerprint: str = ""
    stand_in: bool = False
    missing: str = ""  # why nothing was


@dataclass(frozen=True)
class Line:
    """One seed of one work. A run's line is written before the run starts."""

    code: str
    data: list[str]  # the fingerprints of the work's datasets
    record: str = ""
    failure: str = ""


@dataclass
class Ledger:
    folder: Path  # ROOT/PAPER/BUDGET, where ROOT holds the records
    code: str = ""  # a fingerprint of the code that last added to it
    data: dict[str, Data] = field(default_factory=dict)
    lines: dict[str, Line] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> "Ledger":
        """The ledger in `folder`; an empty one if there is none, or it is damaged."""
        path = folder / LEDGER
        try:
            content = json.loads(path.read_bytes())
            if content["format"] > FORMAT:
                raise UserError(f"{path} was written by a newer release. Upgrade linkpred-bench.")
            data = {name: Data(**each) for name, each in content["data"].items()}
            lines = {name: Line(**each) for name, each in content["lines"].items()}
            return cls(folder, content["code"], data, lines)
        except FileNotFoundError:
            pass
        except (ValueError, KeyError, TypeError, AttributeError):
            log.warning("%s is damaged. `bench reproduce` writes it anew from the records.", path)
        return cls(folder)

    @property
    def records(self) -> Records:
        return Records(self.folder.parents[1])

    def save(self) -> None:
        """As JSON with one entry on each line, which reads and diffs well."""

        def block(entries: dict[str, Any]) -> str:
            rows = (f"  {json.dumps(k)}: {json.dumps(asdict(entries[k]))}" for k in sorted(entries))
            return "{\n" + ",\n".join(rows) + "\n}"

        with replacing(self.folder / LEDGER) as scratch:
            scratch.write_text(
                f'{{"format": {FORMAT}, "code": {json.dumps(self.code)},\n'
                f'"data": {block(self.data)},\n"lines": {block(self.lines)}}}\n'
            )

    def enter(self, work: Work, seed: int, record: str = "", failure: str = "") -> None:
        self.lines[_name(work, seed)] = Line(self.code, self._fingerprints(work), record, failure)

    def line(self, work: Work, seed: int) -> Line | None:
        """None too if the line was made from other data than the dataset's name now stands for."""
        line = self.lines.get(_name(work, seed))
        return line if line and line.data == self._fingerprints(work) else None

    def home(self, work: Work) -> str:
        """The name that a work's records are filed under."""
        return self.data[work.dataset].name if work.dataset else "search-spaces"

    def find(self, work: Work, key: str) -> Run | Measurement | None:
        if work.measure == "run":
            return self.records.find(Run, self.home(work), key)
        return self.records.find(Measurement, self.home(work), key)

    def _fingerprints(self, work: Work) -> list[str]:
        return [self.data.get(name, Data()).fingerprint for name in work.datasets]


def _name(work: Work, seed: int) -> str:
    return f"{work.key} seed={seed}"
