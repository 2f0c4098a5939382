"""What every registered model must do. A model added to the registry is tested here at once."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import torch

from bench.datasets.assembly import assemble
from bench.errors import Declined
from bench.experiment import Job, execute, resolve
from bench.graph import Links, Query
from bench.models.base import Context
from bench.models.neural import NeuralModel
from bench.options import Protocol
from bench.registry import MODELS
from bench.tasks.building import build_task
from bench.tuning.space import Space

NAMES = [name for name in MODELS.summaries() if MODELS[name].__module__.startswith("bench.")]
QUICK = {"epochs": 6, "lr": 0.005, "hops": 1, "batch_size": 64, "hidden": 16}
NODES = 400

every_model = pytest.mark.parametrize("name", NAMES)


def task_from(pairs, relations=None, targets=None, **columns):
    names = ("link",) if relations is None else tuple("abc"[: relations.max() + 1])
    ids = pd.Index([f"n{node}" for node in range(NODES + 1)])  # the last node has no link
    data = assemble("planted", ids, pairs, relations, names, relations is not None, **columns)
    return build_task(data, Protocol(split="60/10/30", targets=targets), 0)


@cache
def planted(pattern):
    rng = np.random.default_rng(0)
    pairs = rng.integers(NODES, size=(1500, 2))
    if pattern == "structure":  # links stay within groups, of which some are larger and denser
        sizes = np.repeat([25, 5], [8, 40])
        starts = np.cumsum(sizes) - sizes
        group = rng.choice(len(sizes), 2200, p=sizes**2 / (sizes**2).sum())
        return task_from(starts[group, None] + rng.integers(sizes[group, None], size=(2200, 2)))
    if pattern == "relations":  # like cliques, each of one relation, tied together by a third
        cliques = [(a, b) for a, b in combinations(range(NODES), 2) if a // 8 == b // 8]
        relations = [a // 8 % 2 for a, _ in cliques] + [2] * 800
        return task_from(np.r_[cliques, pairs[:800]], np.int16(relations), targets="a,b")
    if pattern == "features":  # the class is whether either end has the first feature
        features = (rng.random((NODES + 1, 4)) < 0.3).astype(np.float32)
        pairs[:, 1] = (pairs[:, 0] + rng.integers(1, 5, len(pairs))) % NODES
        return task_from(pairs, features[pairs, 0].max(1).astype(np.int16), features=features)
    labels = rng.integers(3, size=len(pairs)).astype(np.int16)
    if pattern == "random classes":  # with each link's inverse, as in WN18
        return task_from(np.r_[pairs, pairs[:, ::-1]], np.r_[labels, labels])
    return task_from(pairs)


def job_for(name, **changes):
    params = {key: value for key, value in QUICK.items() if key in MODELS[name].defaults()}
    return Job(name, params | changes)


@cache
def trained(name, pattern):
    try:
        return execute(planted(pattern), job_for(name))
    except Declined as reason:
        pytest.skip(str(reason))


def scores(model, query):
    return model.predict(model.prepare(query))


@pytest.mark.parametrize(
    ("name", "pattern"), [(name, use) for name in NAMES for use in sorted(MODELS[name].uses)]
)
def test_learns_what_it_says_it_can_use(name, pattern):
    assert trained(name, pattern)[0].test["auc"] > 0.7


def test_only_the_floor_claims_nothing():
    assert [name for name in NAMES if not MODELS[name].uses] == ["majority"]


@every_model
@pytest.mark.parametrize("pattern", ["random links", "random classes"])
def test_is_at_chance_where_there_is_nothing_to_learn(name, pattern):
    assert trained(name, pattern)[0].test["auc"] == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("name", [name for name in NAMES if issubclass(MODELS[name], NeuralModel)])
@pytest.mark.parametrize("pattern", ["structure", "features"])
def test_every_parameter_gets_a_gradient(name, pattern):
    task = planted(pattern)
    kind, params = resolve(
        task, job_for(name, hops=2) if "hops" in MODELS[name].defaults() else job_for(name)
    )
    model = kind(Context(task.schema), **params)
    split = task.train.fold(0, kind.folds) if kind.folds else task.train
    rows = np.random.default_rng(0).permutation(len(split.links))[:64]
    model.loss(model.prepare(split.query), rows, torch.tensor(split.links.labels[rows])).backward()
    weights = model.network.named_parameters()
    assert [key for key, value in weights if value.grad is None or not value.grad.any()] == []


@every_model
@pytest.mark.parametrize("pattern", ["random links", "random classes"])
def test_a_score_does_not_depend_on_the_batch(name, pattern):
    _, model = trained(name, pattern)
    query = planted(pattern).test.query
    together = scores(model, query)
    for rows in ([17], [300, 2, 41]):
        np.testing.assert_allclose(scores(model, query[np.array(rows)]), together[rows], atol=1e-5)


@every_model
def test_a_node_without_links_gets_finite_scores(name):
    _, model = trained(name, "random links")
    query = Query.about(planted("random links").test.graph, np.array([[NODES, 0], [5, NODES]]))
    assert np.isfinite(scores(model, query)).all()


@every_model
def test_unseen_nodes_get_finite_scores_or_a_refusal(name):
    pairs = np.random.default_rng(0).integers(100, size=(400, 2))
    data = assemble("new nodes", pd.RangeIndex(100), pairs)
    task = build_task(data, Protocol(split_by="node", split="60/20/20"), 0)
    try:
        assert 0 <= execute(task, job_for(name))[0].test["auc"] <= 1
    except Declined:
        assert not MODELS[name].inductive


@every_model
def test_a_seed_repeats_whatever_the_test_labels(name):
    task, (first, model) = planted("random links"), trained(name, "random links")
    flipped = Links(task.test.links.pairs, 1 - task.test.links.labels)
    second, again = execute(replace(task, test=replace(task.test, links=flipped)), job_for(name))
    assert second.curve == first.curve
    np.testing.assert_array_equal(scores(again, task.test.query), scores(model, task.test.query))


@every_model
@pytest.mark.parametrize("pattern", ["random links", "random classes"])
def test_its_state_restores_a_fresh_model(name, pattern):
    run, model = trained(name, pattern)
    fresh, query = MODELS[name](model.context, **run.params), planted(pattern).test.query
    assert all(array.dtype != object for array in model.state().values())
    fresh.restore(model.state())
    np.testing.assert_allclose(scores(fresh, query), scores(model, query), atol=1e-6)


@pytest.mark.parametrize("name", [name for name in NAMES if MODELS[name].defaults()])
def test_its_parameters_have_a_search_space(name):
    assert Space.load(name) is not None
