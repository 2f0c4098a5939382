"""Progress on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

console = Console(stderr=True)


@contextmanager
def progress_bar(title: str, total: int | None, done: int = 0) -> Iterator[Callable[..., None]]:
    """Shows a bar, and gives `advance(steps=1, status="")` to move it."""
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[status]}", markup=False),
        console=console,
        transient=True,
        disable=not (console.is_terminal or console.is_jupyter),
    )
    with bar:
        line = bar.add_task(title, total=total, completed=done, status="")
        yield lambda steps=1, status="": bar.update(line, advance=steps, status=status)
