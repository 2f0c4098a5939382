"""A trained model as one file: a zip of plain arrays and JSON, so that loading runs no code."""

import json
import zipfile
import zlib
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bench.datasets.assembly import assemble
from bench.errors import UserError
from bench.graph import Query
from bench.models.base import Model, State
from bench.records import Run
from bench.storage import replacing
from bench.tasks.building import known_graph
from bench.tasks.dataset import Dataset
from bench.tasks.scaling import rescaled
from bench.tasks.task import Schema, Task

KIND = "linkpred-bench model"
FORMAT = 1

_OF_RUN = ("model", "params", "seed", "protocol", "valid", "test", "threshold", "environment")
_OF_DATASET = (
    "pairs",
    "relations",
    "directed",
    "non_links",
    "node_type",
    "features",
    "relation_attribute",
)
# What a zip, an array or JSON raises when it is not what it should be.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UserError)
_DAMAGE += (ValueError, LookupError, TypeError)  # type: ignore[assignment]


@dataclass(frozen=True, eq=False)
class Saved:
    """All that a saved model's file holds."""

    model: str
    params: dict[str, Any]
    seed: int
    protocol: dict[str, Any]
    valid: dict[str, float]
    test: dict[str, float]
    threshold: float | None
    environment: dict[str, Any]
    schema: Schema
    dataset: Dataset  # every known link, with no split
    state: State


def save_model(path: str | Path, dataset: Dataset, task: Task, run: Run, model: Model) -> None:
    """Writes the model of a run, with the dataset's ids and the links of all its splits."""
    if type(model).fit is not Model.fit and type(model).state is Model.state:
        raise UserError(f"{run.model} cannot be saved: it has `fit`, but no `state` and `restore`.")
    if not model.inductive:  # it may have to take in the held-out links: let it do so only once
        graph = known_graph(rescaled(dataset, task.schema.feature_scaling))
        model.predict(model.prepare(Query.about(graph, dataset.pairs[:1])))
    header = {
        "kind": KIND,
        "format": FORMAT,
        "run": {name: getattr(run, name) for name in _OF_RUN},
        "schema": asdict(task.schema),
        "name": dataset.name,
        "relation_names": dataset.relation_names,
        "node_type_names": dataset.node_type_names,
    }
    arrays = {
        "header": _as_bytes(header),
        "node_ids": _as_bytes(dataset.node_ids.astype("str").tolist()),
        **{f"state/{name}": np.asarray(value) for name, value in model.state().items()},
        **{name: part for name in _OF_DATASET if (part := getattr(dataset, name)) is not None},
    }
    for name, array in arrays.items():
        if array.dtype.hasobject:
            raise UserError(f"{run.model} cannot be saved: its {name} is not an array of numbers.")
    with replacing(Path(path)) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **arrays)  # type: ignore[arg-type]


def read_model(path: str | Path) -> Saved:
    """The contents of a file that `save_model` wrote."""
    if not Path(path).is_file():
        raise UserError(f"There is no file {path}. `bench run --save FILE` writes a model.")
    with Path(path).open("rb") as file:
        try:
            arrays = np.lib.npyio.NpzFile(file, allow_pickle=False)
            header = json.loads(arrays["header"].tobytes())
            if header["kind"] != KIND:
                raise ValueError
            if header["format"] <= FORMAT:
                return _unpacked(header, dict(arrays))
        except _DAMAGE as error:
            raise UserError(
                f"{path} is damaged, or is not a model that `--save` wrote. Save it again."
            ) from error
    raise UserError(
        f"{path} has format {header['format']}, and this release reads up to {FORMAT}. "
        "Upgrade linkpred-bench."
    )


def _unpacked(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Saved:
    ids = pd.Index(json.loads(arrays["node_ids"].tobytes()), dtype="str")
    parts: dict[str, Any] = {name: arrays.get(name) for name in _OF_DATASET}
    if any(parts[n] is not None and len(parts[n]) != len(ids) for n in ("node_type", "features")):
        raise ValueError
    # Assembling checks the node numbers, which compiled code will trust.
    dataset = assemble(
        header["name"],
        ids,
        relation_names=header["relation_names"],
        node_type_names=tuple(header["node_type_names"]),
        **parts,
    )
    listed = Schema(**header["schema"])  # JSON has no tuples
    scaling = tuple((column, shift, by) for column, shift, by in listed.feature_scaling)
    schema = replace(listed, classes=tuple(listed.classes), feature_scaling=scaling)
    state = {n.removeprefix("state/"): a for n, a in arrays.items() if n.startswith("state/")}
    return Saved(**header["run"], schema=schema, dataset=dataset, state=state)


def _as_bytes(value: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)
