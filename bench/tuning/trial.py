"""A finished trial, and the same in Optuna's terms."""

import math
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from optuna import distributions
from optuna.trial import FrozenTrial, TrialState, create_trial

from bench.tuning.space import Choice, Dimension, Point, Space

Ending = Literal["complete", "pruned", "failed"]

_STATES: dict[Ending, TrialState] = {
    "complete": TrialState.COMPLETE,
    "pruned": TrialState.PRUNED,
    "failed": TrialState.FAIL,
}
_ATTRIBUTES = ("reason", "seconds", "threads")


@dataclass(frozen=True)
class Trial:
    number: int  # from 0, in the order of finishing
    point: Point
    state: Ending
    value: float | None = None  # the validation score of the epoch that was kept
    curve: tuple[float, ...] = ()  # the validation score after each epoch
    reason: str = ""  # why it failed
    seconds: float = 0.0
    threads: int = 1  # sums, and so scores, can depend on it

    @property
    def merit(self) -> float:
        """What it competes with: only a complete trial can win."""
        return self.value if self.state == "complete" and self.value is not None else -math.inf

    def frozen(self, space: Space) -> FrozenTrial:
        frozen = create_trial(
            state=_STATES[self.state],
            value=self.value,
            params=self.point,
            distributions=distributions_of(space),
            intermediate_values=dict(enumerate(self.curve, start=1)),
            user_attrs={name: getattr(self, name) for name in _ATTRIBUTES},
        )
        if frozen.datetime_start:
            frozen.datetime_start -= timedelta(seconds=self.seconds)
        return frozen

    @classmethod
    def thawed(cls, frozen: FrozenTrial, space: Space) -> "Trial":
        return cls(
            frozen.number,
            {name: frozen.params[name] for name in space.dimensions},
            next(ending for ending, state in _STATES.items() if state == frozen.state),
            frozen.value,
            tuple(value for _, value in sorted(frozen.intermediate_values.items())),
            *(frozen.user_attrs[name] for name in _ATTRIBUTES),
        )


def best_of(trials: list[Trial]) -> Trial | None:
    """The complete trial with the highest validation score; the earliest of equals."""
    complete = [trial for trial in trials if trial.state == "complete"]
    return max(complete, key=lambda trial: trial.merit, default=None)


def distributions_of(space: Space) -> dict[str, distributions.BaseDistribution]:
    return {name: _distribution(each) for name, each in space.dimensions.items()}


def _distribution(dimension: Dimension) -> distributions.BaseDistribution:
    if isinstance(dimension, Choice):
        return distributions.CategoricalDistribution(dimension.values)
    kind = distributions.IntDistribution if dimension.whole else distributions.FloatDistribution
    return kind(dimension.low, dimension.high, log=dimension.log)
