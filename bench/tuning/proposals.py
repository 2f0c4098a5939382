"""What to try next: interrupted trials, the defaults, then the engine's ideas. Never a repeat."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from bench.experiment import Job, resolve
from bench.tasks.task import Task
from bench.tuning.engines import ENGINES, Engine
from bench.tuning.plan import Plan
from bench.tuning.space import Point, Space
from bench.tuning.trial import Trial


class Proposer:
    def __init__(self, space: Space, plan: Plan, first: Sequence[Point]) -> None:
        self._space, self._plan, self._first = space, plan, first

    @cached_property
    def _engine(self) -> Engine:
        return ENGINES[self._plan.engine](self._space, self._plan.seed)

    def next(self, finished: Sequence[Trial], running: Sequence[Point], count: int) -> list[Point]:
        """Up to `count` untried points; none if the space is used up.

        Points that need no engine come alone, so that they run while it is being imported.
        """
        taken = {self._key(point) for point in chain((t.point for t in finished), running)}
        if first := [point for point in self._first if self._key(point) not in taken]:
            return first[:1]
        random = np.random.default_rng([self._plan.seed, len(taken), 1])
        spares = (each for each in self._space.candidates(random) if self._key(each) not in taken)
        if (spare := next(spares, None)) is None:
            return []
        if not self._space.dimensions:
            return [spare]

        chosen = []
        spares = (each for each in chain([spare], spares) if self._key(each) not in taken)
        for proposal in self._engine.propose(finished, running, count):
            point = next(spares, None) if self._key(proposal) in taken else proposal
            if point is not None:
                chosen.append(point)
                taken.add(self._key(point))
        return chosen

    def _key(self, point: Point) -> frozenset[tuple[str, object]]:
        return frozenset(self._space.configuration(point).items())


def default_points(task: Task, space: Space) -> list[Point]:
    """Each model's defaults, where the space holds them."""
    points = []
    for model in space.models:
        defaults = resolve(task, Job(model))[1] | {"model": model}
        point = {
            name: defaults.get(name, each.values[0]) for name, each in space.dimensions.items()
        }
        if all(point[name] in each for name, each in space.dimensions.items()):
            points.append(point)
    return points
