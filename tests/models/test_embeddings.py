from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from bench.graph import Graph, Query, pair_keys
from bench.models.classifiers import Logistic
from bench.models.embeddings import DeepWalk, Node2vec
from tests.reference.fitting import context_for, fitted

SMALL = {"hidden": 8, "walks": 6, "walk_length": 20, "window": 3}
EDGES = np.array(nx.planted_partition_graph(4, 30, 0.3, 0.002, seed=0).edges)
GRAPH = Graph.from_edges(122, EDGES)  # the last two nodes have no edge
PAIRS = np.random.default_rng(0).integers(120, size=(300, 2))


def train(kind=Node2vec, seed=0, threads=1):
    apart = np.random.default_rng(1).integers(120, size=EDGES.shape)
    apart = apart[~np.isin(pair_keys(apart), pair_keys(EDGES))]
    labels = np.repeat([1, 0], [len(EDGES), len(apart)])
    context = replace(context_for(GRAPH, seed=seed), threads=threads)
    return fitted(kind(context, **SMALL), GRAPH, np.r_[EDGES, apart], labels)


def chances(model, pairs=PAIRS, graph=GRAPH):
    return model.predict(Query.about(graph, np.array(pairs)))[:, 1]


@pytest.mark.parametrize("kind", [DeepWalk, Node2vec])
def test_finds_communities(kind):
    scores, together = chances(train(kind)), PAIRS[:, 0] // 30 == PAIRS[:, 1] // 30
    assert scores[together].mean() > scores[~together].mean() + 0.4


def test_the_classifier_learns_from_links_that_were_not_walked():
    seen = {}

    class Spy(DeepWalk):
        def skip_gram(self, graph, walks, start=None):
            seen["walked"] = np.column_stack([graph.owners(), graph.indices])
            return super().skip_gram(graph, walks, start)

        def _features(self, embedding, pairs):
            seen["learnt"] = pairs
            return super()._features(embedding, pairs)

    train(Spy)
    assert not np.isin(pair_keys(seen["learnt"]), pair_keys(seen["walked"])).any()
    assert 0.75 < len(seen["walked"]) / len(GRAPH.indices) < 0.85


def test_few_training_links_are_all_used(monkeypatch):
    sizes, fit = [], Logistic.fit
    monkeypatch.setattr(Logistic, "fit", lambda x, *rest: sizes.append(len(x)) or fit(x, *rest))
    fitted(
        DeepWalk(context_for(GRAPH, classes=4), **SMALL), GRAPH, EDGES[::10], EDGES[::10, 0] // 30
    )
    assert sizes == [len(EDGES[::10])]


def test_scoring_uses_edges_that_training_never_saw():
    model, members = train(), np.arange(10)
    grown = Graph.from_edges(122, np.r_[EDGES, np.column_stack([120 + 0 * members, members])])
    assert chances(model, [[120, 20], [120, 50], [120, 121]]).max() < 0.5
    inside, outside = chances(model, [[120, 20], [120, 50]], grown)
    assert inside > 0.7 and outside < 0.3


def test_a_seed_repeats_and_a_state_restores():
    model = train()
    before, scores = model.state(), chances(model)
    assert np.array_equal(chances(train(threads=2)), scores)
    assert not np.array_equal(chances(train(seed=1)), scores)
    for state in (before, model.state()):
        fresh = Node2vec(model.context, **SMALL)
        fresh.restore(state)
        assert np.array_equal(chances(fresh), scores)


def test_declines_an_inductive_task():
    schema = context_for(GRAPH).schema
    assert DeepWalk.declines(schema) is None
    assert "new nodes" in DeepWalk.declines(replace(schema, inductive=True))
