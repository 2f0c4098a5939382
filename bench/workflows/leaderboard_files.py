"""A leaderboard as CSV, as Markdown and as a plot."""

import csv
import io
import textwrap
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator

from bench.figures import colour, drawing, marker
from bench.markup import inert, markdown
from bench.storage import replacing
from bench.tasks.wording import describe
from bench.workflows.leaderboard import Entry, Leaderboard, laid_out
from bench.workflows.running import settings_text

_LEAST_SECONDS = 0.01  # where the logarithmic axis starts


def write_files(board: Leaderboard) -> None:
    for suffix, text in (("csv", _csv(board)), ("md", _markdown(board))):
        with replacing(board.folder / f"leaderboard.{suffix}") as scratch:
            scratch.write_bytes(text.encode(errors="replace"))
    _plot(board, board.folder / "leaderboard.png")


def _csv(board: Leaderboard) -> str:
    """Every metric at full precision. Absent models come last, with no rank."""
    rows = [{"rank": rank} | _columns(entry) for rank, entry in enumerate(board.ranking, 1)]
    rows += [
        {"model": model, "verdict": status, "reason": why} for model, status, why in board.absent
    ]
    first = board.first
    shared = {
        "dataset": first.dataset,
        "protocol": describe(first.protocol),
        "metric": first.metric,
    }
    text = io.StringIO()
    names = dict.fromkeys([*(name for row in rows for name in row), "reason", *shared])
    table = csv.DictWriter(text, list(names))
    table.writeheader()
    table.writerows({name: inert(cell) for name, cell in (row | shared).items()} for row in rows)
    return text.getvalue()


def _columns(entry: Entry) -> dict[str, Any]:
    result = entry.result
    columns: dict[str, Any] = {"model": entry.model, "seeds": len(result.runs)}
    for split in ("valid", "test"):
        spread = result.spread(split)
        for name, mean in getattr(result, split).items():
            columns |= {f"{split}_{name}": mean, f"{split}_{name}_std": spread.get(name)}
    return columns | entry.standing() | {"params": settings_text(result.params)}


def _markdown(board: Leaderboard) -> str:
    table = laid_out([[markdown(cell) for cell in row] for row in board.table()], "pipe")
    facts = "\n".join(f"- **{label}:** {markdown(text)}" for label, text in board.facts())
    return f"# {markdown(board.title)}\n\n{table}\n\n{facts}\n\n![Leaderboard](leaderboard.png)\n"


def _plot(board: Leaderboard, path: Path) -> None:
    rows, metric = range(len(board.ranking)), board.first.metric
    caption = [f"Protocol: {describe(board.first.protocol)}", f"Noise: {board.noise}"]
    with drawing(path, size=(9, 2.1 + 0.28 * len(rows))) as figure:
        scores, costs = figure.subplots(1, 2, sharey=True, width_ratios=(3.2, 1))
        for row, entry in enumerate(board.ranking):
            _draw(entry, row, scores, costs)
        scores.axvline(board.winner.test[metric], color="grey", linestyle=":", zorder=1)
        scores.set_yticks(rows, [_shortened(entry.model) for entry in board.ranking])
        scores.set(xlabel=metric, ylim=(len(rows) - 0.4, -0.6))
        verdicts = [f"{each.result.test[metric]:.4f}  {each.verdict}" for each in board.ranking]
        beside = scores.secondary_yaxis("right")
        beside.set_yticks(rows, verdicts)
        beside.tick_params(length=0)
        beside.spines["right"].set_visible(False)

        costs.set(xscale="log", xlabel="seconds a run", xlim=(_LEAST_SECONDS, None))
        costs.xaxis.set_major_locator(LogLocator(numticks=6))
        costs.xaxis.set_major_formatter("{x:g}")
        costs.xaxis.set_minor_formatter("")
        costs.tick_params(axis="y", length=0)
        keys = [
            Line2D([], [], color="grey", marker="o", ls="", fillstyle="none", label="validation"),
            Line2D([], [], color="grey", marker="o", label="test"),
            Line2D([], [], color="grey", ls=":", label="the leader's test score"),
        ]
        scores.legend(handles=keys, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
        figure.suptitle(textwrap.fill(board.title, 100))
        lines = "\n".join(textwrap.fill(line, 150) for line in caption)
        figure.supxlabel(lines, x=0.01, ha="left", fontsize=7.5)


def _draw(entry: Entry, row: int, scores: Axes, costs: Axes) -> None:
    look: dict[str, Any] = {"color": colour(entry.model), "marker": marker(entry.model)}
    test = entry.scores("test")
    scores.plot(entry.scores("valid").mean(), row - 0.18, fillstyle="none", **look)
    spread = test.std(ddof=1) if len(test) > 1 else None
    scores.errorbar(test.mean(), row + 0.12, xerr=spread, **look)
    costs.barh(row, max(entry.seconds, _LEAST_SECONDS * 1.1), height=0.6, color=look["color"])


def _shortened(name: str, width: int = 40) -> str:
    return name if len(name) <= width else f"{name[: width - 1]}…"
