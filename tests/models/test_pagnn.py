import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric.data import Batch

from bench.errors import UserError
from bench.graph import Graph, Query
from bench.kernels import edge_networks, lstm, messages
from bench.kernels.egos import Egos
from bench.models import pagnn
from bench.models.base import Context
from bench.models.pagnn import NoBroadcast, NoLSTM, NoTwoWay, PaGNN
from bench.tasks.task import Schema
from tests.reference.fitting import fitted
from tests.reference.pagnn import Transcription, as_data, stock_twin

NODES = 17
EDGES = [(0, 1), (0, 2), (1, 2), (2, 3), (1, 3), (3, 4), (4, 5), (5, 6), (3, 6), (6, 7), (7, 8),
         (8, 9), (0, 10), (10, 11), (9, 12), (13, 14)]  # fmt: skip
# Joined in triangles, joined by a bridge, near, far, in two components, isolated, and alone.
PAIRS = [(1, 2), (7, 6), (0, 3), (4, 11), (2, 13), (15, 1), (15, 16), (13, 14)]


def setting(kind=PaGNN, attributes="none", edges=EDGES, nodes=NODES, **params):
    rng = np.random.default_rng(0)
    columns = {
        "none": {},
        "types": {"node_type": np.arange(nodes, dtype=np.int16) % 2},
        "features": {"features": rng.normal(size=(nodes, 5)).astype(np.float32)},
    }[attributes]
    sizes = 2 * ("node_type" in columns), 5 * ("features" in columns)
    model = kind(Context(Schema(("a", "b", "c"), False, nodes, 1, 1, *sizes)), hidden=18, **params)
    with torch.no_grad():
        for weight in model.network.parameters():
            weight += 0.2 * torch.randn_like(weight)
    return model, Graph.from_edges(nodes, np.array(edges), **columns)


def logits_of(model, graph, pairs):
    inputs = model.prepare(Query.about(graph, pairs))
    return model.network(model.batch(inputs, np.arange(len(pairs))))


def scores_of(model, graph, pairs):
    return model.predict(model.prepare(Query.about(graph, pairs)))


@pytest.mark.parametrize(
    ("kind", "hops", "attributes", "compiled"),
    [(PaGNN, 1, "features", True), (PaGNN, 2, "none", True), (PaGNN, 3, "types", True),
     (PaGNN, 4, "none", True), (PaGNN, 5, "features", True), (PaGNN, 3, "features", False),
     (NoTwoWay, 2, "features", True), (NoBroadcast, 2, "none", True), (NoLSTM, 3, "none", True)],
)  # fmt: skip
def test_outputs_and_gradients_equal_the_paper_s(kind, hops, attributes, compiled, monkeypatch):
    for module in (messages, edge_networks, lstm):
        monkeypatch.setattr(module, "is_compiled", lambda _: compiled)
    model, graph = setting(kind, attributes, hops=hops)
    slow = torch.stack([Transcription(model)(graph, u, v)[0] for u, v in PAIRS])
    results = []
    for logits in (logits_of(model, graph, PAIRS), slow):
        loss = torch.nn.functional.cross_entropy(logits, torch.arange(len(PAIRS)) % 3)
        results.append((logits, torch.autograd.grad(loss, list(model.network.parameters()))))
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-3)
    assert all(gradient.any() for gradient in results[0][1])


def dense_setting(kind=PaGNN, attributes="none", **params):
    edges = list(nx.powerlaw_cluster_graph(60, 4, 0.5, seed=0).edges)
    model, graph = setting(kind, attributes, edges, 62, max_per_hop=6, **params)
    return model, graph, np.array([(u, v) for v in range(62) for u in (0, 5, 40, 61) if u != v])


@pytest.mark.parametrize(("hops", "attributes"), [(2, "none"), (4, "features")])
def test_scores_on_sampled_ego_graphs_equal_stock_pyg_s(hops, attributes):
    model, graph, pairs = dense_setting(PaGNN, attributes, hops=hops)
    inputs = model.prepare(Query.about(graph, pairs[::5]))
    links = [as_data(model.batch(inputs, [row]).egos) for row in range(len(inputs))]
    expected = stock_twin(model, graph)(Batch.from_data_list(links))
    torch.testing.assert_close(logits_of(model, graph, pairs[::5]), expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("kind", [PaGNN, NoTwoWay, NoBroadcast, NoLSTM])
@pytest.mark.parametrize(("hops", "cache_mb"), [(1, 256), (2, 0), (2, 0.05), (5, 256)])
def test_cached_scores_equal_uncached_ones(kind, hops, cache_mb, monkeypatch):
    monkeypatch.setattr(pagnn, "LOOKAHEAD", 150)
    monkeypatch.setattr(PaGNN, "scoring_batch_size", 32)
    model, graph, pairs = dense_setting(kind, hops=hops, cache_mb=cache_mb)
    assert 20 < sum(v in graph.neighbours(u) for u, v in pairs) < len(pairs) / 2
    cached = scores_of(model, graph, pairs)
    model.cache = False
    np.testing.assert_allclose(cached, scores_of(model, graph, pairs), atol=1e-5)


def test_the_cache_cuts_each_node_once_and_keeps_to_its_memory(monkeypatch):
    made, cut = [], Egos.cut
    monkeypatch.setattr(Egos, "cut", lambda *given: made.append(cut(*given)) or made[-1])
    model, graph, pairs = dense_setting()
    apart = [(u, v) for u, v in pairs if v not in graph.neighbours(u)]
    scores_of(model, graph, apart)
    assert [len(egos) for egos in made] == [62]

    made.clear()
    model.cache_mb = 0.02
    scores_of(model, graph, apart)
    states = [2 * 4 * model.hidden * len(egos.nodes) for egos in made]
    assert len(made) > 5
    assert max(states) < 0.02 * 2**20


def test_the_cache_never_outlives_the_weights():
    model, graph, pairs = dense_setting(epochs=1)
    inputs = model.prepare(Query.about(graph, pairs))
    before = model.predict(inputs)
    after = fitted(model, graph, pairs, pairs[:, 1] % 3).predict(inputs)
    model.cache = False
    np.testing.assert_allclose(after, model.predict(inputs), atol=1e-5)
    assert np.abs(after - before).max() > 1e-2


def test_a_joined_pair_scores_as_in_a_graph_that_never_had_its_link():
    model, graph, pairs = dense_setting(hops=3)
    scores = scores_of(model, graph, pairs)
    joined = [row for row, (u, v) in enumerate(pairs) if v in graph.neighbours(u)]
    for row in joined[::4]:
        alone = scores_of(model, graph.without(pairs[[row]]), pairs[[row]])
        np.testing.assert_allclose(scores[row], alone[0], atol=1e-5)


@pytest.mark.parametrize("kind", [PaGNN, NoTwoWay])
@pytest.mark.parametrize("pair", [(1, 2), (0, 3), (15, 6)])
def test_attention_is_the_last_layer_s(kind, pair):
    model, graph = setting(kind, "features")
    table = model.attention(Query.about(graph, pair))
    found = table.set_index(["source", "target"]).weight.to_dict()
    assert len(found) == len(table)
    assert found == pytest.approx(Transcription(model)(graph, *pair)[1], abs=1e-5)
    with pytest.raises(UserError, match="one pair"):
        model.attention(Query.about(graph, PAIRS))


def test_the_default_cap_narrows_as_the_graph_grows_dense():
    def cap(degree):
        model, graph = setting(edges=list(nx.random_regular_graph(degree, 400, 0).edges), nodes=400)
        return PaGNN.defaults_for(graph, model.context.schema)["max_per_hop"]

    assert cap(3) == max(pagnn.CAPS)
    assert cap(100) <= 50
