import numpy as np
import pytest
import torch

from bench.experiment import Job, execute, resolve
from bench.graph import Graph, Query, pair_keys
from bench.kernels import messages
from bench.models.encoders import EncoderModel, paired_anew
from bench.registry import MODELS
from tests.reference.encoders import random_model, sample_graph, sample_pairs
from tests.reference.tasks import generated, task_of

every_encoder = pytest.mark.parametrize("name", ["pinsage-gcn", "pinsage-gat", "ncn"])


def edge_keys(graph):
    return pair_keys(np.c_[graph.owners(), graph.indices])


@every_encoder
def test_no_link_is_in_the_graph_it_is_trained_or_scored_on(name, monkeypatch):
    queries, prepare = [], EncoderModel.prepare
    monkeypatch.setattr(EncoderModel, "prepare", lambda m, q: queries.append(q) or prepare(m, q))
    task = task_of(generated())
    given = task.train.links.pairs.copy()
    execute(task, Job(name, {"epochs": 1}))
    assert sum(map(len, queries)) == sum(task.sizes.values())
    assert not any(np.isin(pair_keys(q.pairs), edge_keys(q.graph)).any() for q in queries)
    assert sorted(np.concatenate([pair_keys(q.pairs) for q in queries[:5]])) == sorted(
        pair_keys(given)
    )


@every_encoder
@pytest.mark.parametrize(("classes", "symmetric"), [(2, True), (3, False)])
def test_only_a_class_depends_on_the_order_of_the_ends(name, classes, symmetric):
    graph = sample_graph(features=5)
    model, pairs = random_model(MODELS[name], graph, classes), sample_pairs(graph)
    forth, back = (
        model.predict(model.prepare(Query.about(graph, ends))) for ends in (pairs, pairs[:, ::-1])
    )
    assert np.allclose(forth, back, atol=1e-5) == symmetric


@every_encoder
def test_the_path_for_other_devices_gives_the_same_gradients(name, monkeypatch):
    graph = sample_graph(features=40, types=2, relations=2)
    model = random_model(MODELS[name], graph, 3, hops=2, fanout=3)
    inputs = model.prepare(Query.about(graph, sample_pairs(graph)))

    def gradients():
        loss = model.loss(inputs, np.arange(40), torch.arange(40) % 3)
        return torch.autograd.grad(loss, list(model.network.parameters()))

    compiled = gradients()
    monkeypatch.setattr(messages, "is_compiled", lambda _: False)
    torch.testing.assert_close(gradients(), compiled, atol=1e-4, rtol=1e-3)


def test_features_are_dropped_in_training_only():
    graph = sample_graph(features=40)
    model = random_model(MODELS["pinsage-gcn"], graph, feature_dropout=0.5)
    inputs = model.prepare(Query.about(graph, sample_pairs(graph)))
    assert not torch.equal(model.network(inputs), model.network(inputs))
    np.testing.assert_array_equal(model.predict(inputs), model.predict(inputs))


@pytest.mark.parametrize(("way", "fresh"), [("uniform", 1), ("degree", 1), ("hard", 0.5)])
def test_negatives_that_are_not_random_are_partly_kept(way, fresh):
    task = task_of(generated(nodes=300, links=900), negatives=way)
    assert resolve(task, Job("ncn"))[1]["fresh_negatives"] == fresh


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_a_step_changes_that_share_of_the_negatives_and_nothing_else(share):
    graph, seen = sample_graph(nodes=300), []
    model = random_model(MODELS["pinsage-gcn"], graph, fresh_negatives=share)
    model.network.register_forward_pre_hook(lambda _, given: seen.append(given[0].ends))
    inputs = model.prepare(Query.about(graph, sample_pairs(graph, 1000)))
    model.loss(inputs, np.arange(1000), torch.arange(1000) % 2)
    changed = (seen[0] != sample_pairs(graph, 1000)).any(1)
    assert changed[::2].mean() == pytest.approx(share, abs=0.07)
    assert not changed[1::2].any()
    np.testing.assert_array_equal(inputs.ends, sample_pairs(graph, 1000))


def test_fresh_negatives_keep_their_node_types_and_are_neither_edges_nor_loops():
    graph, rng = sample_graph(types=3), np.random.default_rng(0)
    given = sample_pairs(graph, 600)
    given = given[(given[:, 0] != given[:, 1]) & ~np.isin(pair_keys(given), edge_keys(graph))]
    fresh = paired_anew(graph, given, rng)
    assert (fresh != given).any(1).mean() > 0.7
    assert np.array_equal(graph.node_type[fresh], graph.node_type[given])
    assert (fresh[:, 0] != fresh[:, 1]).all()
    assert not np.isin(pair_keys(fresh), edge_keys(graph)).any()
    assert paired_anew(graph, given[:0], rng).shape == (0, 2)


def test_fresh_negatives_keep_the_sides_of_a_graph_without_types():
    rng = np.random.default_rng(0)
    links, given = np.int32(rng.integers(50, size=(2, 200, 2)) + np.array([0, 50]))
    fresh = paired_anew(Graph.from_edges(100, links), given, rng)
    assert (fresh != given).any()
    assert ((fresh >= 50) == [False, True]).all()
