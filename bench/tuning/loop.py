"""The one ask/tell loop, and the winner's test."""

import logging
import math
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bench.errors import UserError
from bench.experiment import Job, resolve, run_key
from bench.models.base import State
from bench.progress import progress_bar
from bench.provenance import code_fingerprint, library_versions
from bench.records import Records, Run
from bench.tasks.task import Task
from bench.tuning.plan import Plan
from bench.tuning.proposals import Proposer, default_points
from bench.tuning.pruning import Referee, quiet_optuna
from bench.tuning.space import Point, Space
from bench.tuning.store import Store, open_store
from bench.tuning.summary import write_plots, write_table
from bench.tuning.trial import Trial, best_of
from bench.workers.outcome import Order, Outcome
from bench.workers.pool import Pool

_DECISIVE = ("engine", "seed", "metric", "prune", "from_defaults")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tuned:
    """A search that has ended."""

    trials: list[Trial]
    best: Trial
    run: Run  # the best trial, scored on the test links
    state: State | None  # what it learnt, if that was asked for
    folder: Path


def tune(
    task: Task, space: Space, plan: Plan, pool: Pool, records: Records, *, keep_state: bool = False
) -> Tuned:
    """Starts or resumes a search under `records.folder`, and scores the winner alone on test.

    The pool must be idle. It survives a trial that crashes only if it was opened with `isolate`.
    """
    identity = _identity(task, space, plan, pool)
    with quiet_optuna(), open_store(records.folder, task.dataset, identity, space) as store:
        search = _Search(task, space, plan, pool, store)
        try:
            search.run_trials()
            return search.conclude(records, keep_state)
        except KeyboardInterrupt:
            log.warning(
                "Stopped. %d finished trials are kept in %s. Run the same command to resume.",
                len(store.trials),
                store.folder,
            )
            raise
        finally:
            pool.abandon()


def _identity(task: Task, space: Space, plan: Plan, pool: Pool) -> dict[str, Any]:
    """All that decides a trial's score or the choice of trials. The budget doesn't."""
    resolved: list[tuple[type, Any]] = [resolve(task, Job(model)) for model in space.models]
    return {
        "data": task.fingerprint,
        "protocol": dict(task.protocol),
        "space": space.as_json(),
        "defaults": [params for _, params in resolved],
        "code": [code_fingerprint(kind) for kind, _ in resolved],
        "libraries": library_versions(),
        "device": pool.place(Job(space.models[0])).device.partition(":")[0],
    } | {name: getattr(plan, name) for name in _DECISIVE}


class _Search:
    def __init__(self, task: Task, space: Space, plan: Plan, pool: Pool, store: Store) -> None:
        self.task, self.space, self.plan, self.pool, self.store = task, space, plan, pool, store
        self.trials = store.trials
        self.running: dict[Order, tuple[Point, float]] = {}  # with the time it started
        self.deadline = time.monotonic() + (
            math.inf if plan.timeout is None else float(plan.timeout)
        )
        self.limit = plan.budget or math.inf

    def run_trials(self) -> None:
        if len(self.trials) >= self.limit:
            return
        if self.trials:
            log.info("Resuming after %d trials.", len(self.trials))
        defaults = default_points(self.task, self.space) if self.plan.from_defaults else []
        proposer = Proposer(self.space, self.plan, [*self.store.interrupted(), *defaults])
        with progress_bar("Trials", self.plan.budget, len(self.trials)) as advance:
            self.start_trials(proposer, warm=True)
            while self.running or self.wanted():
                for order, outcome in self.pool.finished():
                    self.record(order, outcome)
                    advance(1, self.status())
                if self.overdue() and best_of(self.trials):
                    break
                self.start_trials(proposer)
        if len(self.trials) < self.limit:
            log.info(
                "Out of time after %d trials. Run the same command for more.", len(self.trials)
            )
        self.pool.abandon()

    def overdue(self) -> bool:
        return time.monotonic() >= self.deadline

    def wanted(self) -> float:
        """How many more trials to start. However short the time, there is at least one."""
        started = len(self.trials) + len(self.running)
        return 0 if started and self.overdue() else self.limit - started

    def start_trials(self, proposer: Proposer, warm: bool = False) -> None:
        while self.wanted() and (count := int(min(self.wanted(), self.pool.free))):
            if warm:
                self.pool.warm(self.space.models[0], count)
                warm = False
            running = [point for point, _ in self.running.values()]
            points = proposer.next(self.trials, running, count)
            if not points:
                self.limit = len(self.trials) + len(running)
                log.info("The space holds only %d configurations.", self.limit)
                return
            self.store.note_running([*running, *points])
            for point in points:
                order = self.order(point)
                self.running[order] = point, time.monotonic()
                self.pool.submit(self.task, order)

    def job(self, point: Point) -> Job:
        model, params = self.space.model(point), self.space.params(point)
        return self.pool.place(Job(model, params, self.plan.seed, self.plan.metric, test=False))

    def order(self, point: Point) -> Order:
        job = self.job(point)
        epochs = resolve(self.task, job)[1].get("epochs")
        referee = Referee.after(self.trials, epochs) if self.plan.prune else None
        return Order(job, referee, keep_state_above=self.best_value())

    def best_value(self) -> float:
        return max((trial.merit for trial in self.trials), default=-math.inf)

    def record(self, order: Order, outcome: Outcome) -> None:
        point, started = self.running.pop(order)
        seconds = round(time.monotonic() - started, 3)
        trial = Trial(len(self.trials), point, "failed", seconds=seconds, threads=order.job.threads)
        if run := outcome.run:
            trial = replace(
                trial,
                state="pruned" if run.pruned else "complete",
                value=run.valid[run.metric],
                curve=tuple(epoch["valid"][run.metric] for epoch in run.curve),
            )
            if outcome.state and trial.merit > self.best_value():
                self.store.keep_leader(outcome)
        else:
            trial = replace(trial, reason=outcome.reason)
            log.warning("Trial %d failed. %s", trial.number, trial.reason)
        self.store.add(trial)
        write_table(self.store.folder, self.trials, self.space)

    def status(self) -> str:
        best = self.best_value()
        return f"best validation {self.plan.metric} {best:.4f}" if math.isfinite(best) else ""

    def conclude(self, records: Records, keep_state: bool) -> Tuned:
        folder = self.store.folder
        write_table(folder, self.trials, self.space)
        trials = self.trials[: self.plan.budget]
        if len(trials) < len(self.trials):
            log.info("Using the first %d of the %d stored trials.", len(trials), len(self.trials))
        if (best := best_of(trials)) is None:
            raise UserError(
                f"All {len(trials)} trials failed, so there is no best; {folder / 'trials.csv'} "
                f"says why. Delete that folder to try them again. The first: {trials[0].reason}"
            )

        tried = replace(self.job(best.point), threads=best.threads)
        job = replace(tried, test=True)
        outcome = Outcome(records.find(Run, self.task.dataset, run_key(self.task, job)))
        if keep_state or not outcome.run:
            trained = self.store.leader(run_key(self.task, tried))
            keep = -math.inf if keep_state else math.inf
            self.pool.submit(self.task, Order(job, keep_state_above=keep, trained=trained))
        write_plots(folder, self.trials, self.space, self.plan.metric)
        while self.pool.busy:
            for _, outcome in self.pool.finished():
                records.save(outcome.result())
        return Tuned(trials, best, outcome.result(), outcome.state if keep_state else None, folder)
