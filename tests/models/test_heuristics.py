import subprocess
import sys
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import bench
from bench.errors import Diverged, UserError
from bench.graph import HIDE_NOTHING, HIDE_PAIR, Graph, Query
from bench.provenance import code_fingerprint
from bench.registry import MODELS
from tests.reference.fitting import context_for, fitted


def dense_katz(network, pairs, beta=1e-3):
    adjacency = nx.to_numpy_array(network, sorted(network), weight=None)
    unit = np.eye(len(adjacency))
    scores = np.linalg.inv(unit - beta * adjacency) - unit
    return [(u, v, scores[u, v]) for u, v in pairs]


ORACLES = {
    "cn": lambda g, pairs: [(u, v, len(nx.common_neighbors(g, u, v))) for u, v in pairs],
    "jaccard": nx.jaccard_coefficient,
    "adamic-adar": nx.adamic_adar_index,
    "resource-allocation": nx.resource_allocation_index,
    "preferential-attachment": nx.preferential_attachment,
    "katz": dense_katz,
}


def expected(name, network, pairs):
    return np.array([score for _, _, score in ORACLES[name](network, pairs)])


def as_graph(network):
    return Graph.from_edges(len(network), np.array(network.edges))


def scores(name, graph, pairs, hidden=HIDE_NOTHING, threads=1, **params):
    model = MODELS[name](context_for(graph, threads=threads), **params)
    query = Query(graph, np.array(pairs, np.int32), np.full(len(pairs), hidden, np.int16))
    return model.predict(model.prepare(query))


@pytest.fixture
def network():
    network = nx.powerlaw_cluster_graph(30, 2, 0.5, seed=1)
    network.add_edges_from([(30, 31), (31, 32), (5, 33)])
    network.add_node(34)
    return network


@pytest.fixture
def private_registry(monkeypatch):
    monkeypatch.setattr(MODELS, "_entries", dict(MODELS._entries))


@pytest.mark.parametrize("name", ORACLES)
def test_equals_the_oracle(name, network):
    pairs = list(combinations(network, 2))
    pairs += [pair[::-1] for pair in pairs]
    got = scores(name, as_graph(network), pairs)
    np.testing.assert_allclose(got, expected(name, network, pairs), rtol=1e-9)


@pytest.mark.parametrize("name", ["cn", "adamic-adar"])
def test_a_few_pairs_of_a_large_graph_score_alike(name, network):
    pairs, small = list(combinations(network, 2)), as_graph(network)
    large = Graph.from_edges(100_000, np.array(network.edges))
    np.testing.assert_array_equal(scores(name, large, pairs), scores(name, small, pairs))


@pytest.mark.parametrize("name", ORACLES)
def test_each_joined_pair_is_scored_without_its_own_edge_alone(name, network):
    edges = list(network.edges)
    wanted = [expected(name, nx.restricted_view(network, [], [e]), [e])[0] for e in edges]
    got = scores(name, as_graph(network), edges, HIDE_PAIR)
    np.testing.assert_allclose(got, wanted, rtol=1e-8, atol=1e-100)


def test_a_hidden_triple_leaves_the_pair_joined_by_another():
    pairs = np.array([[0, 1], [0, 1], [0, 2], [1, 3]])
    graph = Graph.from_edges(4, pairs, np.array([0, 1, 0, 0]), np.array([True, True]))
    assert scores("preferential-attachment", graph, [(0, 1), (0, 2)], hidden=0).tolist() == [4, 0]
    assert scores("preferential-attachment", graph, [(0, 1)], HIDE_PAIR).tolist() == [1]


@pytest.mark.parametrize("name", ["resource-allocation", "katz"])
def test_threads_change_nothing(name, network):
    graph, pairs = as_graph(network), np.random.default_rng(0).integers(35, size=(9000, 2))
    params = {"exact_nodes": 0, "effort": 200} if name == "katz" else {}
    alone = scores(name, graph, pairs, **params)
    assert np.array_equal(scores(name, graph, pairs, threads=3, **params), alone)


@pytest.mark.parametrize("beta", [1e-3, 0.05])
def test_the_katz_series_equals_the_dense_formula(network, beta):
    pairs = list(combinations(range(30), 2))
    wanted = [score for _, _, score in dense_katz(network, pairs, beta)]
    got = scores("katz", as_graph(network), pairs, beta=beta, exact_nodes=0)
    np.testing.assert_allclose(got, wanted, rtol=1e-8)


@pytest.mark.parametrize("hidden", [HIDE_NOTHING, HIDE_PAIR])
def test_katz_counts_three_steps_whatever_the_effort(network, hidden):
    pairs, wanted = list(combinations(range(12), 2)), []
    for u, v in pairs:
        steps = 1e-3 * nx.to_numpy_array(network, sorted(network))
        if hidden == HIDE_PAIR:
            steps[u, v] = steps[v, u] = 0
        wanted.append((steps + steps @ steps + steps @ steps @ steps)[u, v])
    got = scores("katz", as_graph(network), pairs, hidden, exact_nodes=0, effort=0)
    np.testing.assert_allclose(got, wanted, rtol=1e-12)


@pytest.mark.parametrize("exact_nodes", [0, 5000])
def test_katz_orders_distant_pairs(exact_nodes):
    pairs = [(0, far) for far in range(2, 60)]
    got = scores("katz", as_graph(nx.path_graph(60)), pairs, exact_nodes=exact_nodes)
    np.testing.assert_allclose(got, 1e-3 ** np.arange(2.0, 60), rtol=1e-3)


def test_katz_lowers_a_beta_that_would_diverge():
    network = nx.complete_graph(11)
    got = scores("katz", as_graph(network), [(0, 1)], beta=0.5)
    assert got[0] == pytest.approx(dense_katz(network, [(0, 1)], beta=0.09)[0][2])


def test_a_hub_of_200_000_leaves():
    leaves = np.arange(1, 200_001)
    star = Graph.from_edges(200_001, np.column_stack([0 * leaves, leaves]))
    siblings = np.column_stack([leaves[1:], leaves[:-1]])
    spokes = np.column_stack([0 * leaves, leaves])
    assert (scores("cn", star, siblings) == 1).all()
    assert not scores("jaccard", star, spokes, HIDE_PAIR).any()
    np.testing.assert_allclose(scores("katz", star, siblings), 1e-6)
    assert not scores("katz", star, spokes, HIDE_PAIR).any()


def test_a_classifier_maps_even_minute_scores_to_classes():
    graph = as_graph(nx.cycle_graph(300))
    start = np.tile(np.arange(290), 3)
    labels = np.repeat([0, 1, 2], 290)
    pairs = np.column_stack([start, start + np.array([5, 3, 7])[labels]])
    model = fitted(MODELS["katz"](context_for(graph, classes=3)), graph, pairs, labels)
    fresh = MODELS["katz"](model.context)
    fresh.restore(model.state())
    assert (fresh.predict(Query.about(graph, pairs)).argmax(1) == labels).mean() > 0.9


def test_a_users_heuristic_never_sees_the_hidden_edge(network, private_registry):
    @bench.heuristic("degree-sum")
    def degree_sum(graph, pairs):
        """Busy nodes attract links."""
        return graph.degree[pairs[:, 0]] + graph.degree[pairs[:, 1]]

    pairs = [*network.edges, (30, 32)]
    wanted = [network.degree[u] + network.degree[v] - 2 * network.has_edge(u, v) for u, v in pairs]
    assert scores("degree-sum", as_graph(network), pairs, HIDE_PAIR).tolist() == wanted
    assert MODELS.summaries()["degree-sum"] == "Busy nodes attract links."
    assert code_fingerprint(MODELS["degree-sum"]) != code_fingerprint(MODELS["cn"])


@pytest.mark.parametrize(
    ("answer", "error"), [(1.0, UserError), ([1, 2], UserError), ([np.nan], Diverged)]
)
def test_bad_scores_are_refused(network, private_registry, answer, error):
    bench.heuristic("bad")(lambda graph, pairs: answer)
    with pytest.raises(error):
        scores("bad", as_graph(network), [(0, 1)])


def test_the_baselines_import_no_torch():
    code = (
        "import sys, bench.models.heuristics, bench.models.floors, bench.models.embeddings;"
        "sys.exit(bool({'torch', 'gensim'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
