"""From tables of links and nodes to a Dataset."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bench.datasets.assembly import assemble
from bench.datasets.own.checks import check_guesses, mention_case
from bench.datasets.own.folders import Piece
from bench.datasets.own.grid import shown
from bench.datasets.own.links import ENDS, LinkTable, read_links
from bench.datasets.own.meaning import Meaning, directions, interpret
from bench.datasets.own.nodes import Nodes, read_nodes
from bench.datasets.own.numbering import (
    Numbering,
    qualified,
    respelt,
    respelt_rows,
    usual_spellings,
)
from bench.datasets.own.values import classes, join
from bench.errors import UserError
from bench.options import Reading
from bench.tasks.dataset import Dataset

log = logging.getLogger(__name__)

MAX_TYPES = 1000


@dataclass(frozen=True)
class Source:
    """One graph: the training graph, or an inductive test graph."""

    name: str
    pieces: Sequence[Piece]
    nodes: Any = None


@dataclass(frozen=True, eq=False)
class _Numbered:
    name: str
    numbering: Numbering
    pairs: np.ndarray
    meaning: Meaning
    dropped: Counter[str]
    types: pd.Categorical | None = None  # for each node
    features: np.ndarray | None = None


def build(sources: Sequence[Source], reading: Reading) -> Dataset:
    """The first source's Dataset, with the second, if any, as its test graph."""
    graphs = [_numbered(source, reading) for source in sources]
    for at, source in enumerate(sources):
        if source.nodes is not None:
            graphs[at] = _with_nodes(
                graphs, at, read_nodes(source.nodes, reading, graphs[at].numbering)
            )

    relations, relation_names = _shared(graphs, [g.meaning.relations for g in graphs], "relation")
    types, type_names = _shared(graphs, [graph.types for graph in graphs], "node type")
    if len(type_names) > MAX_TYPES:
        raise UserError(f"{len(type_names):,} node types are over the limit of {MAX_TYPES:,}.")
    if len({None if g.features is None else g.features.shape[1] for g in graphs}) > 1:
        raise UserError(f"{graphs[0].name} and its test graph need the same node features.")
    links = [g.pairs if g.meaning.is_link.all() else g.pairs[g.meaning.is_link] for g in graphs]
    directed: Any = bool(reading.directed)
    if reading.directed is None and not graphs[0].meaning.are_classes:
        directed = directions(list(zip(links, relations, strict=True)), relation_names)

    datasets: list[Dataset] = []
    for graph, pairs, relation, node_type in zip(graphs, links, relations, types, strict=True):
        is_link, part = graph.meaning.is_link, graph.meaning.part
        supplied, ids = not is_link.all(), graph.numbering.ids
        if reading.ignore_case and datasets:  # so that training can't keep a test pair
            ids = respelt(ids, datasets[0].node_ids)
        dataset = assemble(
            graph.name,
            ids,
            pairs,
            relation,
            relation_names or ("link",),
            directed,
            part=None if part is None else part[is_link],
            time=graph.meaning.time,
            non_links=graph.pairs[~is_link] if supplied else None,
            non_link_part=part[~is_link] if supplied and part is not None else None,
            dropped=graph.dropped,
            node_type=node_type,
            node_type_names=type_names,
            features=graph.features,
            protocol={"task": "existence"} if supplied and relation_names else {},
        )
        datasets.append(dataset)
    return replace(datasets[0], test_dataset=datasets[1]) if datasets[1:] else datasets[0]


def _numbered(source: Source, reading: Reading) -> _Numbered:
    tables = [read_links(piece.source, reading) for piece in source.pieces]
    check_guesses(tables)
    kinds = next((links.kinds for links in tables if links.kinds), ())
    tables = [links.between(kinds) for links in tables]
    meaning = interpret(tables, source.pieces, reading)
    ids = [join([links.ids(end) for links in tables]) for end in ENDS]
    if reading.ignore_case:
        usual = usual_spellings(join(ids))
        ids = [respelt_rows(end, usual) for end in ids]
    dropped = sum((links.table.dropped for links in tables), Counter[str]())

    numbering = Numbering.of([end.categories for end in ids])
    pairs = numbering.pairs(ids)
    if reading.ignore_case is None:
        mention_case(source.name, numbering.ids)
    if (types := _end_types(tables)) is None:
        return _Numbered(source.name, numbering, pairs, meaning, dropped)
    if (node_types := _one_type_each(pairs, types, numbering)) is None:
        ids = [qualified(kind, end) for kind, end in zip(types, ids, strict=True)]
        numbering = Numbering.of([end.categories for end in ids], qualified=True)
        pairs = numbering.pairs(ids)
        node_types = _one_type_each(pairs, types, numbering)
        log.warning(
            "%s: nodes of different types share ids, so each id has its type before it, as in %s. "
            "If equal ids are one node, give --columns without the types.",
            source.name,
            shown(numbering.ids[0]),
        )
    return _Numbered(source.name, numbering, pairs, meaning, dropped, node_types)


def _end_types(tables: Sequence[LinkTable]) -> list[pd.Categorical] | None:
    """The type of each row's source and target."""
    given = [types for end in ENDS for links in tables if (types := links.types(end)) is not None]
    if not given:
        return None
    if lacking := [links for links in tables if any(links.types(end) is None for end in ENDS)]:
        raise UserError(
            f"{lacking[0].table.grid.name} needs a source_type and a target_type column, since "
            "other ends have types. --columns can skip them all with _."
        )
    types = classes(join(given), "node type")
    return [types[: len(types) // 2], types[len(types) // 2 :]]


def _one_type_each(
    pairs: np.ndarray, types: list[pd.Categorical], numbering: Numbering
) -> pd.Categorical | None:
    codes = np.zeros(len(numbering.ids), types[0].codes.dtype)
    for nodes, kinds in zip(pairs.T, types, strict=True):
        codes[nodes] = kinds.codes
    if any(
        (codes[nodes] != kinds.codes).any() for nodes, kinds in zip(pairs.T, types, strict=True)
    ):
        return None
    return pd.Categorical.from_codes(codes, types[0].categories)


def _with_nodes(graphs: Sequence[_Numbered], at: int, nodes: Nodes) -> _Numbered:
    """Nodes that only the table has join the graph, unless they could be the other graph's."""
    graph = graphs[at]
    linked, listed = graph.numbering, Numbering(nodes.ids)
    if len(missing := linked.ids[listed.find(linked.ids) < 0]):
        raise UserError(
            f"{nodes.name} has no row for {len(missing):,} of the {len(linked.ids):,} nodes in "
            f"{graph.name}, such as {shown(missing[0])}. Its ids look like {shown(nodes.ids[0])}."
        )
    numbering, types = linked, graph.types
    if len(graphs) == 1 and (nodes.types is not None or types is None):
        numbering = Numbering.of([linked.ids, nodes.ids], linked.qualified)
    rows = listed.find(numbering.ids)
    return replace(
        graph,
        numbering=numbering,
        pairs=numbering.find(linked.ids)[graph.pairs],
        types=types if nodes.types is None else nodes.types[rows],
        features=None if nodes.features is None else nodes.features[rows],
    )


def _shared(
    graphs: Sequence[_Numbered], columns: Sequence[pd.Categorical | None], what: str
) -> tuple[list[Any], tuple[str, ...]]:
    """Each graph's values in one numbering, and their names."""
    given = [column for column in columns if column is not None]
    if not given:
        return list(columns), ()
    if len(given) < len(columns):
        raise UserError(f"Only one of {graphs[0].name} and {graphs[1].name} has {what}s.")
    joined = classes(join(given), what) if given[1:] else given[0]
    codes = np.split(joined.codes.astype(np.int16), [len(given[0])])
    return codes[: len(given)], tuple(joined.categories)
