import numpy as np
import pytest
import torch

from bench.errors import UserError
from bench.graph import Query
from bench.models import encoders, pinsage
from bench.models.pinsage import PinSageGAT, PinSageGCN
from tests.reference.encoders import (
    StockPinSage,
    input_weight,
    random_model,
    sample_graph,
    sample_pairs,
)

both = pytest.mark.parametrize("kind", [PinSageGCN, PinSageGAT])


def scores(model, graph, pairs):
    return model.predict(model.prepare(Query.about(graph, pairs)))


@both
@pytest.mark.parametrize(
    ("hops", "classes", "columns"),
    [
        (1, 2, {}),
        (2, 2, {"features": 40}),
        (3, 4, {"features": 5, "types": 3}),
        (5, 3, {"types": 2, "relations": 3}),
    ],
)
def test_scores_and_gradients_equal_stock_layers(kind, hops, classes, columns):
    graph = sample_graph(**columns)
    model, pairs = random_model(kind, graph, classes, hops=hops), sample_pairs(graph, 6)
    stock, labels = StockPinSage(model, graph), torch.arange(6) % classes
    logits = stock(torch.tensor(pairs).long())
    np.testing.assert_allclose(scores(model, graph, pairs), logits.softmax(1).detach(), atol=1e-5)

    torch.nn.functional.cross_entropy(logits, labels).backward()
    model.loss(model.prepare(Query.about(graph, pairs)), np.arange(6), labels).backward()
    for weight in model.network.parameters():
        weight.data = weight.grad
    expected = stock.convs[0].lin.weight.grad.T
    torch.testing.assert_close(input_weight(model.network), expected, atol=1e-4, rtol=1e-3)


@both
def test_a_sampled_score_depends_on_neither_the_batch_nor_its_blocks(kind, monkeypatch):
    graph = sample_graph(features=5)
    model, pairs = random_model(kind, graph, hops=3, fanout=2), sample_pairs(graph)
    alone = np.concatenate([scores(model, graph, [pair]) for pair in pairs])
    monkeypatch.setattr(pinsage, "DECODED_AT_ONCE", 7)
    monkeypatch.setattr(encoders, "FEATURE_ROWS", 9)
    np.testing.assert_allclose(scores(model, graph, pairs), alone, atol=1e-5)
    model.fanout = 1000
    assert np.abs(scores(model, graph, pairs) - alone).max() > 0.01


@both
def test_scoring_encodes_each_node_once(kind):
    graph = sample_graph()
    model, encoded = random_model(kind, graph), []
    model.network.ends.register_forward_hook(lambda *call: encoded.append(len(call[-1])))
    assert len(scores(model, graph, sample_pairs(graph, 20_000))) == 20_000
    assert encoded == [graph.num_nodes]


@pytest.mark.parametrize("hops", [1, 3])
def test_attention_is_the_last_stock_layers(hops):
    graph = sample_graph(features=5)
    model = random_model(PinSageGAT, graph, hops=hops)
    stock = StockPinSage(model, graph)
    _, (edges, weights) = stock.convs[-1](
        stock.last_input(), stock.edge_index, return_attention_weights=True
    )
    every_edge = zip(edges.T.tolist(), weights[:, 0].tolist(), strict=True)
    expected = {(u, v): weight for (u, v), weight in every_edge if v in (40, 3)}
    table = model.attention(Query.about(graph, [[40, 3]]))
    assert list(table.columns) == ["source", "target", "weight"]
    assert len(table) == len(expected)
    assert table.set_index(["source", "target"])["weight"].to_dict() == pytest.approx(
        expected, abs=1e-5
    )


def test_attention_is_for_one_pair():
    graph = sample_graph()
    with pytest.raises(UserError, match="one pair"):
        random_model(PinSageGAT, graph).attention(Query.about(graph, sample_pairs(graph)))
