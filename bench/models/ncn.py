"""Neural common neighbours: a pair is the product of its ends, and the sum of what they share."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor, nn

from bench.graph import Graph
from bench.kernels.edges import Edges
from bench.kernels.fields import Field, common_neighbours
from bench.kernels.messages import weighted_sum
from bench.models.encoders import EncoderModel, FieldInput, Pairs, pick
from bench.models.layers import glorot
from bench.models.pagnn_network import DEGREE_BINS, degree_bins
from bench.parameters import parameter
from bench.tasks.task import Schema

SPARSE_DEGREE = 8  # the mean degree below which a few hops reach too few nodes


class Network(nn.Module):
    def __init__(self, model: "NCN") -> None:
        super().__init__()
        schema, width = model.context.schema, model.hidden
        self.hops = model.hops
        self.input = FieldInput(model, degrees=not schema.num_features)
        self.relation = glorot(schema.num_edge_types, width) if schema.num_edge_types > 1 else None
        self.hop_weights = nn.Parameter(torch.full([model.hops + 1], (model.hops + 1) ** -0.5))
        self.product = nn.Linear(width, width)
        self.common = nn.Linear(width, width, bias=False)
        self.common_degree = nn.Parameter(torch.zeros(DEGREE_BINS, width))
        self.end_degree = nn.Parameter(torch.zeros(DEGREE_BINS, width))
        # A link's class can depend on which end is which. Its existence can't.
        self.ends = None if schema.existence else nn.Linear(2 * width, width, bias=False)
        self.out = nn.Linear(width, len(schema.classes))

    def forward(self, pairs: Pairs) -> Tensor:
        graph = pairs.sampler.graph
        ptr, common = common_neighbours(graph.simple.indptr, graph.simple.indices, pairs.ends)
        field = pairs.sampler.around(np.concatenate([*pairs.ends.T, common]), self.hops)
        first, second, common = np.split(field.rows, [len(pairs), 2 * len(pairs)])
        h = self.encode(graph, field)  # [distinct ends and common neighbours, width]
        bins = degree_bins(field.degree[: len(h)])
        u, v = pick(h, first), pick(h, second)

        count = np.diff(ptr)  # the sum grows as its logarithm, or hubs would drown all else
        shared = Edges.of(ptr, common, weight=np.repeat(np.log1p(count) / count.clip(1), count))
        x = self.product(u * v)
        x = x + weighted_sum(shared, 0.1 * self.common(h) + pick(self.common_degree, bins))
        x = x + pick(self.end_degree, bins[first]) + pick(self.end_degree, bins[second])
        if self.ends is not None:
            x = x + self.ends(torch.cat([u, v], 1))
        return self.out(x.relu_())

    def encode(self, graph: Graph, field: Field) -> Tensor:
        """A learnt mix of the projected inputs after 0, 1, 2, ... steps of GCN propagation."""
        x, asked = self.input(graph, field), field.within[0]
        if self.relation is not None:
            rows = _relation_counts(graph)[field.nodes]
            x = x + weighted_sum(
                Edges.of(rows.indptr, rows.indices, weight=rows.data), self.relation
            )
        h = self.hop_weights[0] * x[:asked]
        for weight, edges in zip(self.hop_weights[1:], field.convolutions(), strict=True):
            x = weighted_sum(edges, x)
            h = h + weight * x[:asked]
        return F.layer_norm(h, h.shape[1:])


_counted: WeakKeyDictionary[Graph, sparse.csr_array] = WeakKeyDictionary()


def _relation_counts(graph: Graph) -> sparse.csr_array:
    """[nodes, edge types]: log(1 + how many edges of that type the node has)."""
    if graph not in _counted:
        entries = np.ones(len(graph.indices), np.float32), (graph.owners(), graph.edge_type)
        _counted[graph] = sparse.csr_array(entries, (graph.num_nodes, graph.num_edge_types)).log1p()
    return _counted[graph]


class NCN(EncoderModel):
    hops: int = parameter(1, "Steps of propagation.", low=1, high=20)
    hidden: int = parameter(64, "The width of embeddings and hidden layers.", low=1, high=4096)

    scoring_batch_size = 8192
    search_space = "ncn"
    uses = frozenset({"structure", "features", "relations"})
    citation = "Wang, Yang and Zhang, ICLR 2024"

    @classmethod
    def defaults_for(cls, graph: Graph, schema: Schema) -> dict[str, Any]:
        """On a small, sparse graph, features are worth spreading far."""
        edges = len(graph.simple.indices)
        far = schema.num_features and edges < min(SPARSE_DEGREE * graph.num_nodes, 100_000)
        return super().defaults_for(graph, schema) | {"hops": 8 if far else 1}

    def build(self) -> nn.Module:
        return Network(self)
