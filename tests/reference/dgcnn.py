"""DGCNN from SciPy and stock PyG parts: the oracle for ours, and its baseline for speed."""

from itertools import pairwise

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from torch import nn
from torch_geometric.data import Data
from torch_geometric.nn import GATConv, GCNConv, SortAggregation


class Cutter:
    """Union subgraphs with DRNL labels, the pair's own edges left out."""

    def __init__(self, graph, hops=2):
        self.graph, self.hops = graph, hops
        self.owner = graph.owners().astype(np.int64)
        entries = np.arange(len(graph.indices))
        self.rows = sparse.csr_array(
            (np.ones(len(entries)), entries, graph.indptr), shape=(graph.num_nodes, len(entries))
        )
        self.position = np.full(graph.num_nodes, -1)

    def __call__(self, u, v, y):
        neighbour, nodes = self.graph.indices, np.array([u, v])
        for _ in range(self.hops):
            found = np.setdiff1d(neighbour[self.rows[nodes].indices], nodes)
            nodes = np.concatenate([nodes, found])
        entries = self.rows[nodes].indices
        self.position[nodes] = np.arange(len(nodes))
        ends = self.position[np.stack([self.owner[entries], neighbour[entries]])]
        self.position[nodes] = -1
        inside = (ends[1] >= 0) & (ends.max(0, initial=0) > 1)
        ends = ends[:, inside]
        return Data(
            label=torch.from_numpy(drnl(ends, len(nodes))),
            node=torch.from_numpy(nodes),
            edge_index=torch.from_numpy(ends),
            kind=torch.from_numpy(self.graph.edge_type[entries[inside]].astype(np.int64)),
            y=int(y),
            num_nodes=len(nodes),
        )


def drnl(ends, size):
    distances = []
    for start, removed in ((0, 1), (1, 0)):
        left = ends[:, (ends != removed).all(0)]
        matrix = sparse.csr_matrix((np.ones(left.shape[1]), tuple(left)), shape=(size, size))
        distances.append(dijkstra(matrix, indices=start, unweighted=True))
    reachable = np.isfinite(distances).all(0)
    x, y = np.where(reachable, distances, 0).astype(np.int64)
    d = x + y
    label = reachable * np.minimum(1 + np.minimum(x, y) + (d // 2) * (d // 2 + d % 2 - 1), 63)
    label[:2] = 1
    return label


class StockDGCNN(nn.Module):
    def __init__(self, graph, classes, hidden, k, layer="gat", kinds=0):
        super().__init__()
        self.kinds = kinds
        columns = [np.zeros((graph.num_nodes, 0))]
        if graph.node_type is not None:
            columns.append(np.eye(graph.node_type.max() + 1)[graph.node_type])
        if graph.features is not None:
            columns.append(graph.features)
        self.register_buffer("attributes", torch.tensor(np.hstack(columns)).float())
        widths = [64 + self.attributes.shape[1], hidden, hidden, hidden, 1]
        self.convs = nn.ModuleList(
            GATConv(a, b, edge_dim=kinds or None) if layer == "gat" else GCNConv(a, b)
            for a, b in pairwise(widths)
        )
        self.pool = SortAggregation(k)
        self.channels = 3 * hidden + 1
        self.padding = max(10 - k, 0) * self.channels
        self.per_row = nn.Conv1d(1, 16, self.channels, stride=self.channels)
        self.across_rows = nn.Conv1d(16, 32, 5)
        self.dense = nn.Linear(32 * (max(k, 10) // 2 - 4), 128)
        self.out = nn.Linear(128, classes)

    def forward(self, data):
        x = F.one_hot(data.label, 64).float()
        if self.attributes.shape[1]:
            x = torch.cat([x, self.attributes[data.node]], 1)
        extra = [F.one_hot(data.kind, self.kinds).float()] if self.kinds else []
        states = []
        for conv in self.convs:
            x = conv(x, data.edge_index, *extra).tanh()
            states.append(x)
        x = F.pad(self.pool(torch.cat(states, 1), data.batch), (0, self.padding))
        x = F.max_pool1d(self.per_row(x[:, None]).relu(), 2)
        x = self.dense(self.across_rows(x).relu().flatten(1)).relu()
        return self.out(F.dropout(x, 0.5, self.training))


def as_stock(ours):
    """Our network's weights under StockDGCNN's names, still attached to their gradients."""
    first = torch.cat(list(ours.input.parameters()))
    weights = {}
    for i, (layer, projection) in enumerate(
        zip(ours.layers, [first, *ours.projections], strict=True)
    ):
        named = {"lin.weight": projection.T, "bias": layer.bias}
        if ours.attends:
            named["att_src"], named["att_dst"] = layer.attention[:, None, None]
            if layer.edge_projection is not None:
                named["lin_edge.weight"] = layer.edge_projection.T
                named["att_edge"] = layer.edge_attention[None, None]
        weights |= {f"convs.{i}.{name}": value for name, value in named.items()}
    head = dict(ours.head.named_parameters())
    head["per_row.weight"] = head["per_row.weight"][:, None]
    head["across_rows.weight"] = head["across_rows.weight"].view(32, 5, 16).transpose(1, 2)
    head["dense.weight"] = head["dense.weight"].view(128, -1, 32).transpose(1, 2).flatten(1)
    return weights | head
