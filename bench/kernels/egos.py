"""Ego graphs as flat arrays, and the routes by which messages spread out and gather in them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bench.graph import Graph, Query
from bench.kernels import ego_cutting, ego_routing
from bench.kernels.edges import Edges
from bench.kernels.merging import factorize
from bench.kernels.subgraphs import scratch_for

Array = np.ndarray


def centres(query: Query) -> Array:
    """[links, 2, 2]: each end's node, and the neighbour that hiding the link costs it, or -1.

    An ego graph depends on nothing else about its link.
    """
    graph = query.graph
    pairs = np.ascontiguousarray(query.pairs, np.int32)
    hidden = np.ascontiguousarray(query.hidden, np.int16)
    severed = ego_cutting.severed(graph.indptr, graph.indices, graph.edge_type, pairs, hidden)
    return np.stack([pairs, np.where(severed[:, None], pairs[:, ::-1], -1)], axis=2)


class Step(NamedTuple):
    """One step of a broadcast. States are numbered: the inputs, then each step's results."""

    edges: Edges  # to the destinations, from the last step's results, or at first from the inputs
    inputs: Array  # the destinations' inputs
    before: Array  # their latest states


class Broadcast(NamedTuple):
    steps: list[Step]
    final: Array  # the distinct last states of the wanted rows
    ending: Array  # which of those each wanted row has


class Aggregation(NamedTuple):
    """The receivers' ego graphs as one graph, ordered by hop: the receivers come first."""

    layers: list[Edges]  # each reaches one hop less far than the one before
    rows: Array  # each node's row
    first: Edges  # to each node, from `own[its row]` and from any `sent[its row at the sender]`


@dataclass(frozen=True, eq=False)
class Egos:
    """Ego graphs side by side, each with its rows in order of hop.

    An edge joins rows at most one hop apart. The outermost rows list none: within `hops` steps,
    nothing can pass through them on its way to or from the centre.
    """

    graph: Graph
    hops: int
    node_ptr: Array  # [egos + 1] int64
    nodes: Array  # [rows] int32, each row's node in the whole graph
    hop: Array  # [rows] uint8
    degree: Array  # [rows] int32: neighbours in the whole graph, with the link hidden
    ptr: Array  # [rows + 1] uint32
    source: Array  # [edges] uint32, a row

    @classmethod
    def cut(
        cls,
        graph: Graph,
        centres: Array,
        hops: int,
        cap: int,
        seed: int,
        row_bytes: int = 0,
        most_bytes: float = math.inf,
    ) -> "Egos":
        """One for each of `centres` [m, 2], with at most `cap` nodes in a hop.

        It stops early once its edges, and its rows at `row_bytes` each, fill `most_bytes`.
        """
        simple, place = graph.simple, scratch_for(graph.num_nodes).place
        arrays = ego_cutting.cut(
            simple.indptr, simple.indices, np.ascontiguousarray(centres, np.int32), hops, cap,
            seed, row_bytes, float(most_bytes), place,
        )  # fmt: skip
        return cls(graph, hops, *arrays)

    def __len__(self) -> int:
        return len(self.node_ptr) - 1

    def part(self, start: int, stop: int) -> tuple["Egos", slice]:
        """Some consecutive ego graphs, and the rows that they have here."""
        node_ptr = self.node_ptr[start : stop + 1]
        first, last = int(node_ptr[0]), int(node_ptr[-1])
        rows, ptr = slice(first, last), self.ptr[first : last + 1]
        columns = self.nodes[rows], self.hop[rows], self.degree[rows]
        edges = ptr - ptr[0], self.source[ptr[0] : ptr[-1]] - first
        return Egos(self.graph, self.hops, node_ptr - first, *columns, *edges), rows

    def bridges(self, routes: Array) -> Array:
        """Flags the senders' rows that a receiver shares. `routes` [m, 2] is (sender, receiver)."""
        return ego_routing.shared_rows(self.node_ptr, self.nodes, routes, self._place())

    def broadcast(self, wanted: Array, inputs: Array, num_inputs: int) -> Broadcast:
        """The part of a broadcast from each centre on which the `wanted` rows' states depend.

        `inputs` (uint32) numbers each row's first state.
        """
        schedule = ego_routing.schedule(self.node_ptr, self.ptr, self.source, wanted, self.hops)
        state, steps, last = inputs.copy(), [], (0, num_inputs)
        for k in range(1, self.hops + 1):
            ptr, heard, *own = ego_routing.step(
                self.ptr, self.source, schedule, k, inputs, state, last
            )
            steps.append(Step(Edges.of(ptr, heard), *own))
            last = last[1], last[1] + len(ptr) - 1
        final = state[wanted]
        ending, first = factorize(final)
        return Broadcast(steps, final[first], ending)

    def aggregation(self, routes: Array, own: Array, sent: Array) -> Aggregation:
        """`own` and `sent` number two values for each row; `sent` is empty if nothing is sent."""
        starts, rows, ptr, source, *first = ego_routing.by_hop(
            self.node_ptr, self.nodes, self.hop, self.ptr, self.source, routes, own, sent,
            self.hops, self._place(),
        )  # fmt: skip
        layers = [Edges.of(ptr[: stop + 1], source[: ptr[stop]]) for stop in starts[-2:0:-1]]
        return Aggregation(layers, rows, Edges.of(*first))

    def _place(self) -> Array:
        return scratch_for(self.graph.num_nodes).place
