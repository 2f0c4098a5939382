"""ogbl-collab and ogbl-biokg (Hu et al. 2020).

ogb's dataset classes prompt, download over plain HTTP and unpickle freely, so only its raw readers
are used.
"""

import io
import pickle
import sys
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from bench.datasets.assembly import assemble
from bench.datasets.caching import cached_dataset
from bench.datasets.damage import reading_errors
from bench.datasets.fetching import Remote, check_counts, fetch, supplied
from bench.errors import UserError
from bench.tasks.dataset import TEST, VALID, Dataset

UPSTREAM = "https://snap.stanford.edu/ogb/data/linkproppred"
# Upstream publishes no checksums.
COUNTS = {
    "collab": {
        "nodes": 235_868, "features": 128, "training rows": 1_179_052, "rows": 1_285_465,
        "non-links": 200_000,
    },
    "biokg": {"nodes": 93_773, "relations": 51, "training rows": 4_762_678, "rows": 5_088_434},
}  # fmt: skip
HELD_OUT = {VALID: "valid.pt", TEST: "test.pt"}  # train.pt repeats raw/
# AM-DGCNN's link counts. It draws about equally from each class.
BIOKG_PROTOCOL = {
    "split_by": "pair", "split": "70/10/20", "balance": True,
    "train_links": 1_300, "valid_links": 200, "test_links": 200,
}  # fmt: skip

Counted = tuple[Dataset, dict[str, int]]


def collab(folder: Path | None = None) -> Dataset:
    return _load("collab", folder, _read_collab)


def biokg(folder: Path | None = None) -> Dataset:
    return _load("biokg", folder, _read_biokg)


def import_ogb(module: str) -> ModuleType:
    """Imports part of ogb, which would otherwise ask the package index for its latest version."""
    sys.modules["outdated"] = None  # type: ignore[assignment]
    return import_module(f"ogb.{module}")


def _load(name: str, folder: Path | None, read: Callable[[Path], Counted]) -> Dataset:
    source = _source(name, folder)
    unpacked = source.is_dir()

    def build() -> Dataset:
        dataset, counts = read(source) if unpacked else _read_archive(name, source, read)
        if folder is None:
            check_counts(name, source, counts, COUNTS[name])
        return dataset

    files = [source]
    if unpacked:
        splits = [path for file in HELD_OUT.values() for path in source.glob(f"split/*/{file}")]
        files = sorted([*source.glob("raw/**/*.csv.gz"), *splits])
    layout = [path.relative_to(source).as_posix() for path in files]
    return cached_dataset(files, [name, folder is None, layout], build)


def _source(name: str, folder: Path | None) -> Path:
    """Upstream's archive, or the folder that it unpacks to."""
    archive = f"{name}.zip"
    if folder is None:
        if raw := supplied(name, "raw"):
            return raw.parent
        return fetch(name, [Remote(archive, f"{UPSTREAM}/{archive}", None)])[0]
    if (folder / "raw").is_dir():
        return folder
    if (folder / archive).is_file():
        return folder / archive
    raise UserError(f"{name}@{folder} needs raw/ or {archive} in that folder.")


def _read_archive(name: str, path: Path, read: Callable[[Path], Counted]) -> Counted:
    advice = f"Delete it, or replace it with {UPSTREAM}/{name}.zip."
    with tempfile.TemporaryDirectory() as scratch:
        with reading_errors(path, advice), zipfile.ZipFile(path) as archive:
            wanted = (".csv.gz", *HELD_OUT.values())
            archive.extractall(scratch, [f for f in archive.namelist() if f.endswith(wanted)])
        try:
            return read(Path(scratch, name))
        except UserError as error:
            raise UserError(f"{str(error).replace(scratch, str(path))} {advice}") from error


def _read_collab(root: Path) -> Counted:
    graph = _read_raw(root, "read_csv_graph_raw", "edge_year")
    pairs, years = [graph["edge_index"].T], [graph["edge_year"].ravel()]
    non_links = []
    for path, split in _read_splits(root / "split" / "time"):
        with reading_errors(path):
            pairs.append(split["edge"].reshape(-1, 2))
            years.append(split["year"].reshape(len(pairs[-1])))
            non_links.append(split["edge_neg"].reshape(-1, 2))
    features = graph["node_feat"]
    with reading_errors(root / "raw"):
        # ogb's reader would cut the edges short in silence.
        if not len(pairs[0]) == len(years[0]) == len(pd.read_csv(root / "raw/edge.csv.gz")) + 1:
            raise ValueError("its files' counts disagree")
        if features is not None and len(features) != graph["num_nodes"]:
            raise ValueError("not every node has features")

    official: dict[str, Any] = {}
    if non_links:
        # Upstream validates on the non-links that it tests on. We draw others for validation.
        for_validation, for_test = non_links
        official = {
            "part": _piece_numbers(pairs),
            "non_links": for_test,
            "non_link_part": np.full(len(for_test), TEST),
            "dropped": {"validation non-links, which repeat the test's": len(for_validation)},
        }
    dataset = assemble(
        "collab", pd.RangeIndex(graph["num_nodes"]), np.concatenate(pairs),
        time=np.concatenate(years),
        features=None if features is None else np.ascontiguousarray(features, np.float32),
        protocol={"split_by": "pair", "split": "75/5/20"},
        **official,
    )  # fmt: skip
    width = 0 if features is None else features.shape[1]
    more = {"features": width, "non-links": sum(map(len, non_links))}
    return dataset, _counts(dataset, pairs) | more


def _read_biokg(root: Path) -> Counted:
    graph = _read_raw(root, "read_csv_heterograph_raw", "edge_reltype")
    types, sizes = zip(*graph["num_nodes_dict"].items(), strict=True)
    kinds = list(graph["edge_index_dict"])  # (head's type, relation, tail's type)
    names = [name for _, name, _ in kinds]
    by_relation = [ends.T for ends in graph["edge_index_dict"].values()]
    pairs, relations = [np.concatenate(by_relation)], [_piece_numbers(by_relation)]
    for path, split in _read_splits(root / "split" / "random"):
        with reading_errors(path):
            numbers = pd.Index([graph["edge_reltype"][kind].flat[0] for kind in kinds])
            relations.append(numbers.get_indexer(split["relation"]))
            pairs.append(np.column_stack([split["head"], split["tail"]]))
            if (relations[-1] < 0).any() or len(relations[-1]) != len(pairs[-1]):
                raise ValueError("its relations are not those of raw/")

    # Upstream numbers nodes within each type, and a relation fixes the types of both ends.
    relation, ends = np.concatenate(relations), np.concatenate(pairs)
    with reading_errors(root):
        end_types = np.array([(types.index(head), types.index(tail)) for head, _, tail in kinds])
        if ((ends < 0) | (ends >= np.take(sizes, end_types)[relation])).any():
            raise ValueError("a link names a node beyond its type's count")
    ends += np.cumsum([0, *sizes])[end_types][relation]
    directed = end_types[:, 0] != end_types[:, 1]  # the others are stored both ways

    targets = [name for head, name, tail in kinds if head == tail == "protein"]
    if not targets:
        raise UserError(f"{root} has no protein-protein relation.")
    node_ids = [f"{kind}:{n}" for kind, size in zip(types, sizes, strict=True) for n in range(size)]
    dataset = assemble(
        "biokg", pd.Index(node_ids), ends, relation, names, directed,
        part=_piece_numbers(pairs) if len(pairs) > 1 else None,
        node_type=np.repeat(np.arange(len(types), dtype=np.int16), sizes), node_type_names=types,
        protocol={"targets": ",".join(targets), **BIOKG_PROTOCOL},
    )  # fmt: skip
    return dataset, _counts(dataset, pairs)


def _read_raw(root: Path, reader: str, edge_file: str) -> dict[str, Any]:
    read = getattr(import_ogb("io.read_graph_raw"), reader)
    chatter = io.StringIO()
    with reading_errors(root / "raw"), redirect_stdout(chatter), redirect_stderr(chatter):
        try:
            return read(str(root / "raw"), additional_edge_files=[edge_file])[0]
        except (RuntimeError, AssertionError) as error:  # neither says what is wrong
            raise ValueError(error.__context__ or "its files' counts disagree") from error


def _read_splits(folder: Path) -> list[tuple[Path, dict[str, np.ndarray]]]:
    """The validation and test links, if they are there."""
    paths = [folder / file for file in HELD_OUT.values()]
    if not any(path.exists() for path in paths):
        return []
    return [(path, _read_split(path)) for path in paths]


def _read_split(path: Path) -> dict[str, np.ndarray]:
    """The columns that we use, through torch's loader for data alone, which runs no code."""
    import torch

    array, scalar = np.empty(0).__reduce__()[0], np.str_().__reduce__()[0]
    allowed: list[Any] = [np.ndarray, np.dtype, array, scalar]
    allowed += [type(np.dtype(code)) for code in "?bhilqfdU"]
    # Their names under numpy 1, which wrote the files.
    allowed += [(array, "numpy.core.multiarray._reconstruct")]
    allowed += [(scalar, "numpy.core.multiarray.scalar")]
    with reading_errors(path), torch.serialization.safe_globals(allowed):
        try:
            split = torch.load(path, weights_only=True)
        except pickle.UnpicklingError:  # whose advice is to switch the guard off
            split = None
        if not isinstance(split, dict):
            raise ValueError("it is not a table of plain arrays")
        used = split.keys() & {"edge", "edge_neg", "year", "head", "relation", "tail"}
        return {name: np.asarray(split[name]).astype(np.int64) for name in used}


def _piece_numbers(pieces: list[np.ndarray]) -> np.ndarray:
    """For each row of the pieces laid end to end, its piece's number."""
    return np.repeat(np.arange(len(pieces)), [len(piece) for piece in pieces])


def _counts(dataset: Dataset, pairs: list[np.ndarray]) -> dict[str, int]:
    return {
        "nodes": dataset.num_nodes,
        "relations": len(dataset.relation_names),
        "training rows": len(pairs[0]),
        "rows": sum(map(len, pairs)),
    }
