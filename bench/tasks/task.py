"""A task: three splits, each with its links and the graph on which they are scored."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from bench.graph import HIDE_NOTHING, Graph, Links, Query, pair_keys
from bench.storage import digest

Scaling = tuple[tuple[int, float, float], ...]  # (column, shift, divisor)


@dataclass(frozen=True)
class Schema:
    """The shape of a task: all that a model needs to size itself."""

    classes: tuple[str, ...]
    existence: bool
    num_nodes: int
    num_edge_types: int
    num_edge_attributes: int
    num_node_types: int  # 0 if nodes have none
    num_features: int  # 0 if nodes have none
    train_links: int = 0  # how many examples training has, if that is known
    inductive: bool = False  # test links touch nodes that training never saw
    random_negatives: bool = False  # training's are neither hard nor supplied by the data
    feature_scaling: Scaling = ()  # already applied to the task's graphs


@dataclass(frozen=True, eq=False)
class Split:
    """Labelled links, their graph, and what to hide of it around each link."""

    graph: Graph
    links: Links
    hidden: np.ndarray  # as `Query.hidden`; never an edge type outside the training split

    @cached_property
    def query(self) -> Query:
        return Query(self.graph, self.links.pairs, self.hidden)

    def fold(self, index: int, count: int) -> "Split":
        """One of `count` disjoint shares of the links, on a graph that holds none of them."""
        # Folds go by pair, so that all of a pair's examples leave the graph together.
        _, pair = np.unique(pair_keys(self.links.pairs), return_inverse=True)
        fold_of_pair = np.random.default_rng(0).permutation(pair.max(initial=0) + 1) % count
        rows = np.flatnonzero(fold_of_pair[pair] == index)
        graph = self.graph.without(self.links.pairs[rows], self.hidden[rows])
        return Split(graph, self.links[rows], np.full(len(rows), HIDE_NOTHING, np.int16))


@dataclass(frozen=True, eq=False)
class Task:
    """Link existence is the two-class case of link classification."""

    dataset: str
    schema: Schema
    protocol: Mapping[str, Any]  # JSON values: every choice as resolved, shown beside each score
    train: Split
    valid: Split
    test: Split
    params: Mapping[str, Any] = field(default_factory=dict)  # the dataset's, for models
    node_kind: np.ndarray | None = None  # [nodes]; links and negatives join the same kinds

    @property
    def sizes(self) -> dict[str, int]:
        return {name: len(getattr(self, name).links) for name in ("train", "valid", "test")}

    @cached_property
    def fingerprint(self) -> str:
        splits = (self.train, self.valid, self.test)
        return digest(
            self.dataset,
            asdict(self.schema),
            dict(self.protocol),
            [[split.query.fingerprint, digest(*vars(split.links).values())] for split in splits],
        )
