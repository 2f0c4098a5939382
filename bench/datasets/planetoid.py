"""Cora, CiteSeer and PubMed, from the pickles of Yang et al. (2016)."""

import pickle
from collections import defaultdict
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from bench.datasets.assembly import assemble
from bench.datasets.caching import cached_dataset
from bench.datasets.damage import reading_errors
from bench.datasets.fetching import Remote, find, locate
from bench.errors import UserError
from bench.tasks.dataset import Dataset

UPSTREAM = "https://github.com/kimiyoung/planetoid/raw/master/data"
# The papers' topics, in upstream's other files, are neither inputs nor node types.
CHECKSUMS = {
    "cora": {
        "graph": "58f13302f39dde8852dad6fe6d15b89b077b6d7f837626bce671ef80344b383d",
        "allx": "9419ba2f26f5c35243db64aba110e0f35a04851609e0dc5433450676ca6b8543",
        "tx": "b9afbaa4a400df991f6f02ef677e1e44da55ffc04801fd02f9e673987829226a",
        "test.index": "297ce89af2b51a6a194181c7dbe1796c6a1cf9cd9349a88383b1b1e227867875",
    },
    "citeseer": {
        "graph": "d79a4ef9d3e7169aee8946145f6b7306e35bc79bffad26346cfb94e10e9912a7",
        "allx": "2ac30345d95c9ec933a817ee0bdd6a5f077f8c184a20e696910192d534414668",
        "tx": "539a8906a2da97628d212f2fdd668c109a8b3f0d36574b59e5d3fd5b5303da21",
        "test.index": "2af990671580b6b2df5d158d1038f8292e30c9cd821b5453f399659b25b723d4",
    },
    "pubmed": {
        "graph": "5b89f0036ca22909471f1e6558eb42fa06e0c730a577bde5b058b40638f81dc9",
        "allx": "git:3b86bccf08111c37c632a9dd8ab63db25ea76361",
        "tx": "4eb5f5d0f30f26497eb0ac6ac9719d09c67e284f1ed0385c93f3ef27a671da3d",
        "test.index": "b101d421688bbaecbd82e8a18f1e282378d6830f3a37666f28ebc47f844341b5",
    },
}
# PaGNN's split. It is also AM-DGCNN's 80/20, with the validation links taken from the 80.
PROTOCOL = {"split": "75/5/20"}


def cora(folder: Path | None = None) -> Dataset:
    return _load("cora", folder)


def citeseer(folder: Path | None = None) -> Dataset:
    return _load("citeseer", folder)


def pubmed(folder: Path | None = None) -> Dataset:
    return _load("pubmed", folder)


def _load(name: str, folder: Path | None) -> Dataset:
    if folder and (edges := find(folder, "edges.csv")):
        return cached_dataset([edges], name, lambda: _read_edge_list(name, edges))
    remotes = [
        Remote(f"ind.{name}.{kind}", f"{UPSTREAM}/ind.{name}.{kind}", checksum)
        for kind, checksum in CHECKSUMS[name].items()
    ]
    files = locate(name, remotes, folder)
    for remote, path in zip(remotes[:3], files, strict=False) if folder else ():
        if not remote.is_at(path):
            raise UserError(
                f"{path} is not the published file, and no other pickle is ever opened. "
                "Give the graph as edges.csv, with the columns source and target."
            )
    return cached_dataset(files, name, lambda: _read_pickles(name, *files))


def _read_pickles(name: str, graph: Path, first: Path, rest: Path, rest_index: Path) -> Dataset:
    neighbours = _unpickle(graph)
    heads = np.repeat(list(neighbours), [len(row) for row in neighbours.values()])
    pairs = np.column_stack([heads, np.fromiter(chain(*neighbours.values()), np.int64)])
    leading, trailing = _dense(_unpickle(first)), _dense(_unpickle(rest))
    # Fifteen of CiteSeer's papers are in neither matrix, and keep rows of zeros.
    features = np.zeros((len(neighbours), leading.shape[1]), np.float32)
    features[: len(leading)] = leading
    with reading_errors(rest_index):
        features[np.loadtxt(rest_index, np.int64)] = trailing
    return assemble(name, pd.RangeIndex(len(features)), pairs, features=features, protocol=PROTOCOL)


def _read_edge_list(name: str, path: Path) -> Dataset:
    with reading_errors(path):
        rows = pd.read_csv(path, usecols=["source", "target"], dtype=np.int64)
    ends, node_ids = pd.factorize(rows.to_numpy().ravel(), sort=True)
    return assemble(name, pd.Index(node_ids), ends, protocol=PROTOCOL)


class _Matrix(SimpleNamespace):
    """Takes the state of a CSR matrix, whose class has moved since it was pickled."""


def _dense(matrix: _Matrix) -> np.ndarray:
    dense = np.zeros(matrix._shape, np.float32)
    dense[np.repeat(range(len(dense)), np.diff(matrix.indptr)), matrix.indices] = matrix.data
    return dense


class _DataOnly(pickle.Unpickler):
    """Knows the few types that these files hold, by their names under Python 2."""

    def find_class(self, module: str, name: str) -> Any:
        known = {
            "csr_matrix": _Matrix, "defaultdict": defaultdict, "list": list, "dtype": np.dtype,
            "ndarray": np.ndarray, "_reconstruct": np.empty(0).__reduce__()[0],
        }  # fmt: skip
        if name not in known:
            raise ValueError(f"it holds {module}.{name}, which is not data")
        return known[name]


def _unpickle(path: Path) -> Any:
    with reading_errors(path), path.open("rb") as file:
        return _DataOnly(file, encoding="latin1").load()
