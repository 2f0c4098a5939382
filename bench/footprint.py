"""What a user's model reads besides its task: code, values, environment variables and files."""

import dis
import hashlib
import inspect
import os
import re
import sys
import sysconfig
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from joblib.hashing import Hasher

from bench.storage import digest

MOST_STRINGS = 1000  # a value that holds more is data, and none of them names a file
LARGEST_READ = 100e6  # bytes; a larger file goes by its size and time


class Footprint:
    """Everything that a model's code leads to. It is empty for a built-in model."""

    def __init__(self, model: type) -> None:
        self.hashes: list[str] = []
        self.strings: set[str] = set()
        self.opaque = ""  # why some value has no hash, if so
        self._followed: set[Any] = set()
        self._reached: list[Any] = [] if _is_built_in(model) else [model]
        for value in self._reached:  # grows as it is read
            self._add(value)

    def _add(self, value: Any) -> None:
        hasher = _Hasher()
        try:
            self.hashes.append(hasher.hash(value))
        except Exception as error:  # pickling runs the value's own code
            self.opaque = f"{type(value).__name__}: {error}"
        self.strings |= hasher.strings if len(hasher.strings) <= MOST_STRINGS else set()
        for part in hasher.definitions:
            if part not in self._followed and not _is_built_in(part):
                self._followed.add(part)
                self.hashes.append(digest(_source(part)))
                if part is self._reached[0] or not _is_installed(part):
                    self._reached += _read_by(part)
                self._reached += _wrapped(part)


class _Hasher(Hasher):
    """joblib's hash of a value, which also notes the code and the strings within it."""

    def __init__(self) -> None:
        super().__init__()
        self.definitions: list[Any] = []
        self.strings: set[str] = set()

    def save(self, value: Any) -> None:
        super().save(self._stand_in(value))

    def _stand_in(self, value: Any) -> Any:
        """Replaces what pickle refuses, or writes differently in each process."""
        if isinstance(value, str | PurePath):
            self.strings.add(str(value))
        elif isinstance(value, type | FunctionType | ModuleType):
            self.definitions.append(value)
            line = value.__code__.co_firstlineno if isinstance(value, FunctionType) else None
            return repr((getattr(value, "__qualname__", value.__name__), line)).encode()
        elif inner := _wrapped(value):
            # A filled cache may hold a file's earlier content.
            return inner, hasattr(value, "cache_info") and value.cache_info().currsize
        elif type(value) in (np.ndarray, np.memmap) and not value.dtype.hasobject:
            return digest(value).encode()
        elif (torch := sys.modules.get("torch")) and torch.is_tensor(value):
            return digest(value.numpy(force=True)).encode()
        return set(value) if isinstance(value, frozenset) else value


def _wrapped(value: Any) -> list[Any]:
    """The function within a property, a static method, a cache, a decorator or a kernel."""
    if isinstance(value, property | cached_property):
        return [value.fget if isinstance(value, property) else value.func]
    wraps = callable(value) or isinstance(value, classmethod)
    return [value.__wrapped__] if wraps and hasattr(value, "__wrapped__") else []


def _read_by(part: Any) -> Iterator[Any]:
    """A class's bases and members, or the constants and outside values of a function."""
    if isinstance(part, type):
        yield from part.__bases__
        for name, member in vars(part).items():
            if callable(member) or not name.startswith(("__", "_abc_")):
                yield member
    elif isinstance(part, FunctionType):
        yield part.__defaults__, part.__kwdefaults__
        values = []
        for cell in part.__closure__ or ():
            with suppress(ValueError):  # not yet assigned
                values.append(cell.cell_contents)
        steps = list(_instructions(part.__code__))
        for step in steps:
            if step.opname == "LOAD_GLOBAL":
                values.append(part.__globals__.get(step.argval))
            elif step.opname == "LOAD_CONST":
                values.append(step.argval)
            elif step.opname == "IMPORT_NAME":
                with suppress(Exception):  # the model will meet it too, if it matters
                    values.append(import_module(step.argval))
        names = [step.argval for step in steps if step.opcode in dis.hasname]
        yield from _with_attributes(values, dict.fromkeys(names))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    for step in dis.get_instructions(code):
        yield from _instructions(step.argval) if isinstance(step.argval, CodeType) else [step]


def _with_attributes(values: list[Any], names: Collection[str]) -> list[Any]:
    """Adds whatever the user's own modules among the values hold under these names."""
    opened = set()
    for value in values:  # grows as it is read
        if isinstance(value, ModuleType) and value not in opened:
            opened.add(value)
            if not _is_built_in(value) and not _is_installed(value):
                values += [vars(value)[name] for name in names if name in vars(value)]
    return values


def _package(part: Any) -> str:
    return (part.__name__ if inspect.ismodule(part) else part.__module__ or "").partition(".")[0]


def _is_built_in(part: Any) -> bool:
    """Whether this package defines it. The classes that `bench.heuristic` makes only claim so."""
    made = isinstance(part, type) and part not in _classes_of(part.__module__)
    return _package(part) == "builtins" or (_package(part) == "bench" and not made)


def _classes_of(module: str) -> list[type]:
    members = vars(sys.modules[module]).values() if module in sys.modules else ()
    return [member for member in members if isinstance(member, type)]


def _is_installed(part: Any) -> bool:
    """Whether it belongs to a library, whose own workings are not followed."""
    try:
        file = Path(inspect.getfile(part))
    except (OSError, TypeError):
        return _package(part) in sys.stdlib_module_names
    packaged = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
    return packaged or file.is_relative_to(sysconfig.get_path("stdlib"))


@cache
def _source(part: Any) -> str:
    """The whole file or notebook cell that defines something, as first seen.

    A file edited since it was loaded must not change the name of the code that is running.
    """
    try:
        return "".join(inspect.findsource(part)[0])
    except (OSError, TypeError):
        steps = _instructions(part.__code__) if isinstance(part, FunctionType) else ()
        return repr([(step.opname, step.arg, step.argrepr) for step in steps])


def outside(strings: Iterable[str]) -> dict[str, str]:
    """A hash for each environment variable and each file that the strings could name."""
    strings = set(strings)
    variables = {name: os.environ[name] for name in sorted(strings & os.environ.keys())}
    found = {f"${name}": digest(value) for name, value in variables.items()}
    for file in sorted(_named_files(strings | set(variables.values()))):
        with suppress(OSError):  # the model can't read it either
            found[str(file)] = _content(file)
    return found


def _named_files(strings: Iterable[str]) -> set[Path]:
    """Paths are often joined from pieces, so each string is tried in each folder that is named."""
    pieces = {os.path.expanduser(text) for text in strings}  # noqa: PTH111
    pieces |= {text.lstrip("/") for text in pieces}
    pieces |= {text.rpartition("/")[0] for text in pieces}
    folders, files, absent = [Path.cwd()], set(), set(pieces)
    for folder in folders:  # grows as it is read
        for piece in pieces:
            with suppress(OSError, ValueError):  # too long or too odd for a path
                if (path := folder / piece).is_file():
                    files.add(path.resolve())
                    absent.discard(piece)
                elif path.is_dir() and path.resolve() not in folders:
                    folders.append(path.resolve())
    # What is left of f"vectors-{size}.npy", "*.npy" or "vectors-%d.npy" is the ending.
    for piece in absent:
        if ending := re.search(r"[\w.-]*\.[A-Za-z]\w*$", re.sub(r"%\d*\w", "*", piece[-200:])):
            files |= {file for folder in folders for file in folder.glob(f"*{ending[0]}")}
    return {file for file in files if file.is_file() and file.suffix != ".log"}


def _content(file: Path) -> str:
    status = file.stat()
    if status.st_size > LARGEST_READ:
        return digest(status.st_size, status.st_mtime_ns)
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
