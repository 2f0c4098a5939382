"""Models ranked by validation score, and which of them differ from the leader beyond noise."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import stats
from tabulate import tabulate

from bench.records import Run, slug
from bench.storage import digest
from bench.tasks.wording import describe, link_counts, plain_name
from bench.workflows.running import RunResult, settings_text

LEVEL = 0.05  # of the false discovery rate
FEW_LINKS = 100  # below this, the standard error of an AUC is about 0.05 or more


class Absence(NamedTuple):
    """A model that has no place in the ranking."""

    model: str
    status: Literal["declined", "failed", "skipped"]
    reason: str


class Search(NamedTuple):
    """What tuning one model on one seed took."""

    trials: int
    seconds: float


@dataclass(frozen=True)
class Entry:
    """One model's runs, a seed each, and how its test scores stand to the leader's."""

    result: RunResult
    searches: Sequence[Search] = ()
    difference: float | None = None  # None for the leader
    p_value: float | None = None  # adjusted; None where the seeds allow no test

    @property
    def model(self) -> str:
        return self.result.runs[0].model

    @property
    def seconds(self) -> float:
        """The mean time of a run, less compiling, which falls on whichever model comes first."""
        spent = (run.seconds for run in self.result.runs)
        return statistics.fmean(sum(each.values()) - each.get("compile", 0) for each in spent)

    @property
    def trials(self) -> int:
        return max((search.trials for search in self.searches), default=0)

    @property
    def search_seconds(self) -> float:
        return sum(search.seconds for search in self.searches) / len(self.result.runs)

    @property
    def verdict(self) -> str:
        if self.difference is None:
            return "leader"
        if self.p_value is None:
            return "untested"
        if self.p_value >= LEVEL:
            return "within noise"
        return "better" if self.difference > 0 else "worse"

    def scores(self, split: str) -> np.ndarray:
        """The ranking metric, for each seed."""
        return np.array([getattr(run, split)[run.metric] for run in self.result.runs])

    def standing(self) -> dict[str, Any]:
        """How it compares, and what it cost."""
        names = ("difference", "p_value", "verdict", "seconds", "trials", "search_seconds")
        return {name: getattr(self, name) for name in names}

    def as_json(self) -> dict[str, Any]:
        result = self.result.as_json()
        shown = ("model", "params", "valid", "test", "std", "runs")
        return {name: result[name] for name in shown} | self.standing()


@dataclass(frozen=True)
class Leaderboard:
    ranking: Sequence[Entry]  # best validation score first
    absent: Sequence[Absence]
    folder: Path  # where its table and plot go

    @classmethod
    def of(cls, entries: Sequence[Entry], absent: Sequence[Absence], out: Path) -> "Leaderboard":
        """Ranks entries that share their seeds. Equal scores keep their order."""
        leader, *others = sorted(entries, key=lambda entry: -entry.scores("valid").mean())
        first, lead = leader.result.runs[0], leader.scores("test")
        ratio = _test_to_training(first.protocol)
        p_values = adjusted([paired_test(each.scores("test"), lead, ratio) for each in others])
        judged = (
            replace(each, difference=float(np.mean(each.scores("test") - lead)), p_value=p_value)
            for each, p_value in zip(others, p_values, strict=True)
        )
        content = [[each.trials, *(run.key for run in each.result.runs)] for each in entries]
        name = f"{slug(first.dataset)}-{digest(content)[:12]}"
        return cls([leader, *judged], absent, out / "comparisons" / name)

    @property
    def winner(self) -> RunResult:
        return self.ranking[0].result

    @property
    def first(self) -> Run:
        """The winner's first run, whose dataset, protocol and metric are those of all."""
        return self.winner.runs[0]

    @property
    def seeds(self) -> list[int]:
        return [run.seed for run in self.winner.runs]

    @property
    def tuned(self) -> bool:
        return any(entry.searches for entry in self.ranking)

    @property
    def title(self) -> str:
        dataset, seeds = plain_name(self.first.dataset), self.winner.seeds_text()
        return f"Models on {dataset} by validation {self.first.metric}, {seeds}"

    @property
    def noise(self) -> str:
        """How the verdicts were reached, and what they leave out."""
        if len(self.seeds) == 1:
            return "One seed cannot tell a difference from noise. Try --seeds 3 or more."
        method = "Paired t-test of the seeds' test scores against the leader's"
        level = f"Benjamini-Hochberg at {LEVEL:.0%}"
        if _test_to_training(self.first.protocol):
            return f"{method}, with Nadeau and Bengio's correction; {level}."
        return f"{method}; {level}. All seeds share one split, so its luck is not counted."

    @property
    def notes(self) -> list[str]:
        notes = [note for entry in self.ranking for note in entry.result.notes]
        if len(self.ranking) > 1 and (count := self.first.links["valid"]) < FEW_LINKS:
            notes.append(
                f"The ranking rests on {count} validation links a seed, so much of it is luck. "
                "More --seeds steady it, and so does a larger share, as in --split 70/15/15."
            )
        if self.tuned:
            notes.append(
                "Each seed has its own search. A tuned model's validation score is the best of "
                "its trials, so it is optimistic; its test score is not."
            )
        if len(self.seeds) > 1 and any(entry.verdict == "untested" for entry in self.ranking):
            notes.append("A difference that is the same for every seed has no spread to test.")
        return list(dict.fromkeys(notes))

    def table(self) -> list[list[str]]:
        """A row of headings, and then a row for each model."""
        metric = self.first.metric
        headings = ["", "model", f"validation {metric}", f"test {metric}", "against the leader"]
        rows = [[*headings, "p", "seconds", "trials", "search seconds"]]
        for rank, entry in enumerate(self.ranking, 1):
            gap = "" if entry.difference is None else f"{entry.difference:+.4f} "
            rows.append(
                [
                    str(rank),
                    entry.model,
                    *(entry.result.cell(split, metric) for split in ("valid", "test")),
                    gap + entry.verdict,
                    _p_text(entry.p_value),
                    f"{entry.seconds:,.2f}",
                    str(entry.trials),
                    f"{entry.search_seconds:,.1f}" if entry.searches else "",
                ]
            )
        return rows if self.tuned else [row[:-2] for row in rows]

    def facts(self) -> list[tuple[str, str]]:
        """The labelled lines that go under the table."""
        params = settings_text(self.first.params)
        params += f" (tuned for seed {self.first.seed})" * bool(self.ranking[0].searches)
        return [
            ("Winner", f"{self.first.model} {params}".strip()),
            ("Protocol", describe(self.first.protocol, counts=False)),
            ("Links", link_counts(self.first.protocol, self.first.links)),
            ("Noise", self.noise),
            *(("Note", note) for note in self.notes),
            *((status.title(), f"{model}: {reason}") for model, status, reason in self.absent),
        ]

    def as_json(self) -> dict[str, Any]:
        return {
            **{name: getattr(self.first, name) for name in ("dataset", "protocol", "links")},
            "metric": self.first.metric,
            "seeds": self.seeds,
            "ranking": [entry.as_json() for entry in self.ranking],
            "absent": [absence._asdict() for absence in self.absent],
            "noise": self.noise,
            "notes": self.notes,
            "folder": str(self.folder),
        }

    def __str__(self) -> str:
        facts = [*self.facts(), ("Files", f"{self.folder} (leaderboard.csv, .md and .png)")]
        lines = (f"{label + ':':<10}{text}" for label, text in facts)
        return "\n".join([self.title, "", laid_out(self.table(), "simple"), "", *lines])

    __repr__ = __str__


def laid_out(table: Sequence[Sequence[str]], form: str) -> str:
    """`Leaderboard.table` in one of tabulate's formats."""
    sides = ["right", *["left"] * 4, *["right"] * (len(table[0]) - 5)]
    return tabulate(table, "firstrow", form, disable_numparse=True, colalign=sides)


def paired_test(scores: np.ndarray, others: np.ndarray, test_to_training: float) -> float | None:
    """The two-sided p-value for equal means, or None if the seeds give no measure of noise.

    Redrawn splits overlap, so their scores agree more than independent ones would. Nadeau and
    Bengio (2003) widen the variance of the mean from 1/n to 1/n + test/training.
    """
    differences = scores - others
    if len(differences) > 1 and not differences.any():
        return 1.0
    if np.ptp(differences) < 1e-12:
        return None
    plain = stats.ttest_rel(scores, others)
    corrected = plain.statistic / np.sqrt(1 + len(differences) * test_to_training)
    return float(2 * stats.t.sf(abs(corrected), plain.df))


def adjusted(p_values: Sequence[float | None]) -> list[float | None]:
    """Benjamini and Hochberg's adjustment, over the tests that could be made."""
    made = iter(stats.false_discovery_control([p for p in p_values if p is not None]).tolist())
    return [None if p is None else next(made) for p in p_values]


def _test_to_training(protocol: Mapping[str, Any]) -> float:
    """The ratio of the two shares, or 0 if seeds don't redraw the split."""
    if protocol["split_by"] not in ("pair", "node"):
        return 0.0
    train, _, test = map(float, protocol["split"].split("/"))
    return test / train


def _p_text(p_value: float | None) -> str:
    return "" if p_value is None else f"{p_value:.3f}" if p_value >= 0.001 else "<0.001"
