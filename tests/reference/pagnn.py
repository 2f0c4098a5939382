"""PaGNN twice more: transcribed from the paper node by node, and from stock PyG parts."""

import math

import networkx as nx
import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric.data import Data
from torch_geometric.nn import GATConv, MessagePassing
from torch_geometric.utils import softmax, to_undirected


def degree_bin(degree):
    return min(math.floor(2 * math.log2(1 + degree)), 23)


class Transcription:
    """Section 2, on networkx graphs, with the weights of one of our models."""

    def __init__(self, model):
        self.model, self.w = model, dict(model.network.named_parameters())

    def __call__(self, graph, u, v):
        """Logits, and the last layer's attention by (source, target)."""
        w, self.attention = self.w, {}
        whole = nx.empty_graph(graph.num_nodes)
        whole.add_edges_from(zip(graph.owners().tolist(), graph.indices.tolist(), strict=True))
        whole.remove_edges_from([(u, v)])
        x = {p: self.features(graph, p, whole.degree[p]) for p in whole}
        ego = {end: nx.ego_graph(whole, end, self.model.hops) for end in (u, v)}
        s = []
        for a, b in [(u, v), (v, u)] if self.model.two_way else [(u, v)]:
            h = self.broadcast(a, ego[a], x) if self.model.broadcast else {}
            s.append(self.aggregate(b, ego[b], x, h))
        hidden = (w["mlp.0.weight"] @ torch.cat(s) + w["mlp.0.bias"]).relu()  # (5)
        return w["mlp.2.weight"] @ hidden + w["mlp.2.bias"], self.attention

    def features(self, graph, p, degree):
        x = self.w["input_bias"]
        if graph.node_type is not None:
            x = x + self.w["input.node_type"][graph.node_type[p]]
        if graph.features is None:
            return x + self.w["input.label"][degree_bin(degree)]
        return x + torch.from_numpy(graph.features[p]) @ self.w["input.feature"]

    def broadcast(self, u, ego, x):
        h = {p: x[p] for p in ego}
        c = {p: torch.zeros_like(x[p]) for p in ego}
        sources = {u}
        for k in range(self.model.hops):
            edges = [(q, p) for q in sources for p in ego[q]]
            destinations = {p for _, p in edges}
            last = dict(h)
            for p in destinations:
                z = self.att_op(k, x[p], [last[q] for q, to in edges if to == p])
                h[p], c[p] = self.lstm_op(last[p], c[p], z)
            sources = destinations
        return h

    def att_op(self, k, x_p, received):
        prefix, width = f"broadcasting.att_op.{k}.", len(x_p)
        # Ours has no parameters for the first step's equation 1: any must give the same result.
        w1 = self.w.get(prefix + "w1", torch.randn(2, width, width)).reshape(-1, width)
        v = self.w.get(prefix + "v", torch.randn(width))
        scores = [torch.exp(v @ torch.tanh(torch.cat([x_p, h_q]) @ w1)) for h_q in received]
        total = sum(s / sum(scores) * h_q for s, h_q in zip(scores, received, strict=True))  # (1)
        return torch.tanh(torch.cat([total, x_p]) @ self.w[prefix + "w2"])  # (2)

    def lstm_op(self, h, c, z):
        both, matrix = torch.cat([h, z]), self.w["broadcasting.combine"]
        if not self.model.lstm:
            return both @ matrix, c
        w_i, w_f, w_o, w_c = matrix.chunk(4, 1)
        c = torch.sigmoid(both @ w_f) * c + torch.sigmoid(both @ w_i) * torch.tanh(both @ w_c)
        return torch.sigmoid(both @ w_o) * torch.tanh(c), c

    def aggregate(self, v, ego, x, h):
        r = {p: torch.cat([h.get(p, torch.zeros_like(x[p])), x[p]]) for p in ego}  # (3)
        for k, matrix in enumerate(gat_matrices(self.w, self.model.hops)):
            projected = {p: r[p] @ matrix for p in ego}
            as_source, as_target = self.w[f"layers.{k}.attention"]
            for p in ego:  # (4)
                scores = {
                    i: F.leaky_relu(as_source @ projected[i] + as_target @ projected[p], 0.2).exp()
                    for i in [p, *ego[p]]
                }
                total = sum(scores.values())
                mean = sum(score / total * projected[i] for i, score in scores.items())
                r[p] = F.elu(mean + self.w[f"layers.{k}.bias"])
                if p == v:
                    self.attention |= {(i, p): (s / total).item() for i, s in scores.items()}
        return r[v]


def gat_matrices(w, hops):
    first = torch.cat([w.get("from_h", torch.ones_like(w["from_x"])), w["from_x"]])
    return [first, *(w[f"projections.{k}"] for k in range(hops - 1))]


class StockAttention(MessagePassing):
    def __init__(self, width):
        super().__init__()
        self.key, self.query = (nn.Linear(width, width, bias=False) for _ in range(2))
        self.v, self.w2 = nn.Linear(width, 1, bias=False), nn.Linear(2 * width, width, bias=False)

    def forward(self, x, h, edge_index, destinations):
        received = self.propagate(edge_index, h=h, key=self.key(h), query=self.query(x))
        return self.w2(torch.cat([received[destinations], x[destinations]], 1)).tanh()

    def message(self, h_j, key_j, query_i, index, size_i):
        return softmax(self.v((key_j + query_i).tanh()), index, num_nodes=size_i) * h_j


class StockPaGNN(nn.Module):
    """Takes a PyG batch of `as_data`."""

    def __init__(self, graph, width, hops, classes):
        super().__init__()
        self.features = None if graph.features is None else torch.tensor(graph.features)
        self.input = nn.Linear(24 if self.features is None else self.features.shape[1], width)
        self.att_op = nn.ModuleList(StockAttention(width) for _ in range(hops))
        self.lstm = nn.LSTMCell(width, width, bias=False)
        self.convs = nn.ModuleList(GATConv(width * (1 + (k == 0)), width) for k in range(hops))
        self.mlp = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, classes))

    def forward(self, data):
        if self.features is None:
            x = self.input(F.one_hot(data.degree_bin, 24).float())
        else:
            distinct, row = data.node.unique(return_inverse=True)
            x = self.input(self.features[distinct])[row]
        h, c, sources = x, torch.zeros_like(x), data.centre
        for att_op in self.att_op:
            edges = data.edge_index[:, sources[data.edge_index[0]]]
            sources = torch.zeros_like(sources).index_fill(0, edges[1], True)
            at = sources.nonzero().squeeze(1)
            new_h, new_c = self.lstm(att_op(x, h, edges, at), (h[at], c[at]))
            h, c = h.index_copy(0, at, new_h), c.index_copy(0, at, new_c)
        received = torch.zeros_like(h).index_copy(0, data.twin_index[0], h[data.twin_index[1]])
        r = torch.cat([received, x], 1)
        for conv in self.convs:
            r = F.elu(conv(r, data.edge_index))
        return self.mlp(r[data.centre].view(data.num_graphs, 2, -1).flip(1).flatten(1))


def as_data(egos):
    """The two ego graphs of one link, with the rows that stand for the same node paired up."""
    split = egos.node_ptr[1]
    _, first, second = np.intersect1d(egos.nodes[:split], egos.nodes[split:], return_indices=True)
    edges = np.stack([egos.source, np.repeat(np.arange(len(egos.nodes)), np.diff(egos.ptr))])
    return Data(
        edge_index=to_undirected(torch.tensor(edges)),
        twin_index=torch.tensor(np.c_[[first, second + split], [second + split, first]]),
        node=torch.tensor(egos.nodes).long(),
        degree_bin=torch.tensor([degree_bin(degree) for degree in egos.degree.tolist()]),
        centre=torch.tensor(egos.hop == 0),
        num_nodes=len(egos.nodes),
    )


def stock_twin(model, graph):
    """A `StockPaGNN` with our model's weights."""
    w, hops = model.network.state_dict(), model.hops
    stock = StockPaGNN(graph, model.hidden, hops, len(model.context.schema.classes))
    i, f, o, c = w["broadcasting.combine"].T.chunk(4)
    state = {name: value for name, value in w.items() if name.startswith("mlp")}
    state["lstm.weight_hh"], state["lstm.weight_ih"] = torch.cat([i, f, c, o]).chunk(2, 1)
    state["input.weight"] = w.get("input.feature", w.get("input.label")).T
    state["input.bias"] = w["input_bias"]
    for k, matrix in enumerate(gat_matrices(w, hops)):
        ours, att_op, conv = f"broadcasting.att_op.{k}.", f"att_op.{k}.", f"convs.{k}."
        state[att_op + "w2.weight"] = w[ours + "w2"].T
        if k:
            state[att_op + "query.weight"], state[att_op + "key.weight"] = w[ours + "w1"].mT
            state[att_op + "v.weight"] = w[ours + "v"][None]
        state[conv + "lin.weight"], state[conv + "bias"] = matrix.T, w[f"layers.{k}.bias"]
        state[conv + "att_src"], state[conv + "att_dst"] = w[f"layers.{k}.attention"][:, None, None]
    stock.load_state_dict(stock.state_dict() | state)
    return stock
