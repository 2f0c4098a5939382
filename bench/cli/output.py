"""Results go to standard output; progress and notices go to standard error."""

import json
import logging
from typing import Any, Protocol

from bench.progress import console


class Result(Protocol):
    """What a workflow returns: `str` gives its text for people."""

    def as_json(self) -> dict[str, Any]: ...


def show(result: Result, as_json: bool) -> None:
    print(json.dumps(result.as_json(), allow_nan=False) if as_json else result)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.out(record.getMessage(), highlight=False)  # `print` would restyle users' ids


def show_notices() -> None:
    """Prints the package's log above any progress bar."""
    log = logging.getLogger("bench")
    log.handlers, log.propagate = [_Notices()], False
    log.setLevel(logging.INFO)
