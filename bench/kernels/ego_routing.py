"""Works out which messages in a set of ego graphs can reach a readout, and lays them out."""

import numpy as np

from bench.kernels.compiling import kernel, mix
from bench.kernels.merging import factorize

Array = np.ndarray


@kernel
def shared_rows(node_ptr: Array, nodes: Array, routes: Array, place: Array) -> Array:
    """Flags the rows of senders whose node is also in a receiver's ego graph."""
    shared = np.zeros(len(nodes), np.bool_)
    for route in range(len(routes)):
        sender, receiver = routes[route, 0], routes[route, 1]
        _mark(node_ptr, nodes, receiver, place, 1)
        for row in range(node_ptr[sender], node_ptr[sender + 1]):
            shared[row] |= place[np.uint32(nodes[row])] > 0
        _mark(node_ptr, nodes, receiver, place, 0)
    return shared


@kernel
def _mark(node_ptr: Array, nodes: Array, ego: int, place: Array, on: int) -> None:
    for row in range(node_ptr[ego], node_ptr[ego + 1]):
        place[np.uint32(nodes[row])] = (row + 1) * on


@kernel
def schedule(node_ptr: Array, ptr: Array, source: Array, wanted: Array, hops: int) -> Array:
    """For each row, bit k is set if it is a destination in step k, and a wanted row needs that."""
    steps = np.zeros(len(wanted), np.uint8)
    needed = np.zeros(len(wanted), np.uint8)  # bit k: the row's state after step k is read
    for ego in range(len(node_ptr) - 1):
        rows = range(node_ptr[ego], node_ptr[ego + 1])
        for row in rows:
            needed[row] = 255 * wanted[row]
            steps[node_ptr[ego]] |= wanted[row]
        if steps[node_ptr[ego]] == 0:
            continue
        for k in range(1, hops + 1):
            for row in rows:
                if steps[row] >> (k - 1) & 1:
                    for edge in range(ptr[row], ptr[row + 1]):
                        steps[source[edge]] |= 1 << k
        for k in range(hops, 0, -1):
            for row in rows:
                if steps[row] >> (k - 1) & 1:
                    for edge in range(ptr[row], ptr[row + 1]):
                        if needed[source[edge]] >> k & 1:
                            needed[row] |= (1 << k) - 1
                            break
        for row in rows:
            steps[row] &= needed[row]
    return steps


@kernel
def step(
    ptr: Array,
    source: Array,
    steps: Array,
    k: int,
    inputs: Array,
    state: Array,
    last: tuple[int, int],
) -> tuple[Array, Array, Array, Array]:
    """The arrays of step k's `Step`. It hears the states in range(*last), and moves `state` on.

    Destinations that have the same input and state, and hear the same states, would end in the
    same state, so they share one. Without features, most do.
    """
    rows, heard_ptr, heard = _deliveries(ptr, source, steps, k, state, last[0])
    keys = np.empty(len(rows), np.uint64)
    for i, row in enumerate(rows):
        keys[i] = mix(mix(inputs[row]) + np.uint64(state[row]))
        for edge in range(heard_ptr[i], heard_ptr[i + 1]):
            keys[i] += mix(heard[edge])
    group, first = factorize(keys)

    to_ptr, to_source = np.zeros(len(first) + 1, np.uint32), np.empty_like(heard)
    own, before, at = np.empty_like(first), np.empty_like(first), 0
    for kept, i in enumerate(first):
        own[kept], before[kept] = inputs[rows[i]], state[rows[i]]
        for edge in range(heard_ptr[i], heard_ptr[i + 1]):
            to_source[np.uint64(at)] = heard[edge]
            at += 1
        to_ptr[kept + 1] = at
    for i, row in enumerate(rows):
        state[row] = last[1] + group[i]
    return to_ptr, to_source[:at], own, before


@kernel
def _deliveries(
    ptr: Array, source: Array, steps: Array, k: int, state: Array, offset: int
) -> tuple[Array, Array, Array]:
    """Step k's destinations, and their edges from each source's `state` less `offset`."""
    counts = np.zeros(len(steps), np.uint32)
    for row in range(len(steps)):
        if steps[row] >> (k - 1) & 1:
            for edge in range(ptr[row], ptr[row + 1]):
                counts[source[edge]] += 1

    # Edges to any other row all go to one spare slot, which spares the last loop a branch.
    destinations, to_ptr = np.empty(len(steps), np.uint32), np.zeros(len(steps) + 1, np.uint32)
    kept = 0
    for row in range(len(steps)):
        destinations[kept], to_ptr[kept + 1] = row, to_ptr[kept] + counts[row]
        counts[row] = to_ptr[kept]
        kept += steps[row] >> k & 1
    spare = to_ptr[kept]
    to_source = np.empty(spare + 1, np.uint32)
    for row in range(len(steps)):
        if steps[row] >> (k - 1) & 1:
            for edge in range(ptr[row], ptr[row + 1]):
                other = source[edge]
                live = steps[other] >> k & 1
                to_source[counts[other] if live else spare] = state[row] - offset
                counts[other] += live
    return destinations[:kept], to_ptr[: kept + 1], to_source[:spare]


@kernel
def by_hop(
    node_ptr: Array,
    nodes: Array,
    hop: Array,
    ptr: Array,
    source: Array,
    routes: Array,
    own: Array,
    sent: Array,
    hops: int,
    place: Array,
) -> tuple[Array, Array, Array, Array, Array, Array]:
    """The receivers' ego graphs as one graph, ordered by hop.

    Returns where each hop starts, each node's row, the edges, and `Aggregation.first`.
    """
    starts, edge_starts = np.zeros(hops + 2, np.int64), np.zeros(hops + 2, np.int64)
    for receiver in routes[:, 1]:
        for row in range(node_ptr[receiver], node_ptr[receiver + 1]):
            starts[hop[row] + 1] += 1
            edge_starts[hop[row] + 1] += ptr[row + 1] - ptr[row]
    for h in range(hops + 1):
        starts[h + 1] += starts[h]
        edge_starts[h + 1] += edge_starts[h]

    rows, at_sender = np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.int32)
    to_ptr, to_source = np.zeros(starts[hops] + 1, np.uint32), np.empty(edge_starts[-1], np.uint32)
    moved, free = np.empty(starts[-1], np.uint32), starts.copy()
    for route in range(len(routes)):
        sender, receiver = routes[route, 0], routes[route, 1]
        first, stop = node_ptr[receiver], node_ptr[receiver + 1]
        _mark(node_ptr, nodes, sender, place, 1)
        for row in range(first, stop):
            new = moved[row - first] = free[hop[row]]
            rows[new], at_sender[new] = row, place[np.uint32(nodes[row])] - 1
            free[hop[row]] += 1
        _mark(node_ptr, nodes, sender, place, 0)
        for row in range(first, stop):
            if hop[row] == hops:
                break
            at = edge_starts[hop[row]]
            for edge in range(ptr[row], ptr[row + 1]):
                to_source[np.uint64(at)] = moved[np.uint64(source[edge] - first)]
                at += 1
            to_ptr[moved[row - first] + 1] = edge_starts[hop[row]] = at

    first_ptr, first_source = np.zeros(len(rows) + 1, np.uint32), np.empty(2 * len(rows), np.uint32)
    for new in range(len(rows)):
        at = first_ptr[new]
        first_source[at], first_ptr[new + 1] = own[rows[new]], at + 1
        if len(sent) and at_sender[new] >= 0:
            first_source[at + 1], first_ptr[new + 1] = sent[at_sender[new]], at + 2
    return starts, rows, to_ptr, to_source, first_ptr, first_source[: first_ptr[-1]]
