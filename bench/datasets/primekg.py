"""PrimeKG (Chandak et al. 2023), with AM-DGCNN's drug-disease task."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute, csv

from bench.datasets.assembly import assemble
from bench.datasets.caching import cached_dataset
from bench.datasets.damage import reading_errors
from bench.datasets.fetching import Remote, check_counts, find, locate, supplied
from bench.errors import UserError
from bench.tasks.dataset import Dataset

UPSTREAM = "https://dataverse.harvard.edu/api/access/datafile"
FILES = {
    "nodes.csv": ("6180617?format=original", "md5:7f9ab4109c54049e819ecd14e15a6038"),
    "edges.csv": ("6180616", "md5:5d4d211a22e88544b78fde2735e797bc"),
}
COUNTS = {"nodes": 129_375, "rows": 8_100_498, "relations": 30}  # for kg.csv, with no checksum

TARGETS = ("contraindication", "indication", "off-label use")
NEGATIVE = ("contraindication", "disease_phenotype_negative", "anatomy_protein_absent")
PROTOCOL = {"split": "70/10/20", "train_links": 6_000, "valid_links": 1_000, "test_links": 2_000}

_NUMBER, _WORD = pa.int32(), pa.dictionary(pa.int32(), pa.string())
_EDGE = {"relation": _WORD, "x_index": _NUMBER, "y_index": _NUMBER}


def primekg(folder: Path | None = None) -> Dataset:
    if joined := _joined_file(folder):
        check = folder is None
        return cached_dataset([joined], ["primekg", check], lambda: _read_joined(joined, check))
    remotes = [Remote(name, f"{UPSTREAM}/{at}", checksum) for name, (at, checksum) in FILES.items()]
    files = locate("primekg", remotes, folder)
    return cached_dataset(files, "primekg", lambda: _read_tables(*files))


def _joined_file(folder: Path | None) -> Path | None:
    """kg.csv, where it stands in place of the two tables."""
    if folder is None:
        return None if supplied("primekg", "edges.csv") else supplied("primekg", "kg.csv")
    if find(folder, "edges.csv"):
        return None
    alike = [*folder.glob("kg*.csv"), *folder.glob("kg*.csv.gz")]
    if found := find(folder, "kg.csv") or (len(alike) == 1 and alike[0]):
        return found
    raise UserError(f"primekg@{folder} needs nodes.csv and edges.csv, or kg.csv, in that folder.")


def _read_tables(nodes: Path, edges: Path) -> Dataset:
    table = _read_columns(nodes, node_index=_NUMBER, node_type=_WORD).to_pandas()
    types = table.set_index("node_index")["node_type"].sort_index()
    return _build(types, nodes, _read_columns(edges, **_EDGE), edges)


def _read_joined(path: Path, check: bool) -> Dataset:
    rows = _read_columns(path, **_EDGE, x_type=_WORD, y_type=_WORD)
    ends = [rows.select([f"{end}_index", f"{end}_type"]) for end in "xy"]
    nodes = pa.concat_tables(end.rename_columns(["node", "type"]) for end in ends)
    nodes = nodes.unify_dictionaries().group_by(nodes.column_names).aggregate([])
    types = nodes.to_pandas().set_index("node")["type"].sort_index()
    if check:
        found = {
            "nodes": len(types),
            "rows": len(rows),
            "relations": rows["relation"].to_pandas().nunique(),
        }
        check_counts("primekg", path, found, COUNTS)
    return _build(types, path, rows, path)


def _read_columns(path: Path, **columns: pa.DataType) -> pa.Table:
    options = csv.ConvertOptions(
        column_types=columns, include_columns=list(columns), null_values=[""],
        strings_can_be_null=True,
    )  # fmt: skip
    with reading_errors(path):
        table = csv.read_csv(path, convert_options=options)
        for name in columns:
            if table[name].null_count:
                row = compute.index(table[name].is_null(), True).as_py() + 1
                raise ValueError(f"row {row:,} under the header has no {name}")
    return table


def _build(types: pd.Series, nodes_file: Path, rows: pa.Table, edges_file: Path) -> Dataset:
    node_ids = types.index.rename(None)
    if node_ids.has_duplicates:
        raise UserError(f"{nodes_file} gives node {node_ids[node_ids.duplicated()][0]} twice.")
    pairs = np.empty((len(rows), 2), np.int32)
    for end, column in enumerate(("x_index", "y_index")):
        places = compute.index_in(rows[column], pa.array(node_ids, _NUMBER))
        if places.null_count:
            stray = rows[column].filter(places.is_null())[0]
            raise UserError(f"{edges_file} links node {stray}, which {nodes_file} lacks.")
        pairs[:, end] = places
    node_type, type_names = _codes(types)
    relations, names = _codes(rows["relation"].to_pandas())
    if not (targets := [name for name in TARGETS if name in names]):
        raise UserError(f"{edges_file} has no drug-disease link ({', '.join(TARGETS)}).")

    # Upstream stores every link both ways, so no relation is directed.
    return assemble(
        "primekg", node_ids, pairs, relations, names,
        node_type=node_type, node_type_names=type_names,
        relation_attribute=np.isin(names, NEGATIVE).astype(np.int16),
        protocol={"targets": ",".join(targets), **PROTOCOL},
        params={"neighbourhood": "intersection"},
    )  # fmt: skip


def _codes(words: pd.Series) -> tuple[np.ndarray, tuple[str, ...]]:
    """Numbers in alphabetical order, whatever the order of the rows."""
    rank, names = pd.factorize(words.cat.categories, sort=True)
    return rank.astype(np.int16)[words.cat.codes.to_numpy()], tuple(names)
