"""A subgraph model around any stock PyG layer."""

from inspect import signature
from typing import ClassVar

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bench.kernels.messages import tanh
from bench.kernels.subgraphs import Batch
from bench.models.layers import NodeInput, SortPoolHead
from bench.models.subgraph_model import SubgraphModel
from bench.parameters import parameter


class Network(nn.Module):
    """DGCNN with the model's layers. Each is passed the edge inputs that its `forward` names."""

    def __init__(self, model: "PyGModel") -> None:
        super().__init__()
        schema, width = model.context.schema, model.hidden
        self.edge_kinds = model.edge_dim
        self.input = NodeInput(schema, int(model.labels().max()) + 1, width, as_shares=True)
        self.layers = nn.ModuleList(model.layer(width, width) for _ in range(model.layers))
        self.key = nn.Linear(width, 1)
        channels = model.layers * width + 1
        self.head = SortPoolHead(channels, model.sort_k, len(schema.classes), model.dropout)
        self.wanted = set(signature(self.layers[0].forward).parameters)
        if not getattr(self.layers[0], "edge_dim", True):
            self.wanted.discard("edge_attr")

    def forward(self, batch: Batch) -> Tensor:
        states = [self.input(batch.graph, batch.nodes, batch.label)]
        edges = batch.edges
        columns = np.stack([edges.source, edges.target, edges.type], dtype=np.int64)
        edge_index, kinds = torch.as_tensor(columns, device=states[0].device).split([2, 1])
        extra = {"edge_type": kinds[0]} if "edge_type" in self.wanted else {}
        if "edge_attr" in self.wanted:
            extra["edge_attr"] = F.one_hot(kinds[0], self.edge_kinds).float()
        for layer in self.layers:
            states.append(tanh(layer(states[-1], edge_index=edge_index, **extra)))
        return self.head(batch, [*states[1:], tanh(self.key(states[-1]))])


class PyGModel(SubgraphModel):
    """Define `layer`; extraction, training and search are inherited."""

    hidden: int = parameter(32, "The width of each layer.", low=1, high=4096)
    layers: int = parameter(3, "Rounds of message passing.", low=1, high=16)
    sort_k: int = parameter(30, "How many rows sort-pooling keeps.", low=1, high=10_000)
    dropout: float = parameter(0.5, "Dropout before the output layer.", low=0, high=0.99)

    search_space = "dgcnn"
    uses: ClassVar[frozenset[str]] = frozenset({"structure", "features"})

    @property
    def edge_dim(self) -> int:
        """How many kinds of edge there are: a layer's `edge_dim` or `num_relations`."""
        return self.context.schema.num_edge_attributes

    def layer(self, in_channels: int, out_channels: int) -> nn.Module:
        raise NotImplementedError

    def build(self) -> nn.Module:
        return Network(self)
