from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.preprocessing import normalize
from torch.func import functional_call
from torch_geometric.data import Batch

from bench.graph import Query
from bench.kernels import messages
from bench.models import subgraph_model
from bench.models.base import Context, Examples
from bench.models.dgcnn import AMDGCNN, DGCNN
from bench.tasks.task import Schema
from tests.reference.dgcnn import Cutter, StockDGCNN, as_stock
from tests.reference.subgraphs import directed_graph, random_triples

NODES = 80


def setting(attributes="none"):
    rng = np.random.default_rng(0)
    dense = rng.normal(size=(NODES, 20)).astype(np.float32)
    columns = {
        "none": {},
        "types": {"node_type": np.arange(NODES, dtype=np.int16) % 2},
        "dense": {"features": dense},
        "sparse": {"features": dense * (dense > 1.4)},
    }[attributes]
    leaves = [(hub, leaf, leaf % 2) for leaf in range(30, NODES) for hub in [leaf % 6]]
    triples = np.r_[random_triples(0, edges=45), leaves]
    graph = directed_graph(triples, NODES, **columns)
    sizes = 2 * ("node_type" in columns), 20 * ("features" in columns)
    context = Context(Schema(("a", "b", "c"), False, NODES, 6, 6, *sizes))
    pairs = np.r_[triples[::7, :2], [(3, 70)]]
    return context, Query.about(graph, pairs), np.arange(len(pairs)) % 3


@pytest.mark.parametrize("kind", [AMDGCNN, DGCNN])
@pytest.mark.parametrize(
    ("attributes", "k", "compiled"),
    [("none", 30, True), ("none", 11, False), ("types", 7, True), ("dense", 15, True),
     ("sparse", 12, True)],
)  # fmt: skip
def test_outputs_and_gradients_equal_stock_pyg(kind, attributes, k, compiled, monkeypatch):
    monkeypatch.setattr(messages, "is_compiled", lambda _: compiled)
    context, query, labels = setting(attributes)
    model = kind(context, hidden=20, sort_k=k)
    network = model.network.eval()
    with torch.no_grad():
        for weight in network.parameters():
            weight += 0.05 * torch.randn_like(weight)
    batch = model.prepare(query).batch(np.arange(len(query)))
    assert (batch.copies.max() > 1) == (query.graph.features is None)

    stock = StockDGCNN(query.graph, 3, 20, k, model.layer, 6 * kind.sees_edge_attributes).eval()
    cutter = Cutter(query.graph)
    data = Batch.from_data_list([cutter(u, v, 0) for u, v in query.pairs.tolist()])
    results = []
    for logits in (network(batch), functional_call(stock, as_stock(network), data)):
        loss = torch.nn.functional.cross_entropy(logits, torch.from_numpy(labels))
        results.append((logits, torch.autograd.grad(loss, list(network.parameters()))))
    torch.testing.assert_close(*results, atol=2e-6, rtol=1e-3)


def test_every_sort_k_of_the_search_space_trains():
    context, query, labels = setting()
    examples = [Examples(AMDGCNN(context).prepare(query), labels)]
    for k in range(5, 151):
        model = AMDGCNN(context, hidden=4, sort_k=k, epochs=1)
        before = model.state()
        next(model.fit(examples))
        assert not np.array_equal(before["input.label"], model.state()["input.label"])


def test_streamed_and_cached_subgraphs_score_alike(monkeypatch):
    context, query, _ = setting()
    model = AMDGCNN(context)
    held = model.predict(model.prepare(query))
    monkeypatch.setattr(subgraph_model, "CACHE_ABOVE", 0)
    for _ in ("stored", "read back"):
        np.testing.assert_array_equal(model.predict(model.prepare(query)), held)
    monkeypatch.setattr(subgraph_model, "STREAM_ABOVE", 0)
    streamed = model.prepare(query)
    assert streamed.stored is None
    np.testing.assert_allclose(model.predict(streamed), held, atol=1e-6)


def test_scores_come_from_a_moving_average_that_training_never_sees():
    context, query, labels = setting()
    seen = {}
    for average in (False, True):
        model = AMDGCNN(context, batch_size=2, epochs=2, average=average)
        seen[average] = history = []
        model.network.register_forward_pre_hook(
            lambda network, _, history=history: history.append(network.head.out.bias.tolist())
        )
        for _ in model.fit([Examples(model.prepare(query), labels)]):
            pass
        history.append(model.network.head.out.bias.tolist())
    assert seen[True][:-1] == seen[False][:-1]

    expected, *later = np.array(seen[False])
    for weights in later:
        expected += 2 / (len(later) / 2) * (weights - expected)
    np.testing.assert_allclose(seen[True][-1], expected, rtol=1e-5)


@pytest.mark.parametrize("density", [0.02, 0.9])
def test_only_a_bag_of_words_is_scaled_to_shares(density):
    features = np.float32(np.random.default_rng(0).random((NODES, 300)) < density)
    features[0] = 0
    graph = directed_graph(random_triples(0, edges=45), NODES, features=features)
    context = Context(Schema(("a", "b"), True, NODES, 6, 6, 0, 300))
    model = DGCNN(context, **DGCNN.defaults_for(graph, context.schema))
    layer = model.network.input
    # The training graph decides, so that a newer graph is scaled alike whatever its density.
    for given in (features, 1 - features):
        expected = normalize(given, "l1") if density < 0.5 else given
        torch.testing.assert_close(
            layer(replace(graph, features=given), np.arange(NODES)),
            torch.from_numpy(expected) @ layer.feature,
        )
