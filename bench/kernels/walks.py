"""node2vec's second-order random walks, by rejection sampling: no table per edge."""

import numpy as np

from bench.kernels.compiling import kernel, mix


@kernel
def _uniform(state: np.uint64) -> tuple[float, np.uint64]:
    return (mix(state) >> np.uint64(11)) * 2.0**-53, state + np.uint64(1)


@kernel
def random_walks(
    indptr: np.ndarray,
    indices: np.ndarray,
    starts: np.ndarray,
    length: int,
    p: float,
    q: float,
    seed: int,
) -> np.ndarray:
    """A walk of `length` nodes from each start, which must have a neighbour.

    A step has weight 1/p back to the previous node, 1 to a neighbour of it, and 1/q further out.
    """
    walks = np.empty((len(starts), length), np.int32)
    back, outward = 1 / p, 1 / q
    ceiling = max(1.0, outward)  # the step back is drawn apart, so a small p rejects nothing
    state = mix(seed)
    for row in range(len(starts)):
        previous, node = -1, starts[row]
        walks[row, 0] = node
        for position in range(1, length):
            first, degree = indptr[node], indptr[node + 1] - indptr[node]
            if previous < 0 or degree == 1 or (p == 1 and q == 1):
                draw, state = _uniform(state)
                step = indices[first + int(draw * degree)]
            else:
                behind = indices[indptr[previous] : indptr[previous + 1]]
                while True:
                    draw, state = _uniform(state)
                    slot = draw * (degree + back / ceiling)
                    if slot >= degree:
                        step = previous
                        break
                    step, height = indices[first + int(slot)], slot % 1 * ceiling
                    if step == previous:
                        continue
                    if height < min(1.0, outward):  # accepted at either distance
                        break
                    place = np.searchsorted(behind, step)
                    near = place < len(behind) and behind[place] == step
                    if height < (1.0 if near else outward):
                        break
            previous, node = node, step
            walks[row, position] = node
    return walks
