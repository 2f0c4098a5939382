"""Dataclass fields that carry their help and bounds, and check what users give them."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import field, fields
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from bench.errors import UserError

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_WORDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


def parameter(default: Any, help: str, low: float = -math.inf, high: float = math.inf) -> Any:
    """A field with one line of help and, for a number, inclusive bounds."""
    return field(default=default, metadata={"help": help, "low": low, "high": high})


class Checked:
    """A base for dataclasses whose fields may arrive as text."""

    def __post_init__(self) -> None:
        owner: type = type(self)
        for name in field_types(owner):
            object.__setattr__(self, name, checked(owner, name, getattr(self, name)))


@cache
def field_types(owner: Any) -> dict[str, tuple[Any, ...]]:
    """For each field of a dataclass, the types and literal values that it accepts."""
    hints = get_type_hints(owner)
    return {item.name: _alternatives(hints[item.name]) for item in fields(owner)}


def declaration(owner: Any, name: str) -> Mapping[str, Any]:
    """A field's help and bounds. A subclass that only changes the default keeps them."""
    inherited = (vars(base).get("__dataclass_fields__", {}).get(name) for base in owner.__mro__)
    return next((item.metadata for item in inherited if item and item.metadata), {})


def checked(owner: Any, name: str, value: Any) -> Any:
    """`value` as the type that the field declares, or a message saying what it takes."""
    accepted = field_types(owner)[name]
    for kind in accepted:
        with suppress(ValueError, TypeError, KeyError, OverflowError):
            return _bounded(owner, name, _convert(value, kind))
    words = [_WORDS.get(kind, "a path") if isinstance(kind, type) else f"'{kind}'"
             for kind in accepted if kind is not NoneType]  # fmt: skip
    raise UserError(f"{name} must be {' or '.join(words)}, not {value!r}.")


def _alternatives(hint: Any) -> tuple[Any, ...]:
    if get_origin(hint) in (Union, UnionType, Literal):
        return tuple(kind for part in get_args(hint) for kind in _alternatives(part))
    return (hint,)


def _convert(value: Any, kind: Any) -> Any:
    if isinstance(kind, str):
        return {kind: kind}[str(value).lower()] if value is not None else _refuse()
    if kind is NoneType:
        return None if value is None or value == "None" else _refuse()
    if value is None:
        _refuse()
    if kind is bool:
        return _TRUTH[str(value).lower()]
    if kind in (int, float):
        number = float(str(value))
        return kind(number) if math.isfinite(number) and kind(number) == number else _refuse()
    if kind is str and isinstance(value, list | tuple):
        return ",".join(map(str, value))
    if kind is Path and not isinstance(value, str):
        return value  # from Python, a table may stand in for its file
    return kind(value) if kind in (str, Path) else value


def _refuse() -> Any:
    raise ValueError


def _bounded(owner: Any, name: str, value: Any) -> Any:
    bounds = declaration(owner, name)
    if isinstance(value, int | float) and bounds:
        if value < bounds["low"]:
            raise UserError(f"{name} must be at least {bounds['low']}, not {value}.")
        if value > bounds["high"]:
            raise UserError(f"{name} must be at most {bounds['high']}, not {value}.")
    return value
