"""Whatever names a dataset, to the Dataset."""

import inspect
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.errors import UserError, unknown
from bench.options import Reading
from bench.registry import DATASETS
from bench.tasks.dataset import Dataset
from bench.tasks.wording import UNPUBLISHED, plain_name

_NAMED = re.compile(r"(?P<name>[^@:]*)(?:@(?P<folder>.*)|:(?P<settings>.*))?", re.DOTALL)


def load_dataset(source: Any, reading: Reading | None = None) -> Dataset:
    """Loads NAME, NAME@DIR, NAME:SETTING=VALUE,... or else the user's own file, table or graph.

    A registered name wins over a file of that name, which ./NAME reaches.
    """
    reading = reading or Reading()
    if isinstance(source, str) and (named := _NAMED.fullmatch(plain_name(source))):
        name, folder, settings = named.groups()
        exists = os.path.lexists(source)
        if name in DATASETS and (name == source or not exists):
            return _registered(name.lower(), folder, settings, reading)
        if not exists and re.fullmatch(r"[\w -]*", name):
            missing = unknown("dataset", name, DATASETS.summaries())
            raise UserError(f"{missing} There is no file of that name either.")
    return _own(source, reading)


def _registered(name: str, folder: str | None, settings: str | None, reading: Reading) -> Dataset:
    loader = DATASETS[name]
    if not callable(loader):
        raise UserError(f"The plug-in dataset {name} must be a function without arguments.")
    arguments = _arguments(name, loader, folder, settings)
    if loader.__module__.startswith(f"{__name__}."):
        _refuse_options(name, reading)
        dataset = loader(**arguments)
    else:
        try:
            found = loader(**arguments)
        except UserError:
            raise
        except Exception as error:
            raise UserError(f"The plug-in dataset {name} failed to load: {error!r}") from error
        dataset = replace(_own(found, reading), name=f"{name}:{settings}" if settings else name)
    if folder is None:
        return dataset
    return replace(dataset, name=f"{name}@{folder}{UNPUBLISHED}", published=False)


def _arguments(name: str, loader: Any, folder: str | None, settings: str | None) -> dict[str, Any]:
    """What follows the name, for a loader with a parameter to take it."""
    takes = inspect.signature(loader).parameters
    if settings is not None:
        if "settings" not in takes:
            raise UserError(f"{name} takes no settings after ':'.")
        return {"settings": settings}
    if folder is None:
        return {}
    if "folder" not in takes:
        raise UserError(f"{name} reads no files, so it takes no @DIR.")
    if not folder or not _expanded(folder).is_dir():
        raise UserError(f"'{folder}' is not a folder. {name}@DIR reads {name}'s files in DIR.")
    return {"folder": _expanded(folder)}


def _expanded(folder: str) -> Path:
    """A shell leaves the ~ in NAME@~/DIR as it is."""
    return Path(folder).expanduser() if folder.startswith("~/") else Path(folder)


def _own(source: Any, reading: Reading) -> Dataset:
    if isinstance(source, Dataset):
        _refuse_options(source.name, reading)
        return source
    from bench.datasets import own  # slow to import, and no registered dataset needs it

    return own.read(source, reading)


def _refuse_options(name: str, reading: Reading) -> None:
    for option, value in vars(reading).items():
        if value is not None:
            raise UserError(f"--{option.replace('_', '-')} is for your own files, not for {name}.")
