import numpy as np
import pytest
import torch
import torch.nn.functional as F

from bench.datasets import load_dataset
from bench.experiment import Job, execute
from bench.graph import Query
from bench.models.ncn import NCN
from tests.reference.encoders import dense_ncn, random_model, sample_graph, sample_pairs
from tests.reference.tasks import task_of


@pytest.mark.parametrize(
    ("classes", "params", "columns"),
    [
        (2, {}, {}),
        (2, {"hops": 8, "smoothing": 6}, {"features": 40}),
        (4, {"hops": 2, "smoothing": 1}, {"features": 5, "types": 3, "relations": 2}),
        (3, {"smoothing": 2}, {"relations": 3}),
    ],
)
def test_scores_and_gradients_equal_the_dense_formula(classes, params, columns):
    graph = sample_graph(**columns)
    model, pairs = random_model(NCN, graph, classes, hidden=20, **params), sample_pairs(graph)
    inputs, labels = model.prepare(Query.about(graph, pairs)), torch.arange(len(pairs)) % classes
    logits = dense_ncn(model, graph, pairs)
    np.testing.assert_allclose(model.predict(inputs), logits.softmax(1).detach(), atol=1e-4)

    weights = list(model.network.parameters())
    ours = torch.autograd.grad(model.loss(inputs, np.arange(len(pairs)), labels), weights)
    expected = torch.autograd.grad(F.cross_entropy(logits, labels), weights)
    torch.testing.assert_close(ours, expected, atol=1e-4, rtol=1e-3)


def test_a_sampled_score_does_not_depend_on_the_batch():
    graph = sample_graph(features=40)
    model = random_model(NCN, graph, hops=3, smoothing=2, fanout=2)
    query = Query.about(graph, sample_pairs(graph, 12))
    alone = [model.predict(model.prepare(query[row : row + 1]))[0] for row in range(len(query))]
    np.testing.assert_allclose(model.predict(model.prepare(query)), alone, atol=1e-5)


def test_the_defaults_learn_cora(real_data):
    real_data("cora")
    task = task_of(load_dataset("cora"), split="85/5/10")
    assert execute(task, Job("ncn", {"epochs": 8}))[0].test["auc"] > 0.94
