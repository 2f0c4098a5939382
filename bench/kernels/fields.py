"""Receptive fields: the sampled part of a graph that decides some nodes' embeddings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bench.graph import Graph
from bench.kernels.compiling import kernel, mix
from bench.kernels.edges import Edges

Array = np.ndarray


@dataclass(frozen=True, eq=False)
class Field:
    """Nodes in order of their distance from those asked about, which come first."""

    nodes: Array  # [reached] uint32, the graph's numbers
    degree: Array  # [reached] int64, in the whole graph
    rows: Array  # [asked] uint32, where each node asked about stands in `nodes`
    within: Array  # [hops + 1], how many nodes are at most that far
    edges: Edges  # into all but the farthest nodes

    def layers(self, edges: Edges | None = None) -> list[Edges]:
        """The edges of each layer in turn. Each updates one ring of nodes fewer than the last."""
        edges = edges or self.edges
        return [
            Edges(
                edges.ptr[: targets + 1], edges.source[:end], edges.type[:end], edges.weight[:end]
            )
            for targets in self.within[-2::-1]
            for end in [edges.ptr[targets]]
        ]

    def convolutions(self) -> list[Edges]:
        """`layers` with a GCN's self-loops and weights. A sample stands for its whole row."""
        ptr, source, weight = _normalised(self.edges.ptr, self.edges.source, self.degree)
        return self.layers(Edges.of(ptr, source, weight=weight))


@dataclass(frozen=True, eq=False)
class Sampler:
    """Gives each node at most `fanout` of its neighbours, chosen by the node and the seed alone."""

    graph: Graph
    fanout: int
    seed: int

    def around(self, asked: Array, hops: int) -> Field:
        simple = self.graph.simple
        nodes, rows, within, ptr, source = _spread(
            simple.indptr, simple.indices, np.ascontiguousarray(asked, np.uint32).ravel(),
            hops, self.fanout, self.seed, self._scratch,
        )  # fmt: skip
        return Field(nodes, self.graph.degree[nodes], rows, within, Edges.of(ptr, source))

    @cached_property
    def _scratch(self) -> Array:
        """Kept between calls, so that a field's cost doesn't grow with the graph."""
        return np.zeros(self.graph.num_nodes, np.uint32)


@kernel
def _spread(
    indptr: Array, indices: Array, asked: Array, hops: int, fanout: int, seed: int, rank: Array
) -> tuple[Array, Array, Array, Array, Array]:
    """Breadth-first search. `rank` counts reached nodes from 1, and is left as zeros."""
    nodes, within = np.empty(0, np.uint32), np.zeros(hops + 1, np.int64)
    ptr, source, rows = np.zeros(1, np.uint32), np.empty(0, np.uint32), asked.copy()
    found = rows
    for hop in range(hops + 1):
        if hop:
            ends, found = _sample(indptr, indices, nodes[len(ptr) - 1 :], fanout, seed)
            ptr = np.concatenate((ptr, ptr[-1] + ends))
        count = np.uint32(len(nodes))
        nodes = np.concatenate((nodes, found))  # room for all, should they be new
        for place, node in enumerate(found):  # with no branch, which would be mispredicted
            nodes[count], is_new = node, np.uint32(rank[node] == 0)
            count = np.uint32(count + is_new)
            rank[node] += is_new * count
            found[place] = rank[node] - 1
        nodes = nodes[:count]
        within[hop] = len(nodes)
        if hop:
            source = np.concatenate((source, found))
    for node in nodes:
        rank[node] = 0
    return nodes, rows, within, ptr, source


@kernel
def _sample(
    indptr: Array, indices: Array, nodes: Array, fanout: int, seed: int
) -> tuple[Array, Array]:
    """The nodes' sampled rows, end to end. A long row gives one entry of each of its strata."""
    ends, total = np.empty(len(nodes), np.uint32), 0
    for place, node in enumerate(nodes):
        total += min(indptr[node + 1] - indptr[node], fanout)
        ends[place] = total
    found = np.empty(total, np.uint32)
    at = np.uint64(0)
    for node in nodes:
        start, stop = np.uint64(indptr[node]), np.uint64(indptr[node + 1])
        size = np.int64(stop - start)
        if size <= fanout:
            for entry in range(start, stop):
                found[at] = indices[entry]
                at += np.uint64(1)
            continue
        # The strata start at a random entry and wrap around, which gives all an equal chance.
        bits = mix(mix(seed) + np.uint64(node))
        turn = np.int64(bits % np.uint64(size))
        for slot in range(fanout):
            low, high = slot * size // fanout, (slot + 1) * size // fanout
            bits = mix(bits)
            step = (turn + low + np.int64(bits % np.uint64(high - low))) % size
            found[at] = indices[start + np.uint64(step)]
            at += np.uint64(1)
    return ends, found


@kernel
def _normalised(ptr: Array, source: Array, degree: Array) -> tuple[Array, Array, Array]:
    scale = (1 / np.sqrt(1 + degree)).astype(np.float32)
    new_ptr = ptr + np.arange(len(ptr), dtype=np.uint32)
    new_source, weight = np.empty(new_ptr[-1], np.uint32), np.empty(new_ptr[-1], np.float32)
    for target in range(len(ptr) - 1):
        start, stop, at = ptr[target], ptr[target + 1], np.uint64(new_ptr[target])
        new_source[at], weight[at] = target, scale[target] ** 2
        factor = np.float32(scale[target] * degree[target] / max(stop - start, 1))
        for edge in range(start, stop):
            at += np.uint64(1)
            new_source[at], weight[at] = source[edge], factor * scale[source[edge]]
    return new_ptr, new_source, weight
