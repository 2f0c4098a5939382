"""The table and the plots that a search leaves in its folder."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from bench.markup import inert
from bench.storage import replacing
from bench.tuning.space import Space
from bench.tuning.trial import Trial

TABLE = "trials.csv"
PLOTS = ("progress", "parameters", "importances")


def write_table(folder: Path, trials: Sequence[Trial], space: Space) -> None:
    """Leaves an unchanged table alone, so that its age tells whether the plots are stale."""
    names = [*space.dimensions, *space.pinned]
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["number", "state", "value", *names, "epochs_run", "seconds", "reason"])
    for trial in trials:
        values = map(space.configuration(trial.point).get, names)
        ending = (len(trial.curve), trial.seconds, trial.reason)
        table.writerow(map(inert, (trial.number, trial.state, trial.value, *values, *ending)))
    path, content = folder / TABLE, text.getvalue().encode(errors="replace")
    if not path.exists() or path.read_bytes() != content:
        with replacing(path) as scratch:
            scratch.write_bytes(content)


def write_plots(folder: Path, trials: Sequence[Trial], space: Space, metric: str) -> None:
    changed = (folder / TABLE).stat().st_mtime_ns
    for name in PLOTS:
        path = folder / f"{name}.png"
        if not path.exists() or path.stat().st_mtime_ns < changed:
            from bench.tuning import plots

            with replacing(path) as scratch:
                getattr(plots, name)(trials, space, metric).savefig(scratch, dpi=120)
