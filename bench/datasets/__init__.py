"""Whatever names a dataset, to the Dataset."""

import inspect
import os
import re
from dataclasses import fields, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from bench.errors import UserError, unknown
from bench.options import Reading
from bench.registry import DATASETS
from bench.tasks.dataset import Dataset

UNPUBLISHED = " (not the published data)"

_NAMED = re.compile(r"(?P<name>[^@:]*)(?:@(?P<folder>.*)|:(?P<settings>.*))?", re.DOTALL)


def load_dataset(source: Any, reading: Reading | None = None) -> Dataset:
    """Loads NAME, NAME@DIR, NAME:SETTING=VALUE,... or else the user's own file, table or graph.

    A registered name wins over a file of that name, which ./NAME reaches.
    """
    reading = reading or Reading()
    if isinstance(source, str) and (named := _NAMED.fullmatch(source.removesuffix(UNPUBLISHED))):
        name, folder, settings = named.groups()
        exists = os.path.lexists(Path(source).expanduser() if source[:2] == "~/" else source)
        if name in DATASETS and (name == source or not exists):
            return _registered(name.lower(), folder, settings, reading)
        if not exists and re.fullmatch(r"[\w -]*", name):
            missing = unknown("dataset", name, DATASETS.summaries())
            raise UserError(f"{missing} There is no file of that name either.")
    return _own(source, reading)


def _registered(name: str, folder: str | None, settings: str | None, reading: Reading) -> Dataset:
    loader = DATASETS[name]
    takes = inspect.signature(loader).parameters if callable(loader) else {}
    given: dict[str, Any] = {}
    if folder is not None:
        if "folder" not in takes:
            raise UserError(f"{name} reads no files, so it takes no @DIR.")
        given["folder"] = Path(os.path.expanduser(folder))  # noqa: PTH111 (never raises)
        if not folder or not given["folder"].is_dir():
            raise UserError(f"'{folder}' is not a folder. {name}@DIR reads {name}'s files in DIR.")
    if settings is not None:
        if "settings" not in takes:
            raise UserError(f"{name} takes no settings after ':'.")
        given["settings"] = settings
    options = [item.name for item in fields(reading) if getattr(reading, item.name) is not None]
    misplaced = UserError(
        f"--{''.join(options[:1]).replace('_', '-')} is for your own files, not for {name}."
    )

    if getattr(loader, "__module__", "").startswith(f"{__name__}."):
        if options:
            raise misplaced
        dataset = loader(**given)
    else:
        found = _from_plug_in(name, loader, given)
        if options and isinstance(found, Dataset):
            raise misplaced
        dataset = replace(_own(found, reading), name=name)
    if folder is not None:
        return replace(dataset, name=f"{name}@{folder}{UNPUBLISHED}", published=False)
    return dataset


def _from_plug_in(name: str, loader: Any, given: dict[str, Any]) -> Any:
    try:
        return loader(**given)
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"The plug-in dataset {name} failed to load: {error!r}") from error


def _own(source: Any, reading: Reading) -> Dataset:
    if isinstance(source, Dataset):
        return source
    return resolve_name("bench.datasets.own:read")(source, reading)
