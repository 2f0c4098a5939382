"""Neural common neighbours: a pair is the product of its ends, and the sum of what they share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bench.graph import Graph, Query
from bench.kernels.edges import Edges
from bench.kernels.fields import Field, Sampler
from bench.kernels.messages import pick, weighted_sum
from bench.kernels.overlaps import common_neighbours, inner_products
from bench.kernels.products import product
from bench.models.encoders import EncoderModel, FieldInput, Pairs
from bench.models.inputs import DEGREE_BINS, degree_bins
from bench.models.layers import Linear, glorot
from bench.models.profiles import node_profiles
from bench.parameters import parameter
from bench.tasks.task import Schema

# Features are spread far by default only where that helps, and costs little.
SPARSE_DEGREE = 8
SMALL_GRAPH = 100_000  # edges, counted at both ends
SMALL_TABLE = 20_000_000  # nodes times features


@dataclass(frozen=True, eq=False)
class Described(Pairs):
    """Pairs, with what their graph says of each node before anything is learnt."""

    relation_counts: Edges | None  # to nodes from edge types, weighted by log(1 + count)
    smooth_features: np.ndarray | None  # [nodes, features]


class Network(nn.Module):
    def __init__(self, model: "NCN") -> None:
        super().__init__()
        schema, width = model.context.schema, model.hidden
        self.hops = model.hops
        self.input = FieldInput(model, degrees=not schema.num_features)
        self.relation = glorot(schema.num_edge_types, width) if schema.num_edge_types > 1 else None
        self.hop_weights = nn.Parameter(torch.full([model.hops + 1], (model.hops + 1) ** -0.5))
        self.product = Linear(width, width)
        self.common = glorot(width, width, fans=1000 * width)  # starts small, beside the product
        self.common_degree = nn.Parameter(torch.zeros(DEGREE_BINS, width))
        self.end_degree = nn.Parameter(torch.zeros(DEGREE_BINS, width))
        self.cosine = glorot(width, fans=1) if model.smooths else None
        # A link's class can depend on which end is which. Its existence can't.
        self.ends = None if schema.existence else Linear(2 * width, width, bias=False)
        self.out = Linear(width, len(schema.classes))

    def forward(self, pairs: Described) -> Tensor:
        simple = pairs.sampler.graph.simple
        ptr, common = common_neighbours(simple.indptr, simple.indices, pairs.ends)
        field = pairs.sampler.around(np.concatenate([*pairs.ends.T, common]), self.hops)
        first, second, common = np.split(field.rows, [len(pairs), 2 * len(pairs)])
        h = self.encode(pairs, field)  # [distinct ends and common neighbours, width]
        bins = degree_bins(field.degree[: len(h)])
        u, v = pick(h, first), pick(h, second)

        count = np.diff(ptr)  # the sum grows as its logarithm, or dense pairs would drown the rest
        shared = Edges.of(ptr, common, weight=np.repeat(np.log1p(count) / count.clip(1), count))
        x = self.product(u * v)
        x += weighted_sum(shared, product(h, self.common) + pick(self.common_degree, bins))
        x += pick(self.end_degree, bins[first]) + pick(self.end_degree, bins[second])
        if self.cosine is not None:
            cosines = inner_products(pairs.smooth_features, pairs.ends)
            x += torch.as_tensor(cosines[:, None], device=x.device) * self.cosine
        if self.ends is not None:
            x += self.ends(torch.cat([u, v], 1))
        return self.out(x.relu_())

    def encode(self, pairs: Described, field: Field) -> Tensor:
        """A learnt mix of the projected inputs after 0, 1, 2, ... steps of GCN propagation."""
        x, asked = self.input(pairs.sampler.graph, field), field.within[0]
        if self.relation is not None and pairs.relation_counts is not None:
            x = x + weighted_sum(pairs.relation_counts.into(field.nodes), self.relation)
        h = self.hop_weights[0] * x[:asked]
        for weight, edges in zip(self.hop_weights[1:], field.convolutions(), strict=True):
            x = weighted_sum(edges, x)
            h = h + weight * x[:asked]
        return F.layer_norm(h, h.shape[1:])


class NCN(EncoderModel):
    hops: int = parameter(1, "Steps of propagation.", low=1, high=20)
    hidden: int = 64
    smoothing: int = parameter(
        0, "Steps of smoothing before the features' cosine; 0 leaves that out.", low=0, high=20
    )

    input_params = ("fanout", "smoothing")
    scoring_batch_size = 8192
    search_space = "ncn"
    uses = frozenset({"structure", "features", "relations"})
    citation = "Wang, Yang and Zhang, ICLR 2024"

    @classmethod
    def defaults_for(cls, graph: Graph, schema: Schema) -> dict[str, Any]:
        """In a sparse graph few pairs share a neighbour, so features are spread far."""
        defaults = super().defaults_for(graph, schema)
        edges = len(graph.simple.indices)
        if schema.num_features and edges < min(SPARSE_DEGREE * graph.num_nodes, SMALL_GRAPH):
            small = graph.num_nodes * schema.num_features < SMALL_TABLE
            defaults |= {"hops": 8, "smoothing": 6 if small else 0}
        return defaults

    @property
    def smooths(self) -> bool:
        return bool(self.smoothing and self.context.schema.num_features)

    def prepare(self, query: Query) -> Described:
        graph, sampler = query.graph, super().prepare(query).sampler
        counts = Edges.of_rows(node_profiles(graph).log1p()) if graph.num_edge_types > 1 else None
        smooth = smooth_features(sampler, self.smoothing) if self.smooths else None
        return Described(sampler, query.pairs, counts, smooth)

    def build(self) -> nn.Module:
        return Network(self)


def smooth_features(sampler: Sampler, steps: int) -> np.ndarray:
    """Unit rows: centred TF-IDF features, summed over 0 to `steps` steps of GCN propagation.

    Learnt embeddings come to fit the training links. These can't, and they keep every feature.
    """
    features = sampler.graph.features
    assert features is not None
    rarity = np.log1p(len(features) / (1 + np.count_nonzero(features, axis=0)), dtype=np.float32)
    x = F.normalize(torch.from_numpy(features * rarity))
    x -= x.mean(0)
    (edges,) = sampler.around(np.arange(len(features)), hops=1).convolutions()
    total = x
    for _ in range(steps):
        total = weighted_sum(edges, total).add_(x)
    return F.normalize(total).numpy()
