"""Figures of a search. They bypass pyplot, so they need no display and disturb no notebook."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import optuna
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bench.tuning.space import Choice, Space
from bench.tuning.trial import Trial

_STYLES: dict[str, dict[str, Any]] = {
    "complete": {"marker": "o", "color": "tab:blue"},
    "pruned": {"marker": "o", "color": "tab:gray", "fillstyle": "none"},
    "failed": {"marker": "x", "color": "tab:red"},
}


def progress(trials: Sequence[Trial], space: Space, metric: str) -> Figure:
    """Each trial's score, and the best so far."""
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    numbers = [trial.number for trial in trials]
    _scatter(axes, trials, numbers)
    scores = (trial.merit for trial in trials)
    axes.step(numbers, list(accumulate(scores, max)), where="post", label="best so far")
    axes.set(xlabel="trial", ylabel=f"validation {metric}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    return figure


def parameters(trials: Sequence[Trial], space: Space, metric: str) -> Figure:
    """The score against each searched parameter."""
    count = max(len(space.dimensions), 1)
    columns, rows = min(count, 3), math.ceil(count / 3)
    figure = Figure(figsize=(1 + 3.2 * columns, 0.4 + 3.2 * rows), layout="constrained")
    for place, (name, dimension) in enumerate(space.dimensions.items()):
        axes = figure.add_subplot(rows, columns, place + 1, xlabel=name)
        used = [trial for trial in trials if name in space.configuration(trial.point)]
        values = [trial.point[name] for trial in used]
        if isinstance(dimension, Choice):
            values = [dimension.values.index(value) for value in values]
            labels = [str(value) for value in dimension.values]
            axes.set_xticks(range(len(labels)), labels, parse_math=False)
            axes.set_xlim(-0.5, len(labels) - 0.5)
        elif dimension.log:
            axes.set_xscale("log")
        _scatter(axes, used, values)
        axes.set_ylabel(f"validation {metric}" if place % columns == 0 else "")
    if figure.axes:
        marks = figure.axes[0].get_legend_handles_labels()
        figure.legend(*marks, loc="outside upper center", ncols=3, frameon=False)
    return figure


def importances(trials: Sequence[Trial], space: Space, metric: str) -> Figure:
    """How much each parameter matters for reaching the best scores."""
    figure = Figure(figsize=(7, 1.6 + 0.4 * len(space.dimensions)), layout="constrained")
    axes = figure.subplots()
    shares = importance_shares(trials, space)
    axes.barh(list(shares)[::-1], list(shares.values())[::-1])
    axes.set(xlim=(0, 1), xlabel=f"share of the importance for validation {metric}")
    method = "Importances by PED-ANOVA, over complete and pruned trials"
    axes.set_title(method if shares else "Too few different scores to tell importances")
    return figure


def importance_shares(trials: Sequence[Trial], space: Space) -> dict[str, float]:
    # Pruned trials count, at their best score: they are the evidence of what does not work.
    scored = [replace(trial, state="complete") for trial in trials if trial.curve]
    if len({trial.value for trial in scored}) < 3:
        return {}
    study = optuna.create_study(direction="maximize")
    study.add_trials(trial.frozen(space) for trial in scored)
    evaluator = optuna.importance.PedAnovaImportanceEvaluator()
    return optuna.importance.get_param_importances(study, evaluator=evaluator)


def _scatter(axes: Axes, trials: Sequence[Trial], places: Sequence[float]) -> None:
    for state, style in _STYLES.items():
        shown = [
            (at, t.value or 0) for at, t in zip(places, trials, strict=True) if t.state == state
        ]
        if shown:
            # A failure has no score, so it sits on the bottom edge.
            frame = axes.get_xaxis_transform() if state == "failed" else axes.transData
            x, y = zip(*shown, strict=True)
            axes.plot(x, y, linestyle="", label=state, transform=frame, clip_on=False, **style)
