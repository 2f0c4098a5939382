"""Mistakes a user can mend, as opposed to faults in the program."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """Bad input. The command line prints the message and exits with status 2."""


class Declined(UserError):
    """A model does not suit a task; the message says why."""


class Diverged(UserError):
    """Training produced numbers that are not finite."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> UserError:
    """The error for a misspelt name, which offers the nearest valid one."""
    names = list(valid)
    nearest = get_close_matches(name.lower(), names, n=1, cutoff=0.5)
    hint = f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."
    return UserError(f"Unknown {kind} '{name}'. {hint if names else 'There are none.'}")


def is_out_of_memory(error: BaseException | None) -> bool:
    """On the host, or on a GPU, whose error goes by name here so that torch isn't imported."""
    return isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"
