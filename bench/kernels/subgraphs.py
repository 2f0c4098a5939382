"""Enclosing subgraphs as flat arrays: how they are cut, merged and batched."""

import threading
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bench.graph import Graph, Query
from bench.kernels import cutting, merging
from bench.kernels.compiling import in_blocks, kernel
from bench.kernels.edges import Edges

Array = np.ndarray

# All nodes within the hops of either end; those on a path between the ends of at most one edge
# more than the hops; or those within the hops of both ends.
Neighbourhood = Literal["union", "intersection", "overlap"]

FAR = cutting.FAR


@dataclass(frozen=True, eq=False)
class Recipe:
    """Everything but the query that decides a subgraph."""

    hops: int
    neighbourhood: Neighbourhood
    cap: int  # new nodes in each hop
    seed: int  # of the sample, where the cap binds
    labels: Array  # [FAR + 1, FAR + 1]: a node's label, by its distances from the two ends
    edge_kinds: Array  # what a model sees of each edge type


@dataclass(frozen=True, eq=False)
class Batch:
    """Some subgraphs side by side, as one graph."""

    graph: Graph
    node_ptr: Array  # [subgraphs + 1]
    nodes: Array  # [rows], each row's node in the whole graph
    label: Array  # [rows]
    copies: Array  # [rows] float32, how many like nodes a row stands for
    edges: Edges

    def __len__(self) -> int:
        return len(self.node_ptr) - 1

    def ends(self) -> Edges:
        """Picks each subgraph's first end and then its second, unless the two were merged."""
        first = self.node_ptr[:-1]
        return Edges.picking(np.column_stack([first, first + (self.copies[first] == 1)]).ravel())

    def members(self) -> Edges:
        """Edges to each subgraph from all of its nodes."""
        return Edges.of(self.node_ptr, np.arange(len(self.nodes)), weight=self.copies)


@dataclass(frozen=True, eq=False)
class Subgraphs:
    """One subgraph for each link. Its first two nodes are the link's ends."""

    node_ptr: Array  # [links + 1] int64
    edge_ptr: Array  # [links + 1] int64
    nodes: Array  # int32
    label: Array  # uint16
    degree: Array  # int32: edges are grouped by target, this many for each node
    source: Array  # uint16, a position within the subgraph
    edge_kind: Array  # uint16, as seen from the source
    copies: Array  # uint16 for each node if merged, else empty
    count: Array  # uint32 for each edge if merged, else empty

    @classmethod
    def cut(cls, query: Query, recipe: Recipe, threads: int = 1) -> "Subgraphs":
        graph = query.graph
        adjacency = cutting.Adjacency(
            graph.indptr, graph.indices, graph.edge_type, graph.reverse_type
        )
        paths = {"union": 0, "intersection": recipe.hops + 1, "overlap": 2 * recipe.hops}
        pairs = np.ascontiguousarray(query.pairs, np.int32)
        hidden = np.ascontiguousarray(query.hidden, np.int16)
        shown_type = recipe.edge_kinds[graph.reverse_type].astype(np.uint16)
        labels = recipe.labels.astype(np.uint16)

        def block(rows: slice) -> tuple[Array, ...]:
            return cutting.cut(
                adjacency, pairs[rows], hidden[rows], recipe.hops, paths[recipe.neighbourhood],
                recipe.cap, recipe.seed, labels, shown_type, scratch_for(graph.num_nodes),
            )  # fmt: skip

        node_ptr, edge_ptr, *columns = _joined(in_blocks(block, len(query), threads), threads)
        nodes, label, degree, source, kind = columns
        unmerged = np.empty(0, np.uint16), np.empty(0, np.uint32)
        return cls(node_ptr, edge_ptr, nodes, label, degree, source, kind, *unmerged)

    def merged(self, graph: Graph, threads: int = 1) -> "Subgraphs":
        """The same subgraphs with like nodes merged. Nodes with features are all unlike."""
        if graph.features is not None:
            return self
        colours = self.label.astype(np.uint32)
        if graph.node_type is not None:
            colours |= graph.node_type[self.nodes].astype(np.uint32) << 16

        def block(rows: slice) -> tuple[Array, ...]:
            bounds = slice(rows.start, rows.stop + 1)
            offsets = self.node_ptr[bounds], self.edge_ptr[bounds]
            return merging.merge(*offsets, colours, self.degree, self.source, self.edge_kind)

        node_ptr, edge_ptr, *columns = _joined(in_blocks(block, len(self), threads), threads)
        rows, copies, degree, source, kind, count = columns
        nodes, label = self.nodes[rows], self.label[rows]
        return Subgraphs(node_ptr, edge_ptr, nodes, label, degree, source, kind, copies, count)

    def __len__(self) -> int:
        return len(self.node_ptr) - 1

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in vars(self).values())

    def batch(self, graph: Graph, links: Array) -> Batch:
        node_ptr, nodes, label, copies, *edges = _collate(links, *vars(self).values())
        return Batch(graph, node_ptr, nodes, label, copies, Edges(*edges))


def _joined(blocks: list[tuple[Array, ...]], threads: int) -> list[Array]:
    """The blocks' columns end to end, with the two leading columns of sizes as offsets."""
    ends = np.cumsum([[len(part) for part in block] for block in blocks], axis=0)
    columns = [np.empty(size, part.dtype) for size, part in zip(ends[-1], blocks[0], strict=True)]

    def copy(some: slice) -> None:
        for block, stops in zip(blocks[some], ends[some], strict=True):
            for column, part, stop in zip(columns, block, stops, strict=True):
                column[stop - len(part) : stop] = part

    in_blocks(copy, len(blocks), threads, size=4)
    return [np.r_[0, np.cumsum(sizes)] for sizes in columns[:2]] + columns[2:]


_per_thread = threading.local()


def scratch_for(num_nodes: int) -> cutting.Scratch:
    """Kept between calls, so that a link costs the same on a graph of any size."""
    if getattr(_per_thread, "size", -1) < num_nodes:
        _per_thread.size = num_nodes
        _per_thread.scratch = cutting.Scratch(
            np.zeros(num_nodes, np.int32),
            np.empty(num_nodes + 2, np.int32),
            np.empty((num_nodes + 2, 2), np.uint8),
        )
    return _per_thread.scratch


@kernel
def _collate(
    links: Array,
    node_ptr: Array,
    edge_ptr: Array,
    nodes: Array,
    label: Array,
    degree: Array,
    source: Array,
    kind: Array,
    copies: Array,
    count: Array,
) -> tuple[Array, Array, Array, Array, Array, Array, Array, Array]:
    starts, edges = np.zeros(len(links) + 1, np.uint32), 0
    for i, link in enumerate(links):
        starts[i + 1] = starts[i] + node_ptr[link + 1] - node_ptr[link]
        edges += edge_ptr[link + 1] - edge_ptr[link]
    rows = starts[-1]
    to_nodes, to_label = np.empty(rows, np.int32), np.empty(rows, np.uint32)
    to_copies, to_ptr = np.ones(rows, np.float32), np.zeros(rows + 1, np.uint32)
    to_source, to_kind = np.empty(edges, np.uint32), np.empty(edges, np.uint16)
    to_weight = np.ones(edges, np.float32)
    n = e = np.uint64(0)
    for i, link in enumerate(links):
        for row in range(np.uint64(node_ptr[link]), np.uint64(node_ptr[link + 1])):
            to_nodes[n], to_label[n] = nodes[row], label[row]
            to_ptr[n + np.uint64(1)] = to_ptr[n] + degree[row]
            if len(copies):
                to_copies[n] = copies[row]
            n += np.uint64(1)
        for edge in range(np.uint64(edge_ptr[link]), np.uint64(edge_ptr[link + 1])):
            to_source[e], to_kind[e] = starts[i] + source[edge], kind[edge]
            if len(count):
                to_weight[e] = count[edge]
            e += np.uint64(1)
    return starts, to_nodes, to_label, to_copies, to_ptr, to_source, to_kind, to_weight
