"""GraIL from stock PyG parts, on subgraphs from networkx."""

import networkx as nx
import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric.data import Data
from torch_geometric.nn import GATConv, MessagePassing, global_mean_pool

from bench.graph import HIDE_PAIR
from tests.reference.subgraphs import enclose


class RelationalConv(MessagePassing):
    """Equations 1 to 5 of Teru et al., less the embedding of the target relation."""

    def __init__(self, width, types, bases):
        super().__init__(node_dim=0)
        self.own = nn.Linear(width, width, bias=False)
        self.bases = nn.Parameter(torch.randn(bases, width, width) / width)
        self.mixture = nn.Embedding(types, bases)
        self.first = nn.Linear(2 * width, width, bias=False)
        self.relation = nn.Embedding(types, width)
        self.second = nn.Linear(width, 1)

    def forward(self, h, edge_index, edge_type):
        by_basis = torch.einsum("ni,bio->nbo", h, self.bases)
        return self.own(h) + self.propagate(edge_index, h=h, by_basis=by_basis, kind=edge_type)

    def message(self, h_i, h_j, by_basis_j, kind):
        hidden = self.first(torch.cat([h_j, h_i], 1)) + self.relation(kind)
        self.gate = self.second(hidden.relu()).sigmoid()
        return self.gate * (self.mixture(kind)[:, :, None] * by_basis_j).sum(1)


class StockGraIL(nn.Module):
    def __init__(self, model, graph):
        super().__init__()
        schema, width = model.context.schema, model.hidden
        self.types, self.distances = schema.num_edge_attributes, model.hops + 3
        self.gat = model.layer == "gat"
        self.features = None if graph.features is None else torch.tensor(graph.features)
        self.input = nn.Linear(2 * self.distances + schema.num_features, width, bias=False)
        self.convs = nn.ModuleList(
            GATConv(width, width, edge_dim=self.types)
            if self.gat
            else RelationalConv(width, self.types, min(model.bases, self.types))
            for _ in range(model.layers)
        )
        self.out = nn.Linear(3 * model.layers * width, len(schema.classes))

    def forward(self, data):
        x = F.one_hot(data.distances, self.distances).flatten(1).float()
        h = self.input(x if self.features is None else torch.cat([x, self.features[data.node]], 1))
        kind = F.one_hot(data.edge_type, self.types).float() if self.gat else data.edge_type
        states = []
        for conv in self.convs:
            h = conv(h, data.edge_index, kind).relu()
            states.append(h)
        h, first = torch.cat(states, 1), data.ptr[:-1]
        return self.out(torch.cat([global_mean_pool(h, data.batch), h[first], h[first + 1]], 1))


def as_stock(network):
    """Our weights under `StockGraIL`'s names, still attached to ours for gradients."""
    inputs = [network.input.label, network.second_distance, network.input.feature]
    state = {
        "input.weight": torch.cat([part for part in inputs if part is not None]).T,
        "out.weight": network.out.weight,
        "out.bias": network.out.bias,
    }
    for k, layer in enumerate(network.layers):
        if gat := getattr(layer, "attention", None):
            weights = {
                "lin.weight": layer.projection.T,
                "att_src": gat.attention[0, None, None],
                "att_dst": gat.attention[1, None, None],
                "lin_edge.weight": gat.edge_projection.T,
                "att_edge": gat.edge_attention[None, None],
                "bias": gat.bias,
            }
        else:
            weights = {
                "own.weight": layer.matrices[-len(layer.terms) :].T,
                "bases": layer.matrices.unflatten(0, (-1, len(layer.terms)))[:-1],
                "mixture.weight": layer.mixture,
                "first.weight": torch.cat(layer.terms.chunk(2, 1)).T,
                "relation.weight": layer.type_keys,
                "second.weight": layer.scorer[None],
                "second.bias": layer.bias,
            }
        state |= {f"convs.{k}.{name}": value for name, value in weights.items()}
    return state


def subgraph(triples, relations, u, v, hops):
    members, edges = enclose(triples, relations, u, v, HIDE_PAIR, hops, "overlap")
    nodes = [u, v, *sorted(members.keys() - {u, v})]
    graph = nx.Graph([edge[:2] for edge in edges])
    graph.add_nodes_from(nodes)
    distances = np.full((len(nodes), 2), hops + 2)
    for column, (end, other) in enumerate([(u, v), (v, u)]):
        for node, far in nx.shortest_path_length(graph.subgraph(set(nodes) - {other}), end).items():
            distances[nodes.index(node), column] = min(far, hops + 1)
    rows = [(nodes.index(a), nodes.index(b), kind) for a, b, kind in sorted(edges)]
    return as_data(nodes, distances, *np.reshape(rows, (-1, 3)).T)


def as_data(nodes, distances, source, target, kind):
    def integers(values):
        return torch.tensor(np.asarray(values, np.int64))

    return Data(
        node=integers(nodes),
        distances=integers(distances),
        edge_index=integers([source, target]),
        edge_type=integers(kind),
        num_nodes=len(nodes),
    )
