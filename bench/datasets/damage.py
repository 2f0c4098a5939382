"""Whatever a library raises on a damaged file, as a message that names the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.errors import UserError


@contextmanager
def reading_errors(path: Path, advice: str = "") -> Iterator[None]:
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception as error:  # readers raise whatever the damage happens to lead to
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        message = f"{path} is damaged, or not laid out as expected: {cause}. {advice}"
        raise UserError(message.rstrip()) from error
