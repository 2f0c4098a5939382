"""Node labels, as tables over a node's distances from the two ends of a link."""

import numpy as np

from bench.kernels.subgraphs import FAR


def double_radius(labels: int = 64) -> np.ndarray:
    """SEAL's DRNL, capped. The ends get 1, and nodes that one end can't reach get 0."""
    x, y = np.indices((FAR + 1, FAR + 1))
    half, odd = np.divmod(x + y, 2)
    table = np.minimum(1 + np.minimum(x, y) + half * (half + odd - 1), labels - 1)
    table[FAR, :] = table[:, FAR] = 0
    table[0, :] = table[:, 0] = 1
    return table


def distance_pairs(longest: int) -> np.ndarray:
    """x * (longest + 2) + y, with distances capped at `longest` and one more for unreachable."""
    steps = np.minimum(np.arange(FAR + 1), longest)
    steps[FAR] = longest + 1
    return steps[:, None] * (longest + 2) + steps
