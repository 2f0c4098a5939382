"""Exhibits as figures. Each carries its budget and its warnings, as it may be shown alone."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from bench.figures import colour, drawing, marker
from bench.papers.definition import Item
from bench.papers.exhibits import Exhibit
from bench.papers.results import STALE, STAND_IN, Reader, Result
from bench.tasks.wording import LEAKY, NOT_PUBLISHED

ACROSS = 3  # panels in a row
PANEL = (3.3, 3.1)  # inches

_DASHES = ("-", "--", ":", "-.")
_HATCHES = ("", "///", "...", "xxx")
_WITHOUT_MODEL = ("#44AA99", "#BBBBBB", "#AA4499", "#DDCC77")
_ROLES = {"the pair": "#F0E442", "on a path between them": "#009E73", "other": "#CCCCCC"}

Legend = dict[str, Any]
Style = dict[str, Any]


def draw(reader: Reader, exhibit: Exhibit, paths: Sequence[Path]) -> None:
    item = exhibit.item
    assert item is not None
    panels = _split(exhibit.results, len(item.axes[0]))
    across = min(len(panels), ACROSS)
    down = -(-len(panels) // across)
    size = (max(PANEL[0] * across, 5.4), PANEL[1] * down + 0.5)
    with drawing(*paths, size=size) as whole:
        heights = [size[1] - 0.4, 0.4]
        figure, foot = whole.subfigures(2, squeeze=False, height_ratios=heights).ravel()
        grid = figure.subplots(down, across, squeeze=False, sharey=item.kind != "attention").ravel()
        legend: Legend = {}
        for axes, results in zip(grid, panels, strict=False):
            found = [each for each in results if each.values]
            axes.set_title(results[0].cell.entries[0].label + _marks(found))
            if not found:
                axes.text(
                    0.5, 0.5, f"No values: {results[0].why}", ha="center", transform=axes.transAxes
                )
                axes.set_axis_off()
            elif item.kind == "attention":
                legend |= _attention(axes, found[0].mean)
            else:
                legend |= _chart(axes, item, _split(results, len(item.axes[1])))
                axes.set_xlabel(item.look.x_label)
                if not axes.get_subplotspec().colspan.start:
                    value = results[0].cell.shown.value
                    axes.set_ylabel(item.look.y_label or reader.paper.labels.get(value, value))
        for axes in grid[len(panels) :]:
            axes.set_axis_off()
        figure.suptitle(textwrap.fill(exhibit.title, int(size[0] * 12)), fontsize=10)
        columns = max(int(size[0] * 14 / (max(map(len, legend), default=0) + 7)), 1)
        figure.legend(legend.values(), legend, loc="outside lower center", ncols=columns)
        small_print = textwrap.fill(_small_print(reader, exhibit.results), int(size[0] * 18))
        foot.text(0.5, 0.5, small_print, ha="center", va="center", fontsize=7, color="#444444")


def _split(results: Sequence[Result], parts: int) -> list[Sequence[Result]]:
    length = len(results) // parts
    return [results[start : start + length] for start in range(0, len(results), length)]


def _marks(found: Sequence[Result]) -> str:
    marks = "".join(each.marks for each in found)
    return "".join(f" {mark}" for mark in (STAND_IN, STALE, LEAKY) if mark in marks)


def _small_print(reader: Reader, results: Sequence[Result]) -> str:
    found = [each for each in results if each.values]
    text = reader.budget_text(results)
    if any(each.stand_in for each in found):
        text += f" {STAND_IN} {NOT_PUBLISHED}: no reproduction."
    if any(each.stale for each in found):
        text += f" {STALE} In part from earlier code."
    drawn = {each.cell.entries[0].label for each in found}  # an empty panel says why itself
    if any(len(r.values) < r.wanted and r.cell.entries[0].label in drawn for r in results):
        text += " Some runs are missing."
    return text


def _chart(axes: Axes, item: Item, series: Sequence[Sequence[Result]]) -> Legend:
    """A line with a band, or bars with whiskers, for each series. A missing value leaves a gap."""
    places, ticks = _x_axis(item)
    models = [points[0].cell.work.model for points in series]
    legend = {}
    for at, (model, points) in enumerate(zip(models, series, strict=True)):
        mean = np.array([each.mean if each.values else np.nan for each in points], float)
        spread = np.array([np.nan if each.spread is None else each.spread for each in points])
        shade = colour(model) if model else _WITHOUT_MODEL[at % len(_WITHOUT_MODEL)]
        repeat = models[:at].count(model) % len(_DASHES)  # a model keeps its colour
        if item.kind == "bars":
            width = 0.8 / len(series)
            x = places + (at + 0.5) * width - 0.4
            handle: Any = axes.bar(
                x, mean, width, yerr=spread, color=shade, hatch=_HATCHES[repeat], edgecolor="white"
            )
        else:
            x = places
            if of := item.look.x_from:
                x = np.array([each.size(of) if each.facts else np.nan for each in points])
            style: Style = {"marker": marker(model), "markersize": 4, "linestyle": _DASHES[repeat]}
            (handle,) = axes.plot(x, mean, color=shade, linewidth=1.4, **style)
            axes.fill_between(x, mean - spread, mean + spread, color=shade, alpha=0.15, lw=0)
        if label := points[0].cell.entries[1].label:
            legend[label] = handle
    axes.set_xscale(item.look.x_scale)
    if not item.look.x_from:
        crowded = max(map(len, ticks)) * len(ticks) > 36
        slant: Style = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        axes.set_xticks(places, ticks, **slant)
        axes.xaxis.set_minor_locator(NullLocator())
    elif item.look.x_scale == "log":
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
    return legend


def _x_axis(item: Item) -> tuple[np.ndarray, list[str]]:
    """Entries that each set one number stand at that number, and others are spaced evenly."""
    entries = item.axes[2]
    values = [value for entry in entries for value in entry.settings.values()]
    if len(values) == len(entries) and all(type(value) in (int, float) for value in values):
        places = values if item.kind == "lines" else range(len(values))
        return np.array(places, float), [f"{value:g}" for value in values]
    return np.arange(len(entries)) + 1.0, [entry.label for entry in entries]


def _attention(axes: Axes, drawn: dict[str, Any]) -> Legend:
    """The pair and its neighbours. A line's width is the attention that an end pays along it."""
    ends, on_path = drawn["pair"], set(drawn["on_path"])
    near = [{a if b == end else b for a, b in drawn["edges"] if end in (a, b)} for end in ends]
    place = {ends[0]: np.array([-1.0, 0]), ends[1]: np.array([1.0, 0])}
    shared = sorted(near[0] & near[1])
    heights = np.linspace(-1.3, 1.3, len(shared) + 2)[1:-1] * (1 + 2 / max(len(shared), 2))
    place |= {node: np.array([0, height]) for node, height in zip(shared, heights, strict=True)}
    for end, side, own, others in zip(ends, (-1, 1), near, near[::-1], strict=True):
        nodes = sorted(own - others)
        angles = np.linspace(-0.7, 0.7, len(nodes) + 2)[1:-1] * np.pi
        for node, angle in zip(nodes, angles, strict=True):
            place[node] = place[end] + np.array([side * np.cos(angle), 1.3 * np.sin(angle)])

    weights = {(source, target): weight for source, target, weight in drawn["weights"]}
    for a, b in drawn["edges"]:
        node, end = (b, a) if a in ends else (a, b)
        line = np.transpose([place[node], place[end]])
        if end not in ends:
            axes.plot(*line, color="#DDDDDD", linewidth=0.5, zorder=0)
        elif (weight := weights.get((node, end))) is None:
            axes.plot(*line, color="#999999", linewidth=0.8, linestyle=":", zorder=1)
        else:
            axes.plot(*line, color="#444444", linewidth=0.4 + 8 * weight, zorder=1)
            _label_along(axes, line, f"{weight:.2f}")
    pair, path, other = _ROLES.values()
    for node, (x, y) in place.items():
        shade = pair if node in ends else path if node in on_path else other
        axes.scatter(x, y, 330 if node in ends else 70, shade, edgecolors="#444444", zorder=2)
        if (own_weight := weights.get((node, node))) is not None:
            axes.text(x, y, f"{own_weight:.2f}", fontsize=6.5, ha="center", va="center")
    axes.margins(0.05)
    axes.set_axis_off()
    dot: Style = {"marker": "o", "linestyle": "", "markeredgecolor": "#444444"}
    legend = {role: Line2D([], [], color=shade, **dot) for role, shade in _ROLES.items()}
    return legend | {"unseen by the model": Line2D([], [], color="#999999", linestyle=":")}


def _label_along(axes: Axes, line: np.ndarray, text: str) -> None:
    """Turned with the line and near its start, where the lines that meet at its end lie apart."""
    (x, y), (run, rise) = line @ [0.62, 0.38], line @ [-1, 1]
    upright = (np.degrees(np.arctan2(rise, run)) + 90) % 180 - 90
    axes.text(
        x, y, text, fontsize=6.5, ha="center", va="center_baseline",
        rotation=upright, rotation_mode="anchor", transform_rotates_text=True,
        bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.6},
    )  # fmt: skip
