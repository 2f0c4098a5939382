"""(task, job) -> Run. The only code that scores a model."""

import os
import platform
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, overload
from weakref import WeakKeyDictionary

import numpy as np

from bench import metrics
from bench.errors import Declined, Diverged, UserError, unknown
from bench.hardware import limited_threads
from bench.models.base import Context, Examples, Model, State
from bench.provenance import code_fingerprint, library_versions
from bench.records import Run, Scores
from bench.registry import MODELS
from bench.stopwatch import Stopwatch
from bench.storage import digest
from bench.tasks.task import Split, Task

# Hears each epoch's number and validation score, and returns True to prune the run.
Listener = Callable[[int, float], bool | None]


@dataclass(frozen=True)
class Job:
    """What to train on a task."""

    model: str
    params: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    metric: str = "auc"  # chooses the epoch, on validation links
    test: bool = True  # False for a trial, which must not touch the test split
    test_curve: bool = False  # also score the test links after each epoch, for figures only
    device: str = "cpu"
    threads: int = 1


# For each live task and model, the defaults that depend on the graph: they take sampling to find.
_defaults: WeakKeyDictionary[Task, dict[type, dict[str, Any]]] = WeakKeyDictionary()


def resolve(task: Task, job: Job) -> tuple[type[Model], dict[str, Any]]:
    """The job's model and all of its hyperparameters, or the reason why it cannot run."""
    kind: type[Model] = MODELS[job.model]
    given = kind.check(job.params)
    if reason := kind.declines(task.schema):
        raise Declined(f"{job.model} does not suit {task.dataset}: {reason}")
    known = _defaults.setdefault(task, {})
    if kind not in known:
        known[kind] = kind.defaults_for(task.train.graph, task.schema)
    params = kind.defaults() | known[kind]
    params |= {name: value for name, value in task.params.items() if name in params}
    return kind, params | given


def untrained(task: Task, job: Job) -> Model:
    """The job's model, ready to be fitted or restored."""
    kind, params = resolve(task, job)
    return kind(Context(task.schema, job.seed, job.device, job.threads), **params)


def run_key(task: Task, job: Job) -> str:
    """A fingerprint of everything that decides a run's result."""
    kind, params = resolve(task, job)
    decisive = asdict(job) | {"params": params, "device": job.device.partition(":")[0]}
    return digest(task.fingerprint, decisive, code_fingerprint(kind), library_versions())


def execute(task: Task, job: Job, listener: Listener | None = None) -> tuple[Run, Model]:
    """Trains a model, keeps its best epoch by validation score, and scores that."""
    model = untrained(task, job)
    watch = Stopwatch("extract", "train", "validate", "evaluate")
    scorer = _Scorer(task, model, watch)
    curve: list[dict[str, Scores]] = []
    state: State = {}
    best, threshold, pruned = 0, None, False

    with limited_threads(job.threads), watch.running():
        for _ in watch.each("train", model.fit(_Folds(scorer))):
            with watch.section("validate"):
                valid, cut = scorer.score(task.valid)
                if job.metric not in valid:
                    raise unknown("metric", job.metric, valid)
                curve.append({"valid": valid})
                if job.test and job.test_curve:
                    curve[-1]["test"] = scorer.score(task.test, cut)[0]
                # A model that offers no state can't go back to an earlier epoch.
                if not state or valid[job.metric] > curve[best]["valid"][job.metric]:
                    best, state, threshold = len(curve) - 1, model.state(), cut
            if listener and listener(len(curve), valid[job.metric]):
                pruned = True
                break
        if not curve:
            raise UserError(f"{job.model}'s fit must yield after each epoch, at least once.")
        if best < len(curve) - 1:
            model.restore(state)
        with watch.section("evaluate"):
            test = scorer.score(task.test, threshold)[0] if job.test and not pruned else {}

    run = Run(
        key=run_key(task, job),
        dataset=task.dataset,
        model=job.model,
        params=resolve(task, job)[1],
        seed=job.seed,
        protocol=dict(task.protocol),
        links=task.sizes,
        metric=job.metric,
        epochs=len(curve),
        best_epoch=best + 1,
        valid=curve[best]["valid"],
        test=test,
        curve=curve,
        seconds=watch.seconds,
        environment={
            **library_versions(),
            "machine": f"{platform.machine()}, {os.cpu_count()} cores",
            "device": job.device,
            "threads": job.threads,
        },
        threshold=threshold,
        pruned=pruned,
        notes=_notes(task, scored_test=bool(test)),
    )
    return run, model


def score_trial(task: Task, job: Job, run: Run, state: State) -> Run:
    """A finished trial's run as `job` would have ended it, with no need to train again."""
    model = untrained(task, job)
    watch = Stopwatch()
    scorer = _Scorer(task, model, watch)
    with limited_threads(job.threads), watch.running():
        if not _is_restored(scorer, state, run.valid):
            return execute(task, job)[0]
        with watch.section("evaluate"):
            test = scorer.score(task.test, run.threshold)[0]
    seconds = {name: spent + run.seconds.get(name, 0) for name, spent in watch.seconds.items()}
    notes = _notes(task, scored_test=True)
    key = run_key(task, job)
    return replace(run, key=key, test=test, seconds=run.seconds | seconds, notes=notes)


def _is_restored(scorer: "_Scorer", state: State, valid: Scores) -> bool:
    """Whether a state brings back the validation scores: a plug-in's may leave something out."""
    try:
        scorer.model.restore(state)
        with scorer.watch.section("validate"):
            again = scorer.score(scorer.task.valid)[0]
    except Exception:
        return False
    if scorer.model.context.device != "cpu":  # a GPU sums in no fixed order, which reorders ties
        return abs(again["auc"] - valid["auc"]) < 5e-3
    return all(abs(again[name] - value) < 1e-6 for name, value in valid.items())


def _notes(task: Task, scored_test: bool) -> list[str]:
    splits = {"validation": task.valid} | ({"test": task.test} if scored_test else {})
    classes = len(task.schema.classes)
    present = {name: len(np.unique(split.links.labels)) for name, split in splits.items()}
    return [
        f"The {name} links hold {count} of {classes} classes; macro averages are over those."
        for name, count in present.items()
        if count < classes
    ]


# For each live task, the inputs of its latest run, which the next trial can usually reuse.
_prepared: WeakKeyDictionary[Task, tuple[Any, dict[Any, Any]]] = WeakKeyDictionary()


class _Scorer:
    """Stands between a model and the labels."""

    def __init__(self, task: Task, model: Model, watch: Stopwatch) -> None:
        self.task, self.model, self.watch = task, model, watch
        decisive = (type(model), model.context, [getattr(model, p) for p in model.input_params])
        if task not in _prepared or _prepared[task][0] != decisive:
            _prepared[task] = (decisive, {})
        self.known = _prepared[task][1]

    def examples(self, split: Split, fold: int | None = None) -> Examples:
        if (split, fold) not in self.known:
            with self.watch.section("extract"):
                part = split if fold is None else split.fold(fold, self.model.folds)
                self.known[split, fold] = Examples(
                    self.model.prepare(part.query), part.links.labels
                )
        return self.known[split, fold]

    def score(self, split: Split, threshold: float | None = None) -> tuple[Scores, float | None]:
        """A split's metrics, and F1's threshold: fitted on this split unless one is given."""
        scores = np.asarray(self.model.predict(self.examples(split).inputs), np.float64)
        schema = self.task.schema
        shape = (len(split.links), len(schema.classes))
        if schema.existence and scores.shape == shape:
            scores = scores[:, 1]
        if scores.shape != (expected := shape[:1] if schema.existence else shape):
            raise UserError(f"The model returned scores of shape {scores.shape}, not {expected}.")
        if not np.isfinite(scores).all():
            raise Diverged("The model returned scores that are not finite.")
        if schema.existence and threshold is None:
            threshold = metrics.best_threshold(scores, split.links.labels)
        return metrics.evaluate(scores, split.links, threshold), threshold


class _Folds(Sequence[Examples]):
    """The training links, prepared on demand: a model that learns nothing pays nothing."""

    def __init__(self, scorer: _Scorer) -> None:
        self._scorer = scorer
        self._folds: list[int | None] = [*range(scorer.model.folds)] or [None]

    def __len__(self) -> int:
        return len(self._folds)

    @overload
    def __getitem__(self, index: int) -> Examples: ...
    @overload
    def __getitem__(self, index: slice) -> list[Examples]: ...
    def __getitem__(self, index: int | slice) -> Examples | list[Examples]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        return self._scorer.examples(self._scorer.task.train, self._folds[index])
