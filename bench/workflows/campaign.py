"""Carries out a paper's works, and enters each record in its ledger."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from bench.errors import UserError, unknown
from bench.experiment import Job, resolve, run_key
from bench.hardware import devices
from bench.options import Compute, Protocol
from bench.papers.definition import Budget, Paper, within
from bench.papers.grid import Work
from bench.papers.ledger import Ledger
from bench.progress import progress_bar
from bench.provenance import code_fingerprint, library_versions, source_fingerprint
from bench.records import Measurement, Records
from bench.registry import MODELS
from bench.storage import digest
from bench.tasks.building import build_task
from bench.tasks.dataset import Dataset
from bench.tasks.task import Task
from bench.tuning.loop import tune
from bench.tuning.plan import Plan
from bench.tuning.space import Space
from bench.workers.batch import run_all
from bench.workers.outcome import Outcome
from bench.workers.pool import Pool
from bench.workflows import measuring

# A run's key covers its threads, so the pool's size must not depend on how many items are asked.
SIDE_BY_SIDE = 1024
SAVE_EVERY = 2  # seconds, at most

log = logging.getLogger(__name__)

Step = tuple[Work, int]  # with a seed


def check_models(paper: Paper, works: Sequence[Work]) -> None:
    """Refuses, before any time is spent, a model or a hyperparameter that does not exist."""
    with within(paper.name):
        known = {name: None for model in paper.models for name in MODELS[model].defaults()}
        for work in works:
            for name in work.params.keys() - known.keys():
                raise unknown("setting", name, known)
            if work.model:
                MODELS[work.model].check(_params(work))
            if work.measure in ("search", "space"):
                Space.load(work.model)


def code_version(paper: Paper) -> str:
    """Changes with anything in the program that could change one of the paper's records."""
    models = [
        [code_fingerprint(kind), kind.search_space and Space.load(name).as_json()]
        for name in paper.models
        for kind in [MODELS[name]]
    ]
    return digest(models, library_versions(), source_fingerprint("tasks/*.py"), _measures())[:12]


def _measures() -> str:
    return source_fingerprint("workflows/measuring.py")


def _params(work: Work) -> dict[str, Any]:
    """A setting goes to the models that have it."""
    taken = MODELS[work.model].defaults()
    return {name: value for name, value in work.params.items() if name in taken}


@dataclass
class Campaign:
    budget: Budget
    datasets: Mapping[str, Dataset]
    ledger: Ledger
    compute: Compute
    out: Path  # searches keep their studies here, apart from the records
    _tuned: dict[tuple[str, int], dict[str, Any]] = field(default_factory=dict)  # by key and seed
    _failures: set[str] = field(default_factory=set)
    _saved: float = 0.0  # when the ledger last was

    def __post_init__(self) -> None:
        self._build = lru_cache(2)(
            lambda name, protocol, seed: build_task(self.datasets[name], protocol, seed)
        )

    def run(self, works: Sequence[Work]) -> None:
        """Searches first, as runs need their results; times last, when no worker is left."""
        steps = [(work, seed) for work in works for seed in work.seeds(self.budget)]
        # Steps on one task lie together. Attention leads, so that its training serves a run too.
        steps.sort(key=lambda s: (s[0].dataset, s[1], str(s[0].protocol), s[0].measure))

        def of(*measures: str) -> list[Step]:
            return [step for step in steps if step[0].measure in measures]

        if searches := of("search"):
            self._search_all(searches)
        if runs := of("attention", "run"):
            self._train_all(runs)
        others = of("space", "counts", "paths", "training-time", "scoring-time")
        with progress_bar("Measurements", len(others)) as advance:
            for work, seed in others:
                with self._entering(work, seed):
                    self._measure(work, seed)
                advance()

    def _search_all(self, steps: Sequence[Step]) -> None:
        plan = Plan(trials=self.budget.trials)
        with Pool(self.compute, plan.side_by_side, isolate=True) as pool:
            for work, seed in steps:
                with self._entering(work, seed):
                    self._search(work, replace(plan, seed=seed), pool)

    def _search(self, work: Work, plan: Plan, pool: Pool) -> None:
        task, space = self._task(work, plan.seed), Space.load(work.model, pins=_params(work))
        job = pool.place(Job(work.model, space.pinned, plan.seed))

        def search() -> dict[str, Any]:
            about = work.model, task.dataset, plan.seed, work.trials
            log.info("Tuning %s on %s, seed %d: %d trials.", *about)
            tuned = tune(task, space, plan, pool, Records(self.out))
            trials = [{"state": t.state, "value": t.value, **t.point} for t in tuned.trials]
            return _about(task, tuned.run.params) | {
                "shown": tuned.best.point | {plan.metric: tuned.best.value},
                "best": tuned.best.point,
                "trials": trials,
            }

        identity = [run_key(task, job), space.as_json(), plan.trials]
        found = self._stored(work, plan.seed, identity, search)
        self._tuned[work.key, plan.seed] = found.values["best"]

    def _train_all(self, steps: Sequence[Step]) -> None:
        served: dict[str, list[Step]] = {}  # by run key, in the order of the jobs
        drawn: dict[int, tuple[Work, Task, Job]] = {}  # by position: those whose model is needed

        def jobs() -> Iterator[tuple[Task, Job]]:
            for work, seed in steps:
                new = None
                with self._entering(work, seed):
                    task, job = self._task(work, seed), pool.place(self._job(work, seed))
                    key = run_key(task, job)
                    if work.measure == "run":
                        self.ledger.enter(work, seed, key)
                    elif self._find(work, seed, [key]):
                        continue
                    else:
                        drawn[[*served, key].index(key)] = work, task, job
                    new = None if key in served else (task, job)
                    served.setdefault(key, []).append((work, seed))
                if new:
                    yield new

        log.info("Training or reusing up to %d runs.", len(steps))
        with Pool(self.compute, SIDE_BY_SIDE) as pool:
            outcomes = run_all(
                pool, jobs(), self.ledger.records, total=len(steps), keep_state=drawn
            )
        for outcome, waiting in zip(outcomes, served.values(), strict=True):
            for work, seed in waiting if outcome.run is None else ():
                self._fail(work, seed, outcome.reason)
        for position, (work, task, job) in drawn.items():
            if outcomes[position].run:
                self._draw(work, task, job, outcomes[position])

    def _draw(self, work: Work, task: Task, job: Job, trained: Outcome) -> None:
        def attention() -> dict[str, Any]:
            shown = measuring.attention(task, self._here(job), trained.state or {})
            return _about(task, trained.result().params) | {"shown": shown}

        with self._entering(work, job.seed):
            self._stored(work, job.seed, [run_key(task, job)], attention)

    def _measure(self, work: Work, seed: int) -> None:
        if work.measure == "space":
            shown = measuring.space(work.model)
            self._stored(work, seed, [work.model, shown], lambda: {"shown": shown})
        elif work.measure == "counts":
            data, known = self.datasets[work.dataset], self.ledger.data[work.dataset]
            self._stored(work, seed, [known.fingerprint], lambda: {"shown": measuring.counts(data)})
        elif work.measure == "paths":
            task = self._task(work, seed)
            about, identity = _about(task, {}), [task.fingerprint]
            self._stored(work, seed, identity, lambda: about | {"shown": measuring.paths(task)})
        else:
            self._time(work, seed)

    def _time(self, work: Work, seed: int) -> None:
        task, job = self._task(work, seed), self._here(self._job(work, seed))
        training = work.measure == "training-time"

        def timing() -> dict[str, Any]:
            shown = (measuring.training_time if training else measuring.scoring_time)(task, job)
            clock = "CPU time on one thread" if job.device == "cpu" else "elapsed time on a GPU"
            params = {k: v for k, v in resolve(task, job)[1].items() if k != "epochs"}
            return _about(task, params) | {"shown": shown, "notes": [f"Times are {clock}."]}

        self._stored(work, seed, [run_key(task, job)], timing)

    def _task(self, work: Work, seed: int) -> Task:
        return self._build(work.dataset, Protocol(**work.protocol), seed)

    def _job(self, work: Work, seed: int) -> Job:
        """Each seed has its own search: another seed's would have seen some of its test links."""
        if work.tuned_by and (work.tuned_by.key, seed) not in self._tuned:
            raise UserError(f"Its search on {work.tuned_by.dataset} failed.")
        tuned = self._tuned[work.tuned_by.key, seed] if work.tuned_by else {}
        return Job(work.model, tuned | _params(work), seed, test_curve=work.test_curve)

    def _here(self, job: Job) -> Job:
        """The job for this process, which with --scheduler may lack the workers' GPUs."""
        device = devices(None if self.compute.scheduler else self.compute.device)[0]
        return Job(job.model, job.params, job.seed, device=device)

    def _find(self, work: Work, seed: int, identity: list[Any]) -> Measurement | None:
        """The stored measurement, entered in the ledger."""
        key = _key(work, identity)
        if isinstance(found := self.ledger.find(work, key), Measurement):
            self.ledger.enter(work, seed, key)
            return found
        return None

    def _stored(
        self, work: Work, seed: int, identity: list[Any], measure: Callable[[], dict[str, Any]]
    ) -> Measurement:
        if not (found := self._find(work, seed, identity)):
            found = Measurement(
                _key(work, identity), self.ledger.home(work), work.measure, measure()
            )
            self.ledger.records.save(found)
            self.ledger.enter(work, seed, found.key)
        return found

    @contextmanager
    def _entering(self, work: Work, seed: int) -> Iterator[None]:
        """A step that fails is entered with its reason, and the others go on."""
        try:
            yield
        except OSError:
            raise  # a full disk is no fault of the step's
        except Exception as error:
            self._fail(work, seed, Outcome(error=error).reason)
        if time.monotonic() > self._saved + SAVE_EVERY:
            self.ledger.save()
            self._saved = time.monotonic()

    def _fail(self, work: Work, seed: int, reason: str) -> None:
        if reason not in self._failures:
            self._failures.add(reason)
            log.warning(
                "%s failed. %s", " on ".join(filter(None, [work.model, work.dataset])), reason
            )
        self.ledger.enter(work, seed, failure=reason)


def _key(work: Work, identity: list[Any]) -> str:
    return digest(work.measure, identity, _measures() * (work.measure != "search"))


def _about(task: Task, params: Mapping[str, Any]) -> dict[str, Any]:
    return {"protocol": dict(task.protocol), "links": task.sizes, "params": dict(params)}
