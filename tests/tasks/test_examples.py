from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from bench.tasks.keys import lottery
from tests.reference.tasks import examples_of, generated, pairs_of, splits_of, task_of, unordered

GRAPH = generated(300, 4000)
TRIPLES = generated(300, 4000, relations=4, directed=True)
LABELLED = replace(
    GRAPH,
    non_links=np.int32(
        [
            sorted(pair)[::-1]
            for pair in unordered(generated(300, 3000, seed=1).pairs) - unordered(GRAPH.pairs)
        ]
    ),
)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (GRAPH, {}),
        (GRAPH, {"negatives": "degree"}),
        (GRAPH, {"negatives": "hard", "test_links": 210}),
        (LABELLED, {}),
        (TRIPLES, {}),
        (TRIPLES, {"one_vs_rest": "r1"}),
        (replace(TRIPLES, protocol={"balance": True}), {}),
    ],
)
def test_fewer_training_links_are_a_subset_and_change_nothing_else(data, options):
    counts = (2, 51, 600, "all") if "one_vs_rest" in options else (2, 51, 2500, "all")
    tasks = [task_of(data, train_links=count, **options) for count in counts]
    for count, (smaller, larger) in zip(counts, pairwise(tasks), strict=False):
        assert smaller.sizes["train"] == smaller.protocol["train_links"] == count
        assert examples_of(smaller.train) < examples_of(larger.train)
        assert smaller.valid.query.fingerprint == larger.valid.query.fingerprint
        assert smaller.test.query.fingerprint == larger.test.query.fingerprint


def test_all_test_links_means_all_validation_links_too():
    data = replace(TRIPLES, protocol={"train_links": 10**6, "valid_links": 20, "test_links": 40})
    whole = task_of(TRIPLES).sizes
    assert task_of(data).sizes == {"train": whole["train"], "valid": 20, "test": 40}
    assert task_of(data).protocol["train_links"] == "all"
    assert task_of(data, test_links="all").sizes == whole


@pytest.mark.parametrize("data", [GRAPH, LABELLED])
def test_neither_order_of_ends_nor_of_rows_tells_the_label(data):
    links = task_of(data).train.links
    ascending = links.pairs[:, 0] < links.pairs[:, 1]
    for label in (0, 1):
        assert ascending[links.labels == label].mean() == pytest.approx(0.5, abs=0.04)
    assert np.corrcoef(np.arange(len(links)), links.labels)[0, 1] == pytest.approx(0, abs=0.05)


def test_the_order_of_node_types_does_not_tell_the_class():
    data = generated(300, 4000, relations=2, node_type=np.int16(np.arange(300) >= 150))
    pairs = np.where(data.relations[:, None] == 1, data.pairs[:, ::-1], data.pairs)
    links = task_of(replace(data, pairs=pairs)).train.links
    assert (np.diff(data.node_type[links.pairs]) >= 0).all()


def test_each_triple_is_an_example_and_keeps_its_direction():
    found = set().union(*map(examples_of, splits_of(task_of(TRIPLES))))
    assert found == set(map(tuple, np.c_[TRIPLES.pairs, TRIPLES.relations].tolist()))


def test_each_pair_is_one_example_of_existence():
    labels = [split.links.labels for split in splits_of(task_of(TRIPLES, task="existence"))]
    assert np.concatenate(labels).sum() == len(unordered(TRIPLES.pairs))


@pytest.mark.parametrize("directed", [False, True])
def test_a_pairs_other_classes_are_known_from_every_split(directed):
    data = generated(25, 600, relations=4, directed=directed)
    true = set(map(tuple, np.c_[data.pairs, data.relations].tolist()))
    true |= set() if directed else {(b, a, relation) for a, b, relation in true}
    links = task_of(data, hide="triple", targets="r3, r1,r2").test.links
    expected = [
        [(a, b, other + 1) in true and other != label for other in range(3)]
        for (a, b), label in zip(links.pairs.tolist(), links.labels, strict=True)
    ]
    assert links.also_true.tolist() == expected


def test_other_relations_than_the_targets_stay_as_edges():
    task = task_of(TRIPLES, targets="r2,r0")
    assert task.schema.classes == ("r0", "r2")
    assert set(task.train.graph.edge_type) == set(range(8))
    assert pairs_of(task.test) <= unordered(TRIPLES.pairs[TRIPLES.relations % 2 == 0])


def test_one_class_meets_as_many_of_the_rest():
    data = generated(40, 1500, relations=4, directed=True)
    task = task_of(data, one_vs_rest="r2")
    chosen = set(map(tuple, data.pairs[data.relations == 2].tolist()))
    assert task.schema.classes == ("not r2", "r2")
    for split in splits_of(task):
        assert split.links.labels.mean() == 0.5
        assert all(((a, b) in chosen) == label for a, b, label in examples_of(split))


def test_a_balanced_sample_takes_all_of_a_rare_class():
    kept = (TRIPLES.relations > 0) | (np.arange(len(TRIPLES.pairs)) < 80)
    data = replace(TRIPLES, pairs=TRIPLES.pairs[kept], relations=TRIPLES.relations[kept])
    rare = (task_of(data).train.links.labels == 0).sum()
    task = task_of(replace(data, protocol={"balance": True}), train_links=int(300 + rare))
    assert np.bincount(task.train.links.labels).tolist() == [rare, 100, 100, 100]


def test_lottery_tickets_never_collide():
    keys = np.add.outer(np.arange(300) << 32, np.arange(300)).ravel()
    assert len(np.unique(lottery(keys, 0))) == len(keys)
