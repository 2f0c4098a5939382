"""WN18, WN18RR and FB15k-237: directed triples in three files."""

import csv
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bench.datasets.assembly import assemble
from bench.datasets.caching import cached_dataset
from bench.datasets.damage import reading_errors
from bench.datasets.fetching import Remote, locate
from bench.tasks.dataset import Dataset

UPSTREAM = "https://raw.githubusercontent.com/villmow/datasets_knowledge_embedding/master"
FOLDERS = {"wn18": "WN18/original", "wn18rr": "WN18RR/original", "fb15k-237": "FB15k-237"}
CHECKSUMS = {
    "wn18": {
        "train.txt": "1bcaff005ba0a5cdd9f9f9982812ac9a0750a84989b4335a50e4c93e13d158c0",
        "valid.txt": "86cf1437161c5982b9a9ef26d5f8400161a700aa4b3350a6c347d508369a9cc6",
        "test.txt": "ab06e417090ba904b98796d72fa72c3a5d00241639a849859b2b458074e16ba6",
        "entity2id.txt": "a0e127ef59529a4662dbf5f12b1278efbcab9d4636eb80e5828a75311ebbb427",
        "relation2id.txt": "b0f326f55f4c4ca403e97e97c495e93627bea3fb8f08b9592afd31ef5bcf9752",
    },
    "wn18rr": {
        "train.txt": "038612e783c215ee5f3ca9fbfca27b8d0739be1028fe4ee7c174aecf0b83d5df",
        "valid.txt": "453ce7202afa58094a04d2b1560ee2b02660f1c260b32ce6651c8ccedd1028ab",
        "test.txt": "0383bceaaa1096cf3c03ec021ed0048068e2355dbfc0239b292cefdac821cec5",
    },
    "fb15k-237": {
        "train.txt": "61099230e4439f90885ca9767739e31e8e32f54736fa1c35952b27997bc7c08a",
        "valid.txt": "749cbe9d923bac7b9354da5614ecfed2e0220256d442c3e04a6b303db1f273d9",
        "test.txt": "e2e35e8e6113de220140b6f44dc71a5207b0fc6872d575e874aefe13259b655b",
    },
}
# AM-DGCNN's link counts, and a validation set, which it lacks.
LINKS = {"train_links": 13_000, "valid_links": 2_000, "test_links": 4_000}

# The entities, the relations' names, and each split's rows of head, tail and relation.
Numbered = tuple[pd.Index, pd.Index, list[np.ndarray]]


def wn18(folder: Path | None = None) -> Dataset:
    return _load("wn18", folder, _read_numbered, LINKS)


def wn18rr(folder: Path | None = None) -> Dataset:
    return _load("wn18rr", folder, _read_named, {})


def fb15k237(folder: Path | None = None) -> Dataset:
    return _load("fb15k-237", folder, _read_named, {})


def _load(
    name: str,
    folder: Path | None,
    number: Callable[[list[Path]], Numbered],
    protocol: Mapping[str, Any],
) -> Dataset:
    remotes = [
        Remote(file, f"{UPSTREAM}/{FOLDERS[name]}/{file}", checksum)
        for file, checksum in CHECKSUMS[name].items()
    ]
    files = locate(name, remotes, folder)

    def read() -> Dataset:
        entities, relations, splits = number(files)
        rows = np.concatenate(splits)
        part = np.repeat(range(3), [len(split) for split in splits])
        return assemble(
            name, entities, rows[:, :2], rows[:, 2], list(relations), directed=True,
            part=part, protocol=protocol,
        )  # fmt: skip

    return cached_dataset(files, name, read)


def _read_numbered(files: list[Path]) -> Numbered:
    entities, relations = map(_read_names, files[3:])
    splits = []
    for path in files[:3]:
        with reading_errors(path):
            rows = _read_counted(path, 3).astype(np.int64)
            if ((rows < 0) | (rows >= (len(entities), len(entities), len(relations)))).any():
                raise ValueError("it uses a number that has no name")
        splits.append(rows)
    return entities, relations, splits


def _read_names(path: Path) -> pd.Index:
    with reading_errors(path):
        names, numbers = _read_counted(path, 2).T
        if sorted(numbers := numbers.astype(np.int64)) != list(range(len(names))):
            raise ValueError("its numbers don't count up from 0")
    return pd.Index(names[np.argsort(numbers)], dtype="str")


def _read_counted(path: Path, width: int) -> np.ndarray:
    """The rows under a line that says how many there are."""
    count = int(pd.read_csv(path, header=None, nrows=1, dtype=str).iat[0, 0])
    rows = _read_rows(path, width, r"\s+", skip=1)
    if len(rows) != count:
        raise ValueError(f"it announces {count:,} rows and holds {len(rows):,}")
    return rows


def _read_named(files: list[Path]) -> Numbered:
    splits = []
    for path in files:
        with reading_errors(path):
            splits.append(_read_rows(path, 3, "\t"))
    rows = np.concatenate(splits)
    ends, entities = pd.factorize(rows[:, ::2].ravel())
    kinds, relations = pd.factorize(rows[:, 1], sort=True)
    numbered = np.column_stack([ends.reshape(-1, 2), kinds])
    cuts = np.cumsum([len(split) for split in splits[:-1]])
    return pd.Index(entities, dtype="str"), pd.Index(relations), np.split(numbered, cuts)


def _read_rows(path: Path, width: int, separator: str, skip: int = 0) -> np.ndarray:
    rows = pd.read_csv(
        path, sep=separator, header=None, skiprows=skip, dtype=object, na_filter=False,
        quoting=csv.QUOTE_NONE,
    ).to_numpy()  # fmt: skip
    if rows.shape[1] != width or (rows == "").any():
        raise ValueError(f"each row needs {width} fields")
    return rows
