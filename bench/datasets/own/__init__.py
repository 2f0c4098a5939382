"""The user's own graph, from files or from Python."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bench.datasets.caching import cached_dataset
from bench.datasets.own.building import Source, build
from bench.datasets.own.checks import check_guesses
from bench.datasets.own.folders import Piece, mention_neighbours, pieces
from bench.datasets.own.formats import checked_file, existing
from bench.datasets.own.links import ENDS, read_links
from bench.datasets.own.numbering import Numbering, qualified, respelt_rows
from bench.datasets.own.objects import as_tables
from bench.options import Reading
from bench.tasks.dataset import Dataset

__all__ = ["read", "read_pairs"]


def read(source: Any, reading: Reading | None = None) -> Dataset:
    """A file, a folder of splits, a DataFrame, an array, a networkx graph or a PyG `Data`."""
    reading = reading or Reading()
    graphs = [as_tables(source)]
    if reading.test_graph is not None:
        graphs.append(as_tables(reading.test_graph))
    if reading.directed is None:
        reading = replace(reading, directed=graphs[0].directed)
    sources = [
        _source(graph.links, graph.nodes if reading.nodes is None else reading.nodes)
        for graph in graphs
    ]
    if _is_path(source) and existing(source).is_dir():
        mention_neighbours(
            existing(source), nodes=reading.nodes is not None, test_graph=len(graphs) > 1
        )

    tables = [piece.source for graph in sources for piece in graph.pieces]
    tables += [graph.nodes for graph in sources if graph.nodes is not None]
    if not all(map(_is_path, tables)):
        return build(sources, reading)
    settings = repr((sources, reading))
    files = [checked_file(table) for table in tables]
    return cached_dataset(files, settings, lambda: build(sources, reading))


def read_pairs(
    source: Any, reading: Reading | None = None, known: pd.Index | None = None
) -> pd.DataFrame:
    """The `source` and `target` ids of every row, in order and as written, indexed by line.

    `known`, a graph's ids, helps to tell a header from a pair. Where they have their types before
    them, as in user:1, so will these.
    """
    reading = reading or Reading()
    links = read_links(as_tables(source).links, reading, only_ends=True)
    known = None if known is None else known.astype("str")
    check_guesses([links], known)
    columns = {}
    for end in ENDS:
        ids, types = links.ids(end), links.types(end)
        if known is not None and types is not None:
            typed = qualified(types, ids)
            ids = typed if (Numbering(known).find(typed.categories) >= 0).any() else ids
        if known is not None and reading.ignore_case:
            ids = respelt_rows(ids, known)
        columns[end] = ids.categories.array.take(ids.codes.astype(np.intp))
    return pd.DataFrame(columns, pd.Index(links.columns["source"].lines, name="line"))


def _source(links: Any, nodes: Any) -> Source:
    if isinstance(links, pd.DataFrame):
        return Source(links.attrs.get("name", "DataFrame"), [Piece(links)], nodes)
    path = existing(links)
    return Source(str(path), pieces(path), nodes)


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)
