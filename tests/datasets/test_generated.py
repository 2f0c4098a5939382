from collections import defaultdict

import networkx as nx
import numpy as np
import pytest

from bench.datasets import generated, load_dataset
from bench.errors import UserError
from tests.reference.links import named_links


def test_demo_classes_follow_from_the_shared_group():
    rule = {
        "works_at": "colleague", "studies_at": "classmate",
        "lives_on": "neighbour", "plays_for": "teammate",
    }  # fmt: skip
    links = named_links(load_dataset("demo"))
    groups = defaultdict(set)
    for person, relation, group in links:
        if relation in rule:
            groups[person].add((rule[relation], group))
    follows = [
        relation in dict(groups[first] & groups[second])
        for first, relation, second in links
        if relation not in rule
    ]
    assert 2_000 < len(follows) < 2_300
    assert 0.9 < np.mean(follows) < 0.95
    assert links == named_links(load_dataset("demo"))


@pytest.mark.parametrize(("nodes", "edges"), [(8, 14), (1_001, 1), (101, 2_525), (2_000, 9_000)])
def test_synthetic_has_exactly_the_size_asked_for(nodes, edges, monkeypatch):
    monkeypatch.setattr(generated, "_BLOCK", 500)
    dataset = load_dataset(f"synthetic:nodes={nodes:e},edges={edges},features=3")
    graph = nx.Graph(dataset.pairs.tolist())
    assert graph.number_of_edges() == len(dataset.pairs) == edges
    assert nx.number_of_selfloops(graph) == 0
    assert 0 <= min(graph) <= max(graph) < nodes == dataset.num_nodes
    assert dataset.features.shape == (nodes, 3)


def test_synthetic_has_hubs_triangles_and_telling_features():
    dataset = load_dataset("synthetic:nodes=3000")
    graph = nx.Graph(dataset.pairs.tolist())
    assert max(degree for _, degree in graph.degree) > 200
    assert nx.average_clustering(graph) > 0.2
    first, second = dataset.features[dataset.pairs.T]
    assert np.var(first - second) < 0.7 * np.var(first - np.roll(second, 7_000, axis=0))


def test_synthetic_is_decided_by_its_name(monkeypatch, empty_cache):
    monkeypatch.setenv("BENCH_CACHE_GB", "0")
    first = load_dataset("synthetic:nodes=500")
    again, other = load_dataset(first.name), load_dataset("synthetic:nodes=500,seed=1")
    assert np.array_equal(first.pairs, again.pairs)
    assert np.array_equal(first.features, again.features)
    assert not np.array_equal(first.pairs, other.pairs)
    assert load_dataset("synthetic:nodes=500,features=0").features is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("node=100", "Did you mean 'nodes'"),
        ("nodes", "must be a whole number"),
        ("nodes=2", "at least 8"),
        ("nodes=10,edges=45", "at most half of all pairs"),
        ("nodes=1e9,edges=1e14", "GB of memory"),
    ],
)
def test_synthetic_refuses(settings, message):
    with pytest.raises(UserError, match=message):
        load_dataset(f"synthetic:{settings}")
