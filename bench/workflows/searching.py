"""`bench.search`: tunes a model on validation links, and scores the winner on test links."""

import inspect
import logging
import shlex
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from bench.datasets import load_dataset
from bench.options import Options
from bench.provenance import with_fresh_fingerprints
from bench.records import Records, Run, Scores
from bench.registry import loaded_plugins
from bench.tasks.building import build_task
from bench.tasks.wording import plain_name
from bench.tuning.loop import Tuned, tune
from bench.tuning.plan import Plan
from bench.tuning.space import Source, Space
from bench.tuning.store import has_searched
from bench.workers.pool import Pool
from bench.workers.shipping import Parcel
from bench.workflows.destinations import check_file, check_folder
from bench.workflows.long_jobs import announce_if_long
from bench.workflows.running import RunResult, check_metric, save_trained, settings_text

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SearchResult:
    tuned: Tuned
    space: Space
    plan: Plan
    repeat: str  # the `bench run` line, or the Python call, that repeats the winner

    @property
    def run(self) -> Run:
        """The winner, scored on the test links."""
        return self.tuned.run

    @property
    def params(self) -> dict[str, Any]:
        """The winner's searched and pinned values."""
        return self.space.configuration(self.tuned.best.point)

    @property
    def valid(self) -> Scores:
        return self.run.valid

    @property
    def test(self) -> Scores:
        return self.run.test

    @property
    def trials(self) -> list[dict[str, Any]]:
        return [
            {
                "number": trial.number,
                "params": self.space.configuration(trial.point),
                "state": trial.state,
                "value": trial.value,
                "epochs": len(trial.curve),
                "seconds": trial.seconds,
                "reason": trial.reason or None,
            }
            for trial in self.tuned.trials
        ]

    @property
    def folder(self) -> Path:
        return self.tuned.folder

    def as_json(self) -> dict[str, Any]:
        return {
            "model": self.run.model,
            "dataset": self.run.dataset,
            "engine": self.plan.engine,
            "metric": self.plan.metric,
            "protocol": self.run.protocol,
            "links": self.run.links,
            "best": {"number": self.tuned.best.number, "params": self.params, "valid": self.valid},
            "test": self.test,
            "trials": self.trials,
            "notes": self.run.notes,
            "folder": str(self.folder),
            "repeat": self.repeat,
        }

    def __str__(self) -> str:
        endings = Counter(trial.state for trial in self.tuned.trials)
        counts = ", ".join(f"{count} {state}" for state, count in sorted(endings.items()))
        return "\n".join(
            [
                f"{' or '.join(self.space.models)} on {plain_name(self.run.dataset)}: "
                f"{endings.total()} trials by {self.plan.engine} ({counts})",
                f"Best by validation {self.plan.metric} is trial {self.tuned.best.number}: "
                f"{settings_text(self.params)}",
                "",
                RunResult([self.run], self.folder).scores_text(),
                f"Files:      {self.folder} (trials.csv, plots, study.db)",
                f"Repeat it:  {self.repeat}",
            ]
        )

    __repr__ = __str__


@with_fresh_fingerprints
def search(
    model: str | None,
    dataset: Any,
    *,
    engine: str = "deephyper",
    trials: int | None = None,
    timeout: float | str | None = None,
    space: Source | None = None,
    params: Mapping[str, Any] | None = None,
    seed: int = 0,
    metric: str = "auc",
    prune: bool = True,
    from_defaults: bool = True,
    out: str | Path = "results",
    save: str | Path | None = None,
    **options: Any,
) -> SearchResult:
    """Searches a model's hyperparameters. The same call again resumes, up to `trials` in all.

    `trials` is 30 by default, or unlimited with a `timeout`. `space` is a YAML file or a mapping
    that replaces the model's own; if it lists `model`, the first argument may be None. `params`
    pins values. `options` are the fields of `Reading`, `Protocol` and `Compute` in `bench.options`.
    """
    chosen = Options.sort(options)
    plan = Plan(engine, trials, timeout, seed, metric, prune, from_defaults)
    searched = Space.load(model, space, params)
    if model and searched.models != (model.lower(),):
        log.info("The space chooses the model, from %s.", ", ".join(searched.models))
    check_folder(out)
    check_file("--save", save, dataset, chosen.reading.nodes, chosen.reading.test_graph, space)

    jobs = chosen.compute.workers or plan.side_by_side
    with Pool(chosen.compute, jobs, isolate=True, models=searched.models) as pool:
        if not has_searched(Path(out), searched):  # else there may be nothing left to run
            pool.warm(searched.models[0], pool.free)
        data = load_dataset(dataset, chosen.reading)
        task = build_task(data, chosen.protocol, plan.seed)
        check_metric(task, plan.metric)
        announce_if_long(task.schema, searched.models)
        tuned = tune(task, searched, plan, pool, Records(Path(out)), keep_state=bool(save))
    if save:
        save_trained(save, data, task, tuned.run, tuned.state or {})
    repeat = _repeating(tuned, searched.params(tuned.best.point), dataset, chosen)
    return SearchResult(tuned, searched, plan, repeat)


def _repeating(tuned: Tuned, params: Mapping[str, Any], dataset: Any, chosen: Options) -> str:
    run = tuned.run
    options = {
        item.name: getattr(group, item.name)
        for group in (chosen.reading, chosen.protocol)
        for item in fields(group)
        if _differs(getattr(group, item.name), item.default)
    }
    options |= {"metric": run.metric} if run.metric != "auc" else {}
    options |= {"device": chosen.compute.device} if chosen.compute.device else {}
    options |= {"seed": run.seed, "threads": tuned.best.threads}

    in_words = all(_is_plain(value) for value in (dataset, *options.values()))
    if in_words and not Parcel.of(run.model).from_script:
        words = ["bench", "run", "--model", run.model, "--dataset", str(dataset)]
        for plugin in loaded_plugins():
            words += ["--plugin", inspect.getfile(plugin)]
        for name, value in params.items():
            words += ["--set", f"{name}={value}"]
        return shlex.join([*words, *(word for item in options.items() for word in _flag(*item))])

    keywords = "".join(f", {name}={_literal(name, value)}" for name, value in options.items())
    return f"bench.run({run.model!r}, {_literal('dataset', dataset)}, params={params}{keywords})"


def _is_plain(value: Any) -> bool:
    return isinstance(value, str | Path | int | float | None)


def _differs(value: Any, default: Any) -> bool:
    return not _is_plain(value) or value != default


def _literal(name: str, value: Any) -> str:
    """A value as Python source. A table or graph goes by the name of its argument."""
    return repr(str(value) if isinstance(value, Path) else value) if _is_plain(value) else name


def _flag(name: str, value: Any) -> list[str]:
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return [f"--{flag}" if value else f"--no-{flag}"]
    return [f"--{flag}", str(value)]
