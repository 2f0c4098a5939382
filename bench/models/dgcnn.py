"""DGCNN on DRNL-labelled subgraphs: vanilla, AM-DGCNN, and SEAL."""

from itertools import pairwise
from typing import Any, ClassVar, Literal

import numpy as np
from torch import Tensor, nn

from bench.graph import Graph
from bench.kernels.messages import normalised, tanh
from bench.kernels.products import product
from bench.kernels.resident import Padded
from bench.kernels.subgraphs import Batch
from bench.models.inputs import NodeInput, is_bag_of_words
from bench.models.layers import Attention, Convolution, SortPoolHead, glorot
from bench.models.resident_model import ResidentModel
from bench.models.subgraph_model import CAPS, SubgraphModel
from bench.parameters import parameter
from bench.tasks.task import Schema

SPARSE_EDGES = 200  # in the mean subgraph of three hops, up to which SEAL takes the third


class Network(nn.Module):
    """Four tanh layers of widths h, h, h and 1, concatenated and sort-pooled."""

    def __init__(self, model: "DGCNN") -> None:
        super().__init__()
        schema = model.context.schema
        widths = [model.hidden] * 3 + [1]
        kinds = schema.num_edge_attributes if model.sees_edge_attributes else 0
        self.attends = model.layer == "gat"
        self.input = NodeInput(schema, int(model.labels().max()) + 1, widths[0], model.scale_words)
        self.projections = nn.ParameterList(glorot(*shape) for shape in pairwise(widths))
        self.layers = nn.ModuleList(
            Attention(width, kinds) if self.attends else Convolution(width) for width in widths
        )
        self.head = SortPoolHead(sum(widths), model.sort_k, len(schema.classes), model.dropout)

    def forward(self, batch: Batch | Padded) -> Tensor:
        edges = batch.edges if self.attends else normalised(batch.edges)
        first, *later = self.layers
        states = [tanh(first(edges, self.input(batch.graph, batch.nodes, batch.label)))]
        for layer, projection in zip(later, self.projections, strict=True):
            states.append(tanh(layer(edges, product(states[-1], projection))))
        return self.head(batch, states)


class SortPoolModel(SubgraphModel):
    """A subgraph model that ends in DGCNN's readout."""

    hidden: int = parameter(32, "The width of the layers.", low=1, high=4096)
    sort_k: int = parameter(30, "How many rows sort-pooling keeps.", low=1, high=10_000)
    dropout: float = parameter(0.5, "Dropout before the output layer.", low=0, high=0.99)
    scale_words: bool = parameter(False, "Scale a node's features to sum to 1: on for words.")

    search_space = "dgcnn"
    uses: ClassVar[frozenset[str]] = frozenset({"structure", "features"})

    @classmethod
    def defaults_for(cls, graph: Graph, schema: Schema) -> dict[str, Any]:
        """Raw words drown the labels, and the training nodes are learnt before any structure."""
        return super().defaults_for(graph, schema) | {"scale_words": is_bag_of_words(graph)}


class DGCNN(SortPoolModel, ResidentModel):
    layer: Literal["gcn", "gat"] = parameter("gcn", "The kind of message passing.")

    sees_edge_attributes: ClassVar[bool] = False
    merges = True
    citation = "Zhang, Cui, Neumann and Chen, AAAI 2018"

    def edge_kinds(self, graph: Graph) -> np.ndarray:
        kinds = graph.edge_attribute
        return kinds if self.sees_edge_attributes else np.zeros_like(kinds)

    def build(self) -> nn.Module:
        return Network(self)


class AMDGCNN(DGCNN):
    layer: Literal["gcn", "gat"] = "gat"

    sees_edge_attributes = True
    uses = frozenset({"structure", "features", "relations"})
    citation = "Pandey and Shu, 2024"


class SEAL(DGCNN):
    """The same network, with defaults and a search space that suit link existence."""

    search_space = "seal"
    citation = "Zhang and Chen, NeurIPS 2018"

    @classmethod
    def defaults_for(cls, graph: Graph, schema: Schema) -> dict[str, Any]:
        """In a graph as sparse as a power grid, two hops hold few paths between the ends."""
        defaults = super().defaults_for(graph, schema)
        if cls.mean_edges(graph, 3, max(CAPS)) <= SPARSE_EDGES:
            defaults |= {"hops": 3, "max_per_hop": max(CAPS)}
        return defaults
