"""What the records say of each cell, and the small print that goes with it."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bench.papers.definition import Budget, Paper
from bench.papers.grid import Cell, Shown, Work
from bench.papers.ledger import Data, Ledger
from bench.records import Measurement, Run
from bench.tasks.wording import LEAKY, NOT_PUBLISHED, describe

STAND_IN, STALE = "†", "‡"
NOT_RUN = "not run"
CAPS = ("epochs", "max_per_hop", "fanout")  # stated under every budget


@dataclass(frozen=True)
class Result:
    """A cell with its value for each seed, or the reason why it has none."""

    cell: Cell
    values: Mapping[int, Any] = field(default_factory=dict)
    facts: Sequence[Mapping[str, Any]] = ()  # of each record: its protocol, links and params
    wanted: int = 1  # seeds
    why: str = ""  # in a word or two
    detail: str = ""
    stand_in: bool = False
    stale: bool = False

    @property
    def mean(self) -> Any:
        values = list(self.values.values())
        if len(values) == 1:
            return values[0]
        return " / ".join(map(self._number, values)) if self._chosen else statistics.fmean(values)

    @property
    def spread(self) -> float | None:
        """The sample standard deviation over the seeds."""
        averaged = len(self.values) > 1 and not self._chosen
        return statistics.stdev(self.values.values()) if averaged else None

    @property
    def _chosen(self) -> bool:
        """Whether the values are the searches' hyperparameters, which are listed seed by seed."""
        return self.cell.work.measure == "search" and self.cell.shown.value != "auc"

    @property
    def leaky(self) -> bool:
        return any(fact["protocol"].get("leaky") for fact in self.facts)

    @property
    def marks(self) -> str:
        return STAND_IN * self.stand_in + STALE * self.stale + f" {LEAKY}" * self.leaky

    def text(self, sign: str = "") -> str:
        if not self.values:
            return self.why
        text = self._number(self.mean, sign)
        if self.spread is not None:
            text += f" ± {self._number(self.spread)}"
        few = f", {len(self.values)} of {self.wanted} seeds" * (len(self.values) < self.wanted)
        return text + self.marks + few

    def _number(self, value: Any, sign: str = "") -> str:
        if not isinstance(value, float):
            return f"{value:{sign},}" if type(value) is int else str(value)
        digits = ".3f" if self.cell.work.measure in ("run", "search") else ".2f"
        return format(value, sign + (".3g" if self._chosen else digits))

    def size(self, of: str) -> float:
        """The training links, or the training steps up to the cell's epoch, as a mean."""
        return statistics.fmean(
            fact["links"]["train"] if of == "train_links" else self._steps(fact)
            for fact in self.facts
        )

    def _steps(self, fact: Mapping[str, Any]) -> int:
        links = fact["links"]["train"]
        epochs = self.cell.shown.epoch or fact.get("best_epoch", 1)
        return epochs * math.ceil(links / fact["params"].get("batch_size", links))


@dataclass
class Reader:
    """Reads one paper's cells at one budget."""

    paper: Paper
    ledger: Ledger
    _records: dict[str, Run | Measurement | None] = field(default_factory=dict)

    @property
    def budget_name(self) -> str:
        return self.ledger.folder.name

    @property
    def budget(self) -> Budget:
        return self.paper.budgets[self.budget_name]

    def result(self, cell: Cell) -> Result:
        work, seeds = cell.work, cell.work.seeds(self.budget)
        values, facts, stale, failure = {}, [], False, ""
        for seed in seeds:
            line = self.ledger.line(work, seed)
            failure = failure or (line.failure if line else "")
            if not line or not line.record or not (record := self._record(work, line.record)):
                continue
            try:
                values[seed] = _value(record, cell.shown)
            except (LookupError, TypeError):
                at = f" at epoch {cell.shown.epoch}" * bool(cell.shown.epoch)
                failure = f"Its record holds no {cell.shown.value}{at}."
                continue
            fact = vars(record) if isinstance(record, Run) else record.values
            facts += [fact] * ("protocol" in fact)
            stale |= line.code != self.ledger.code
        why, detail = self._absence(work, failure)
        stand_in = any(self._data(name).stand_in for name in work.datasets)
        complete = len(values) == len(seeds)
        return Result(
            cell, values, facts, len(seeds), why * (not values), detail * (not complete),
            stand_in, stale,
        )  # fmt: skip

    def notes(self, results: Sequence[Result]) -> list[str]:
        """All that a reader must know of these cells: marks, gaps and protocols."""
        found = [each for each in results if each.values]
        stand_ins = [
            f"{self.paper.labels[name]} is {data.name}"
            for each in found
            for name in each.cell.work.datasets
            if (data := self._data(name)).stand_in
        ]
        notes = []
        if stand_ins:
            notes.append(
                f"{STAND_IN} {NOT_PUBLISHED}, so no reproduction, and not comparable with the "
                f"paper's values: {'; '.join(dict.fromkeys(stand_ins))}."
            )
        if any(each.stale for each in found):
            notes.append(
                f"{STALE} Made by other code or libraries than this paper's latest records. "
                "`bench reproduce` brings it up to date."
            )
        notes += [each.detail for each in results]
        notes += self._protocols(found)
        notes += [
            f"{self.paper.labels[each.cell.work.dataset]}: {note}"
            for each in found
            for fact in each.facts
            for note in fact.get("notes", ())
        ]
        return list(dict.fromkeys(filter(None, notes)))

    def budget_text(self, results: Sequence[Result]) -> str:
        works = [each.cell.work for each in results]
        seeds = max((len(work.seeds(self.budget)) for work in works), default=1)
        text = f"Budget: {self.budget_name}"
        if seeds > 1:
            text += f"; mean ± standard deviation over {seeds} seeds"
        elif any(work.protocol or work.params for work in works):
            text += "; one seed"
        if any(work.tuned_by or work.trials for work in works):
            text += f"; tuned by DeepHyper in {self.budget.trials} trials for each seed"
        return f"{text}."

    def _record(self, work: Work, key: str) -> Run | Measurement | None:
        if key not in self._records:
            self._records[key] = self.ledger.find(work, key)
        return self._records[key]

    def _data(self, name: str) -> Data:
        return self.ledger.data.get(name, Data())

    def _absence(self, work: Work, failure: str) -> tuple[str, str]:
        for name in work.datasets:
            label, data = self.paper.labels[name], self._data(name)
            if not data.name and (why := self.paper.sources[name].unavailable):
                return why, f"{label} was not run: {why}."
            if data.missing:
                return "no data", f"{label} was skipped. {data.missing}"
        if failure:
            about = " on ".join(
                self.paper.labels[name] for name in (work.model, work.dataset) if name
            )
            return "failed", f"{about} failed. {failure}"
        command = f"bench reproduce {self.paper.name} --budget {self.budget_name}"
        return NOT_RUN, f"Some runs are not done yet: `{command}` does them."

    def _protocols(self, results: Iterable[Result]) -> list[str]:
        """One line for each dataset and protocol, with the links and the caps that were used."""
        groups: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
        for each in filter(lambda each: each.facts, results):
            label = self.paper.labels[each.cell.work.dataset] + STAND_IN * each.stand_in
            stated = (*CAPS, *each.cell.work.limited)
            for fact in each.facts:
                uncounted = {k: v for k, v in fact["protocol"].items() if not k.endswith("_links")}
                used = groups[f"{label}: {describe(uncounted | {'published': True})}"]
                caps = {name: fact["params"][name] for name in stated if fact["params"].get(name)}
                for name, value in (fact["links"] | caps).items():
                    used[name].append(value)
        lines = []
        for protocol, used in groups.items():
            sizes = [_span(used.pop(part)) for part in ("train", "valid", "test")]
            links = "{} training, {} validation and {} test links".format(*sizes)
            spans = ", ".join(f"{name} {_span(values)}" for name, values in used.items())
            lines.append("; ".join(filter(None, [protocol, links, spans])) + ".")
        return lines


def _value(record: Run | Measurement, shown: Shown) -> Any:
    if isinstance(record, Run):
        scores = record.curve[shown.epoch - 1] if shown.epoch else vars(record)
        return scores[shown.part][shown.value]
    value = record.values["shown"][shown.value]
    return value[shown.bin] if record.kind == "paths" else value


def _span(values: Sequence[Any]) -> str:
    ends = dict.fromkeys([min(values), max(values)])
    return " to ".join(f"{end:,}" for end in ends)
