"""Models that classify the subgraph around a link."""

from dataclasses import dataclass
from itertools import takewhile
from typing import Any, ClassVar

import numpy as np

from bench.cache import cached
from bench.graph import Graph, Query
from bench.kernels.subgraphs import Batch, Neighbourhood, Recipe, Subgraphs
from bench.models.labelling import double_radius
from bench.models.neural import NeuralModel
from bench.parameters import parameter
from bench.provenance import source_fingerprint
from bench.stopwatch import timed
from bench.storage import digest
from bench.tasks.task import Schema

STREAM_ABOVE = 2e9  # bytes of subgraphs for one split; more are cut batch by batch
CACHE_ABOVE = 1e6  # less is cut faster than it is stored
SAMPLE = 128  # links, from which the size of all is estimated

CAPS = (20, 30, 50, 100, 300, 1000)
EDGE_BUDGET = 2000  # for the mean subgraph, under the default cap


@dataclass(frozen=True, eq=False)
class Enclosed:
    """A query's subgraphs, held whole or cut on demand."""

    query: Query
    recipe: Recipe
    stored: Subgraphs | None

    def __len__(self) -> int:
        return len(self.query)

    def batch(self, rows: np.ndarray) -> Batch:
        if self.stored is not None:
            return self.stored.batch(self.query.graph, rows)
        with timed("extract"):
            subgraphs = Subgraphs.cut(self.query[rows], self.recipe)
        return subgraphs.batch(self.query.graph, np.arange(len(rows)))


class SubgraphModel(NeuralModel):
    """Its network maps a `Batch` of labelled subgraphs, each without its own link, to logits."""

    hops: int = parameter(2, "How far the subgraph reaches from each end.", low=1, high=6)
    neighbourhood: Neighbourhood = parameter("union", "Which nodes within that reach belong.")
    max_per_hop: int = parameter(1000, "New nodes in a hop; more are sampled.", low=2, high=10_000)

    folds: ClassVar[int] = 0
    input_params: ClassVar[tuple[str, ...]] = ("hops", "neighbourhood", "max_per_hop")
    # Whether the network honours `Batch.copies` and `Edges.weight`, so like nodes can be merged.
    merges: ClassVar[bool] = False

    def labels(self) -> np.ndarray:
        """A table from `bench.models.labelling`."""
        return double_radius()

    def edge_kinds(self, graph: Graph) -> np.ndarray:
        """What the network sees of each edge type."""
        return graph.edge_attribute

    @classmethod
    def defaults_for(cls, graph: Graph, schema: Schema) -> dict[str, Any]:
        return {"max_per_hop": cls.widest_cap(graph, cls.hops)}

    @classmethod
    def widest_cap(cls, graph: Graph, hops: int) -> int:
        """The widest cap under which subgraphs stay quick to train on."""
        quick = takewhile(lambda cap: cls.mean_edges(graph, hops, cap) <= EDGE_BUDGET, CAPS[1:])
        return max(quick, default=CAPS[0])

    @classmethod
    def mean_edges(cls, graph: Graph, hops: int, cap: int) -> float:
        """The edges in a subgraph, counted at both ends, over a sample of the graph's links."""
        entries = np.linspace(0, len(graph.indices) - 1, min(SAMPLE, len(graph.indices)), dtype=int)
        owners = np.searchsorted(graph.indptr, entries, "right") - 1
        sample = Query.about(graph, np.column_stack([owners, graph.indices[entries]]))
        recipe = Recipe(hops, cls.neighbourhood, cap, 0, double_radius(), graph.edge_attribute)
        return len(Subgraphs.cut(sample, recipe).source) / max(len(sample), 1)

    def prepare(self, query: Query) -> Enclosed:
        recipe = Recipe(
            self.hops, self.neighbourhood, self.max_per_hop, self.context.seed,
            self.labels(), self.edge_kinds(query.graph),
        )  # fmt: skip
        sample = query[:: len(query) // SAMPLE + 1]
        size = Subgraphs.cut(sample, recipe).nbytes * len(query) / max(len(sample), 1)
        if size > STREAM_ABOVE:
            return Enclosed(query, recipe, None)

        def cut() -> dict[str, np.ndarray]:
            subgraphs = Subgraphs.cut(query, recipe, self.context.threads)
            if self.merges:
                with timed("merge"):
                    subgraphs = subgraphs.merged(query.graph, self.context.threads)
            return vars(subgraphs)

        code = source_fingerprint("kernels/*.py")
        key = digest(query.fingerprint, *vars(recipe).values(), self.merges, code)
        arrays = cached(f"subgraphs-{key}", cut) if size > CACHE_ABOVE else cut()
        return Enclosed(query, recipe, Subgraphs(**arrays))

    def batch(self, inputs: Enclosed, rows: np.ndarray) -> Any:
        return inputs.batch(rows)
