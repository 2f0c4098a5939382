import numpy as np
import pytest
import torch
from torch.func import functional_call
from torch_geometric.data import Batch

from bench.errors import UserError
from bench.graph import Query
from bench.kernels import edge_networks, messages
from bench.models.base import Context
from bench.models.grail import GraIL
from bench.tasks.task import Schema
from tests.reference.grail import StockGraIL, as_stock, subgraph
from tests.reference.subgraphs import directed_graph, random_triples

NODES = 40


def setting(relations=3, features=0, **params):
    twins = [(end, twin, 0) for end in (0, 1) for twin in range(30, 35)]
    triples = np.r_[random_triples(0, edges=55, relations=relations), twins]
    columns = np.random.default_rng(0).normal(size=(NODES, features)).astype(np.float32)
    graph = directed_graph(triples, NODES, relations, features=columns if features else None)
    schema = Schema(("a", "b", "c"), False, NODES, 2 * relations, 2 * relations, 0, features)
    model = GraIL(Context(schema), hidden=18, **params)
    with torch.no_grad():
        for weight in model.network.parameters():
            weight += 0.05 * torch.randn_like(weight)
    pairs = np.r_[[(0, 1), (3, 39), (38, 39)], triples[::6, :2]]
    links = [subgraph(triples, relations, u, v, model.hops) for u, v in pairs.tolist()]
    return model, Query.about(graph, pairs), links


@pytest.mark.parametrize(
    ("params", "compiled"),
    [({"hops": 2}, True), ({"hops": 2}, False), ({"hops": 1, "layers": 1, "relations": 1}, True),
     ({"hops": 3, "features": 5}, True), ({"relations": 237}, True), ({"layer": "gat"}, True)],
)  # fmt: skip
def test_outputs_and_gradients_equal_stock_pyg(params, compiled, monkeypatch):
    for module in (messages, edge_networks):
        monkeypatch.setattr(module, "is_compiled", lambda _: compiled)
    model, query, links = setting(**params)
    network = model.network
    batch = model.prepare(query).batch(np.arange(len(query)))
    assert (batch.copies.max() > 1) == (query.graph.features is None)
    stock = StockGraIL(model, query.graph)
    expected = functional_call(stock, as_stock(network), Batch.from_data_list(links))
    results = []
    for logits in (network(batch), expected):
        loss = torch.nn.functional.cross_entropy(logits, torch.arange(len(query)) % 3)
        results.append((logits, torch.autograd.grad(loss, list(network.parameters()))))
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-3)


def test_attention_is_the_last_layer_s_gate_on_each_edge():
    model, query, (link, *_) = setting()
    stock = StockGraIL(model, query.graph)
    functional_call(stock, as_stock(model.network), Batch.from_data_list([link]))
    gates = stock.convs[-1].gate.detach().numpy()
    expected = np.c_[link.node[link.edge_index].numpy().T, gates]
    found = model.attention(query[:1])[["source", "target", "weight"]].to_numpy()
    np.testing.assert_allclose(sorted(found.tolist()), sorted(expected.tolist()), atol=1e-5)
    assert model.attention(query[2:3]).empty
    with pytest.raises(UserError, match="one pair"):
        model.attention(query)


def test_gat_attention_sums_to_one_at_each_node():
    model, query, (link, *_) = setting(layer="gat")
    totals = model.attention(query[:1]).groupby("target").weight.sum()
    assert totals.to_dict() == pytest.approx(dict.fromkeys(link.node.tolist(), 1), abs=1e-5)


@pytest.mark.parametrize(("edges", "hops"), [(400, 3), (6000, 2)])
def test_the_default_is_three_hops_only_on_a_sparse_graph(edges, hops):
    graph = directed_graph(random_triples(0, 400, edges), 400)
    params = GraIL.defaults() | GraIL.defaults_for(graph, setting()[0].context.schema)
    assert params["hops"] == hops
