"""A subgraph model around any stock PyG layer."""

from inspect import signature

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bench.kernels.messages import tanh
from bench.kernels.portable import on_device
from bench.kernels.subgraphs import Batch
from bench.models.dgcnn import SortPoolModel
from bench.models.inputs import NodeInput
from bench.models.layers import SortPoolHead
from bench.parameters import parameter


class Network(nn.Module):
    """DGCNN with the model's layers. Each is passed the edge inputs that its `forward` names."""

    def __init__(self, model: "PyGModel") -> None:
        super().__init__()
        schema, width = model.context.schema, model.hidden
        self.edge_kinds = model.edge_dim
        self.input = NodeInput(schema, int(model.labels().max()) + 1, width, model.scale_words)
        self.layers = nn.ModuleList(model.layer(width, width) for _ in range(model.layers))
        self.key = nn.Linear(width, 1)
        channels = model.layers * width + 1
        self.head = SortPoolHead(channels, model.sort_k, len(schema.classes), model.dropout)
        self.wanted = set(signature(self.layers[0].forward).parameters)
        if not getattr(self.layers[0], "edge_dim", True):
            self.wanted.discard("edge_attr")

    def forward(self, batch: Batch) -> Tensor:
        states = [self.input(batch.graph, batch.nodes, batch.label)]
        source, target, kind, *_ = on_device(batch.edges, states[0].device)
        edge_index = torch.stack([source, target])
        extra = {"edge_type": kind} if "edge_type" in self.wanted else {}
        if "edge_attr" in self.wanted:
            extra["edge_attr"] = F.one_hot(kind, self.edge_kinds).float()
        for layer in self.layers:
            states.append(tanh(layer(states[-1], edge_index=edge_index, **extra)))
        return self.head(batch, [*states[1:], tanh(self.key(states[-1]))])


class PyGModel(SortPoolModel):
    """Define `layer`; extraction, training and search are inherited."""

    layers: int = parameter(3, "Rounds of message passing.", low=1, high=16)

    @property
    def edge_dim(self) -> int:
        """How many kinds of edge there are: a layer's `edge_dim` or `num_relations`."""
        return self.context.schema.num_edge_attributes

    def layer(self, in_channels: int, out_channels: int) -> nn.Module:
        raise NotImplementedError

    def build(self) -> nn.Module:
        return Network(self)
