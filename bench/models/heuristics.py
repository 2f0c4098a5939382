"""Scores that a formula gives, with nothing to learn but how they map to classes."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, ClassVar, TypeVar

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from bench.errors import Diverged, UserError
from bench.graph import HIDE_NOTHING, HIDE_PAIR, Graph, Query
from bench.kernels.compiling import in_blocks
from bench.kernels.neighbours import are_joined, common_weight, degree_products, katz_series
from bench.models.base import Examples, Model, State
from bench.models.classifiers import Histogram
from bench.parameters import parameter
from bench.registry import MODELS

Formula = TypeVar("Formula", bound=Callable[[Graph, np.ndarray], Any])

log = logging.getLogger(__name__)


def heuristic(name: str) -> Callable[[Formula], Formula]:
    """Registers `function(graph, pairs) -> scores` as a model. A higher score is a likelier link.

    A pair that the graph joins is asked about again, without what is hidden, and that score counts.
    """
    if not isinstance(name, str):
        raise UserError('A heuristic needs a name, as in @bench.heuristic("my-score").')

    def register(function: Formula) -> Formula:
        members = {"score": staticmethod(function), "__doc__": function.__doc__}
        MODELS.register(name)(type(name, (Heuristic,), {**members, "__module__": __name__}))
        return function

    return register


class Heuristic(Model):
    """One number for a pair: ranked as it is, or else binned to tell the classes apart."""

    folds = 10
    uses_gpu = False
    # False where the pair's own edge cannot change its score, which spares the search for it.
    reads_own_edge: ClassVar[bool] = True

    def score(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        """The formula, on the graph as it is."""
        raise NotImplementedError

    def score_apart(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        """The formula for joined pairs, each on the graph less its own edges."""
        return self._one_by_one(Query.about(graph, pairs))

    def fit(self, train: Sequence[Examples]) -> Iterator[None]:
        if not self.context.schema.existence:
            self.classifier = Histogram.fit(
                np.concatenate([self._scores(fold.inputs) for fold in train if len(fold.labels)]),
                np.concatenate([fold.labels for fold in train]),
                len(self.context.schema.classes),
            )
        yield

    def predict(self, inputs: Query) -> np.ndarray:
        scores = self._scores(inputs)
        return scores if self.context.schema.existence else self.classifier.predict(scores)

    def state(self) -> State:
        return {} if self.context.schema.existence else self.classifier._asdict()

    def restore(self, state: State) -> None:
        if not self.context.schema.existence:
            self.classifier = Histogram(**state)

    def _scores(self, query: Query) -> np.ndarray:
        graph, pairs, hidden = query.graph, query.pairs, query.hidden
        scores = _checked(self.score(graph, pairs), len(pairs))
        if self.reads_own_edge:
            joined = are_joined(graph.indptr, graph.indices, pairs) & (hidden != HIDE_NOTHING)
            rows = np.flatnonzero(joined)
            if len(whole := rows[hidden[rows] == HIDE_PAIR]):
                scores[whole] = self.score_apart(graph, pairs[whole])
            if len(typed := rows[hidden[rows] != HIDE_PAIR]):
                scores[typed] = self._one_by_one(query[typed])
        if not np.isfinite(scores).all():
            raise Diverged("The heuristic returned scores that are not finite.")
        return scores

    def _one_by_one(self, query: Query) -> np.ndarray:
        singles = (query[row : row + 1] for row in range(len(query)))
        scores = [self.score(q.graph.without(q.pairs, q.hidden), q.pairs) for q in singles]
        return np.concatenate([_checked(score, 1) for score in scores])

    def _in_parallel(self, work: Callable[[np.ndarray], Any], pairs: np.ndarray) -> np.ndarray:
        # Few blocks, since each call sets up arrays as long as the graph has nodes.
        threads = self.context.threads
        size = max(4096, len(pairs) // (1 if threads == 1 else 8 * threads))
        return np.concatenate(in_blocks(lambda rows: work(pairs[rows]), len(pairs), threads, size))


def _checked(scores: Any, count: int) -> np.ndarray:
    scores = np.require(scores, np.float64, ["W", "O"])
    if scores.shape != (count,):
        raise UserError(
            f"A heuristic must return one score for each of {count} pairs, "
            f"not an array of shape {scores.shape}."
        )
    return scores


class CommonNeighbours(Heuristic):
    citation = "Liben-Nowell and Kleinberg 2007"
    reads_own_edge = False

    def weight(self, degree: np.ndarray) -> np.ndarray:
        """What a common neighbour of each degree counts for."""
        return np.ones(len(degree), np.int32)

    def score(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        simple, weight = graph.simple, self.weight(np.arange(graph.largest_degree + 1))
        return self._in_parallel(
            lambda some: common_weight(simple.indptr, simple.indices, weight, some), pairs
        )


def _summable(weights: np.ndarray) -> np.ndarray:
    """Weights on a grid where sums under 32 are exact, so equal scores tie in any order."""
    return np.round(weights * 2.0**48) / 2.0**48


class AdamicAdar(CommonNeighbours):
    citation = "Adamic and Adar 2003"

    def weight(self, degree: np.ndarray) -> np.ndarray:
        return _summable(1 / np.log(np.maximum(degree, 2)))


class ResourceAllocation(CommonNeighbours):
    citation = "Zhou, Lü and Zhang 2009"

    def weight(self, degree: np.ndarray) -> np.ndarray:
        return _summable(1 / np.maximum(degree, 1))


class Jaccard(CommonNeighbours):
    reads_own_edge = True

    def score(self, graph: Graph, pairs: np.ndarray, own_edges: int = 0) -> np.ndarray:
        common = super().score(graph, pairs)
        degrees = graph.degree.take(pairs) - own_edges
        return common / np.maximum(degrees[:, 0] + degrees[:, 1] - common, 1)

    def score_apart(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        return self.score(graph, pairs, own_edges=1)


class PreferentialAttachment(Heuristic):
    citation = "Liben-Nowell and Kleinberg 2007"

    def score(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        return degree_products(graph.degree, pairs)

    def score_apart(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        return np.prod(graph.degree.take(pairs) - 1, axis=1)


class Katz(Heuristic):
    """The sum of beta^length over all walks between two nodes: (I - beta A)^-1 - I."""

    beta: float = parameter(
        1e-3, "The damping of each step; lowered where the sum would not converge.", 1e-6, 1
    )
    exact_nodes: int = parameter(5000, "Graphs up to this size are solved exactly.", 0, 20_000)
    effort: int = parameter(20_000, "On larger graphs, the edges followed for one pair.", low=0)

    search_space = "katz"
    citation = "Katz 1953"

    def score(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        if graph.num_nodes > self.exact_nodes:
            return self._series(graph, pairs, apart=False)
        solve = _katz_solver(graph.simple, self.beta)
        # The matrix is symmetric, so the end that more pairs share can stand for the column.
        asked = np.bincount(pairs.ravel(), minlength=graph.num_nodes)
        swap = asked[pairs[:, 0]] < asked[pairs[:, 1]]
        first, second = np.where(swap, pairs.T[::-1], pairs.T)
        sources, column = np.unique(first, return_inverse=True)
        scores = np.empty(len(pairs))
        for start in range(0, len(sources), 256):
            some, rows = sources[start : start + 256], column // 256 == start // 256
            units = np.zeros((graph.num_nodes, len(some)), order="F")
            units[some, np.arange(len(some))] = 1
            scores[rows] = solve(units)[second[rows], column[rows] - start]
        return scores - (first == second)

    def score_apart(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        return self._series(graph, pairs, apart=True)

    def _series(self, graph: Graph, pairs: np.ndarray, apart: bool) -> np.ndarray:
        simple = graph.simple
        beta, decay = _damping(simple, self.beta)
        effort = self.effort * (1 if graph.num_nodes > self.exact_nodes else 50)
        return self._in_parallel(
            lambda some: katz_series(
                simple.indptr, simple.indices, some, apart, beta, decay, effort
            ),
            pairs,
        )


@lru_cache(maxsize=1)
def _damping(graph: Graph, beta: float) -> tuple[float, float]:
    """A beta at which the series converges, and the most of one term that the next can keep."""
    # For any positive x, the largest ratio of A²x to x bounds the largest eigenvalue's square.
    adjacency, x = adjacency_matrix(graph), np.ones(graph.num_nodes)
    for _ in range(12):
        squared = adjacency @ (adjacency @ x)
        radius = np.sqrt((squared / x).max(initial=0))
        x += squared
    if beta * radius > 0.9:
        log.info("Katz's sum needs a beta under %.3g here; using %.3g.", 1 / radius, 0.9 / radius)
        beta = 0.9 / radius
    return beta, beta * radius


@lru_cache(maxsize=1)
def _katz_solver(graph: Graph, beta: float) -> Callable[[np.ndarray], np.ndarray]:
    system = sparse.eye_array(graph.num_nodes) - _damping(graph, beta)[0] * adjacency_matrix(graph)
    # Without pivoting nothing cancels, so even the minute scores of distant pairs keep their order.
    options = {"SymmetricMode": True}
    return splu(system.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options).solve


def adjacency_matrix(graph: Graph) -> sparse.csr_array:
    """The adjacency matrix, with a one for each joined pair."""
    simple = graph.simple
    entries = (np.ones(len(simple.indices)), simple.indices, simple.indptr)
    return sparse.csr_array(entries, shape=(graph.num_nodes, graph.num_nodes))
