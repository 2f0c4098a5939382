"""Progress on standard error."""

import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich import progress
from rich.console import Console

FIRST_LINE, LONGEST_SILENCE = 5.0, 60.0  # seconds, where no bar can be drawn

# A notebook gets plain lines too: rich's bars need ipywidgets there.
console = Console(stderr=True, force_jupyter=False)
# So do those of tqdm, which says so when Optuna imports it, though none is ever drawn.
warnings.filterwarnings("ignore", "IProgress not found", module="tqdm")


@contextmanager
def progress_bar(title: str, total: int | None, done: int = 0) -> Iterator[Callable[..., None]]:
    """Shows a bar, and gives `advance(steps=1, status="")` to move it.

    A log file or a notebook gets a line now and then instead.
    """
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[status]}", markup=False),
        console=console,
        transient=True,
    )
    line = bar.add_task(title, total=total, completed=done, status="")
    with bar if sys.stderr.isatty() else _reporting(lambda: _in_words(bar.tasks[0])):
        yield lambda steps=1, status="": bar.update(line, advance=steps, status=status)


@contextmanager
def waiting(title: str) -> Iterator[None]:
    """Says what is going on, if it takes long, for work that has no steps to count."""
    with _reporting(lambda: f"{title}..."):
        yield


@contextmanager
def _reporting(text: Callable[[], str]) -> Iterator[None]:
    ended = threading.Event()

    def report() -> None:
        pause = FIRST_LINE
        while not ended.wait(pause):
            print(text(), file=sys.stderr, flush=True)
            pause = min(2 * pause, LONGEST_SILENCE)

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield
    finally:
        ended.set()
        reporter.join()


def _in_words(task: progress.Task) -> str:
    total = "" if task.total is None else f" of {task.total:,.0f}"
    elapsed = timedelta(seconds=round(task.elapsed or 0))
    text = f"{task.description}: {task.completed:,.0f}{total} done after {elapsed}"
    return f"{text} ({status})" if (status := task.fields["status"]) else text
