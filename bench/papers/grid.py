"""An item's cells under a budget: the work behind each, and what it shows of that work."""

from dataclasses import dataclass, fields
from fractions import Fraction
from itertools import product
from typing import Any, Literal

from bench.errors import UserError, unknown
from bench.options import Protocol
from bench.papers.definition import Budget, Entry, Item, Paper, Settings, within
from bench.parameters import Checked, parameter


@dataclass(frozen=True)
class Measure:
    """What decides one kind of record."""

    dataset: bool = True
    task: bool = True
    model: bool = True
    each_seed: bool = True
    values: tuple[str, ...] = ()  # what a cell can show, the default first; () if it varies


MEASURES = {
    "run": Measure(),
    "search": Measure(),
    "space": Measure(dataset=False, task=False, each_seed=False),
    "counts": Measure(
        task=False,
        model=False,
        each_seed=False,
        values=("edges", "nodes", "relations", "node_types", "features"),
    ),
    "paths": Measure(model=False, values=("links", "non-links")),
    "attention": Measure(each_seed=False, values=("drawing",)),
    "training-time": Measure(values=("ms",)),
    "scoring-time": Measure(values=("ms",)),
}
PATH_BINS = {"0": 0, "1": 1, "2-9": 2, "10-99": 10, "100-999": 100, "1000+": 1000}  # from


@dataclass(frozen=True)
class Work:
    """Something to run or measure. Cells that have equal works share their records."""

    measure: str
    dataset: str
    model: str
    protocol: Settings
    params: Settings
    tuned_by: "Work | None" = None
    trials: int = 0  # of a search
    test_curve: bool = False
    limited: tuple[str, ...] = ()  # the settings that the budget had a say in

    @property
    def key(self) -> str:
        settings = sorted({**self.protocol, **self.params}.items())
        words = [self.measure, self.model, self.dataset]
        words += [f"{name}={value}" for name, value in settings]
        words += [f"trials={self.trials}"] * bool(self.trials) + ["curve"] * self.test_curve
        words += [f"after ({self.tuned_by.key})"] if self.tuned_by else []
        return " ".join(filter(None, words))

    @property
    def datasets(self) -> list[str]:
        """Those that it depends on."""
        names = [self.dataset, self.tuned_by.dataset if self.tuned_by else ""]
        return list(dict.fromkeys(filter(None, names)))

    def seeds(self, budget: Budget) -> range:
        return range(budget.seeds if MEASURES[self.measure].each_seed else 1)


@dataclass(frozen=True)
class Shown(Checked):
    """Which number of a record a cell shows."""

    value: str = "auc"
    part: Literal["test", "valid"] = "test"
    epoch: int | None = parameter(None, "Default: the best one on validation links.", low=1)
    bin: str | None = None


@dataclass(frozen=True)
class Cell:
    entries: tuple[Entry, ...]  # one from each of the item's axes
    work: Work
    shown: Shown
    published: str = ""


def cells(paper: Paper, item: Item, budget: Budget, extra: Settings | None = None) -> list[Cell]:
    """In row-major order. `extra` overrides the axes, as a claim's winner does."""
    published = iter(value for row in item.published for value in row)
    base = {"measure": "attention"} if item.kind == "attention" else {}
    with within(f"{paper.name}: {item.name}"):
        found = []
        for entries in product(*item.axes):
            own = base | dict(item.settings)
            for settings in (*(entry.settings for entry in entries), extra or {}):
                own |= settings
            work, shown = _resolve(paper, budget, own)
            if (work.measure == "attention") != (item.kind == "attention"):
                raise UserError("Attention is drawn by items of the kind `attention`, only.")
            if work.measure in ("space", "search") and item.kind != "table":
                raise UserError("Hyperparameters may be words, which only a table can show.")
            found.append(Cell(entries, work, shown, next(published, "")))
        return found


def works(paper: Paper, items: list[Item], budget: Budget) -> list[Work]:
    """All that the items need, once each, the searches included."""
    needed: dict[str, Work] = {}
    for item in items:
        for cell in cells(paper, item, budget) + cells(paper, item, budget, item.winner):
            needed |= {work.key: work for work in (cell.work.tuned_by, cell.work) if work}
    return list(needed.values())


def _resolve(paper: Paper, budget: Budget, own: Settings) -> tuple[Work, Shown]:
    named = {"measure": "run", **paper.settings, **own}
    if (kind := str(named["measure"])) not in MEASURES:
        raise unknown("measure", kind, MEASURES)
    measure = MEASURES[kind]
    dataset = _named("dataset", named, paper.datasets) if measure.dataset else ""
    model = _named("model", named, paper.models) if measure.model else ""
    settings = {**paper.settings, **paper.datasets.get(dataset, {}), **paper.models.get(model, {})}
    settings |= {**own, "measure": kind}
    limited = _limited(settings, budget)
    settings |= limited

    shown = _take_shown(settings, measure)
    tuned_on = settings.pop("tuned_on", None)
    search = None
    if tuned_on is not None and kind != "search" and measure.task and measure.model:
        # Without the item's own settings, so that every item shares one search.
        on = dataset if tuned_on == "own" else tuned_on
        search = _resolve(paper, budget, {"measure": "search", "dataset": on, "model": model})[0]
    if (share := settings.pop("train_share", None)) is not None:
        settings["train_links"] = _share(share, settings.get("train_links"))
    protocol = {f.name: settings.pop(f.name) for f in fields(Protocol) if f.name in settings}
    Protocol(**protocol)
    params = {key: settings[key] for key in settings.keys() - {"measure", "dataset", "model"}}
    work = Work(
        kind, dataset, model,
        protocol if measure.task else {},
        params if measure.task and measure.model else {},
        search,
        trials=budget.trials * (kind == "search"),
        test_curve=kind == "run" and shown.part == "test" and shown.epoch is not None,
        limited=tuple(limited),
    )  # fmt: skip
    return work, shown


def _named(kind: str, settings: Settings, declared: Settings) -> str:
    if kind not in settings:
        raise UserError(f"No {kind} is named. Give one in `settings` or on an axis.")
    if (name := str(settings[kind])) not in declared:
        raise UserError(f"'{name}' is not listed under `{kind}s`.")
    return name


def _limited(settings: Settings, budget: Budget) -> dict[str, float]:
    """The budget's numbers, the last that applies of each, unless the paper states a lower one."""
    most: dict[str, float] = {}
    for limit in budget.limits:
        if all(settings.get(key) in values for key, values in limit.where.items()):
            most |= limit.most
    numbers = {key: value for key, value in settings.items() if isinstance(value, int | float)}
    return {key: min(numbers.get(key, cap), cap) for key, cap in most.items()}


def _take_shown(settings: dict[str, Any], measure: Measure) -> Shown:
    given = {f.name: settings.pop(f.name) for f in fields(Shown) if f.name in settings}
    if measure.values:
        given.setdefault("value", measure.values[0])
    shown = Shown(**given)
    if measure.values and shown.value not in measure.values:
        raise unknown("value", shown.value, measure.values)
    if settings["measure"] == "paths" and shown.bin not in PATH_BINS:
        raise UserError(f"Path counts need a `bin` among: {', '.join(PATH_BINS)}.")
    return shown


def _share(share: Any, links: Any) -> int:
    try:
        fraction = Fraction(str(share))
    except (ValueError, ZeroDivisionError):
        fraction = Fraction(0)
    if not 0 < fraction <= 1 or not isinstance(links, int):
        raise UserError("train_share takes a fraction such as 1/3, and a number in train_links.")
    return round(fraction * links)
