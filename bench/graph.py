"""The edges a model may see, and the links it is asked about."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bench.errors import UserError
from bench.storage import digest

# Values of `Query.hidden` beside edge types.
HIDE_PAIR = -1
HIDE_NOTHING = -2

MAX_RELATIONS = 16_000  # edge types, reverses included, are 16-bit


def pair_keys(pairs: np.ndarray) -> np.ndarray:
    """One int64 for each unordered pair."""
    first, second = pairs[:, 0], pairs[:, 1]
    return np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)


def reverse_types(directed: np.ndarray) -> np.ndarray:
    """Each edge type as the other end sees it.

    Relation r has type r. Its reverse has a further type if it is directed, and else r again.
    """
    if len(directed) > MAX_RELATIONS:
        raise UserError(f"{len(directed):,} relations are over the limit of {MAX_RELATIONS:,}.")
    one_way = np.flatnonzero(directed)
    reverse = np.r_[np.arange(len(directed)), one_way]
    reverse[one_way] = len(directed) + np.arange(len(one_way))
    return reverse.astype(np.int16)


@dataclass(frozen=True, eq=False)
class Graph:
    """An immutable multigraph in CSR form, with every edge stored at both of its ends.

    Rows are sorted by neighbour and then by type, and hold no repeats and no self-loops.
    """

    indptr: np.ndarray  # [nodes + 1] int64
    indices: np.ndarray  # [entries] int32, the neighbour
    edge_type: np.ndarray  # [entries] int16, as seen from the row's node
    reverse_type: np.ndarray  # [types] int16
    edge_attribute: np.ndarray  # [types] int16; coarser than the type where a dataset says so
    node_type: np.ndarray | None = None  # [nodes] int16
    features: np.ndarray | None = None  # [nodes, width] float32

    @classmethod
    def from_edges(
        cls,
        num_nodes: int,
        pairs: np.ndarray,
        relations: np.ndarray | None = None,
        directed: np.ndarray | None = None,
        *,
        edge_attribute: np.ndarray | None = None,
        node_type: np.ndarray | None = None,
        features: np.ndarray | None = None,
    ) -> "Graph":
        """`pairs` [m, 2] with their `relations` [m]; `directed` has a flag for each relation."""
        reverse = reverse_types(np.zeros(1, bool) if directed is None else directed)
        types = len(reverse)
        if num_nodes**2 * types >= 2**63:
            raise UserError(f"{num_nodes:,} nodes with {types:,} edge types are over the limit.")
        pairs = np.asarray(pairs).reshape(-1, 2)
        kinds = np.zeros(len(pairs), np.int16) if relations is None else np.asarray(relations)

        # One sortable number per entry, built in place: large graphs leave no room for copies.
        keys = np.empty((2, len(pairs)), np.int64)
        for end, seen_as in enumerate((kinds, reverse[kinds])):
            keys[end] = pairs[:, end]
            keys[end] *= num_nodes
            keys[end] += pairs[:, 1 - end]
            keys[end] *= types
            keys[end] += seen_as
        keys[:, pairs[:, 0] == pairs[:, 1]] = -1
        entries = keys.reshape(-1)
        entries.sort()
        kept = run_starts(entries) & (entries >= 0)
        entries = entries if kept.all() else entries[kept]

        edge_type = np.empty(len(entries), np.int16)
        indices = np.empty(len(entries), np.int32)
        np.divmod(entries, types, out=(entries, edge_type), casting="unsafe")
        np.divmod(entries, max(num_nodes, 1), out=(entries, indices), casting="unsafe")
        indptr = np.r_[0, np.cumsum(np.bincount(entries, minlength=num_nodes))]
        attribute = np.arange(types) if edge_attribute is None else edge_attribute
        return cls(
            indptr, indices, edge_type, reverse, attribute.astype(np.int16), node_type, features
        )

    @property
    def num_nodes(self) -> int:
        return len(self.indptr) - 1

    @property
    def num_edge_types(self) -> int:
        return len(self.reverse_type)

    @property
    def degree(self) -> np.ndarray:
        """How many distinct neighbours each node has."""
        return self.simple._row_lengths

    @cached_property
    def largest_degree(self) -> int:
        return int(self.degree.max(initial=0))

    def neighbours(self, node: int) -> np.ndarray:
        """A node's distinct neighbours, ascending."""
        simple = self.simple
        return simple.indices[simple.indptr[node] : simple.indptr[node + 1]]

    def owners(self) -> np.ndarray:
        """The node whose row holds each entry."""
        return np.repeat(np.arange(self.num_nodes, dtype=np.int32), self._row_lengths)

    @property
    def simple(self) -> "Graph":
        """The same graph with one untyped edge for each joined pair."""
        return self if self.num_edge_types == 1 else self._untyped

    def without(self, pairs: np.ndarray, hidden: np.ndarray | None = None) -> "Graph":
        """The graph less what `hidden` names on each pair: by default, all of its edges."""
        hidden = np.full(len(pairs), HIDE_PAIR) if hidden is None else hidden
        owners = self.owners()
        keys = pair_keys(np.column_stack([owners, self.indices]))
        gone = np.isin(keys, pair_keys(pairs[hidden == HIDE_PAIR]))
        if (typed := hidden >= 0).any():
            entries = (owners.astype(np.int64) * self.num_nodes + self.indices) * len(
                self.reverse_type
            ) + self.edge_type
            head, tail = pairs[typed].astype(np.int64).T
            kind = hidden[typed]
            for a, b, seen_as in ((head, tail, kind), (tail, head, self.reverse_type[kind])):
                gone |= np.isin(entries, (a * self.num_nodes + b) * self.num_edge_types + seen_as)
        return self._keeping(~gone)

    @cached_property
    def fingerprint(self) -> str:
        return digest(
            self.indptr, self.indices, self.edge_type, self.reverse_type, self.edge_attribute,
            self.node_type, self.features,
        )  # fmt: skip

    @cached_property
    def _row_lengths(self) -> np.ndarray:
        return np.diff(self.indptr)

    @cached_property
    def _untyped(self) -> "Graph":
        kept = self._keeping(run_starts(self.indices) | run_starts(self.owners()))
        one = np.zeros(1, np.int16)
        untyped = np.zeros_like(kept.edge_type)
        return replace(kept, edge_type=untyped, reverse_type=one, edge_attribute=one)

    def _keeping(self, kept: np.ndarray) -> "Graph":
        indptr = np.r_[0, np.cumsum(kept)][self.indptr]
        return replace(
            self, indptr=indptr, indices=self.indices[kept], edge_type=self.edge_type[kept]
        )


def run_starts(values: np.ndarray) -> np.ndarray:
    """Marks the first of each run of equal values."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


@dataclass(frozen=True, eq=False)
class Links:
    """Labelled examples. In an existence task, label 1 is a link and 0 a non-link."""

    pairs: np.ndarray  # [m, 2] int32
    labels: np.ndarray  # [m] int64
    groups: np.ndarray | None = None  # [m]; a positive is ranked among its group's negatives
    also_true: np.ndarray | None = None  # [m, classes] bool, the pair's other true classes

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, rows: np.ndarray | slice) -> "Links":
        columns = vars(self).items()
        return Links(**{name: column[rows] for name, column in columns if column is not None})


@dataclass(frozen=True, eq=False)
class Query:
    """What a model is asked about: pairs on a graph, without their labels."""

    graph: Graph
    pairs: np.ndarray  # [m, 2] int32
    hidden: np.ndarray  # [m] int16: HIDE_PAIR, HIDE_NOTHING, or the type from first to second

    @classmethod
    def about(cls, graph: Graph, pairs: np.ndarray) -> "Query":
        """Asks about pairs with every edge between their two nodes hidden."""
        pairs = np.ascontiguousarray(pairs, np.int32).reshape(-1, 2)
        return cls(graph, pairs, np.full(len(pairs), HIDE_PAIR, np.int16))

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, rows: np.ndarray | slice) -> "Query":
        return Query(self.graph, self.pairs[rows], self.hidden[rows])

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.graph.fingerprint, self.pairs, self.hidden)
