"""What the two ends of each pair have in common."""

import numpy as np

from bench.kernels.compiling import kernel
from bench.kernels.rows import dot

Array = np.ndarray


@kernel
def common_neighbours(indptr: Array, indices: Array, pairs: Array) -> tuple[Array, Array]:
    """Each pair's common neighbours in a simple graph, as the two arrays of a CSR matrix."""
    room = 1
    for u, v in pairs:
        room += min(indptr[u + 1] - indptr[u], indptr[v + 1] - indptr[v])
    ptr, common, count = np.zeros(len(pairs) + 1, np.uint32), np.empty(room, np.uint32), 0
    for row, (u, v) in enumerate(pairs):
        short, long = indices[indptr[u] : indptr[u + 1]], indices[indptr[v] : indptr[v + 1]]
        if len(short) > len(long):
            short, long = long, short
        if len(long) > 16 * len(short):  # a hub is searched, not read
            for node in short:
                common[count] = node
                count += long[min(int(np.searchsorted(long, node)), len(long) - 1)] == node
        else:
            i = j = 0
            while i < len(short) and j < len(long):
                a, b = short[np.uint64(i)], long[np.uint64(j)]
                common[np.uint64(count)] = a
                count, i, j = count + (a == b), i + (a <= b), j + (b <= a)
        ptr[row + 1] = count
    return ptr, common[:count]


@kernel
def inner_products(table: Array, pairs: Array) -> Array:
    """table[u] @ table[v] for each pair, with no copy of the rows."""
    products = np.empty(len(pairs), np.float32)
    for row, (u, v) in enumerate(pairs):
        products[row] = dot(table, u, table, v)
    return products
