"""What a search is asked to do."""

import re
from dataclasses import dataclass

from bench.errors import UserError, unknown
from bench.parameters import Checked, parameter
from bench.tuning.engines import ENGINES

DEFAULT_TRIALS = 30

_SECONDS_IN = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


@dataclass(frozen=True)
class Plan(Checked):
    engine: str = parameter("deephyper", "What proposes the trials.")
    trials: int | None = parameter(None, "How many in all, stored ones included.", low=1)
    timeout: float | str | None = parameter(None, "Seconds, or a time such as 30m or 2h.", low=0)
    seed: int = parameter(0, "Seeds the engine and every trial.", low=0, high=2**31 - 1)
    metric: str = parameter("auc", "The validation metric to maximise.")
    prune: bool = parameter(True, "Stop hopeless trials early.")
    from_defaults: bool = parameter(True, "Try the model's defaults first.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.engine not in ENGINES:
            raise unknown("engine", self.engine, ENGINES)
        if isinstance(self.timeout, str):
            object.__setattr__(self, "timeout", _seconds(self.timeout))

    @property
    def budget(self) -> int | None:
        """How many trials; None if only the clock ends the search."""
        return self.trials or (DEFAULT_TRIALS if self.timeout is None else None)

    @property
    def side_by_side(self) -> int:
        """The most trials worth running at once: engine and pruner learn only from ended ones."""
        return min(self.budget, max(self.budget // 3, 2)) if self.budget else 1024


def _seconds(text: str) -> float:
    found = re.fullmatch(r"(\d+\.?\d*)\s*([a-z]*)", text.strip().lower())
    if not found or found[2] not in _SECONDS_IN:
        raise UserError(f"timeout must be seconds, or a time such as 30m or 2h, not {text!r}.")
    return float(found[1]) * _SECONDS_IN[found[2]]
