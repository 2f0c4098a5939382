"""GraIL: relational attention on the nodes that lie near both ends of a link."""

from typing import Any, Literal, cast

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from bench.graph import Graph, Query
from bench.kernels.edge_networks import Gate, relational_sum
from bench.kernels.edges import Edges
from bench.kernels.messages import pick, weighted_sum
from bench.kernels.products import product
from bench.kernels.subgraphs import Batch, Neighbourhood, Subgraphs
from bench.models.attention import attention_table, require_one_pair
from bench.models.inputs import NodeInput
from bench.models.labelling import distance_pairs
from bench.models.layers import Attention, glorot
from bench.models.subgraph_model import CAPS, SubgraphModel
from bench.parameters import parameter
from bench.tasks.task import Schema


class RelationalLayer(nn.Module):
    """W_self h_t + the sum over edges of gate(h_s, h_t, r) W_r h_s, each W_r mixed from bases."""

    def __init__(self, width: int, edge_kinds: int, bases: int) -> None:
        super().__init__()
        bases = min(bases, edge_kinds)
        self.matrices = glorot((bases + 1) * width, width, fans=2 * width)  # the bases and W_self
        self.mixture = glorot(edge_kinds, bases, fans=6 * bases)
        self.terms = glorot(width, 2 * width, fans=4 * width)  # the gate's, for h_s and for h_t
        # The relation's embedding, times its part of the gate's first matrix, plus that bias.
        self.type_keys = glorot(edge_kinds, width, fans=2 * width)
        self.scorer = glorot(width, fans=1 + width)
        self.bias = nn.Parameter(torch.zeros(1))

    def forward(self, edges: Edges, h: Tensor) -> Tensor:
        return product(relational_sum(edges, h, self.mixture, self._gate(h)), self.matrices)

    def weights(self, edges: Edges, h: Tensor) -> Tensor:
        return self._gate(h).on(edges)

    def _gate(self, h: Tensor) -> Gate:
        return Gate(product(h, self.terms), self.type_keys, self.scorer, self.bias)


class GATLayer(nn.Module):
    def __init__(self, width: int, edge_kinds: int) -> None:
        super().__init__()
        self.projection = glorot(width, width)
        self.attention = Attention(width, edge_kinds if edge_kinds > 1 else 0)

    def forward(self, edges: Edges, h: Tensor) -> Tensor:
        return self.attention(edges, product(h, self.projection))

    def weights(self, edges: Edges, h: Tensor) -> Tensor:
        """Those of the edges, and then those of the self-loops."""
        return self.attention.shares(edges, product(h, self.projection))


class Network(nn.Module):
    def __init__(self, model: "GraIL") -> None:
        super().__init__()
        schema, width = model.context.schema, model.hidden
        kinds = schema.num_edge_attributes
        self.distances = model.hops + 3  # see `GraIL.labels`
        self.input = NodeInput(schema, self.distances, width)
        self.second_distance = glorot(self.distances, width)
        self.layers = nn.ModuleList(
            GATLayer(width, kinds)
            if model.layer == "gat"
            else RelationalLayer(width, kinds, model.bases)
            for _ in range(model.layers)
        )
        self.out = nn.Linear(3 * model.layers * width, len(schema.classes))

    def forward(self, batch: Batch) -> Tensor:
        read = weighted_sum(_readout(batch), torch.cat(self.states(batch)[1:], 1))
        return self.out(read.view(3, len(batch), -1).transpose(0, 1).flatten(1))

    def states(self, batch: Batch) -> list[Tensor]:
        """The nodes' inputs, and their states after each layer."""
        from_u, from_v = np.divmod(batch.label, self.distances)
        x = self.input(batch.graph, batch.nodes, from_u)
        states = [x + pick(self.second_distance, from_v)]
        for layer in self.layers:
            states.append(layer(batch.edges, states[-1]).relu())
        return states


def _readout(batch: Batch) -> Edges:
    """Every subgraph's mean, then every first end, then every second end."""
    rows, first = len(batch.nodes), batch.node_ptr[:-1]
    sizes = np.add.reduceat(batch.copies, first).repeat(np.diff(batch.node_ptr))
    return Edges.of(
        np.concatenate([first, np.arange(rows, rows + 2 * len(batch) + 1)]),
        np.concatenate([np.arange(rows), first, first + 1]),
        weight=np.concatenate([batch.copies / sizes, np.ones(2 * len(batch))]),
    )


class GraIL(SubgraphModel):
    neighbourhood: Neighbourhood = "overlap"
    hidden: int = parameter(32, "The width of every layer.", low=1, high=4096)
    layers: int = parameter(3, "Rounds of message passing.", low=1, high=16)
    bases: int = parameter(4, "Matrices from which each relation's is mixed.", low=1, high=256)
    layer: Literal["relational", "gat"] = parameter("relational", "The kind of message passing.")

    merges = True
    search_space = "grail"
    uses = frozenset({"structure", "features", "relations"})
    citation = "Teru, Denis and Hamilton, ICML 2020"

    @classmethod
    def defaults_for(cls, graph: Graph, schema: Schema) -> dict[str, Any]:
        """The paper's three hops, unless they must be sampled: two hops then do better."""
        if cls.widest_cap(graph, 3) == max(CAPS):
            return {"hops": 3, "max_per_hop": max(CAPS)}
        return super().defaults_for(graph, schema)

    def labels(self) -> np.ndarray:
        """With the other end removed, a distance can exceed the hops; longer ones count as one."""
        return distance_pairs(self.hops + 1)

    def build(self) -> nn.Module:
        return Network(self)

    @torch.no_grad()
    def attention(self, query: Query) -> pd.DataFrame:
        """For one pair: the last layer's weight on each edge of its subgraph."""
        require_one_pair(query)
        unmerged = Subgraphs.cut(query, self.prepare(query).recipe)
        batch, network = unmerged.batch(query.graph, np.r_[0]), cast(Network, self.network)
        last = cast(RelationalLayer | GATLayer, network.layers[-1])
        weights = last.weights(batch.edges, network.states(batch)[-2])
        return attention_table(batch.nodes, batch.edges, weights)
