"""Datasets in the cache, keyed by the content of their files."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import xxhash

from bench.cache import Arrays, Blocks, Computed, cached
from bench.errors import UserError
from bench.progress import waiting
from bench.provenance import source_fingerprint
from bench.storage import digest
from bench.tasks.dataset import Dataset

log = logging.getLogger(__name__)


def cached_dataset(files: Sequence[Path], settings: Any, read: Callable[[], Dataset]) -> Dataset:
    """What `read` makes of `files`. `settings` is all else that decides it, as JSON values.

    Whatever was logged while reading is logged again each time.
    """
    contents = _contents(files)

    def compute() -> Computed:
        with _held_back() as notices:
            dataset = read()
        for file, before, after in zip(files, contents, _contents(files), strict=True):
            if before != after:
                raise UserError(f"{file} changed while it was being read. Try again.")
        return _flatten(dataset) | {"notices": _encode(notices)}

    code = source_fingerprint("datasets/**/*.py", "tasks/dataset.py", "tasks/keys.py")
    versions = np.__version__, pd.__version__, pa.__version__
    with waiting("Reading the data"):
        arrays = cached(f"dataset-{digest(contents, settings, code, versions)}", compute)
    _say(_decode(arrays["notices"]))
    return _restore(arrays)


def _contents(files: Sequence[Path]) -> list[str]:
    hashes = []
    for path in files:
        try:
            with path.open("rb") as file:
                hashed = hashlib.file_digest(file, xxhash.xxh3_128)  # type: ignore[arg-type]
        except OSError as error:
            raise UserError(f"Cannot read {path}: {error.strerror}.") from error
        hashes.append(f"{path.name} {hashed.hexdigest()}")
    return hashes


@contextmanager
def _held_back() -> Iterator[list[tuple[int, str]]]:
    """Keeps the readers' notices, even those that this caller would not show: the next one may."""
    notices: list[tuple[int, str]] = []

    class Listener(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            notices.append((record.levelno, record.getMessage()))

    package = logging.getLogger("bench.datasets")
    handlers, propagate, level = package.handlers, package.propagate, package.level
    package.handlers, package.propagate = [Listener()], False
    package.setLevel(logging.INFO)
    unsaid = notices
    try:
        yield notices
        unsaid = []
    finally:
        package.handlers, package.propagate = handlers, propagate
        package.setLevel(level)
        _say(unsaid)  # they may explain the error


def _say(notices: Sequence[tuple[int, str]]) -> None:
    for level, notice in notices:
        log.log(level, "%s", notice)


def _flatten(dataset: Dataset, prefix: str = "") -> dict[str, np.ndarray | Blocks]:
    arrays: dict[str, np.ndarray | Blocks] = {}
    plain: dict[str, Any] = {}
    for name, value in vars(dataset).items():
        if isinstance(value, np.ndarray | Blocks):
            arrays[prefix + name] = value
        elif isinstance(value, pd.Index):
            arrays[prefix + name] = _flatten_ids(value)
        elif isinstance(value, Dataset):
            arrays |= _flatten(value, f"{prefix}{name}.")
        else:
            plain[name] = value
    return arrays | {f"{prefix}plain": _encode(plain)}


def _restore(arrays: Arrays, prefix: str = "") -> Dataset:
    plain = _decode(arrays[f"{prefix}plain"])
    values: dict[str, Any] = {
        name: tuple(v) if isinstance(v, list) else v for name, v in plain.items()
    }
    for name in Dataset.__dataclass_fields__.keys() - values.keys():
        stored = arrays.get(prefix + name)
        values[name] = _restore(arrays, f"{prefix}{name}.") if stored is None else stored
    values["node_ids"] = _restore_ids(values["node_ids"])
    return Dataset(**values)


def _flatten_ids(ids: pd.Index) -> np.ndarray:
    """Whole numbers as they are, and text as the bytes of an Arrow stream."""
    if ids.dtype.kind == "i":
        return ids.to_numpy(np.int64)
    table, sink = pa.table({"id": pa.array(ids.astype("str"))}), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)
    return np.frombuffer(sink.getvalue(), np.uint8)


def _restore_ids(stored: np.ndarray) -> pd.Index:
    if stored.dtype == np.int64:
        return pd.Index(stored, copy=False)
    return pd.Index(pd.array(pa.ipc.open_stream(pa.py_buffer(stored)).read_all()["id"], "str"))


def _encode(value: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(value, default=np.generic.item).encode(), np.uint8)


def _decode(stored: np.ndarray) -> Any:
    return json.loads(stored.tobytes())
