"""Neighbourhoods and walks that two nodes share, on graphs in CSR form with sorted rows."""

import numpy as np

from bench.kernels.compiling import kernel

FEW_PAIRS = 100  # nodes for each pair, from which on searching beats any array over all nodes


@kernel
def _first_at_least(indices: np.ndarray, start: int, stop: int, node: int) -> int:
    size = stop - start
    while size > 1:  # written without a branch on the data, which would be mispredicted
        half = size >> 1
        start += half * (indices[np.uint64(start + half - 1)] < node)
        size -= half
    return start + (size == 1 and indices[np.uint64(start)] < node)


@kernel
def _has_edge(indptr: np.ndarray, indices: np.ndarray, first: int, second: int) -> bool:
    stop = indptr[first + 1]
    entry = _first_at_least(indices, indptr[first], stop, second)
    return entry < stop and indices[entry] == second


@kernel
def _slot(first: int, second: int, bits: int) -> tuple[np.uint64, np.uint8]:
    key = np.uint64(first) << np.uint64(32) | np.uint64(second)
    hashed = key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - bits)
    return hashed >> np.uint64(3), np.uint8(np.uint64(1) << (hashed & np.uint64(7)))


@kernel
def are_joined(indptr: np.ndarray, indices: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Whether each pair has an edge."""
    # With many pairs it pays to mark each edge's hash, which rules out most without a search.
    sieved = len(indices) <= len(pairs)
    bits = int(np.log2(len(indices) + 1)) + 6 if sieved else 6
    sieve = np.full(1 << (bits - 3), 0 if sieved else 255, np.uint8)
    for node in range(len(indptr) - 1 if sieved else 0):
        for neighbour in indices[indptr[node] : indptr[node + 1]]:
            byte, bit = _slot(node, neighbour, bits)
            sieve[byte] |= bit
    joined = np.zeros(len(pairs), np.bool_)
    for row in range(len(pairs)):
        byte, bit = _slot(pairs[row, 0], pairs[row, 1], bits)
        if sieve[byte] & bit:
            joined[row] = _has_edge(indptr, indices, pairs[row, 0], pairs[row, 1])
    return joined


@kernel
def degree_products(degree: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    products = np.empty(len(pairs))
    for row in range(len(pairs)):
        products[row] = degree[np.uint32(pairs[row, 0])] * degree[np.uint32(pairs[row, 1])]
    return products


@kernel
def entries_between(indptr: np.ndarray, indices: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """For each pair, the start and stop of the first node's entries that lead to the second."""
    spans = np.empty((len(pairs), 2), np.int64)
    for row in range(len(pairs)):
        start, stop = indptr[pairs[row, 0]], indptr[pairs[row, 0] + 1]
        for side in range(2):
            spans[row, side] = _first_at_least(indices, start, stop, pairs[row, 1] + side)
    return spans


@kernel
def common_weight(
    indptr: np.ndarray, indices: np.ndarray, weight: np.ndarray, pairs: np.ndarray
) -> np.ndarray:
    """For each pair of a simple graph, the total of weight[degree] over its common neighbours.

    Pairs are grouped by their busier end, whose row is laid out once. So a pair costs the
    smaller of its two degrees, and a hub costs no more than a leaf.
    """
    nodes, totals = len(indptr) - 1, np.empty(len(pairs))
    if len(pairs) * FEW_PAIRS < nodes:
        for row in range(len(pairs)):
            totals[row] = _searched_common(indptr, indices, pairs[row, 0], pairs[row, 1], weight)
        return totals
    busier = np.empty(len(pairs), np.uint32)
    starts = np.zeros(nodes + 2, np.int64)
    for row in range(len(pairs)):
        u, v = np.uint32(pairs[row, 0]), np.uint32(pairs[row, 1])
        busier[row] = u if indptr[u + 1] - indptr[u] >= indptr[v + 1] - indptr[v] else v
        starts[busier[row] + 2] += 1
    starts = np.cumsum(starts)
    grouped = np.empty((len(pairs), 2), np.uint32)  # a row, and its quieter end
    for row in range(len(pairs)):
        place = starts[busier[row] + 1]
        starts[busier[row] + 1] += 1
        grouped[place, 0], grouped[place, 1] = row, pairs[row, 0] + pairs[row, 1] - busier[row]

    laid_out, of_node = np.zeros(nodes, weight.dtype), weight[indptr[1:] - indptr[:-1]]
    for node in range(nodes):
        if starts[node] == starts[node + 1]:
            continue
        around = indices[indptr[node] : indptr[node + 1]]
        for neighbour in around:
            laid_out[neighbour] = of_node[neighbour]
        for place in range(starts[node], starts[node + 1]):
            other, total = grouped[place, 1], weight.dtype.type(0)
            for entry in range(np.uint64(indptr[other]), np.uint64(indptr[other + 1])):
                total += laid_out[np.uint32(indices[entry])]
            totals[grouped[place, 0]] = total
        for neighbour in around:
            laid_out[neighbour] = 0
    return totals


@kernel
def _searched_common(
    indptr: np.ndarray, indices: np.ndarray, u: int, v: int, weight: np.ndarray | None = None
) -> float:
    """The common neighbours' total weight, or else their number."""
    if u == v and weight is None:
        return indptr[u + 1] - indptr[u]
    if indptr[u + 1] - indptr[u] > indptr[v + 1] - indptr[v]:
        u, v = v, u
    total = 0.0
    for node in indices[indptr[u] : indptr[u + 1]]:
        if _has_edge(indptr, indices, v, node):
            total += 1 if weight is None else weight[indptr[node + 1] - indptr[node]]
    return total


@kernel
def _short_walks(
    indptr: np.ndarray, indices: np.ndarray, u: int, v: int, beta: float, apart: bool
) -> float:
    """The Katz series up to three steps, at a cost that one hub does not raise."""
    if indptr[u + 1] - indptr[u] > indptr[v + 1] - indptr[v]:
        u, v = v, u
    one = not apart and _has_edge(indptr, indices, u, v)
    three = 0.0
    for step in indices[indptr[u] : indptr[u + 1]]:
        if not (apart and step == v):
            three += _searched_common(indptr, indices, step, v) - apart  # less the walk through u
    return beta * (one + beta * (_searched_common(indptr, indices, u, v) + beta * three))


@kernel
def katz_series(
    indptr: np.ndarray,
    indices: np.ndarray,
    pairs: np.ndarray,
    apart: bool,
    beta: float,
    decay: float,
    effort: int,
) -> np.ndarray:
    """Sums beta^length over the walks between each pair; if `apart`, without the pair's own edge.

    Walks spread from both ends, the cheaper end first, and each step gives the next term where
    they meet. `decay`, at least beta times the largest eigenvalue, bounds the terms to come. A
    pair stops when those cannot matter, or before it would have followed `effort` edges.
    """
    nodes = len(indptr) - 1
    mass = np.zeros((2, nodes))  # for each end, its damped walks that stand at each node
    front = np.empty((2, nodes), np.int32)  # the nodes where that is not zero
    leaving, carried = np.empty(nodes, np.int32), np.empty(nodes)
    size, cost, norm = np.empty(2, np.int64), np.empty(2, np.int64), np.empty(2)
    scores = np.zeros(len(pairs))
    for row in range(len(pairs)):
        u, v = pairs[row].min(), pairs[row].max()
        for end, node in enumerate((u, v)):
            mass[end, node], front[end, 0] = 1.0, node
            size[end], cost[end], norm[end] = 1, indptr[node + 1] - indptr[node], 1.0
        length, spent, total = 0, 0, 0.0
        while norm[0] * norm[1] * decay / (1 - decay) > 1e-10 * total:
            end = int(cost[1] < cost[0])
            spent += cost[end]
            if spent > effort:
                if length < 3:
                    total = _short_walks(indptr, indices, u, v, beta, apart)
                break
            here, there, reached, count = mass[end], mass[1 - end], front[end], 0
            for place in range(size[end]):
                leaving[place], carried[place] = reached[place], beta * here[reached[place]]
                here[reached[place]] = 0
            for place in range(size[end]):
                node = leaving[place]
                if carried[place] < 1e-150:  # beyond this, products of two would underflow
                    continue
                barred = u + v - node if apart and (node in (u, v)) else -1
                for neighbour in indices[indptr[node] : indptr[node + 1]]:
                    if neighbour != barred:
                        if here[neighbour] == 0:
                            reached[count] = neighbour
                            count += 1
                        here[neighbour] += carried[place]
            edges, squares = 0, 0.0
            for node in reached[:count]:
                total += here[node] * there[node]
                squares += here[node] ** 2
                edges += indptr[node + 1] - indptr[node]
            size[end], cost[end], norm[end] = count, edges, np.sqrt(squares)
            length += 1
        scores[row] = total
        for end in range(2):
            for node in front[end, : size[end]]:
                mass[end, node] = 0
    return scores
