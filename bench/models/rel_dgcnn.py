"""rel-dgcnn: AM-DGCNN's subgraphs, with what it cannot see of them put back."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from bench.graph import Graph, Query
from bench.kernels.edges import Edges
from bench.kernels.messages import gated_sum, weighted_sum
from bench.kernels.products import product
from bench.kernels.subgraphs import Batch
from bench.models.inputs import NodeInput
from bench.models.labelling import distance_pairs, double_radius
from bench.models.layers import Linear, SortPoolHead
from bench.models.profiles import end_profiles, node_profiles
from bench.models.subgraph_model import Enclosed, SubgraphModel
from bench.parameters import parameter
from bench.tasks.task import Schema

SMALL = 250  # edges in the mean subgraph, counted at both ends
MANY = 50_000  # training links


@dataclass(frozen=True, eq=False)
class Profiled(Enclosed):
    # From edge types, weighted by log(1 + count), to each node, first end and second end in turn
    profiles: Edges


class Layer(nn.Module):
    """h + relu(norm(W [h, the sum of gate[type] * h[source] / sqrt(degree)]))"""

    def __init__(self, width: int, edge_kinds: int) -> None:
        super().__init__()
        self.gates = nn.Parameter(torch.randn(edge_kinds, width))
        self.own = Linear(width, width)
        self.received = nn.Parameter(torch.randn(width, width) / math.sqrt(3 * width))
        self.norm = nn.LayerNorm(width)

    def forward(self, edges: Edges, h: Tensor, own: Tensor) -> Tensor:
        """`own` holds the rows of `h` that are the edges' targets."""
        mixed = self.own(own) + product(gated_sum(edges, h, self.gates), self.received)
        return own + self.norm(mixed).relu_()


class EndsHead(nn.Module):
    """A last layer for the two ends alone; then an MLP on them, their product and the mean node."""

    def __init__(self, layer: Layer, width: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.layer = layer
        self.mlp = nn.Sequential(
            nn.Linear(4 * width, 256), nn.ReLU(), nn.Dropout(dropout), nn.Linear(256, classes)
        )

    def forward(self, batch: Batch, edges: Edges, h: Tensor) -> Tensor:
        ends, members = batch.ends(), batch.members()
        last = self.layer(edges.into(ends.source), h, weighted_sum(ends, h))
        head, tail = last.view(len(batch), 2, -1).unbind(1)
        mean = weighted_sum(members.weighted(1 / members.degree[members.target]), h)
        return self.mlp(torch.cat([head, tail, head * tail, mean], 1))


class Network(nn.Module):
    def __init__(self, model: "RelDGCNN") -> None:
        super().__init__()
        schema, width = model.context.schema, model.hidden
        classes, kinds = len(schema.classes), schema.num_edge_types
        self.edge_dropout = model.edge_dropout
        self.input = NodeInput(schema, int(model.labels().max()) + 1, width)
        self.profile = nn.Parameter(0.2 * torch.randn(kinds, width)) if model.profiles else None
        self.norm = nn.LayerNorm(width)
        layers = [Layer(width, kinds if model.relations else 1) for _ in range(model.layers)]
        self.head = (
            EndsHead(layers.pop(), width, classes, model.dropout)
            if model.readout == "ends"
            else SortPoolHead(model.layers * width, 30, classes, model.dropout)
        )
        self.layers = nn.ModuleList(layers)

    def forward(self, inputs: tuple[Batch, Edges]) -> Tensor:
        batch, profiles = inputs
        x = self.input(batch.graph, batch.nodes, batch.label)
        if self.profile is not None:
            x = x + weighted_sum(self._thinned(profiles), self.profile)
        edges = self._thinned(batch.edges)
        edges = edges.weighted(edges.weight / np.sqrt(edges.degree.clip(1))[edges.target])
        states = [self.norm(x)]
        for layer in self.layers:
            states.append(layer(edges, states[-1], states[-1]))
        if isinstance(self.head, EndsHead):
            return self.head(batch, edges, states[-1])
        return self.head(batch, states[1:])

    def _thinned(self, edges: Edges) -> Edges:
        if not self.training or not self.edge_dropout:
            return edges
        kept = torch.rand(len(edges.weight)).numpy() >= self.edge_dropout
        return edges.weighted(edges.weight * kept)


class RelDGCNN(SubgraphModel):
    lr: float = 5e-3
    batch_size: int = 64
    weight_decay: float = 0.3
    anneal: bool = True
    average: bool = False
    max_per_hop: int = 30
    hidden: int = parameter(64, "The width of each layer.", low=1, high=4096)
    layers: int = parameter(2, "Rounds of message passing.", low=1, high=16)
    dropout: float = parameter(0.5, "Dropout before the output layer.", low=0, high=0.99)
    edge_dropout: float = parameter(0.1, "Edges and counts dropped in training.", low=0, high=0.99)
    directed_labels: bool = parameter(True, "Labels tell head from tail. Off: DRNL.")
    relations: bool = parameter(True, "Each relation gates its messages. Off: all alike.")
    profiles: bool = parameter(True, "Nodes bring their counts of edges in the whole graph.")
    readout: Literal["ends", "sort"] = parameter("ends", "The ends' states, or sort-pooling.")

    input_params = (*SubgraphModel.input_params, "directed_labels", "relations")
    search_space = "rel-dgcnn"
    uses = frozenset({"structure", "features", "relations"})

    @classmethod
    def defaults_for(cls, graph: Graph, schema: Schema) -> dict[str, Any]:
        """As many hops as keep subgraphs small, since profiles tell of what lies beyond.

        More links need less regularising and fewer epochs, and support a third layer.
        """
        small = [h for h in (2, 3, 4) if cls.mean_edges(graph, h, cls.max_per_hop) <= SMALL]
        many = {"layers": 3, "epochs": 5, "edge_dropout": 0.0, "weight_decay": 0.1}
        return {"hops": max(small, default=1)} | (many if schema.train_links >= MANY else {})

    def labels(self) -> np.ndarray:
        return distance_pairs(6) if self.directed_labels else double_radius()

    def edge_kinds(self, graph: Graph) -> np.ndarray:
        return np.arange(graph.num_edge_types) * self.relations

    def prepare(self, query: Query) -> Profiled:
        nodes = node_profiles(query.graph)
        counts = sparse.vstack([nodes, *end_profiles(query, nodes)], format="csr")
        return Profiled(**vars(super().prepare(query)), profiles=Edges.of_rows(counts.log1p()))

    def batch(self, inputs: Any, rows: np.ndarray) -> tuple[Batch, Edges]:
        batch = inputs.batch(rows)
        places = batch.nodes.copy()
        for end in (0, 1):
            places[batch.node_ptr[:-1] + end] = batch.graph.num_nodes + end * len(inputs) + rows
        return batch, inputs.profiles.into(places)

    def build(self) -> nn.Module:
        return Network(self)
