"""Stops hopeless trials early, whatever the engine."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import optuna

from bench.tuning.trial import Trial

KEPT_PERCENT = 25.0  # keeping half saves less than half the time, once an engine has homed in
WARM_UP_SHARE = 0.1  # of the epochs; every trial gets at least these


@dataclass(frozen=True)
class Referee:
    """Judges one trial's epochs, inside its worker, by the trials complete when it started."""

    curves: tuple[tuple[float, ...], ...]
    epochs: int  # how many the trial has in all

    @classmethod
    def after(cls, trials: Sequence[Trial], epochs: int | None) -> "Referee | None":
        curves = tuple(trial.curve for trial in trials if trial.state == "complete")
        return cls(curves, epochs or max(map(len, curves))) if curves else None

    def __call__(self, epoch: int, score: float) -> bool:
        self._trial.report(score, epoch)
        return epoch < self.epochs and self._trial.should_prune()

    @cached_property
    def _trial(self) -> optuna.Trial:
        pruner = optuna.pruners.PercentilePruner(
            KEPT_PERCENT, n_startup_trials=1, n_warmup_steps=math.ceil(WARM_UP_SHARE * self.epochs)
        )
        with quiet_optuna():
            study = optuna.create_study(direction="maximize", pruner=pruner)
        for curve in self.curves:
            scores = dict(enumerate(curve, start=1))
            study.add_trial(optuna.trial.create_trial(value=max(curve), intermediate_values=scores))
        return study.ask()


@contextmanager
def quiet_optuna() -> Iterator[None]:
    """Keeps Optuna from announcing every study, and leaves a notebook's own setting alone."""
    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(before)
