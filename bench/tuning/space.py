"""Search spaces: ranges and choices, from YAML. They know no engine."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from bench import yaml_files
from bench.errors import UserError, unknown
from bench.models.base import Model
from bench.registry import MODELS

Point = dict[str, Any]  # a value for every dimension of a space
Source = str | Path | Mapping[str, Any]

_PACKAGE = Path(__file__).parents[1]
_FORMS = "a list of choices, {low: ..., high: ..., log: true} or one value"


@dataclass(frozen=True)
class Choice:
    values: tuple[Any, ...]

    def __contains__(self, value: Any) -> bool:
        return value in self.values

    def draw(self, random: np.random.Generator) -> Any:
        return self.values[random.integers(len(self.values))]


@dataclass(frozen=True)
class Range:
    """Both ends are included. Ends that are ints make it a range of whole numbers."""

    low: Any
    high: Any
    log: bool = False

    @property
    def whole(self) -> bool:
        return isinstance(self.low, int)

    @property
    def values(self) -> Sequence[Any]:
        """All of them, or only the ends if there is no end to them."""
        return range(self.low, self.high + 1) if self.whole else (self.low, self.high)

    def __contains__(self, value: Any) -> bool:
        return isinstance(value, int | float) and self.low <= value <= self.high

    def draw(self, random: np.random.Generator) -> Any:
        ends = np.array([self.low - self.whole / 2, self.high + self.whole / 2])
        value = math.exp(random.uniform(*np.log(ends))) if self.log else random.uniform(*ends)
        return self.nearest(value)

    def nearest(self, value: float) -> Any:
        return min(max(round(value) if self.whole else float(value), self.low), self.high)


Dimension = Choice | Range


@dataclass(frozen=True)
class Space:
    """What a search may vary, and what it holds fixed. One dimension may be the `model`."""

    models: tuple[str, ...]
    dimensions: Mapping[str, Dimension]
    pinned: Mapping[str, Any]

    @classmethod
    def load(
        cls, model: str | None, source: Source | None = None, pins: Mapping[str, Any] | None = None
    ) -> "Space":
        """The space in `source`, by default the model's own, checked against the model."""
        if model is not None:
            MODELS[model]  # a misspelt name is no fault of the file's
            source = _own_space(model) if source is None else source
        entries = dict(source) if isinstance(source, Mapping) else _read(source) if source else {}
        try:
            models = _models(entries.pop("model", model))
            dimensions = {
                _name(name): _dimension(_name(name), entry, models)
                for name, entry in entries.items()
            }
        except UserError as error:
            where = f"{source}: " if isinstance(source, str | Path) else ""
            raise UserError(f"{where}{error}") from None
        for name, value in (pins or {}).items():
            dimensions[_name(name)] = Choice((_checked(_name(name), value, models),))

        pinned = {name: each.values[0] for name, each in dimensions.items() if _is_fixed(each)}
        searched: dict[str, Dimension] = {"model": Choice(models)} if len(models) > 1 else {}
        searched |= {name: each for name, each in dimensions.items() if name not in pinned}
        return cls(models, searched, pinned)

    def model(self, point: Point) -> str:
        return point.get("model", self.models[0])

    def params(self, point: Point) -> dict[str, Any]:
        """The searched and pinned values that the point's model takes."""
        taken = MODELS[self.model(point)].defaults()
        return {name: value for name, value in {**point, **self.pinned}.items() if name in taken}

    def configuration(self, point: Point) -> dict[str, Any]:
        """The point as users see it. Points that differ only in unused values have the same."""
        return ({"model": self.model(point)} if "model" in point else {}) | self.params(point)

    def draw(self, random: np.random.Generator) -> Point:
        return {name: each.draw(random) for name, each in self.dimensions.items()}

    def candidates(self, random: np.random.Generator) -> Iterator[Point]:
        """Random points and then, for a space so small that those were all taken, every point."""
        yield from (self.draw(random) for _ in range(100))
        for model in self.models:
            taken = MODELS[model].defaults()
            axes = [
                [model] if name == "model" else each.values if name in taken else each.values[:1]
                for name, each in self.dimensions.items()
            ]
            yield from (
                dict(zip(self.dimensions, values, strict=True)) for values in product(*axes)
            )

    def as_json(self) -> dict[str, Any]:
        """The space in the form of its file."""
        return {"model": list(self.models), **self.pinned} | {
            name: list(each.values) if isinstance(each, Choice) else vars(each)
            for name, each in self.dimensions.items()
        }


def _own_space(model: str) -> Source:
    own = MODELS[model].search_space
    if own is None:
        raise UserError(f"{model} has no search space. Use bench run, or give --space.")
    if not isinstance(own, str):
        return own
    inside = _PACKAGE / "search_spaces"  # in a wheel; a checkout has them beside the package
    return (inside if inside.is_dir() else _PACKAGE.parent / "search_spaces") / f"{own}.yaml"


def _read(path: str | Path) -> dict[Any, Any]:
    entries = yaml_files.parse(yaml_files.read(path, "search space"), path)
    if not entries or not isinstance(entries, dict):
        raise UserError(f"{path} must give each parameter {_FORMS}.")
    return entries


def _name(name: Any) -> str:
    return str(name).replace("-", "_")


def _is_fixed(dimension: Dimension) -> bool:
    return dimension.values[0] == dimension.values[-1]


def _models(entry: Any) -> tuple[str, ...]:
    names = entry if isinstance(entry, list | tuple) else [entry]
    if not names or not all(isinstance(name, str) for name in names):
        raise UserError("Give --model, or a --space file that lists the names under `model`.")
    for name in names:
        MODELS[name]
    return tuple(dict.fromkeys(name.lower() for name in names))


def _dimension(name: str, entry: Any, models: Sequence[str]) -> Dimension:
    if isinstance(entry, Mapping):
        return _range(name, entry, models)
    if isinstance(entry, tuple):  # DeepHyper reads one as a range, so it could mean either
        raise UserError(f"{name} must be {_FORMS}, not a tuple.")
    values = entry if isinstance(entry, list) else [entry]
    if not values:
        raise UserError(f"{name} has no choices.")
    return Choice(tuple(dict.fromkeys(_checked(name, value, models) for value in values)))


def _range(name: str, entry: Mapping[str, Any], models: Sequence[str]) -> Range:
    for key in entry:
        if key not in ("low", "high", "log"):
            raise unknown(f"key of {name}'s range", str(key), ("low", "high", "log"))
    if "low" not in entry or "high" not in entry:
        raise UserError(f"{name}'s range needs both low and high.")
    low, high = (_checked(name, entry[end], models) for end in ("low", "high"))
    log = entry.get("log", False)
    if type(low) not in (int, float) or type(high) not in (int, float):
        raise UserError(f"{name} is not a number, so it takes a list of choices.")
    if low > high:
        raise UserError(f"{name}'s low, {low}, is above its high, {high}.")
    if not isinstance(log, bool):
        raise UserError(f"{name}'s log must be true or false.")
    if log and low <= 0:
        raise UserError(f"{name}'s low must be above 0 on a log scale.")
    return Range(low, high, log) if type(low) is type(high) else Range(float(low), float(high), log)


def _checked(name: str, value: Any, models: Sequence[str]) -> Any:
    """The value in the parameter's own type, if every model that has the parameter accepts it."""
    kinds: list[type[Model]] = [MODELS[model] for model in models]
    owners = [kind for kind in kinds if name in kind.defaults()]
    if not owners:
        raise unknown("parameter", name, {each: 0 for kind in kinds for each in kind.defaults()})
    if isinstance(value, list | Mapping):
        raise UserError(f"{name} must be {_FORMS}.")
    values = [kind.check({name: value})[name] for kind in owners]
    return values[0]
