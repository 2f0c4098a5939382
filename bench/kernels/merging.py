"""Merges the nodes of a subgraph that no message passing can tell apart."""

import numpy as np

from bench.kernels.compiling import kernel, mix

Array = np.ndarray


@kernel
def merge(
    node_ptr: Array, edge_ptr: Array, colours: Array, degree: Array, source: Array, kind: Array
) -> tuple[Array, Array, Array, Array, Array, Array, Array, Array]:
    """Node and edge counts; each kept row with its copies and degree; edges with their counts."""
    graphs, nodes = len(node_ptr) - 1, node_ptr[-1] - node_ptr[0]
    edges = edge_ptr[-1] - edge_ptr[0]
    node_counts, edge_counts = np.empty(graphs, np.int64), np.empty(graphs, np.int64)
    rows, copies = np.empty(nodes, np.int64), np.zeros(nodes, np.uint16)
    new_degree = np.empty(nodes, np.int32)
    new_source, new_kind = np.empty(edges, np.uint16), np.empty(edges, np.uint16)
    count, earlier = np.zeros(edges, np.uint32), np.empty(edges, np.int64)
    n = e = 0
    for graph in range(graphs):
        first, last = node_ptr[graph], node_ptr[graph + 1]
        ptr = np.full(last - first + 1, edge_ptr[graph], np.uint64)
        for i in range(last - first):
            ptr[i + 1] = ptr[i] + degree[first + i]
        group, groups = _refine(colours[first:last], ptr, source, kind)

        latest, edges_before = np.full(groups, -1, np.int64), e
        for i in range(last - first):
            copies[n + group[i]] += 1
            if copies[n + group[i]] > 1:
                continue
            row_start = e
            for edge in range(ptr[i], ptr[i + 1]):
                other = group[source[edge]]
                like = latest[other]  # a chain of this row's edges from that group
                while like >= row_start and new_kind[like] != kind[edge]:
                    like = earlier[like]
                if like < row_start:
                    new_source[e], new_kind[e], earlier[e] = other, kind[edge], latest[other]
                    like = latest[other] = e
                    e += 1
                count[like] += 1
            rows[n + group[i]], new_degree[n + group[i]] = first + i, e - row_start
        node_counts[graph], edge_counts[graph] = groups, e - edges_before
        n += groups
    return (
        node_counts, edge_counts, rows[:n], copies[:n], new_degree[:n],
        new_source[:e], new_kind[:e], count[:e],
    )  # fmt: skip


@kernel
def slots_for(size: int) -> Array:
    """Room for `number_alike` to hash that many colours in."""
    slots = 4
    while slots < 3 * size:
        slots *= 2
    return np.empty(slots, np.int32)


@kernel
def number_alike(colour: Array, group: Array, holder: Array) -> int:
    """Numbers the well-mixed `colour`s into `group`, by first appearance, and counts the groups."""
    holder[:], found, mask = -1, 0, np.uint64(len(holder) - 1)
    for i in range(len(colour)):
        slot = colour[i] & mask
        while holder[slot] >= 0 and colour[holder[slot]] != colour[i]:
            slot = (slot + np.uint64(1)) & mask
        if holder[slot] < 0:
            holder[slot], group[i] = i, found
            found += 1
        else:
            group[i] = group[holder[slot]]
    return found


@kernel
def factorize(keys: Array) -> tuple[Array, Array]:
    """Each key's number among the distinct ones, and where each of those first stands."""
    colour, group = np.empty(len(keys), np.uint64), np.empty(len(keys), np.uint32)
    for i in range(len(keys)):
        colour[i] = mix(keys[i])
    first = np.empty(number_alike(colour, group, slots_for(len(keys))), np.uint32)
    for i in range(len(keys) - 1, -1, -1):
        first[group[i]] = i
    return group, first


@kernel
def _refine(colours: Array, ptr: Array, source: Array, kind: Array) -> tuple[Array, int]:
    """Colour refinement to its fixed point, by 64-bit hashes."""
    size = len(colours)
    colour, group, groups = np.empty(size, np.uint64), np.empty(size, np.uint64), 0
    for i in range(size):
        colour[i] = mix(colours[i])
    holder = slots_for(size)
    while True:
        found = number_alike(colour, group, holder)
        if found == groups or found == size:  # noqa: SIM109
            return group, found
        groups = found
        for i in range(size):
            seen = group[i]
            for edge in range(ptr[i], ptr[i + 1]):
                seen += mix(group[source[edge]] << np.uint64(16) | np.uint64(kind[edge]))
            colour[i] = mix(seen)
