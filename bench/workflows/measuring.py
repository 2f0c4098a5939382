"""What papers show besides scores: counts, search spaces, paths, attention and times."""

import math
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from bench.cache import cache_folder
from bench.errors import UserError
from bench.experiment import Job, untrained
from bench.graph import Graph, Query
from bench.hardware import limited_threads
from bench.models.base import Examples, Model, State
from bench.models.heuristics import adjacency_matrix
from bench.papers.grid import PATH_BINS
from bench.tasks.dataset import Dataset
from bench.tasks.task import Split, Task
from bench.tuning.space import Choice, Space
from bench.workflows.describing import info

Values = dict[str, Any]

DRAWN_NEIGHBOURS = 6  # of each end, in the ideal pair for a drawing
MOST_DRAWN = 60  # of both ends together
WARM_UP = 64  # links


def counts(dataset: Dataset) -> Values:
    found = info(dataset)
    sizes = {name: getattr(found, name) for name in ("nodes", "edges", "relations", "features")}
    return sizes | {"node_types": max(len(found.node_types), 1)}


def space(model: str) -> Values:
    """Each searched parameter's options, in words."""
    return {
        name: ", ".join(map(str, each.values))
        if isinstance(each, Choice)
        else f"{each.low:g} to {each.high:g}" + ", log scale" * each.log
        for name, each in Space.load(model).dimensions.items()
    }


def paths(task: Task) -> Values:
    """The share of test links and non-links, in percent, by how many short paths join them."""
    if not task.schema.existence:
        raise UserError("Path counts compare links with non-links, so they need `task: existence`.")
    links = task.test.links
    found = short_paths(task.test.graph.without(links.pairs), links.pairs)
    bins = np.digitize(found, list(PATH_BINS.values())) - 1

    def shares(label: int) -> dict[str, float]:
        tally = np.bincount(bins[links.labels == label], minlength=len(PATH_BINS))
        return dict(zip(PATH_BINS, (100 * tally / tally.sum()).tolist(), strict=True))

    return {"links": shares(1), "non-links": shares(0)}


def short_paths(graph: Graph, pairs: np.ndarray, block: int = 256) -> np.ndarray:
    """Paths of two or three edges. Between nodes that no edge joins, every such walk is a path."""
    adjacency = adjacency_matrix(graph)
    found = []
    for start in range(0, len(pairs), block):
        first, second = (adjacency[end] for end in pairs[start : start + block].T)
        found.append((first + first @ adjacency).multiply(second).sum(axis=1))
    return np.concatenate(found)


def attention(task: Task, job: Job, state: State) -> Values:
    """A trained model's attention around one test link, which the graph alone chooses."""
    model = untrained(task, job)
    if not hasattr(model, "attention"):
        raise UserError(f"{job.model} has no attention(query) to draw.")
    model.restore(state)
    pair = _legible_link(task.test)
    graph = task.test.graph
    first, second, on_path = _surroundings(graph, pair)
    nodes = first | second | set(pair)
    if len(nodes) > MOST_DRAWN:
        raise UserError(f"The sparsest test links have over {MOST_DRAWN} neighbours to draw.")
    edges = [[a, b] for a in sorted(nodes) for b in sorted(_around(graph, a) & nodes) if a < b]
    weights = model.attention(Query.about(graph, np.array(pair)))
    weights = weights[weights.target.isin(pair)].groupby(["source", "target"]).weight.sum()
    drawing = {
        "pair": pair,
        "edges": [edge for edge in edges if edge != sorted(pair)],
        "on_path": sorted(on_path),
        "weights": [[int(a), int(b), float(weight)] for (a, b), weight in weights.items()],
    }
    return {"drawing": drawing}


def _around(graph: Graph, node: int) -> set[int]:
    return set(graph.neighbours(node).tolist())


def _surroundings(graph: Graph, pair: list[int]) -> tuple[set[int], set[int], set[int]]:
    """Each end's other neighbours, and those of them on a path of two or three edges."""
    first, second = (_around(graph, end) - set(pair) for end in pair)
    bridging = {
        node
        for own, other in ((first, second), (second, first))
        for node in own
        if node in other or _around(graph, node) & other
    }
    return first, second, bridging


def _legible_link(split: Split) -> list[int]:
    """The test link nearest to a few neighbours at each end, some on paths and some not."""
    pairs = split.links.pairs[split.links.labels == 1]
    sizes = np.abs(split.graph.degree[pairs] - DRAWN_NEIGHBOURS).sum(1)

    def awkwardness(row: int) -> int:
        first, second, on_path = _surroundings(split.graph, pairs[row].tolist())
        lacking = max(2 - len(first & second), 0) + max(3 - len((first | second) - on_path), 0)
        return sizes[row] + 5 * lacking

    return pairs[min(np.argsort(sizes, kind="stable")[:200], key=awkwardness)].tolist()


def training_time(task: Task, job: Job) -> Values:
    """Milliseconds for each batch of one epoch, with the cutting of its subgraphs."""
    with _warmed_up(task, job):
        model = untrained(task, job)
        parts = _parts(task.train, model)
        seconds = _timed(job, lambda: _train_one_epoch(model, parts))
    return {"ms": 1000 * seconds / _steps(model, task.train)}


def scoring_time(task: Task, job: Job) -> Values:
    """Milliseconds for each batch's worth of test links, with the cutting of their subgraphs."""
    with _warmed_up(task, job) as model:
        seconds = _timed(job, lambda: model.predict(model.prepare(task.test.query)))
    return {"ms": 1000 * seconds / _steps(model, task.test)}


@contextmanager
def _warmed_up(task: Task, job: Job) -> Iterator[Model]:
    """A barely trained model, its kernels loaded, and an empty cache so that nothing comes free."""
    model = untrained(task, job)
    with _empty_cache(), limited_threads(job.threads):
        few = Split(task.train.graph, task.train.links[:WARM_UP], task.train.hidden[:WARM_UP])
        _train_one_epoch(model, _parts(few, model))
        model.predict(model.prepare(task.valid.query[:WARM_UP]))
        yield model


@contextmanager
def _empty_cache() -> Iterator[None]:
    usual = str(cache_folder())
    with tempfile.TemporaryDirectory() as empty:
        os.environ["BENCH_CACHE"] = empty
        try:
            yield
        finally:
            os.environ["BENCH_CACHE"] = usual


def _timed(job: Job, work: Callable[[], Any]) -> float:
    """On a CPU, the process's own time, which other programs disturb less than the clock's."""
    if job.device == "cpu":
        clock = time.process_time
    else:
        from torch import cuda

        def clock() -> float:
            cuda.synchronize(job.device)
            return time.perf_counter()

    start = clock()
    work()
    return clock() - start


def _parts(split: Split, model: Model) -> list[Split]:
    return [split.fold(fold, model.folds) for fold in range(model.folds)] or [split]


def _train_one_epoch(model: Model, parts: list[Split]) -> None:
    next(model.fit([Examples(model.prepare(part.query), part.links.labels) for part in parts]))


def _steps(model: Model, split: Split) -> int:
    return math.ceil(len(split.links) / getattr(model, "batch_size", len(split.links)))
