"""The nodes that lie closest to a node without being linked to it."""

import heapq

import numpy as np

from bench.kernels.compiling import kernel


@kernel
def closest(
    indptr: np.ndarray,
    indices: np.ndarray,
    settled_indptr: np.ndarray,
    settled_indices: np.ndarray,
    kind: np.ndarray,
    may_join: np.ndarray,
    sources: np.ndarray,
    count: int,
    effort: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Up to `count` pairs for each source, with the partners of highest proximity.

    Proximity sums the walks of two and of three steps, each divided by the degrees of its inner
    nodes. A step follows at most `effort` edges, and passes over a hub that would exceed them.
    A partner's kind must suit `may_join`, and the pair be no edge of the settled graph.
    """
    nodes = len(indptr) - 1
    mass, carried, reached = np.zeros(nodes), np.empty(nodes), np.empty(nodes, np.int32)
    pairs = np.empty((len(sources) * count, 2), np.int32)
    proximity, found = np.empty(len(pairs)), 0
    for source in sources:
        front, size = indices[indptr[source] : indptr[source + 1]], 0
        for step in range(2):
            left = effort
            for place, node in enumerate(front):
                carried[place] = mass[node] if step else 1.0
            for place, node in enumerate(front):
                degree = indptr[node + 1] - indptr[node]
                if degree <= left:
                    left -= degree
                    for neighbour in indices[indptr[node] : indptr[node + 1]]:
                        if mass[neighbour] == 0:
                            reached[size] = neighbour
                            size += 1
                        mass[neighbour] += carried[place] / degree
            front = reached[:size]

        mass[source] = 0
        for node in settled_indices[settled_indptr[source] : settled_indptr[source + 1]]:
            mass[node] = 0
        best = [(0.0, source)]  # a heap; this entry is the first to be pushed out
        for node in front:
            if mass[node] > 0 and may_join[kind[source], kind[node]]:
                if len(best) < count:
                    heapq.heappush(best, (mass[node], node))
                elif mass[node] > best[0][0]:
                    heapq.heapreplace(best, (mass[node], node))
            mass[node] = 0
        for value, node in best:
            if value > 0:
                pairs[found, 0], pairs[found, 1], proximity[found] = source, node, value
                found += 1
    return pairs[:found].copy(), proximity[:found].copy()
