"""The pairs that could be missing links, and the likelier among them, without listing them all."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from bench.graph import Graph, pair_keys
from bench.kernels.compiling import in_blocks
from bench.kernels.neighbours import are_joined
from bench.kernels.proximity import closest
from bench.options import Protocol
from bench.progress import waiting
from bench.tasks.building import known_graph
from bench.tasks.choices import resolve
from bench.tasks.dataset import Dataset
from bench.tasks.kinds import NO_KIND, node_kinds

Scorer = Callable[[np.ndarray], np.ndarray]
Scored = tuple[np.ndarray, np.ndarray]  # pairs [m, 2] and their scores [m]

EFFORT = 300_000_000  # edges followed in one step from all nodes together
LEAST_EFFORT = 200  # and from each


class Candidates:
    """Pairs that no link to predict joins, between kinds of node that such links do join."""

    def __init__(self, dataset: Dataset, targets: Sequence[str] | None, threads: int) -> None:
        self.dataset, self.threads = dataset, threads
        self.graph = known_graph(dataset)
        asked = replace(dataset, protocol={"targets": targets})
        choices = resolve(asked, Protocol(task="existence"))
        self.links = dataset.pairs[choices.is_target(dataset)]
        self.directed = dataset.directed[np.isin(dataset.relation_names, choices.targets)].any()
        self.kind, _ = node_kinds(dataset, choices)
        # The spare last row and column are NO_KIND's, which is -1.
        self._leads = np.zeros((self.kind.max(initial=0) + 2,) * 2, bool)
        self._leads[*self.kind[self.links].T] = True
        self._may_join = self._leads | self._leads.T

    def foreign(self, pairs: np.ndarray) -> np.ndarray:
        """Marks pairs between kinds of node that no known link to predict joins."""
        kinds = self.kind[pairs]
        return ~self._may_join[*kinds.T] & (kinds != NO_KIND).all(1)

    def reversible(self, pairs: np.ndarray) -> np.ndarray:
        """Marks pairs that could also point the other way."""
        return self._leads[*self.kind[pairs].T[::-1]] & self.directed

    def oriented(self, pairs: np.ndarray) -> np.ndarray:
        """Each pair the way round that known links suggest, whichever way it is given."""
        first, second = np.sort(pairs, axis=1).T
        kind = self.kind[first], self.kind[second]
        if self.directed:
            lead = [self._leads[kind], self._leads[kind[::-1]]]
            as_head = self._head_share
            swap = np.where(lead[0] == lead[1], as_head[first] < as_head[second], lead[1])
        else:  # as in training: the lower kind first, and a node of no kind takes the free place
            swap = kind[0] > kind[1]
            for lone, other, flipped in ((0, 1, True), (1, 0, False)):
                alone = (kind[lone] == NO_KIND) & (kind[other] != NO_KIND)
                swap = np.where(alone, self._comes_first[kind[other]] == flipped, swap)
        return np.column_stack([np.where(swap, second, first), np.where(swap, first, second)])

    def search(self, score: Scorer, budget: int, node: int | None = None) -> tuple[Scored, bool]:
        """About `budget` pairs as `score` rates them, and whether there are no others."""
        busiest = self._busiest(budget + 1, node)
        if len(busiest) <= budget:
            return (busiest, score(busiest)), True
        if node is not None:
            near = self._close([node], budget // 2, budget // 2)[0]
            pairs = _distinct(near, self._alike(node, budget // 4), busiest)[:budget]
            return (pairs, score(pairs)), False

        # A wide first round; the second looks further around the nodes of its best pairs.
        nodes, half = np.flatnonzero(self.kind != NO_KIND), budget // 2
        own = self._close(nodes, max(half // 2 // len(nodes), 1), half // 2)[0]
        strongest = self._close(nodes, 100, half // 4)[0]
        first = _distinct(own, strongest, busiest)[:half]
        scores = score(first)
        leaders = _in_order_of_appearance(first[np.argsort(-scores, kind="stable")].ravel())
        around = self._close(leaders[: budget // 200 + 1], 75, budget)[0]
        weight = np.zeros(self.graph.num_nodes)
        weight[leaders] = 1 / np.arange(1, len(leaders) + 1)
        pairs = _distinct(first, around, self._heaviest(weight, budget), busiest)[:budget]
        return (pairs, np.r_[scores, score(pairs[len(first) :])]), False

    def by_proximity(self, count: int, node: int | None = None) -> Scored:
        """The `count` closest pairs. Where there are fewer, those of busy nodes follow at zero."""
        sources = np.flatnonzero(self.kind != NO_KIND) if node is None else [node]
        close, proximity = self._close(sources, count, count)
        pairs = _distinct(close, self._busiest(count, node))[:count]
        return pairs, np.r_[proximity, np.zeros(len(pairs) - len(close))]

    @waiting("Looking for close pairs")
    def _close(self, sources: Sequence[int] | np.ndarray, each: int, total: int) -> Scored:
        """The `total` distinct pairs of highest proximity, from up to `each` for a source."""
        sources, graph = np.asarray(sources, np.int32), self.graph.simple
        kind, may_join = self.kind, self._may_join
        if len(sources) == 1:  # the one way to ask about a node of no kind
            kind, may_join = self._partners(sources[0]).astype(np.int32), np.eye(2, dtype=bool)
            kind[sources[0]], may_join[0, 0] = 1, False
        each = int(np.clip(each, 1, graph.num_nodes))
        effort = max(EFFORT // max(len(sources), 1), LEAST_EFFORT)
        arrays = (graph.indptr, graph.indices, self._settled.indptr, self._settled.indices)

        def block(rows: slice) -> Scored:
            pairs, proximity = closest(*arrays, kind, may_join, sources[rows], each, effort)
            return _best(pairs, proximity, total)

        size = max(min(2_000_000 // each, len(sources) // (4 * self.threads)), 1)
        blocks = in_blocks(block, len(sources), self.threads, size)
        pairs, proximity = map(np.concatenate, zip(*blocks, strict=True))
        return _best(pairs, proximity, total)

    def _busiest(self, count: int, node: int | None) -> np.ndarray:
        if node is None:
            return self._heaviest(self.graph.degree, count)
        return self._with(node, self.graph.degree, count)

    def _alike(self, node: int, count: int) -> np.ndarray:
        """Pairs with the nodes of most similar features: all that a node without links offers."""
        if (features := self.graph.features) is None:
            return np.empty((0, 2), np.int32)
        lengths = np.sqrt(np.einsum("ij,ij->i", features, features)) + 1e-12
        return self._with(node, features @ features[node] / lengths, count)

    def _with(self, node: int, weight: np.ndarray, count: int) -> np.ndarray:
        others = np.flatnonzero(self._partners(node))
        others = others[np.argsort(-weight[others], kind="stable")]
        return self._missing(np.column_stack([np.full(len(others), node), others]))[:count]

    def _partners(self, node: int) -> np.ndarray:
        """Marks the nodes of a suitable kind. A node of no kind goes by the others of its type."""
        types, kinds = self.graph.node_type, self.kind[[node]]
        if kinds[0] == NO_KIND:
            kinds = np.unique(self.kind if types is None else self.kind[types == types[node]])
        return self._may_join[kinds].any(0)[self.kind]

    def _heaviest(self, weight: np.ndarray, count: int) -> np.ndarray:
        """About the `count` missing pairs with the largest product of weights, or all there are."""
        ranked = np.lexsort((-weight, self.kind))
        starts = np.searchsorted(self.kind[ranked], np.arange(len(self._may_join)))
        members = np.split(ranked, starts)[1:]
        sides = [(members[a], members[b]) for a, b in np.argwhere(np.triu(self._may_join))]
        reach = count // max(len(sides), 1) + 1
        while True:  # the ranks of a pair multiply to at most `reach`
            found = [_by_ranks(left, right, reach) for left, right in sides]
            pairs = self._missing(_distinct(np.empty((0, 2), np.int32), *found))
            if len(pairs) >= count or all(reach >= len(a) * len(b) for a, b in sides):
                return _best(pairs, weight[pairs].prod(1), count)[0]
            reach *= 2

    def _missing(self, pairs: np.ndarray) -> np.ndarray:
        pairs = np.ascontiguousarray(pairs, np.int32)
        settled = are_joined(self._settled.indptr, self._settled.indices, pairs)
        return pairs[~settled & (pairs[:, 0] != pairs[:, 1])]

    @cached_property
    def _settled(self) -> Graph:
        """The pairs that are known to be links, or known not to be."""
        non_links = self.dataset.non_links
        if non_links is None and len(self.links) == len(self.dataset.pairs):
            return self.graph.simple
        pairs = self.links if non_links is None else np.r_[self.links, non_links]
        return Graph.from_edges(self.graph.num_nodes, pairs)

    @cached_property
    def _head_share(self) -> np.ndarray:
        heads, tails = (np.bincount(end, minlength=len(self.kind)) for end in self.links.T)
        return (heads + 0.5) / (heads + tails + 1)

    @cached_property
    def _comes_first(self) -> np.ndarray:
        """For each kind, whether it is linked to a higher one."""
        return np.triu(self._may_join, 1).sum(1) > 0


def _by_ranks(left: np.ndarray, right: np.ndarray, reach: int) -> np.ndarray:
    left = left[:reach]
    widths = np.minimum(reach // np.arange(1, len(left) + 1), len(right))
    columns = np.arange(widths.sum()) - np.repeat(np.cumsum(widths) - widths, widths)
    return np.column_stack([np.repeat(left, widths), right[columns]])


def _first_rows(values: np.ndarray) -> np.ndarray:
    return np.sort(np.unique(values, return_index=True)[1])


def _in_order_of_appearance(values: np.ndarray) -> np.ndarray:
    return values[_first_rows(values)]


def _distinct(*tables: np.ndarray) -> np.ndarray:
    """The tables' pairs in order, each once whichever way round."""
    pairs = np.concatenate(tables).astype(np.int32)
    return pairs[_first_rows(pair_keys(pairs))]


def _best(pairs: np.ndarray, scores: np.ndarray, count: int) -> Scored:
    """The `count` highest distinct pairs, of a table that holds each at most twice."""
    least = np.partition(scores, -2 * count)[-2 * count] if 0 < 2 * count < len(scores) else -np.inf
    high = np.flatnonzero(scores >= least)
    order = high[np.argsort(-scores[high], kind="stable")[: 2 * count]]
    order = order[_first_rows(pair_keys(pairs[order]))][:count]
    return pairs[order], scores[order]
