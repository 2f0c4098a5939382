"""`bench.compare`: every model that suits a task, on the same splits and seeds."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any

from bench.datasets import load_dataset
from bench.errors import UserError, unknown
from bench.experiment import Job, run_key
from bench.options import Options
from bench.provenance import with_fresh_fingerprints
from bench.records import Records, Run
from bench.registry import MODELS
from bench.tasks.building import build_task
from bench.tasks.task import Task
from bench.tuning.loop import tune
from bench.tuning.plan import Plan
from bench.tuning.space import Space
from bench.workers.batch import run_all
from bench.workers.outcome import Outcome
from bench.workers.pool import Pool
from bench.workers.shipping import Parcel
from bench.workflows.destinations import check_file, check_folder
from bench.workflows.leaderboard import Absence, Entry, Leaderboard, Search
from bench.workflows.leaderboard_files import write_files
from bench.workflows.long_jobs import announce_if_long
from bench.workflows.running import RunResult, Seeding, check_metric, save_trained

# They exist to explain a model, and would give it four chances at the lead.
ABLATIONS = ("pagnn-no-two-way", "pagnn-no-broadcast", "pagnn-no-lstm")

log = logging.getLogger(__name__)


@with_fresh_fingerprints
def compare(
    dataset: Any,
    *,
    models: str | Sequence[str] | None = None,
    params: Mapping[str, Any] | None = None,
    seed: int = 0,
    seeds: int = 3,
    trials: int | None = None,
    engine: str = "deephyper",
    metric: str = "auc",
    out: str | Path = "results",
    save: str | Path | None = None,
    **options: Any,
) -> Leaderboard:
    """Ranks models by validation score. The same call again reuses whatever is stored in `out`.

    `models` is a list, comma-separated names or "all"; by default, all but the ablations. `params`
    go to the models that have them. With `trials`, each model gets a search of that many for each
    seed. `save` keeps the winner's model of the first seed. `options` are the fields of `Reading`,
    `Protocol` and `Compute` in `bench.options`.
    """
    chosen, seeding = Options.sort(options), Seeding(seed, seeds)
    plan = Plan(engine, trials, metric=metric)
    check_folder(out)
    check_file("--save", save, dataset, chosen.reading.nodes, chosen.reading.test_graph)
    field = _Field(_named(models), seeding.each(), plan, Records(Path(out)))
    if models is None:
        field.absent += [
            Absence(name, "skipped", "an ablation; name it in --models") for name in ABLATIONS
        ]
    field.deal(params or {})
    data = load_dataset(dataset, chosen.reading)

    @lru_cache(maxsize=1)
    def task_for(seed: int) -> Task:
        task = build_task(data, chosen.protocol, seed)
        check_metric(task, metric)
        check_metric(replace(task, valid=task.test), metric)  # the board shows it for both
        return task

    field.screen(task_for(seeding.seed))
    announce_if_long(task_for(seeding.seed).schema, field.params)
    jobs = len(field.params) * seeding.seeds
    if field.spaces:
        jobs = chosen.compute.workers or plan.side_by_side
    with Pool(chosen.compute, jobs, isolate=True, models=list(field.params)) as pool:
        field.run_untuned(pool, task_for)
        field.run_searches(pool, task_for)
        board = field.leaderboard()
        write_files(board)
        if save:
            won, task = board.first, task_for(seeding.seed)
            log.info("Training the winner, %s, once more to save it.", won.model)
            work = [(task, Job(won.model, won.params, won.seed, metric))]
            (outcome,) = run_all(pool, work, field.records, total=1, keep_state=[0])
            save_trained(save, data, task, outcome.result(), outcome.state or {})
    return board


def _named(models: str | Sequence[str] | None) -> list[str]:
    known = list(MODELS.summaries())
    if models is None:
        return [name for name in known if name not in ABLATIONS]
    listed = models.split(",") if isinstance(models, str) else models
    names = list(dict.fromkeys(name.strip().lower() for name in listed if name.strip()))
    if names == ["all"]:
        return known
    if not names:
        raise UserError("--models names no model. Leave it out to compare them all.")
    for name in names:
        if name not in known:
            raise unknown("model", name, known)
    return names


class _Field:
    """The models still in the comparison, what they have scored, and why the others left."""

    def __init__(self, names: Sequence[str], seeds: range, plan: Plan, records: Records) -> None:
        self.seeds, self.plan, self.records = seeds, plan, records
        self.params: dict[str, dict[str, Any]] = {name: {} for name in names}
        self.spaces: dict[str, Space] = {}  # of the models that will be tuned
        self.runs: dict[str, list[Run]] = defaultdict(list)
        self.searches: dict[str, list[Search]] = defaultdict(list)
        self.absent: list[Absence] = []

    def deal(self, params: Mapping[str, Any]) -> None:
        """Gives each parameter to the models that have it. Some model must accept it."""
        has: dict[str, dict[str, Any]] = {}
        for model in list(self.params):
            with self._blaming(model):
                has[model] = MODELS[model].defaults()
        for written, value in params.items():
            name = written.replace("-", "_")
            if not (owners := [model for model in self.params if name in has[model]]):
                raise unknown("parameter", name, {n: 0 for m in self.params for n in has[m]})
            refusals = {}
            for model in owners:
                try:
                    self.params[model] |= MODELS[model].check({name: value})
                except UserError as error:
                    refusals[model] = error
            if len(refusals) == len(owners):
                raise refusals[owners[0]]
            for model, refusal in refusals.items():
                self._drop(Absence(model, "declined", str(refusal)))
            takers = [model for model in owners if model not in refusals]
            log.info("%s=%s applies to %s.", name, value, ", ".join(takers))

    def screen(self, task: Task) -> None:
        """Drops the models that decline the task or could not start, and finds what to tune."""
        for model, params in list(self.params.items()):
            with self._blaming(model):
                if reason := MODELS[model].declines(task.schema):
                    self._drop(Absence(model, "declined", reason))
                    continue
                run_key(task, Job(model, params))  # a fault in these two would end a whole batch
                Parcel.of(model)
                if self.plan.trials and MODELS[model].search_space is not None:
                    space = Space.load(model, pins=params)
                    self.spaces |= {model: space} if space.dimensions else {}
        self._check_not_empty()
        log.info("Comparing %s.", ", ".join(self.params))

    def run_untuned(self, pool: Pool, task_for: Callable[[int], Task]) -> None:
        untuned = [model for model in self.params if model not in self.spaces]
        jobs = [
            Job(model, self.params[model], seed, self.plan.metric)
            for seed, model in product(self.seeds, untuned)
        ]

        def report(position: int, outcome: Outcome) -> None:
            job = jobs[position]
            ending = _score(outcome.run) if outcome.run else f"failed. {outcome.reason}"
            place = f"{position + 1} of {len(jobs)}"
            log.info("Run %s: %s, seed %d: %s", place, job.model, job.seed, ending)

        work = ((task_for(job.seed), job) for job in jobs)
        try:
            outcomes = run_all(pool, work, self.records, total=len(jobs), on_end=report)
        except KeyboardInterrupt:
            folder = self.records.folder
            log.warning("Stopped. Finished runs are in %s. Run the same command to resume.", folder)
            raise
        for job, outcome in zip(jobs, outcomes, strict=True):
            if outcome.run:
                self.runs[job.model].append(outcome.run)
            elif job.model in self.params:
                self._drop(Absence(job.model, "failed", f"seed {job.seed}: {outcome.reason}"))

    def run_searches(self, pool: Pool, task_for: Callable[[int], Task]) -> None:
        """Each seed has its own search: another seed's would have seen its test links."""
        searches = list(product(self.seeds, self.spaces))
        for number, (seed, model) in enumerate(searches, 1):
            if model not in self.params:
                continue
            log.info("Search %d of %d: %s, seed %d", number, len(searches), model, seed)
            task, plan = task_for(seed), replace(self.plan, seed=seed)
            with self._blaming(model, f"seed {seed}: "):
                tuned = tune(task, self.spaces[model], plan, pool, self.records)
                seconds = sum(trial.seconds for trial in tuned.trials)
                self.runs[model].append(tuned.run)
                self.searches[model].append(Search(len(tuned.trials), seconds))

    def leaderboard(self) -> Leaderboard:
        self._check_not_empty()
        entries = []
        for model in self.params:
            runs = self.runs[model]
            folder = self.records.path(Run, runs[0].dataset, runs[0].key).parent
            entries.append(Entry(RunResult(runs, folder), self.searches[model]))
        return Leaderboard.of(entries, self.absent, self.records.folder)

    @contextmanager
    def _blaming(self, model: str, where: str = "") -> Iterator[None]:
        try:
            yield
        except Exception as error:
            reason = where + Outcome(error=error).reason
            log.warning("%s failed, and is left out. %s", model, reason)
            self._drop(Absence(model, "failed", reason))

    def _drop(self, absence: Absence) -> None:
        """One bad seed drops a model: a mean over the others would not be comparable."""
        del self.params[absence.model]
        self.absent.append(absence)

    def _check_not_empty(self) -> None:
        if not self.params:
            reasons = (f"\n  {model} {status}: {reason}" for model, status, reason in self.absent)
            raise UserError(f"No model is left to compare.{''.join(reasons)}")


def _score(run: Run) -> str:
    return (
        f"validation {run.metric} {run.valid[run.metric]:.4f} in {sum(run.seconds.values()):.1f} s"
    )
