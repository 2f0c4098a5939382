from collections import Counter
from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from bench.errors import UserError
from bench.graph import pair_keys
from bench.options import Protocol
from bench.tasks.building import known_graph
from bench.tasks.choices import resolve
from bench.tasks.dataset import Dataset
from bench.tasks.kinds import node_kinds
from bench.tasks.negatives import HARD_PER_LINK, Sampler
from tests.reference.tasks import (
    edges_of,
    generated,
    named,
    pairs_of,
    splits_of,
    task_of,
    unordered,
    written,
)

WAYS = ["uniform", "degree", "hard"]


def drawn(data, counts, way, seed):
    """The negatives of successive splits, by name."""
    kind, _ = node_kinds(data, resolve(data, Protocol()))
    sampler = Sampler(pair_keys(data.pairs), kind, way, seed)
    draws = [
        sampler.draw(data.pairs, n, split, known_graph(data)) for split, n in enumerate(counts)
    ]
    return sorted(named(data, [pair]).pop() for pairs, _ in draws for pair in pairs)


def plain(pairs, **fields):
    pairs = np.array(list(pairs), np.int32)
    one = (np.zeros(len(pairs), np.int16), ("link",), np.zeros(1, bool))
    return Dataset("plain", pd.RangeIndex(pairs.max() + 1), pairs, *one, **fields)


@pytest.mark.parametrize("way", ["uniform", "degree"])
@pytest.mark.parametrize(
    ("data", "counts", "expected"),
    [
        (written("1-0 2-1 3-2 3-0"), [4], "0-2 1-3"),
        (written("0-1 0-2 0-3 0-4 1-2 3-4"), [2, 2], "1-3 1-4 2-3 2-4"),
        (written("0-3 1-3 1-4 2-4"), [4], "0-4 2-3"),
        (written("0-3 3-1 1-4 4-2", node_type=np.int16([0, 0, 0, 1, 1])), [1, 3], "0-4 2-3"),
    ],
)
def test_only_the_true_non_links_are_drawn_once_each(data, counts, expected, way):
    for seed in range(3):
        assert drawn(data, counts, way, seed) == expected.split()


@pytest.mark.parametrize("way", WAYS)
def test_too_few_non_links_are_reported_with_the_numbers(way):
    data = plain(set(combinations(range(5), 2)) - {(3, 4)})
    with pytest.raises(UserError, match="has 9 links and 1 unlinked pairs"):
        task_of(data, negatives=way)


def test_every_last_non_link_of_a_dense_graph_is_found():
    pairs = np.random.default_rng(0).permutation(list(combinations(range(81), 2)))
    task = task_of(plain(pairs[:1620]))
    assert set().union(*(pairs_of(s, 0) for s in splits_of(task))) == unordered(pairs[1620:])


def test_a_nearly_complete_graph_serves_a_small_sample():
    pairs = np.random.default_rng(0).permutation(list(combinations(range(100), 2)))
    task = task_of(plain(pairs[12:]), train_links=8, test_links=8)
    assert set().union(*(pairs_of(s, 0) for s in splits_of(task))) == unordered(pairs[:12])


@pytest.mark.parametrize("way", WAYS)
def test_negatives_are_new_and_have_their_links_node_types(way):
    node_type = (np.arange(300) % 4).astype(np.int16)
    data = generated(300, 2500, relations=2, node_type=node_type)
    kept = node_type[data.pairs].sum(1) % 3 == 0
    data = replace(data, pairs=data.pairs[kept], relations=data.relations[kept])
    seen = unordered(data.pairs)
    for split in splits_of(task_of(data, task="existence", negatives=way)):
        negatives, links = pairs_of(split, 0), split.links
        assert not negatives & seen
        assert {len(pair) for pair in negatives} == {2}
        seen |= negatives
        per_link = 1 if links.groups is None else HARD_PER_LINK
        no, yes = (node_type[links.pairs[links.labels == label]].tolist() for label in (0, 1))
        assert Counter(map(tuple, no)) == Counter(map(tuple, yes * per_link))


def test_other_types_make_up_for_one_without_non_links():
    ring = [(node, (node + 1) % 20) for node in range(20)]
    part = np.int8([2, 1] + [0] * 19)
    data = plain([*ring, (20, 21)], node_type=np.int16([0] * 20 + [1, 1]), part=part)
    negatives = set().union(*(pairs_of(split, 0) for split in splits_of(task_of(data))))
    assert len(negatives) == 21
    assert max(set().union(*negatives)) < 20


def test_nodes_without_any_link_are_not_easy_negatives():
    data = replace(generated(), node_ids=pd.RangeIndex(5000))
    assert task_of(data).train.links.pairs.max() < 80


def test_uniform_negatives_favour_no_node():
    links = task_of(plain(nx.barabasi_albert_graph(200, 10, seed=0).edges)).train.links
    ends = links.pairs[links.labels == 0]
    assert np.bincount(ends.ravel() // 50) / ends.size == pytest.approx([0.25] * 4, abs=0.04)


def test_degree_matched_negatives_take_the_edge_off_degree():
    data = plain(nx.barabasi_albert_graph(2000, 3, seed=0).edges)

    def auc(way):
        test = task_of(data, negatives=way, split="70/5/25").test
        return roc_auc_score(test.links.labels, test.graph.degree[test.links.pairs].prod(1))

    assert auc("uniform") > 0.62
    assert auc("degree") == pytest.approx(0.5, abs=0.03)


def test_hard_negatives_lie_near_one_end_of_their_link():
    task = task_of(plain(nx.watts_strogatz_graph(600, 12, 0.05, seed=0).edges), negatives="hard")
    links, graph = task.test.links, nx.Graph(map(tuple, edges_of(task.test.graph)))
    for group in range(40):
        members = links[links.groups == group]
        assert (members.labels.sum(), len(unordered(members.pairs))) == (1, 1 + HARD_PER_LINK)
        assert (members.pairs == members.pairs[0]).all(0).any()
    negatives = links.pairs[links.labels == 0][:300].tolist()
    assert np.mean([nx.shortest_path_length(graph, *pair) <= 3 for pair in negatives]) > 0.8
    assert task.train.links.groups is None


@pytest.mark.parametrize("options", [{}, {"split_by": "node"}, {"split_by": "time"}])
def test_exactly_the_supplied_negatives_are_used(options):
    data = generated(time=True)
    supplied = unordered(generated(links=200, seed=1).pairs) - unordered(data.pairs)
    non_links = np.array([list(pair) for pair in supplied], np.int32)
    task = task_of(replace(data, non_links=non_links), **options)
    used = [pairs_of(split, 0) for split in splits_of(task)]
    assert set().union(*used) == supplied
    assert sum(map(len, used)) == len(supplied)
    assert (task.protocol["negatives"], task.protocol["uniform_for"]) == ("given", [])
    assert not task.schema.random_negatives


def test_negatives_supplied_for_held_out_links_stay_there():
    data = written("a-b b-c c-d", "d-e", "e-f", non_links=("", "a-c a-d a-f", "a-e b-d a-f"))
    task = task_of(data)
    assert named(data, pairs_of(task.test, 0)) == {"a-e", "b-d", "a-f"}
    assert named(data, pairs_of(task.valid, 0)) == {"a-c", "a-d"}
    assert len(pairs_of(task.train, 0) - unordered(data.non_links)) == 3
    assert task.protocol["uniform_for"] == ["training"]
    assert task.schema.random_negatives
    assert task_of(data, split="60/20/20").protocol["negatives"] == "uniform"


def test_memory_grows_with_edges_and_not_with_nodes_squared():
    nodes = np.arange(200_000)
    assert sum(task_of(plain(np.c_[nodes, np.roll(nodes, 1)])).sizes.values()) == 400_000


def test_a_complete_graph_has_nothing_to_predict():
    with pytest.raises(UserError, match="has no missing link to predict: its 6 links"):
        task_of(written("a-b a-c a-d b-c b-d c-d"))
