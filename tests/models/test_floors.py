import numpy as np
import pytest

from bench.graph import HIDE_NOTHING, HIDE_PAIR, Graph, Query
from bench.models.floors import Majority, RelationProfile
from tests.reference.fitting import context_for, fitted


def test_majority_gives_the_training_shares():
    graph = Graph.from_edges(3, np.array([[0, 1]]))
    model = fitted(Majority(context_for(graph, classes=3)), graph, [[0, 1]] * 4, [2, 2, 2, 0])
    got = model.predict(Query.about(graph, np.array([[1, 2], [0, 2]])))
    np.testing.assert_allclose(got, [[0.25, 0, 0.75]] * 2, atol=1e-3)


def test_profiles_equal_counts_on_the_graph_without_what_is_hidden():
    random = np.random.default_rng(0)
    pairs, relations = random.integers(8, size=(60, 2)), random.integers(3, size=60)
    graph = Graph.from_edges(9, pairs, relations, np.array([True, False, True]))
    hidden = random.choice([HIDE_PAIR, HIDE_NOTHING, 0, 1, 2, 3, 4], 200).astype(np.int16)
    query = Query(graph, random.integers(9, size=(200, 2), dtype=np.int32), hidden)
    got = RelationProfile(context_for(graph)).prepare(query).toarray()
    for row, pair in enumerate(query.pairs):
        rest = graph.without(pair[None], hidden[row : row + 1])
        ends = [np.bincount(rest.edge_type[rest.owners() == node], minlength=5) for node in pair]
        assert got[row].tolist() == np.concatenate(ends).tolist()


@pytest.mark.parametrize("classes", [3, 20])
def test_learns_a_relation_that_the_head_decides_and_restores_it(classes):
    heads = np.random.default_rng(0).integers(5 * classes, size=60 * classes)
    pairs = np.column_stack([heads, 5 * classes + np.arange(len(heads))])
    labels, known = heads % classes, slice(100, None)
    graph = Graph.from_edges(65 * classes, pairs[known], labels[known], np.ones(classes, bool))
    model = RelationProfile(context_for(graph, classes), epochs=2)
    fitted(model, graph, pairs[known], labels[known])
    inputs = model.prepare(Query.about(graph, pairs[:100]))
    assert (model.predict(inputs).argmax(1) == labels[:100]).mean() > 0.95
    fresh = RelationProfile(model.context)
    fresh.restore(model.state())
    assert np.array_equal(fresh.predict(inputs), model.predict(inputs))
