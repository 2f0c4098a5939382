"""rel-dgcnn: AM-DGCNN's subgraphs, with what it cannot see of them put back."""

import math
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from bench.graph import Graph
from bench.kernels.edges import Edges
from bench.kernels.messages import gated_sum, weighted_sum
from bench.kernels.subgraphs import Batch
from bench.models.labelling import distance_pairs, double_radius
from bench.models.layers import NodeInput, SortPoolHead
from bench.models.subgraph_model import SubgraphModel
from bench.parameters import parameter


class Layer(nn.Module):
    """h + relu(norm(W [h, sum of gate[type] * h[source] / sqrt(degree)]))"""

    def __init__(self, width: int, edge_kinds: int) -> None:
        super().__init__()
        self.gates = nn.Parameter(torch.randn(edge_kinds, width))
        self.own = nn.Linear(width, width)
        self.received = nn.Parameter(torch.randn(width, width) / math.sqrt(3 * width))
        self.norm = nn.LayerNorm(width)

    def forward(self, edges: Edges, h: Tensor) -> Tensor:
        mixed = torch.addmm(self.own(h), gated_sum(edges, h, self.gates), self.received)
        return h + self.norm(mixed).relu_()


class EndsHead(nn.Module):
    """An MLP on both ends' states, their product, and a sum over the subgraph."""

    def __init__(self, width: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.mlp = nn.Sequential(
            nn.Linear(4 * width, 256), nn.ReLU(), nn.Dropout(dropout), nn.Linear(256, classes)
        )

    def forward(self, batch: Batch, states: list[Tensor]) -> Tensor:
        head, tail = weighted_sum(batch.ends(), states[-1]).view(len(batch), 2, -1).unbind(1)
        members = batch.members()
        whole = weighted_sum(
            members.weighted(members.weight / members.degree[members.target]), states[-1]
        )
        return self.mlp(torch.cat([head, tail, head * tail, whole], 1))


class Network(nn.Module):
    def __init__(self, model: "RelDGCNN") -> None:
        super().__init__()
        schema, width = model.context.schema, model.hidden
        classes, kinds = len(schema.classes), schema.num_edge_types if model.relations else 1
        self.input = NodeInput(schema, int(model.labels().max()) + 1, width)
        self.norm = nn.LayerNorm(width)
        self.layers = nn.ModuleList(Layer(width, kinds) for _ in range(model.layers))
        self.head = (
            EndsHead(width, classes, model.dropout)
            if model.readout == "ends"
            else SortPoolHead(model.layers * width, 30, classes, model.dropout)
        )

    def forward(self, batch: Batch) -> Tensor:
        edges = batch.edges
        edges = edges.weighted(edges.weight / np.sqrt(edges.degree)[edges.target])
        states = [self.norm(self.input(batch.graph, batch.nodes, batch.label))]
        for layer in self.layers:
            states.append(layer(edges, states[-1]))
        return self.head(batch, states[1:])


class RelDGCNN(SubgraphModel):
    hidden: int = parameter(32, "The width of each layer.", low=1, high=4096)
    layers: int = parameter(3, "Rounds of message passing.", low=1, high=16)
    dropout: float = parameter(0.2, "Dropout before the output layer.", low=0, high=0.99)
    hops: int = parameter(1, "How far the subgraph reaches from each end.", low=1, high=6)
    anneal: bool = True
    directed_labels: bool = parameter(True, "Labels tell head from tail. Off: DRNL.")
    relations: bool = parameter(True, "Each relation gates its messages. Off: all alike.")
    readout: Literal["ends", "sort"] = parameter("ends", "The ends' states, or sort-pooling.")

    input_params = (*SubgraphModel.input_params, "directed_labels", "relations")
    merges = True
    search_space = "rel-dgcnn"
    uses = frozenset({"structure", "features", "relations"})

    def labels(self) -> np.ndarray:
        return distance_pairs(6) if self.directed_labels else double_radius()

    def edge_kinds(self, graph: Graph) -> np.ndarray:
        return np.arange(graph.num_edge_types) * self.relations

    def build(self) -> nn.Module:
        return Network(self)
