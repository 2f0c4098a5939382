import numpy as np
import pytest
import torch

from bench.graph import HIDE_PAIR, Query
from bench.kernels import messages
from bench.models.base import Context
from bench.models.rel_dgcnn import RelDGCNN
from bench.tasks.task import Schema
from tests.reference.subgraphs import directed_graph, random_triples

NODES = 30
CONTEXT = Context(Schema(("a", "b", "c"), False, NODES, 6, 6, 0, 0))


def node_by_node(network, graph, batch):
    """One subgraph's logits. `graph` does not hold its link."""
    nodes = batch.nodes.tolist()

    def edges_of(node):
        entries = slice(graph.indptr[node], graph.indptr[node + 1])
        return list(zip(graph.indices[entries], graph.edge_type[entries], strict=True))

    def profile(node):
        counts = np.bincount([kind for _, kind in edges_of(node)], minlength=6)
        return torch.tensor(counts).float().log1p() @ network.profile

    def updated(layer, h, node):
        heard = [
            layer.gates[graph.reverse_type[kind]] * h[other]
            for other, kind in edges_of(node)
            if other in h
        ]
        total = sum(heard, 0 * h[node]) / max(len(heard), 1) ** 0.5
        return h[node] + layer.norm(layer.own(h[node]) + total @ layer.received).relu()

    h = {
        node: network.norm(network.input.label[label] + profile(node))
        for node, label in zip(nodes, batch.label.tolist(), strict=True)
    }
    for layer in network.layers:
        h = {node: updated(layer, h, node) for node in nodes}
    head, tail = (updated(network.head.layer, h, end) for end in nodes[:2])
    return network.head.mlp(torch.cat([head, tail, head * tail, sum(h.values()) / len(h)]))


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("layers", [1, 3])
def test_equals_a_node_by_node_reading_on_a_graph_without_the_link(layers, compiled, monkeypatch):
    monkeypatch.setattr(messages, "is_compiled", lambda _: compiled)
    triples = random_triples(0, edges=60)
    graph, pairs = directed_graph(triples, NODES), triples[:8, :2]
    model = RelDGCNN(CONTEXT, hidden=8, layers=layers, hops=1)
    network, inputs = model.network.eval(), model.prepare(Query.about(graph, pairs))
    logits = network(model.batch(inputs, np.arange(len(pairs))))
    for row in range(len(pairs)):
        without = graph.without(pairs[[row]], np.int16([HIDE_PAIR]))
        expected = node_by_node(network, without, inputs.batch(np.r_[row]))
        torch.testing.assert_close(logits[row], expected, atol=1e-5, rtol=1e-4)


def test_tells_head_from_tail():
    graph = directed_graph(random_triples(0, edges=60), NODES)
    model = RelDGCNN(CONTEXT)
    there, back = model.predict(model.prepare(Query.about(graph, [(0, 1), (1, 0)])))
    assert np.abs(there - back).max() > 1e-3


@pytest.mark.parametrize(
    "ablation",
    [{"directed_labels": False}, {"relations": False}, {"profiles": False}, {"readout": "sort"}],
)
def test_each_ablation_is_another_working_network(ablation):
    triples = random_triples(0, edges=60)
    query = Query.about(directed_graph(triples, NODES), triples[:8, :2])
    whole, ablated = (
        model.predict(model.prepare(query))
        for model in (RelDGCNN(CONTEXT), RelDGCNN(CONTEXT, **ablation))
    )
    assert np.isfinite(ablated).all()
    assert not np.allclose(whole, ablated)
