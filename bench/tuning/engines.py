"""Engines propose points. Each follows from the seed and the history, so a search can resume."""

import tempfile
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import optuna
from optuna.trial import TrialState, create_trial

from bench.tuning.space import Choice, Dimension, Point, Space
from bench.tuning.trial import Trial, distributions_of


class Engine:
    def __init__(self, space: Space, seed: int) -> None:
        self.space, self.seed = space, seed

    def propose(
        self, finished: Sequence[Trial], running: Sequence[Point], count: int
    ) -> list[Point]:
        """`count` points to try next. `finished` only ever grows from call to call."""
        raise NotImplementedError


class RandomSearch(Engine):
    def propose(
        self, finished: Sequence[Trial], running: Sequence[Point], count: int
    ) -> list[Point]:
        first = len(finished) + len(running)
        seeds = ([self.seed, number] for number in range(first, first + count))
        return [self.space.draw(np.random.default_rng(seed)) for seed in seeds]


class OptunaTPE(Engine):
    """Optuna's tree-structured Parzen estimator, on a study in memory."""

    def propose(
        self, finished: Sequence[Trial], running: Sequence[Point], count: int
    ) -> list[Point]:
        distributions = distributions_of(self.space)
        # With one seed throughout, a resumed search would propose its first points again.
        seed = np.random.SeedSequence([self.seed, len(finished), len(running)]).generate_state(1)
        study = optuna.create_study(
            direction="maximize", sampler=optuna.samplers.TPESampler(seed=int(seed[0]))
        )
        for trial in finished:
            frozen = trial.frozen(self.space)
            if trial.state == "failed":
                # TPE ignores failures, and so returns to them. Pruned unscored, they rank last.
                frozen.state = TrialState.PRUNED
            study.add_trial(frozen)
        study.add_trials(
            create_trial(state=TrialState.RUNNING, params=point, distributions=distributions)
            for point in running
        )
        return [study.ask(distributions).params for _ in range(count)]


class DeepHyperCBO(Engine):
    """DeepHyper's centralised Bayesian optimisation, with an extra-trees surrogate."""

    settings: dict[str, Any] = {  # noqa: RUF012
        "acq_optimizer": "sampling",
        "objective_scaler": "quantile-uniform",
    }

    def __init__(self, space: Space, seed: int) -> None:
        from deephyper.hpo import CBO, HpProblem

        super().__init__(space, seed)
        problem = HpProblem()
        for name, dimension in space.dimensions.items():
            problem.add_hyperparameter(_declared(dimension), name)
        self._search = CBO(
            problem,
            random_state=int(seed),
            log_dir=tempfile.gettempdir(),  # it insists on a folder, and writes nothing there
            checkpoint_history_to_csv=False,
            acq_optimizer_kwargs={"max_total_failures": -1},
            **self.settings,
        )
        self._asked = self._told = 0

    def propose(
        self, finished: Sequence[Trial], running: Sequence[Point], count: int
    ) -> list[Point]:
        with warnings.catch_warnings(action="ignore"):  # about repeats, which the loop replaces
            for trial in finished[self._told :]:
                if self._asked <= self._told:
                    self._ask(1)  # its exploration follows the count of asks, so replay them too
                score = "F" if trial.value is None else trial.value
                self._search.tell([(self._encoded(trial.point), score)])
                self._told += 1
            return self._ask(count)

    def _ask(self, count: int) -> list[Point]:
        self._asked += count
        return [self._decoded(each) for each in self._search.ask(count)]

    def _encoded(self, point: Point) -> Point:
        return {
            name: _declared(each)[_ordered(each).index(point[name])]
            if isinstance(each, Choice)
            else point[name]
            for name, each in self.space.dimensions.items()
        }

    def _decoded(self, proposal: Point) -> Point:
        return {
            name: _ordered(each)[int(proposal[name])]
            if isinstance(each, Choice)
            else each.nearest(proposal[name])
            for name, each in self.space.dimensions.items()
        }


def _is_numeric(choice: Choice) -> bool:
    return all(type(value) in (int, float) for value in choice.values)


def _ordered(choice: Choice) -> list[Any]:
    return sorted(choice.values) if _is_numeric(choice) else list(choice.values)


def _declared(dimension: Dimension) -> Sequence[Any]:
    """Choices go by position, since DeepHyper refuses None: ints if ordered, and else text."""
    if isinstance(dimension, Choice):
        positions = range(len(dimension.values))
        return list(positions) if _is_numeric(dimension) else [str(each) for each in positions]
    return (dimension.low, dimension.high, "log-uniform" if dimension.log else "uniform")


ENGINES: dict[str, type[Engine]] = {
    "deephyper": DeepHyperCBO,
    "optuna": OptunaTPE,
    "random": RandomSearch,
}
