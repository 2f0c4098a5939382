"""Decision trees held as plain arrays."""

import numpy as np

from bench.kernels.compiling import kernel


@kernel
def add_leaf_values(
    totals: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    width: int,
    roots: np.ndarray,
    children: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    values: np.ndarray,
) -> None:
    """Adds to `totals` [rows, classes] the leaf that each row of a CSR matrix reaches in each tree.

    `children` [nodes, 2] count from their tree's root, and are negative at a leaf.
    """
    dense = np.zeros(width, data.dtype)
    for row in range(len(totals)):
        for entry in range(indptr[row], indptr[row + 1]):
            dense[indices[entry]] = data[entry]
        for root in roots:
            node = root
            while children[node, 0] >= 0:
                node = root + children[node, int(dense[feature[node]] > threshold[node])]
            for column in range(totals.shape[1]):
                totals[row, column] += values[node, column]
        for entry in range(indptr[row], indptr[row + 1]):
            dense[indices[entry]] = 0
