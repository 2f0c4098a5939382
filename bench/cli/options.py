"""Options that several commands take."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from pathlib import Path
from types import NoneType
from typing import Annotated, Any

from typer import Option

from bench.errors import UserError
from bench.parameters import field_types
from bench.registry import load_plugins

ModelName = Annotated[str, Option("--model", "-m", help="A name from `bench list models`.")]
DatasetName = Annotated[
    str, Option("--dataset", "-d", help="A registered name, a file, a folder, or NAME@DIR.")
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="A hyperparameter, such as lr=0.001. Repeatable."),
]
Seed = Annotated[int, Option(min=0, help="The first seed.")]
Seeds = Annotated[int, Option(min=1, help="How many seeds; each redraws the split.")]
Metric = Annotated[str, Option(help="The validation metric to maximise.")]
Engine = Annotated[str, Option(metavar="deephyper|optuna|random", help="What proposes trials.")]
Out = Annotated[Path, Option(metavar="DIR", help="Where records go.")]
Save = Annotated[
    Path | None, Option(metavar="FILE", help="Save the trained model, for `bench predict`.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Plugins = Annotated[
    list[Path] | None,
    Option("--plugin", metavar="FILE", help="A Python file that registers models or datasets."),
]


def assignments(texts: list[str] | None, option: str = "--set") -> dict[str, str]:
    """NAME=VALUE texts as a mapping."""
    found = {}
    for text in texts or []:
        name, equals, value = text.partition("=")
        if not equals:
            raise UserError(f"{option} takes NAME=VALUE, not {text!r}.")
        found[name.strip()] = value.strip()
    return found


def shared(*groups: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command `--plugin`, and the groups' fields as the options behind its `**options`."""

    def extend(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def extended(plugins: list[Path] | None, **given: Any) -> None:
            load_plugins(plugins or [])
            command(**given)

        own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        added = [_option(group, item) for group in groups for item in fields(group)]
        parameters = [*own, _keyword("plugins", Plugins, None), *added]
        extended.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        extended.__annotations__ = {p.name: p.annotation for p in parameters}
        return extended

    return extend


def _option(group: type, item: Field[Any]) -> inspect.Parameter:
    accepted = [kind for kind in field_types(group)[item.name] if kind is not NoneType]
    flag = item.name.replace("_", "-")
    kind: Any = str | None  # the group converts and checks, as it does for Python callers
    words = {int: "N", Path: "FILE", str: "TEXT"}
    metavar: str | None = "|".join(words.get(each, each) for each in accepted if each is not bool)
    if accepted == [bool]:
        kind, metavar = bool | None, None
        flag += f"/--no-{flag}" if item.default is None else ""
    option = Option(
        f"--{flag}", help=item.metadata["help"], metavar=metavar, rich_help_panel=group.__name__
    )
    return _keyword(item.name, Annotated[kind, option], item.default)


def _keyword(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=default, annotation=annotation)
