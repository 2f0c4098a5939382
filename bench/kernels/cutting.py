"""Cuts labelled enclosing subgraphs out of a CSR graph."""

from typing import NamedTuple

import numpy as np

from bench.graph import HIDE_NOTHING, HIDE_PAIR
from bench.kernels.compiling import kernel, mix
from bench.kernels.rows import prefetch

Array = np.ndarray

FAR = 31  # stands for "unreachable"; longer distances count as FAR - 1
WIDEST_SCAN = 16  # times the cap: a hub with more edges is read at a stride
WIDER_SEARCH = 4  # times the cap: how far an intersection looks before it is narrowed
SHORT_PATH = 3  # edges: the nodes on such a path are the ends' own neighbours


class Adjacency(NamedTuple):
    indptr: Array
    indices: Array
    edge_type: Array
    reverse_type: Array


class Scratch(NamedTuple):
    """One entry for each node of the graph, reused from link to link."""

    place: Array  # 1 + a node's position in the subgraph, or 0
    members: Array  # the node at each position
    reach: Array  # [nodes, 2]: each position's distance from the two ends


@kernel
def cut(
    graph: Adjacency,
    pairs: Array,
    hidden: Array,
    hops: int,
    longest_path: int,
    cap: int,
    seed: int,
    labels: Array,
    shown_type: Array,
    scratch: Scratch,
) -> tuple[Array, Array, Array, Array, Array, Array, Array]:
    """The fields of `Subgraphs`, with sizes for offsets. `longest_path` is 0 for a union."""
    node_counts, edge_counts = np.empty(len(pairs), np.int64), np.empty(len(pairs), np.int64)
    nodes, degree = np.empty(1024, np.int32), np.empty(1024, np.int32)
    label = np.empty(1024, np.uint16)
    source, kind = np.empty(4096, np.uint16), np.empty(4096, np.uint16)
    gaps = np.empty((2, 2), np.int64)
    n = e = 0
    for link in range(len(pairs)):
        u, v = pairs[link, 0], pairs[link, 1]
        _find_gap(graph, u, v, hidden[link], gaps[0])
        back = hidden[link] if hidden[link] < 0 else graph.reverse_type[hidden[link]]
        _find_gap(graph, v, u, back, gaps[1])
        salt = mix(mix(mix(seed) + np.uint64(u)) + np.uint64(v))
        size = _gather(graph, u, v, gaps, hops, longest_path, cap, salt, scratch)

        most = 0
        for node in scratch.members[:size]:
            most += min(graph.indptr[node + 1] - graph.indptr[node], size * len(shown_type))
            prefetch(graph.edge_type, (graph.indptr[node],))
            prefetch(graph.indices, (graph.indptr[node],))
        nodes, degree, label = (
            _room(nodes, n + size),
            _room(degree, n + size),
            _room(label, n + size),
        )
        source, kind = _room(source, e + most + 1), _room(kind, e + most + 1)
        ptr = _induce(graph, gaps, size, scratch, shown_type, source[e:], kind[e:])

        from_u, from_v = _distances(ptr, source[e:], 0), _distances(ptr, source[e:], 1)
        for i in range(size):
            nodes[n + i], degree[n + i] = scratch.members[i], ptr[i + 1] - ptr[i]
            label[n + i] = labels[from_u[i], from_v[i]]
            scratch.place[scratch.members[i]] = 0
        node_counts[link], edge_counts[link] = size, ptr[size]
        n, e = n + size, e + ptr[size]
    return node_counts, edge_counts, nodes[:n], label[:n], degree[:n], source[:e], kind[:e]


@kernel
def _find_gap(graph: Adjacency, node: int, other: int, hidden: int, gap: Array) -> None:
    """Writes the start and length of the hidden entries in a row, where they are adjacent."""
    start, stop = _first_entry(graph, node, other), graph.indptr[node + 1]
    gap[0], gap[1] = stop, 0
    while hidden != HIDE_NOTHING and start < stop and graph.indices[start] == other:
        if hidden == HIDE_PAIR or hidden == graph.edge_type[start]:
            gap[0], gap[1] = min(gap[0], start), gap[1] + 1
        start += 1


@kernel
def _first_entry(graph: Adjacency, node: int, other: int) -> int:
    low, high = graph.indptr[node], graph.indptr[node + 1]
    while low < high:
        middle = (low + high) >> 1
        if graph.indices[middle] < other:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _gather(
    graph: Adjacency,
    u: int,
    v: int,
    gaps: Array,
    hops: int,
    longest_path: int,
    cap: int,
    salt: np.uint64,
    scratch: Scratch,
) -> int:
    """Searches from both ends in step, leaves the subgraph's nodes in `scratch`, counts them."""
    place, members, reach = scratch
    members[0], members[1], place[u], place[v] = u, v, 1, 2
    reach[0, 0], reach[0, 1], reach[1, 0], reach[1, 1] = 0, FAR, FAR, 0
    size = 2
    for hop in range(1, hops + 1):
        known = size
        for node in members[:known]:  # on a large graph, each row is a wait for memory
            prefetch(graph.indices, (graph.indptr[node],))
        for i in range(known):
            via_u = hop if reach[i, 0] == hop - 1 else FAR
            via_v = hop if reach[i, 1] == hop - 1 else FAR
            if via_u == FAR and via_v == FAR:
                continue
            start, stop = graph.indptr[members[i]], graph.indptr[members[i] + 1]
            gap, skipped = (gaps[i, 0], gaps[i, 1]) if i < 2 else (stop, 0)
            stop -= skipped  # sampling must not depend on what is hidden
            stride = 1
            if stop - start > WIDEST_SCAN * cap:
                stride = (stop - start - 1) // (WIDEST_SCAN * cap) + 1
                start += np.int64(mix(salt + np.uint64(members[i])) % np.uint64(stride))
            while start < stop:
                node = np.uint32(graph.indices[start + skipped * (start >= gap)])
                start += stride
                if place[node] == 0:
                    members[size], reach[size, 0], reach[size, 1] = node, via_u, via_v
                    size = place[node] = size + 1
                else:
                    j = place[node] - 1
                    reach[j, 0], reach[j, 1] = min(reach[j, 0], via_u), min(reach[j, 1], via_v)
        if longest_path == 0:
            size = _thin(scratch, known, size, cap, 2 * FAR, salt)
        elif hop < hops:
            size = _thin(scratch, known, size, WIDER_SEARCH * cap, 2 * FAR, salt)
    if longest_path:
        on_path = np.empty(size, np.bool_)
        for i in range(size):
            on_path[i] = reach[i, 0] + reach[i, 1] <= longest_path
        size = _thin(scratch, 2, _keep(scratch, 2, on_path), hops * cap, SHORT_PATH, salt)
    return size


@kernel
def _thin(scratch: Scratch, start: int, size: int, cap: int, path: int, salt: np.uint64) -> int:
    """Keeps a random `cap` of the positions from `start` on.

    Nodes that both ends reach, within `path` edges in all, say most about a link. So they have
    first claim to half the room.
    """
    if size - start <= cap:
        return size
    kept, shared = np.zeros(size, np.bool_), np.zeros(size, np.bool_)
    for i in range(start, size):
        from_u, from_v = scratch.reach[i, 0], scratch.reach[i, 1]
        shared[i] = max(from_u, from_v) < FAR and from_u + from_v <= path
    first = min(shared.sum(), cap // 2)
    for turn, wanted, left in ((0, first, shared.sum()), (1, cap - first, size - start - first)):
        for i in range(start, size):
            if shared[i] if turn == 0 else not kept[i]:
                draw = np.int64(mix(salt + np.uint64(2 * i + turn)) >> np.uint64(33))
                if draw * left < wanted << 31:  # with probability wanted / left
                    kept[i], wanted = True, wanted - 1
                left -= 1
    return _keep(scratch, start, kept)


@kernel
def _keep(scratch: Scratch, start: int, kept: Array) -> int:
    place, members, reach = scratch
    size = start
    for i in range(start, len(kept)):
        place[members[i]] = (size + 1) * kept[i]
        members[size], reach[size, 0], reach[size, 1] = members[i], reach[i, 0], reach[i, 1]
        size += kept[i]
    return size


@kernel
def _induce(
    graph: Adjacency,
    gaps: Array,
    size: int,
    scratch: Scratch,
    shown_type: Array,
    source: Array,
    kind: Array,
) -> Array:
    """Writes the edges among the members, grouped by target, and returns their offsets."""
    place, members, _ = scratch
    ptr, count = np.zeros(size + 1, np.int64), np.uint64(0)
    for i in range(size):
        start, stop = graph.indptr[members[i]], graph.indptr[members[i] + 1]
        gap, skipped = (gaps[i, 0], gaps[i, 1]) if i < 2 else (stop, 0)
        if stop - start - skipped <= WIDEST_SCAN * size:
            for visible in range(start, stop - skipped):
                entry = np.uint64(visible + skipped * (visible >= gap))
                found = place[np.uint32(graph.indices[entry])]
                # Written either way and kept by the count: a branch here is unpredictable.
                source[count], kind[count] = (
                    found - 1,
                    shown_type[np.uint16(graph.edge_type[entry])],
                )
                count += np.uint64(found > 0)
        else:  # a hub: look the members up in its row
            for j in range(size):
                at = _first_entry(graph, members[i], members[j])
                while at < stop and graph.indices[at] == members[j]:
                    source[count], kind[count] = j, shown_type[graph.edge_type[at]]
                    count += np.uint64(not gap <= at < gap + skipped)
                    at += 1
        ptr[i + 1] = count
    return ptr


@kernel
def _distances(ptr: Array, source: Array, end: int) -> Array:
    """Distances from one end, with the other end removed."""
    distance, queue = np.full(len(ptr) - 1, FAR, np.uint8), np.empty(len(ptr), np.uint16)
    distance[0] = distance[1] = 0
    queue[0], head, tail = end, 0, 1
    while head < tail:
        node = queue[head]
        head += 1
        step = min(distance[node] + 1, FAR - 1)
        for edge in range(np.uint64(ptr[node]), np.uint64(ptr[node + 1])):
            other = source[edge]
            queue[tail] = other
            tail += distance[other] == FAR
            distance[other] = min(distance[other], step)
    distance[1 - end] = FAR
    return distance


@kernel
def _room(array: Array, size: int) -> Array:
    if size <= len(array):
        return array
    larger = np.empty(2 * size, array.dtype)
    for i in range(len(array)):
        larger[i] = array[i]
    return larger
