"""Cuts sampled ego graphs out of a CSR graph."""

import numpy as np

from bench.graph import HIDE_PAIR
from bench.kernels.compiling import kernel, mix

Array = np.ndarray

WIDEST_SCAN = 16  # times the cap: a hub with more neighbours is read at a stride


@kernel
def severed(indptr: Array, indices: Array, edge_type: Array, pairs: Array, hidden: Array) -> Array:
    """For each pair, whether it is joined in the graph, but only by what is hidden."""
    out = np.zeros(len(pairs), np.bool_)
    for link in range(len(pairs)):
        u, v = pairs[link, 0], pairs[link, 1]
        first = _first_entry(indices, indptr[u], indptr[u + 1], v)
        count = _first_entry(indices, first, indptr[u + 1], v + 1) - first
        if hidden[link] == HIDE_PAIR:
            out[link] = count > 0
        else:
            out[link] = count == 1 and edge_type[first] == hidden[link]
    return out


@kernel
def cut(
    indptr: Array,
    indices: Array,
    centres: Array,
    hops: int,
    cap: int,
    seed: int,
    row_bytes: int,
    most_bytes: float,
    place: Array,
) -> tuple[Array, Array, Array, Array, Array, Array]:
    """The arrays of `Egos`, for the leading centres that fill `most_bytes`, and two at least.

    `place` is zero for every node, before and after; meanwhile it is 1 + a member's position.
    """
    node_ptr = np.zeros(len(centres) + 1, np.int64)
    nodes, degree = np.empty(0, np.int32), np.empty(0, np.int32)
    hop, ptr, source = np.empty(0, np.uint8), np.zeros(1, np.uint32), np.empty(0, np.uint32)
    members, rings = np.empty(1 + hops * cap, np.int32), np.zeros(hops + 3, np.int64)
    ranks, salt = np.empty(cap, np.uint64), mix(seed)
    n = e = made = 0
    while made < len(centres) and (made < 2 or n * row_bytes + 4 * e < most_bytes):
        centre, partner = centres[made, 0], centres[made, 1]
        members[0], place[centre], rings[2] = centre, 1, 1  # hop h starts at rings[h + 1]
        for h in range(hops):
            inner, outer = members[rings[h + 1] : rings[h + 2]], members[rings[h + 2] :]
            found = _next_ring(indptr, indices, centre, partner, inner, outer, ranks, salt, place)
            rings[h + 3] = rings[h + 2] + found
            for i in range(rings[h + 2], rings[h + 3]):
                place[members[i]] = i + 1

        size = rings[hops + 2]
        nodes, degree, hop = _room(nodes, n + size), _room(degree, n + size), _room(hop, n + size)
        ptr = _room(ptr, n + size + 1)
        for h in range(hops + 1):
            for i in range(rings[h + 1], rings[h + 2]):
                node = members[i]
                start, gap, stop = _visible(indptr, indices, node, centre, partner)
                nodes[n + i], degree[n + i], hop[n + i] = node, stop - start, h
                if h < hops:
                    low, high = rings[h], rings[h + 3]
                    if e + high - low >= len(source):
                        source = _room(source, e + high - low + 1)
                    row = (start, gap, stop)
                    e = _induce(indices, row, members, low, high, place, n, source, e)
                ptr[n + i + 1] = e
        for i in range(size):
            place[members[i]] = 0
        n, made = n + size, made + 1
        node_ptr[made] = n
    return node_ptr[: made + 1], nodes[:n], hop[:n], degree[:n], ptr[: n + 1], source[:e]


@kernel
def _visible(
    indptr: Array, indices: Array, node: int, centre: int, partner: int
) -> tuple[int, int, int]:
    """A row without its hidden entry, as (start, gap, stop): read one further from the gap on."""
    start, stop = indptr[node], indptr[node + 1]
    if partner < 0 or (node != centre and node != partner):
        return start, stop, stop
    return start, _first_entry(indices, start, stop, centre + partner - node), stop - 1


@kernel
def _next_ring(
    indptr: Array,
    indices: Array,
    centre: int,
    partner: int,
    inner: Array,
    outer: Array,
    ranks: Array,
    salt: np.uint64,
    place: Array,
) -> int:
    """Writes the new neighbours of `inner` that rank first to `outer`, and counts them.

    All ego graphs share one random ranking of the nodes, so two samples keep their common part.
    """
    cap, found = len(ranks), 0
    for node in inner:
        start, gap, stop = _visible(indptr, indices, node, centre, partner)
        stride = max(stop - start - 1, 0) // (WIDEST_SCAN * cap) + 1
        if stride > 1:
            start += np.int64(mix(salt + np.uint64(node)) % np.uint64(stride))
        for entry in range(start, stop, stride):
            other = np.uint32(indices[np.uint64(entry + (entry >= gap))])
            rank = mix(salt + np.uint64(other))
            if found < cap:
                if place[other] == 0:
                    outer[found], ranks[found], place[other] = other, rank, 1
                    found += 1
                    if found == cap:  # from here on a heap, with the last in rank on top
                        for i in range(cap // 2 - 1, -1, -1):
                            _sink(outer, ranks, i, outer[i], ranks[i])
            elif rank < ranks[0] and place[other] == 0:
                place[outer[0]], place[other] = 0, 1
                _sink(outer, ranks, np.int64(0), np.int32(other), rank)
    return found


@kernel
def _sink(nodes: Array, ranks: Array, at: int, node: int, rank: np.uint64) -> None:
    while 2 * at + 1 < len(ranks):
        child = 2 * at + 1
        child += ranks[min(child + 1, len(ranks) - 1)] > ranks[child]
        if ranks[child] <= rank:
            break
        nodes[at], ranks[at], at = nodes[child], ranks[child], child
    nodes[at], ranks[at] = node, rank


@kernel
def _induce(
    indices: Array,
    row: tuple[int, int, int],
    members: Array,
    low: int,
    high: int,
    place: Array,
    first_row: int,
    source: Array,
    count: int,
) -> int:
    """Appends the neighbours that are among members[low:high], and returns the new count."""
    start, gap, stop = row
    if stop - start <= WIDEST_SCAN * (high - low):
        for entry in range(start, stop):
            position = place[np.uint32(indices[np.uint64(entry + (entry >= gap))])] - 1
            source[np.uint64(count)] = first_row + position  # kept by the count, with no branch
            count += (position >= low) & (position < high)
        return count
    for position in range(low, high):  # a hub: look the members up, on both sides of the gap
        source[count] = first_row + position
        for first, last in ((start, gap), (gap + 1, stop + 1)):
            entry = _first_entry(indices, first, last, members[position])
            count += entry < last and indices[entry] == members[position]
    return count


@kernel
def _first_entry(indices: Array, low: int, high: int, node: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if indices[middle] < node else (low, middle)
    return low


@kernel
def _room(array: Array, size: int) -> Array:
    if size <= len(array):
        return array
    larger = np.empty(2 * size + 1024, array.dtype)
    for i in range(len(array)):
        larger[i] = array[i]
    return larger
