"""Models that embed nodes first, and then score pairs of embeddings."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bench.graph import Graph, Query
from bench.kernels.fields import Field, Sampler
from bench.kernels.neighbours import are_joined
from bench.models.inputs import BAG_OF_WORDS, DEGREE_BINS, NodeInput, degree_bins, project_features
from bench.models.layers import glorot
from bench.models.neural import NeuralModel, chunks
from bench.parameters import parameter
from bench.tasks.task import Schema

LARGE_GRAPH = 500_000  # edges, counted at both ends
FEATURE_ROWS = 65_536  # read at a time, as a field may hold most of a large graph


@dataclass(frozen=True, eq=False)
class Pairs:
    """Pairs on a graph that holds none of their links."""

    sampler: Sampler
    ends: np.ndarray  # [m, 2] int32

    def __len__(self) -> int:
        return len(self.ends)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, ends=self.ends.take(rows, axis=0))


class EncoderModel(NeuralModel):
    """Its network maps `Pairs` to logits. It sees a whole graph, so it trains on folds."""

    lr: float = 1e-2
    hops: int = parameter(2, "Layers of message passing.", low=1, high=5)
    hidden: int = parameter(32, "The width of embeddings and hidden layers.", low=1, high=4096)
    fanout: int = parameter(1000, "Neighbours that a node hears; more are sampled.", low=1)
    feature_dropout: float = parameter(0.0, "Features left out of each step.", low=0, high=0.99)
    fresh_negatives: float = parameter(
        0.0, "The share of non-links whose ends each step pairs anew.", low=0, high=1
    )
    anneal: bool = True
    average: bool = False

    input_params: ClassVar[tuple[str, ...]] = ("fanout",)
    uses = frozenset({"structure", "features"})

    @classmethod
    def defaults_for(cls, graph: Graph, schema: Schema) -> dict[str, Any]:
        """More links take larger steps and fewer epochs. Large graphs are sampled."""
        edges = len(graph.simple.indices)
        links = max(schema.train_links or edges, 1)
        dropout = 0.7 if links < 20 * schema.num_features else 0.3  # few links are soon memorised
        return {
            "fanout": 1000 if edges < LARGE_GRAPH else 10,
            "feature_dropout": dropout if schema.num_features >= BAG_OF_WORDS else 0.0,
            "fresh_negatives": 1.0 if schema.random_negatives else 0.5,
            "batch_size": int(np.clip(2 ** round(np.log2(links / 20)), 64, 2048)),
            "epochs": int(np.clip(1_500_000 // links, 5, 40)),
        }

    def prepare(self, query: Query) -> Pairs:
        return Pairs(Sampler(query.graph, self.fanout, self.context.seed), query.pairs)

    def batch(self, inputs: Pairs, rows: np.ndarray) -> Pairs:
        return inputs[rows]

    def loss(self, inputs: Pairs, rows: np.ndarray, labels: Tensor) -> Tensor:
        pairs = inputs[rows]
        if self.fresh_negatives and self.context.schema.existence:
            negative = labels.cpu().numpy() == 0
            negative &= self._rng.random(len(rows)) < self.fresh_negatives
            pairs.ends[negative] = paired_anew(
                inputs.sampler.graph, pairs.ends[negative], self._rng
            )
        return F.cross_entropy(self.network(pairs), labels)

    @cached_property
    def _rng(self) -> np.random.Generator:
        return np.random.default_rng([self.context.seed, 1])


def paired_anew(graph: Graph, non_links: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Shuffles the second ends among non-links of the same node types.

    Each column keeps its nodes, so sides and degrees stay as the protocol drew them. A pair
    that would become a loop or an edge stays as it was.
    """
    types = [] if graph.node_type is None else graph.node_type[non_links].T
    given, taken = (np.lexsort([order, *types]) for order in rng.random((2, len(non_links))))
    fresh = non_links.copy()
    fresh[taken, 1] = non_links[given, 1]
    unsound = (fresh[:, 0] == fresh[:, 1]) | are_joined(graph.indptr, graph.indices, fresh)
    return np.where(unsound[:, None], non_links, fresh)


class FieldInput(nn.Module):
    """A linear map of each node's features, its type and, if asked for, its binned degree."""

    def __init__(self, model: EncoderModel, degrees: bool) -> None:
        super().__init__()
        schema, bins = model.context.schema, DEGREE_BINS if degrees else 0
        self.dropout = model.feature_dropout
        self.feature = glorot(schema.num_features, model.hidden) if schema.num_features else None
        self.one_hot = None
        if bins or schema.num_node_types:
            self.one_hot = NodeInput(replace(schema, num_features=0), bins, model.hidden)

    def forward(self, graph: Graph, field: Field) -> Tensor:
        terms = []
        if self.one_hot is not None:
            terms.append(self.one_hot(graph, field.nodes, degree_bins(field.degree)))
        if self.feature is not None:
            weight: Tensor = self.feature
            if self.training and self.dropout:
                weight = weight * F.dropout(weight.new_ones(len(weight), 1), self.dropout)
            blocks = [project_features(graph, n, weight) for n in chunks(field.nodes, FEATURE_ROWS)]
            terms.append(blocks[0] if len(blocks) == 1 else torch.cat(blocks))
        return sum(terms[1:], terms[0])
