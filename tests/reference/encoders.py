"""The node encoders on whole graphs: PinSage from stock PyG layers, and NCN in dense matrices."""

import math
from copy import deepcopy

import networkx as nx
import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric.nn import GATConv, GCNConv

from bench.graph import Graph
from bench.models.base import Context
from bench.models.encoders import DEGREE_BINS
from bench.tasks.task import Schema


def edge_index(graph):
    return torch.tensor(np.stack([graph.simple.indices, graph.simple.owners()]), dtype=torch.long)


def one_hot_degrees(graph):
    bins = [min(int(math.log2((1 + degree) ** 2)), DEGREE_BINS - 1) for degree in graph.degree]
    return torch.eye(DEGREE_BINS)[bins]


def node_table(graph):
    """Binned degrees where there are no features, then one-hot types, then features."""
    columns = [one_hot_degrees(graph)] if graph.features is None else []
    if graph.node_type is not None:
        columns.append(F.one_hot(torch.tensor(graph.node_type).long()).float())
    if graph.features is not None:
        columns.append(torch.tensor(graph.features))
    return torch.cat(columns, 1)


def input_weight(network):
    """The rows that multiply `node_table`."""
    one_hot = network.input.one_hot
    parts = [] if one_hot is None else [one_hot.label, one_hot.node_type]
    return torch.cat([part for part in (*parts, network.input.feature) if part is not None])


class StockPinSage(nn.Module):
    """A copy of a model's weights in PyG's layers, for one graph."""

    @torch.no_grad()
    def __init__(self, model, graph):
        super().__init__()
        network, self.existence = model.network, model.context.schema.existence
        self.x, self.edge_index = node_table(graph), edge_index(graph)
        self.convs = nn.ModuleList()
        weights = [input_weight(network), *network.projections]
        for layer, weight in zip(network.layers, weights, strict=True):
            conv = GATConv(*weight.shape) if model.attends else GCNConv(*weight.shape, cached=True)
            conv.lin.weight.copy_(weight.T)
            conv.bias.copy_(layer.bias)
            if model.attends:
                conv.att_src.copy_(layer.attention[0])
                conv.att_dst.copy_(layer.attention[1])
            self.convs.append(conv)
        parts = torch.cat([network.product.weight, *network.ends.weight.split(model.hidden)], 1)
        self.dense, self.out = nn.Linear(*parts.T.shape), deepcopy(network.out)
        self.dense.weight.copy_(parts)
        bias = network.ends.bias  # which each end brings
        self.dense.bias.copy_(bias[: model.hidden] + bias[-model.hidden :])

    def last_input(self):
        x = self.x
        for conv in self.convs[:-1]:
            x = conv(x, self.edge_index).relu()
        return x

    def forward(self, pairs):
        x = self.convs[-1](self.last_input(), self.edge_index)
        x = F.layer_norm(x, x.shape[1:])
        u, v = x[pairs[:, 0]], x[pairs[:, 1]]
        pair = [u * v, u + v] if self.existence else [u * v, u, v]
        return self.out(self.dense(torch.cat(pair, 1)).relu())


def dense_ncn(model, graph, pairs):
    """Logits, differentiable in the model's own weights."""
    network, nodes = model.network, graph.num_nodes
    adjacency = torch.zeros(nodes, nodes)
    adjacency[tuple(edge_index(graph))] = 1
    scale = (1 + adjacency.sum(1)).rsqrt()
    step = scale[:, None] * (adjacency + torch.eye(nodes)) * scale

    x = node_table(graph) @ input_weight(network)
    if graph.num_edge_types > 1:
        counts = torch.zeros(nodes, graph.num_edge_types)
        for node, kind in zip(graph.owners(), graph.edge_type, strict=True):
            counts[node, kind] += 1
        x = x + counts.log1p() @ network.relation
    h = sum(weight * step.matrix_power(k) @ x for k, weight in enumerate(network.hop_weights))
    h = F.layer_norm(h, h.shape[1:])

    u, v = torch.tensor(pairs).long().T
    degrees, common = one_hot_degrees(graph), adjacency[u] * adjacency[v]
    count = common.sum(1, keepdim=True)
    mean = common @ (h @ network.common + degrees @ network.common_degree) / count.clamp(min=1)
    x = network.product(h[u] * h[v]) + count.log1p() * mean
    x = x + (degrees[u] + degrees[v]) @ network.end_degree
    if model.smoothing and graph.features is not None:
        words = torch.tensor(graph.features)
        words = F.normalize(words * (1 + nodes / (1 + (words != 0).sum(0))).log())
        words = words - words.mean(0)
        words = sum(step.matrix_power(k) @ words for k in range(model.smoothing + 1))
        x = x + F.cosine_similarity(words[u], words[v])[:, None] * network.cosine
    if not model.context.schema.existence:
        x = x + network.ends(torch.cat([h[u], h[v]], 1))
    return network.out(x.relu())


def sample_graph(features=0, types=0, relations=1, nodes=60):
    """Hubs, triangles and one node without links. Under ten features are dense, more are words."""
    rng = np.random.default_rng(0)
    pairs = np.array(nx.powerlaw_cluster_graph(nodes - 1, 2, 0.6, seed=0).edges)
    pairs = np.r_[pairs, pairs[:20]]
    table = rng.normal(size=(nodes, features)) * (
        features < 10 or rng.random((nodes, features)) < 0.1
    )
    return Graph.from_edges(
        nodes, pairs, rng.integers(relations, size=len(pairs)), np.full(relations, relations > 1),
        node_type=np.int16(np.arange(nodes) % types) if types else None,
        features=np.float32(table) if features else None,
    )  # fmt: skip


def random_model(kind, graph, classes=2, **params):
    """A model with no weight left at zero, where it could hide a fault."""
    types = 0 if graph.node_type is None else int(graph.node_type.max()) + 1
    features = 0 if graph.features is None else graph.features.shape[1]
    sizes = graph.num_nodes, graph.num_edge_types, graph.num_edge_types, types, features
    model = kind(Context(Schema(tuple("abcde"[:classes]), classes == 2, *sizes)), **params)
    for weight in model.network.parameters():
        weight.data += 0.2 * torch.randn_like(weight)
    return model


def sample_pairs(graph, count=40):
    pairs = np.random.default_rng(1).integers(graph.num_nodes, size=(count, 2), dtype=np.int32)
    pairs[0], pairs[1] = (graph.num_nodes - 1, 0), (0, 1)
    return pairs
