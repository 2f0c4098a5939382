"""Non-links to set against the links: never a known pair, and never in two splits."""

from collections.abc import Callable
from functools import partial

import numpy as np

from bench.graph import Graph, pair_keys
from bench.tasks.keys import among_sorted, distinct, first_of_each, lottery, take
from bench.tasks.kinds import NO_KIND

HARD_PER_LINK = 20  # for each held-out link; training takes one
FIRST_BATCH = 1024
ROUNDS = 24  # of proposals, before a way of drawing gives up

# Given the rows of some links, proposes a pair in place of each.
Proposer = Callable[[np.ndarray], np.ndarray]


def links_needed(count: int) -> int:
    """How many links `Sampler.draw` must see for a smaller draw to begin every larger one."""
    return 2 * count + FIRST_BATCH


class _Pools:
    """Nodes grouped by kind."""

    def __init__(self, nodes: np.ndarray, kinds: np.ndarray) -> None:
        self.nodes = nodes[np.argsort(kinds, kind="stable")].astype(np.int32)
        self.sizes = np.bincount(kinds)
        self.starts = np.cumsum(self.sizes) - self.sizes

    def draw(self, kinds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        offsets = (rng.random(kinds.shape) * self.sizes[kinds]).astype(np.int64)
        return self.nodes[self.starts[kinds] + offsets]

    def of(self, kind: int) -> np.ndarray:
        return self.nodes[self.starts[kind] :][: self.sizes[kind]]


class Sampler:
    """Draws each negative after a link, whose two kinds of node it shares."""

    def __init__(self, known: np.ndarray, kind: np.ndarray, way: str | None, seed: int) -> None:
        """`known` holds the keys of the pairs to avoid; a `way` but degree or hard is uniform."""
        self.kind, self.way, self.seed = kind, way, seed
        self.known = np.sort(known)
        self.taken = np.empty(0, np.int64)  # sorted, by the draws so far
        nodes = np.flatnonzero(kind != NO_KIND)
        self.pools = _Pools(nodes, kind[nodes])

    def draw(
        self, links: np.ndarray, count: int, split: int, graph: Graph, per_link: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        """`per_link` negatives for each of the first `count` links, and the link each is like.

        Only hard negatives come several to a link. There are fewer if the graph runs out of
        non-links. Batches are the same whatever the count, so a smaller draw begins a larger one.
        """
        hard = self.way == "hard"
        found, taken, start = [], self.taken, 0
        while start < count:
            end = min(2 * start + FIRST_BATCH, len(links))
            batch = _Batch(self, links[:end], np.arange(start, end).repeat(per_link), split, taken)
            found.append(batch.fill(graph))
            taken = taken if hard else np.sort(np.concatenate(batch.taken))
            start = count if len(batch.open) else end
        pairs, like = (np.concatenate(column) for column in zip(*found, strict=True))
        if hard:
            return pairs[like < count], like[like < count]
        self.taken = np.sort(np.r_[self.taken, pair_keys(pairs[:count])])
        return pairs[:count], like[:count]


class _Batch:
    """Slots to fill with negatives, by ever less choosy proposals."""

    def __init__(
        self, sampler: Sampler, links: np.ndarray, like: np.ndarray, split: int, taken: np.ndarray
    ) -> None:
        self.sampler, self.kind, self.links, self.split = sampler, sampler.kind, links, split
        self.hard = sampler.way == "hard"
        self.rng = np.random.default_rng([sampler.seed, split, like[0]])
        self.like, self.taken = like, [taken]
        self.pairs = np.empty((len(like), 2), np.int32)
        self.open = np.arange(len(like))
        self.kept_end = self.rng.integers(2, size=len(links))

    def fill(self, graph: Graph) -> tuple[np.ndarray, np.ndarray]:
        proposers: list[Proposer] = [self._uniform]
        if self.hard:
            near, farther = (partial(self._near, graph.simple, *hops) for hops in ((2, 3), (4, 6)))
            proposers = [near, near, farther, self._anywhere, self._uniform]
        elif self.sampler.way == "degree":
            ends = _Pools(self.links.ravel(), (2 * self.kind[self.links] + [0, 1]).ravel())
            proposers = [partial(self._another_end, ends), self._uniform]
        for propose in proposers:
            self._try(propose)
        self._try(self._other_kinds)
        if not self.hard:
            self._take_what_is_left()
        return np.delete(self.pairs, self.open, axis=0), np.delete(self.like, self.open)

    def _try(self, propose: Proposer) -> None:
        for _ in range(ROUNDS):
            if not len(self.open):
                return
            pairs = propose(self.like[self.open])
            good = self._accept(pairs, self.like[self.open])
            self.pairs[self.open[good]] = take(pairs, good)
            self.open = np.delete(self.open, good)

    def _accept(self, pairs: np.ndarray, like: np.ndarray) -> np.ndarray:
        """The rows that are new non-links, as many as there are slots, which are now taken."""
        keys = tokens = pair_keys(pairs)
        sound = pairs[:, 0] != pairs[:, 1]
        if self.hard:
            # Nearby non-links are scarce. Each belongs to one split by lot, so that no split
            # uses them up, and may serve several of its links.
            sound &= lottery(keys, "owner", self.sampler.seed) % 3 == self.split
            tokens = lottery(keys).view(np.int64) + like
        rows = np.flatnonzero(sound)
        rows = rows[first_of_each(tokens[rows])]
        rows = rows[~among_sorted(keys[rows], self.sampler.known)]
        for taken in self.taken:
            rows = rows[~among_sorted(tokens[rows], taken)]
        if len(rows) > len(self.open):
            rows = rows[np.sort(self.rng.permutation(len(rows))[: len(self.open)])]
        if len(rows):
            self.taken.append(tokens[rows])
        return rows

    def _uniform(self, like: np.ndarray) -> np.ndarray:
        return self.sampler.pools.draw(self.kind[take(self.links, like)], self.rng)

    def _other_kinds(self, like: np.ndarray) -> np.ndarray:
        """Where a link's two kinds have no non-links left, another link's make up for them."""
        others = self.rng.integers(len(self.links), size=len(like))
        if not self.hard:  # a hard negative stays in its link's group
            self.like[self.open] = others
        return self._uniform(others)

    def _replacing(self, like: np.ndarray, end: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        pairs = take(self.links, like)
        pairs[np.arange(len(like)), end] = nodes
        return pairs

    def _another_end(self, ends: _Pools, like: np.ndarray) -> np.ndarray:
        """Swaps one end for that end of another link, so both have the degrees of links' ends."""
        end = 1 - self.kept_end[like]
        nodes = ends.draw(2 * self.kind[self.links[like, end]] + end, self.rng)
        return self._replacing(like, end, nodes)

    def _anywhere(self, like: np.ndarray) -> np.ndarray:
        end = 1 - self.kept_end[like]
        nodes = self.sampler.pools.draw(self.kind[self.links[like, end]], self.rng)
        return self._replacing(like, end, nodes)

    def _near(self, graph: Graph, fewest: int, most: int, like: np.ndarray) -> np.ndarray:
        """Swaps one end for where a short random walk from the other end stops."""
        end = 1 - self.kept_end[like]
        start = self.links[like, 1 - end]
        nodes, steps = start.copy(), self.rng.integers(fewest, most + 1, len(like))
        for step in range(most):
            moving = np.flatnonzero((steps > step) & (graph.degree[nodes] > 0))
            here = nodes[moving]
            nodes[moving] = graph.indices[
                graph.indptr[here] + self.rng.integers(graph.degree[here])
            ]
        fitting = self.kind[nodes] == self.kind[self.links[like, end]]
        return self._replacing(like, end, np.where(fitting, nodes, start))  # a loop is refused

    def _take_what_is_left(self) -> None:
        """Lists every pair of the kinds that are nearly full, where guessing would never end."""
        if not len(self.open):
            return
        pools, ends = self.sampler.pools, self.kind[self.links]
        crowded = 8 * (len(self.sampler.known) + sum(map(len, self.taken))) + FIRST_BATCH
        for link in first_of_each(pair_keys(ends)):
            first, second = (pools.of(kind) for kind in ends[link])
            if len(self.open) and len(first) * len(second) <= crowded:
                pairs = np.column_stack([first.repeat(len(second)), np.tile(second, len(first))])
                pairs = take(pairs, self.rng.permutation(len(pairs)))  # either way round
                free = self.rng.permutation(self._accept(pairs, np.full(len(pairs), link)))
                filled, self.open = np.split(self.open, [len(free)])
                self.pairs[filled], self.like[filled] = pairs[free], link


def count_non_links(known: np.ndarray, kind: np.ndarray, links: np.ndarray) -> int:
    """How many pairs outside `known` join the same kinds of node as one of the links."""
    sizes = np.bincount(kind[kind != NO_KIND])
    blocks = distinct(pair_keys(kind[links]))
    first, second = (sizes[end] for end in np.divmod(blocks, 2**32))
    same = blocks >> 32 == blocks % 2**32
    possible = np.where(same, first * (first - 1) // 2, first * second).sum()
    ends = kind[np.column_stack(np.divmod(distinct(known), 2**32))]
    return int(possible - among_sorted(pair_keys(ends), blocks).sum())
