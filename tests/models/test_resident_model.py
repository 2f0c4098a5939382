"""Padded batches and replayed steps against the CPU's compiled loops: on a GPU if there is one,
and always on `cpu:0`, which models take for another device."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from bench.graph import Query
from bench.kernels import messages, products
from bench.kernels.resident import Resident
from bench.models import resident_model, subgraph_model
from bench.models.base import Examples
from bench.models.dgcnn import AMDGCNN, DGCNN
from bench.models.resident_model import Moved
from tests.models.test_dgcnn import setting
from tests.reference import cuda_graphs
from tests.reference.subgraphs import directed_graph

NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.fixture(params=["cpu:0", pytest.param("cuda", marks=NEEDS_GPU)])
def trained_elsewhere(request, monkeypatch):
    def trained(kind, context, *examples, **params):
        if request.param != "cuda":
            cuda_graphs.stand_in(monkeypatch)
            for module in (messages, products):
                monkeypatch.setattr(module, "is_compiled", lambda _: False)
        return trained_on(request.param, kind, context, *examples, **params)

    return trained


def trained_on(device, kind, context, query, labels, **params):
    model = kind(replace(context, device=device), epochs=3, batch_size=3, **{"dropout": 0} | params)
    inputs = model.prepare(query)
    scores = [model.predict(inputs) for _ in model.fit([Examples(inputs, labels)])]
    return model, inputs, scores


@pytest.mark.parametrize("kind", [AMDGCNN, DGCNN])
@pytest.mark.parametrize(
    ("attributes", "params"),
    [("none", {}), ("types", {"sort_k": 7}), ("dense", {}), ("sparse", {"scale_words": True})],
)
def test_replayed_training_gives_the_cpus_scores(kind, attributes, params, trained_elsewhere):
    given = kind, *setting(attributes)
    *_, expected = trained_on("cpu", *given, lr=1e-4, **params)
    model, inputs, scores = trained_elsewhere(*given, lr=1e-4, **params)
    assert isinstance(inputs, Moved)
    steps = model.epochs * len(inputs) / model.batch_size
    assert 1 < len(model._replays._captured) < steps
    assert np.abs(expected[-1] - expected[0]).max() > 2e-4  # ten times the tolerance
    np.testing.assert_allclose(scores, expected, atol=2e-5)


def test_subgraphs_without_any_edge(trained_elsewhere):
    context, _, _ = setting()
    graph = directed_graph(np.array([[0, 1, 0], [2, 3, 1], [4, 5, 2]]), context.schema.num_nodes)
    given = AMDGCNN, context, Query.about(graph, [(0, 1), (2, 3), (8, 9)]), np.arange(3)
    *_, expected = trained_on("cpu", *given, lr=1e-4)
    np.testing.assert_allclose(trained_elsewhere(*given, lr=1e-4)[2], expected, atol=2e-5)


def test_each_replay_draws_its_own_dropout(trained_elsewhere):
    context, query, labels = setting()
    model, inputs, _ = trained_elsewhere(AMDGCNN, context, query, labels, dropout=0.5)
    model.network.train()
    assert len({model.differentiate(inputs, np.arange(3), labels[:3]).item() for _ in "abc"}) == 3


def test_few_buckets_hold_every_batch_with_little_to_spare():
    context, query, _ = setting()
    stored = AMDGCNN(context).prepare(query).stored
    resident, rng, shapes = Resident(stored, query.graph, "cpu"), np.random.default_rng(0), set()
    for links in rng.integers(len(query), size=(300, 32)):
        plain, shape = stored.batch(query.graph, links), resident.bucket(links)
        used = len(plain.nodes) / shape.rows, len(plain.edges.source) / shape.edges
        assert 0.79 < max(used) <= 1
        shapes.add(shape)
    assert len(shapes) < 6


def test_what_does_not_fit_or_is_a_users_own_stays_on_the_host(monkeypatch):
    class Own(AMDGCNN):
        def batch(self, inputs, rows):
            return super().batch(inputs, rows[::-1])

    context, query, _ = setting("dense")
    context = replace(context, device="cpu:0")
    assert isinstance(AMDGCNN(context).prepare(query), Moved)
    assert not isinstance(Own(context).prepare(query), Moved)
    for module, limit in ((subgraph_model, "STREAM_ABOVE"), (resident_model, "ROOM")):
        with monkeypatch.context() as patch:
            patch.setattr(module, limit, 0)
            assert not isinstance(AMDGCNN(context).prepare(query), Moved)


@pytest.mark.parametrize(
    "work", [lambda x: x.sum().item(), lambda x: x[x > 0], lambda x: x + torch.tensor([1.0])]
)
def test_the_stand_in_refuses_what_a_capture_would(work):
    x = torch.ones(3)
    with pytest.raises(AssertionError), cuda_graphs.Recording():
        work(x)
