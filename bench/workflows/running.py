"""`bench.run`: one model on one dataset, over one or more seeds."""

import logging
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

from bench import metrics
from bench.datasets import load_dataset
from bench.errors import unknown
from bench.experiment import Job, resolve
from bench.models.base import Context, State
from bench.options import Options
from bench.parameters import Checked, parameter
from bench.progress import waiting
from bench.provenance import with_fresh_fingerprints
from bench.records import Records, Run, Scores
from bench.registry import MODELS
from bench.tasks.building import build_task
from bench.tasks.dataset import Dataset
from bench.tasks.task import Task
from bench.tasks.wording import describe, link_counts, plain_name
from bench.workers.batch import run_all
from bench.workers.pool import Pool
from bench.workflows.destinations import check_file, check_folder
from bench.workflows.long_jobs import announce_if_long

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Seeding(Checked):
    seed: int = parameter(0, "The first seed.", low=0, high=2**31 - 1)
    seeds: int = parameter(1, "How many seeds.", low=1, high=10_000)

    def each(self) -> range:
        return range(self.seed, self.seed + self.seeds)


@dataclass(frozen=True)
class RunResult:
    """One model's runs over seeds."""

    runs: Sequence[Run]
    folder: Path  # where their records are

    @property
    def params(self) -> dict[str, Any]:
        return self.runs[0].params

    @property
    def valid(self) -> Scores:
        """Each validation metric's mean over the seeds."""
        return self._over_seeds("valid", statistics.fmean)

    @property
    def test(self) -> Scores:
        """Each test metric's mean over the seeds."""
        return self._over_seeds("test", statistics.fmean)

    def spread(self, split: str) -> Scores:
        """Each metric's sample standard deviation over the seeds; empty for a single seed."""
        return self._over_seeds(split, statistics.stdev) if len(self.runs) > 1 else {}

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for run in self.runs for note in run.notes))

    def _over_seeds(self, split: str, summary: Callable[[list[float]], float]) -> Scores:
        scores: list[Scores] = [getattr(run, split) for run in self.runs]
        shared = [name for name in scores[0] if all(name in each for each in scores)]
        return {name: summary([each[name] for each in scores]) for name in shared}

    def as_json(self) -> dict[str, Any]:
        shown = ("seed", "params", "epochs", "best_epoch", "valid", "test", "seconds", "key")
        first = self.runs[0]
        return {
            "model": first.model,
            "dataset": first.dataset,
            "params": self.params,
            "protocol": first.protocol,
            "links": first.links,
            "valid": self.valid,
            "test": self.test,
            "std": {split: self.spread(split) for split in ("valid", "test")},
            "runs": [{name: getattr(run, name) for name in shown} for run in self.runs],
            "notes": self.notes,
        }

    def cell(self, split: str, metric: str) -> str:
        """A mean, with its spread if there is one; empty if the split lacks the metric."""
        numbers = (each.get(metric) for each in (getattr(self, split), self.spread(split)))
        return " ± ".join(f"{number:.4f}" for number in numbers if number is not None)

    def seeds_text(self) -> str:
        low, high = self.runs[0].seed, self.runs[-1].seed
        return f"seeds {low} to {high} (mean ± standard deviation)" if high > low else f"seed {low}"

    def scores_text(self) -> str:
        """The table of scores, with the protocol that they hold under."""
        rows = [
            [name, self.cell("valid", name), self.cell("test", name)]
            for name in self.valid | self.test
        ]
        first = self.runs[0]
        return "\n".join(
            [
                tabulate(rows, ["", "validation", "test"], disable_numparse=True),
                "",
                f"Protocol:   {describe(first.protocol, counts=False)}",
                f"Links:      {link_counts(first.protocol, first.links)}",
                *(f"Note:       {note}" for note in self.notes),
            ]
        )

    def __str__(self) -> str:
        first, seeds = self.runs[0], self.seeds_text()
        if len(self.runs) == 1 and first.epochs > 1:
            seeds += f" (epoch {first.best_epoch} of {first.epochs})"
        return "\n".join(
            [
                f"{first.model} on {plain_name(first.dataset)}, {seeds}",
                "",
                self.scores_text(),
                f"Parameters: {settings_text(self.params) or 'none'}",
                f"Records:    {self.folder}",
            ]
        )

    __repr__ = __str__


@with_fresh_fingerprints
def run(
    model: str,
    dataset: Any,
    *,
    params: Mapping[str, Any] | None = None,
    seed: int = 0,
    seeds: int = 1,
    metric: str = "auc",
    out: str | Path = "results",
    save: str | Path | None = None,
    **options: Any,
) -> RunResult:
    """Trains and scores a model once for each seed, reusing the runs already stored in `out`.

    `metric` chooses each run's epoch, on validation links. `save` keeps the first seed's model.
    `options` are the fields of `Reading`, `Protocol` and `Compute` in `bench.options`.
    """
    chosen = Options.sort(options)
    seeding = Seeding(seed, seeds)
    given = MODELS[model].check(params or {})
    check_folder(out)
    check_file("--save", save, dataset, chosen.reading.nodes, chosen.reading.test_graph)
    records = Records(Path(out))
    jobs = [Job(model.lower(), given, each, metric) for each in seeding.each()]

    with Pool(chosen.compute, len(jobs), models=[model]) as pool:
        data = load_dataset(dataset, chosen.reading)
        first = build_task(data, chosen.protocol, seeding.seed)
        resolve(first, jobs[0])
        check_metric(first, metric)
        announce_if_long(first.schema, [model])
        work = (
            (first if job is jobs[0] else build_task(data, chosen.protocol, job.seed), job)
            for job in jobs
        )
        outcomes = run_all(
            pool, work, records, total=len(jobs), keep_state=[0] if save else [], stop_on_error=True
        )
    runs = [outcome.result() for outcome in outcomes]
    if save:
        save_trained(save, data, first, runs[0], outcomes[0].state or {})
    return RunResult(runs, records.path(Run, first.dataset, runs[0].key).parent)


def check_metric(task: Task, metric: str) -> None:
    """Refuses a metric that the task's validation links don't have."""
    links = task.valid.links
    scores = np.zeros(
        len(links) if task.schema.existence else (len(links), len(task.schema.classes))
    )
    if metric not in (defined := metrics.evaluate(scores, links, threshold=0.0)):
        raise unknown("metric", metric, defined)


@waiting("Saving the model")
def save_trained(path: str | Path, dataset: Dataset, task: Task, run: Run, state: State) -> None:
    """Saves the model of a run that a worker trained."""
    from bench.saving import save_model

    model = MODELS[run.model](Context(task.schema, run.seed), **run.params)
    model.restore(state)
    save_model(Path(path), dataset, task, run, model)
    log.info("Saved %s to %s.", run.model, path)


def settings_text(params: Mapping[str, Any]) -> str:
    return " ".join(
        f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in params.items()
    )
