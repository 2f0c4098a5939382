"""A paper file, checked. docs/papers.md describes the format."""

import math
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from itertools import product
from pathlib import Path
from typing import Any, Literal, NamedTuple

from bench import yaml_files
from bench.errors import UserError, unknown
from bench.options import Reading
from bench.parameters import Checked, parameter
from bench.records import slug

Settings = Mapping[str, Any]

BUDGETS = {"quick": (2, 4), "standard": (3, 30), "paper": (5, 50)}  # default seeds and trials
AXES = {
    "table": ("rows", "columns"),
    "claim": ("rows", "columns"),
    "lines": ("panels", "series", "x"),
    "bars": ("panels", "series", "x"),
    "attention": ("panels",),
}
MAX_CELLS = 10_000  # in one item
RESERVED = ("claims", "report", "ledger", "paper")  # other files have these names

_DRAWING = ("x_label", "y_label", "x_from", "x_scale")
_EXTRAS = {
    "table": ("published",),
    "claim": ("winner", "within"),
    "lines": _DRAWING,
    "bars": _DRAWING[:2],
    "attention": (),
}
_LABELS = {"auc": "AUC", "ap": "AP", "f1": "F1", "mrr": "MRR"}


class Entry(NamedTuple):
    """One row, column, panel, series or point: what it is called, and what it sets."""

    labels: tuple[str, ...]
    settings: Settings

    @property
    def label(self) -> str:
        return ", ".join(self.labels)


@dataclass(frozen=True)
class Source:
    """Where one of the paper's datasets comes from."""

    source: str
    reading: Reading
    unavailable: str  # why nobody can have it, if so


@dataclass(frozen=True)
class Limit:
    where: Mapping[str, list[Any]]
    most: Mapping[str, float]


@dataclass(frozen=True)
class Budget(Checked):
    seeds: int = parameter(1, "How many times each cell is run.", low=1, high=1000)
    trials: int = parameter(1, "The length of each search.", low=1)
    about: str = ""
    limits: tuple = ()  # of Limit


@dataclass(frozen=True)
class Look(Checked):
    """An item's words and options."""

    title: str
    note: str = ""
    x_label: str = ""
    y_label: str = ""
    x_from: Literal["train_links", "steps"] | None = None
    x_scale: Literal["linear", "log"] = "linear"
    within: float | None = parameter(None, "How far a claim's margins may differ in a row.", low=0)


@dataclass(frozen=True)
class Item:
    """A table, figure or claim: a grid with a cell for each combination of its axes' entries."""

    name: str
    kind: str
    look: Look
    settings: Settings
    axes: list[list[Entry]]
    published: list[list[str]]  # by row and column; "" where the paper has no value
    winner: Settings


@dataclass(frozen=True)
class Paper:
    name: str
    content: bytes = field(repr=False)
    title: str
    citation: str
    settings: Settings
    datasets: Mapping[str, Settings]
    sources: Mapping[str, Source]
    models: Mapping[str, Settings]
    labels: Mapping[str, str]
    budgets: Mapping[str, Budget]
    items: Mapping[str, Item]

    def select(self, only: Collection[str]) -> list[Item]:
        """The named items, or all. fig-4 takes fig-4a and fig-4b too, and `claims` every claim."""
        chosen = set()
        for asked in only:
            pattern = re.escape(_bare(asked)) + ("[a-z]?" if asked[-1:].isdigit() else "")
            found = {
                name
                for name, item in self.items.items()
                if re.fullmatch(pattern, _bare(name)) or (asked, item.kind) == ("claims", "claim")
            }
            if not found:
                raise UserError(
                    f"{self.name} has no item '{asked}'. Choose from: {', '.join(self.items)}."
                )
            chosen |= found
        return [item for name, item in self.items.items() if name in chosen or not only]


def load(path: Path, name: str | None = None) -> Paper:
    content = yaml_files.read(path, "paper file")
    parsed = yaml_files.parse(content, path)
    with within(str(path)):
        top = _mapping(
            parsed,
            ("title", "citation", "settings", "datasets", "models", "labels", "budgets", "items"),
        )
        sections = {}
        for key in ("datasets", "models", "budgets", "items"):
            with within(key):
                sections[key] = _mapping(top.get(key), BUDGETS if key == "budgets" else None)
        if not sections["items"]:
            raise UserError("It needs some `items`: tables, figures or claims.")

        labels = _LABELS | {key: str(text) for key, text in _flat(top.get("labels")).items()}
        datasets, models = (_each(sections[key], _flat) for key in ("datasets", "models"))
        for key, settings in (*datasets.items(), *models.items()):
            labels[key] = str(settings.pop("label", key))
        heading = _flat({key: top.get(key) for key in ("title", "citation")})
        return Paper(
            name=name or slug(path.stem),
            content=content,
            title=str(heading["title"] or name or path.stem),
            citation=str(heading["citation"] or ""),
            settings=_flat(top.get("settings")),
            sources={key: _take_source(key, settings) for key, settings in datasets.items()},
            datasets=datasets,
            models=models,
            labels=labels,
            budgets={key: _budget(key, sections["budgets"].get(key)) for key in BUDGETS},
            items={key: _item(key, given, labels) for key, given in sections["items"].items()},
        )


@contextmanager
def within(place: str) -> Iterator[None]:
    """Says where in the file a mistake is."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{place}: {error}") from None


def _bare(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _mapping(given: Any, keys: Collection[str] | None = None) -> dict[str, Any]:
    if not isinstance(given, dict | None):
        raise UserError(f"Expected `name: value` pairs, not a {type(given).__name__}.")
    found = {str(key): value for key, value in (given or {}).items()}
    for key in found:
        if keys is not None and key not in keys:
            raise unknown("key", key, keys)
    return found


def _flat(given: Any) -> dict[str, Any]:
    """Names, each with a single value."""
    found = _mapping(given)
    for key, value in found.items():
        if not isinstance(value, str | int | float | None):
            raise UserError(f"{key} takes one number or word, not a {type(value).__name__}.")
    return found


def _each(entries: Mapping[str, Any], read: Any) -> dict[str, Any]:
    found = {}
    for name, given in entries.items():
        with within(name):
            found[name] = read(given)
    return found


def _listed(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [given]


def _take_source(name: str, settings: dict[str, Any]) -> Source:
    """Removes from a dataset's entry all that is about loading it."""
    with within(name):
        reading = {f.name: settings.pop(f.name) for f in fields(Reading) if f.name in settings}
        source, unavailable = settings.pop("source", name), settings.pop("unavailable", "")
        return Source(str(source), Reading(**reading), str(unavailable or ""))


def _budget(name: str, given: Any) -> Budget:
    with within(name):
        found = _mapping(given, [each.name for each in fields(Budget)])
        limits = tuple(_limit(each) for each in _listed(found.pop("limits", [])))
        usual: dict[str, Any] = dict(zip(("seeds", "trials"), BUDGETS[name], strict=True))
        return Budget(**usual | _flat(found), limits=limits)


def _limit(given: Any) -> Limit:
    most = _mapping(given)
    where = {key: _listed(value) for key, value in _mapping(most.pop("where", None)).items()}
    for key, value in most.items():
        if not isinstance(value, int | float):
            raise UserError(f"The limit on {key} must be a number.")
    return Limit(where, most)


def _item(name: str, given: Any, labels: Mapping[str, str]) -> Item:
    with within(name):
        if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,59}", name) or name in RESERVED:
            raise UserError(
                "An item's name becomes a file's, so it takes small letters, digits and hyphens, "
                f"and is none of: {', '.join(RESERVED)}."
            )
        kind = str(_flat({"kind": _mapping(given).get("kind", "table")})["kind"])
        if kind not in AXES:
            raise unknown("kind", kind, AXES)
        found = _mapping(given, ("kind", "title", "note", "settings", *AXES[kind], *_EXTRAS[kind]))
        axes = list(
            _each(
                {key: found.get(key) for key in AXES[kind]}, lambda axis: _axis(axis, labels)
            ).values()
        )
        _check_size(map(len, axes))
        if kind == "claim" and not found.get("winner"):
            raise UserError("A claim needs a `winner`: the settings that should do better.")
        words = {each.name: found[each.name] for each in fields(Look) if each.name in found}
        return Item(
            name=name,
            kind=kind,
            look=Look(**_flat({"title": name} | words)),
            settings=_flat(found.get("settings")),
            axes=axes,
            published=_published(found["published"], axes) if "published" in found else [],
            winner=_flat(found.get("winner")),
        )


def _axis(given: Any, labels: Mapping[str, str]) -> list[Entry]:
    """A list gives the entries one by one. A mapping gives every combination of its values."""
    if isinstance(given, list):
        _check_size([len(given)])
        entries = []
        for settings in map(_flat, given):
            label = settings.pop("label", ", ".join(_labels(settings, labels)))
            entries.append(Entry((str(label),), settings))
        return entries
    values = {key: _listed(each) for key, each in _mapping(given).items()}
    _check_size(map(len, values.values()))
    combined = (_flat(dict(zip(values, each, strict=True))) for each in product(*values.values()))
    return [Entry(_labels(settings, labels), settings) for settings in combined]


def _labels(settings: Settings, labels: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(
        labels.get(str(value), str(value))
        if key in ("dataset", "model", "value", "bin")
        else f"{labels.get(key, key)} = {value}"
        for key, value in settings.items()
    )


def _check_size(lengths: Any) -> None:
    if not 0 < (cells := math.prod(lengths)) <= MAX_CELLS:
        raise UserError(f"An item holds 1 to {MAX_CELLS:,} cells, not {cells:,}.")


def _published(text: Any, axes: list[list[Entry]]) -> list[list[str]]:
    """A line for each row, with | between the columns and - where the paper has no value."""
    lines = text.strip().splitlines() if isinstance(text, str) else []
    rows = [[cell.strip() for cell in line.split("|")] for line in lines if line.strip()]
    height, width = map(len, axes)
    if [len(row) for row in rows] != [width] * height:
        raise UserError(f"`published` takes text: {height} lines of {width} values parted by |.")
    return [["" if cell == "-" else cell for cell in row] for row in rows]
