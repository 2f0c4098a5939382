from dataclasses import replace

import numpy as np
import pytest

from bench.errors import UserError
from bench.metrics import evaluate
from tests.reference.tasks import (
    edges_of,
    entries_of,
    examples_of,
    generated,
    named,
    pairs_of,
    splits_of,
    task_of,
    unordered,
    written,
)


def test_pairs_are_dealt_in_the_shares_asked_for():
    data = generated()
    train, valid, test = (pairs_of(s, 1) for s in splits_of(task_of(data, split="75/5/20")))
    assert (len(valid), len(test)) == (round(0.05 * len(data.pairs)), round(0.2 * len(data.pairs)))
    assert len(train) + len(valid) + len(test) == len(data.pairs)
    assert train | valid | test == unordered(data.pairs)


def test_each_seed_draws_its_own_split_and_repeats_it():
    data = generated()
    assert task_of(data, 1).fingerprint == task_of(data, np.int64(1)).fingerprint
    one, two = (pairs_of(task_of(data, seed).test, 1) for seed in (1, 2))
    assert len(one & two) < len(one) / 3


def test_a_given_split_is_kept_whatever_the_seed():
    data = generated(part=True)
    for seed in (0, 1):
        for part, split in enumerate(splits_of(task_of(data, seed))):
            assert pairs_of(split, 1) == unordered(data.pairs[data.part == part])


def test_a_small_graph_has_no_empty_split():
    assert task_of(written("a-b b-c c-d d-e")).sizes == {"train": 4, "valid": 2, "test": 2}


def test_a_small_knowledge_graph_gets_two_classes_in_each_split():
    data = generated(links=50, relations=2, directed=True)
    for seed in range(10):
        assert all(set(split.links.labels) == {0, 1} for split in splits_of(task_of(data, seed)))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (written("a-b b-c"), "2 links to predict leaves no validation links"),
        (written("a-b b-c c-d", valid="d-e"), "no test links"),
        (written("a-p-b b-q-c", "c-p-d d-q-e", "e-p-f"), "links of one class only"),
        (written("a-p-b b-q-c", "c-p-d d-q-e", "b-q-a c-p-b"), "no training links.*held-out pairs"),
    ],
)
def test_a_split_that_cannot_be_scored_is_refused(data, message):
    with pytest.raises(UserError, match=message):
        task_of(data)


def test_without_a_validation_file_the_test_still_sees_all_of_training():
    data = written("a-b b-c c-d", test="a-c a-z", non_links=("", "", "a-d b-z"))
    task = task_of(data)
    graph, links = task.test.graph, task.test.links
    assert named(data, edges_of(graph)) == {"a-b", "b-c", "c-d"}
    assert pairs_of(task.valid, 1) == edges_of(graph) - edges_of(task.valid.graph) != set()
    common = [len(set(graph.neighbours(a)) & set(graph.neighbours(b))) for a, b in links.pairs]
    assert len(links) == 4
    assert evaluate(np.array(common, float), links)["auc"] == 0.75
    assert task.protocol["valid_from_train"]


@pytest.mark.parametrize("negatives", ["uniform", "degree", "hard"])
def test_a_split_by_node_tests_on_nodes_never_trained_on(negatives):
    task = task_of(generated(200, 1500), split_by="node", split="60/20/20", negatives=negatives)
    trained = set().union(*pairs_of(task.train), *edges_of(task.train.graph))
    validated = trained.union(*pairs_of(task.valid), *edges_of(task.valid.graph))
    assert (len(trained), len(validated)) == (120, 160)
    assert not any(pair <= trained for pair in pairs_of(task.valid))
    assert not any(pair <= validated for pair in pairs_of(task.test))
    shown = [edge for edge in edges_of(task.test.graph) if not edge <= validated]
    assert len(shown) == pytest.approx(len(pairs_of(task.test, 1)), abs=1)
    assert task.schema.inductive


def test_a_split_by_time_shows_nothing_of_the_future():
    data = generated(relations=2, directed=True, time=True)
    when = dict(zip(map(tuple, np.c_[data.pairs, data.relations].tolist()), data.time, strict=True))
    task = task_of(data, task="existence", targets="r0", split_by="time", split="60/20/20")
    train, valid, test = (
        [when[a, b, 0] for a, b, label in examples_of(split) if label] for split in splits_of(task)
    )
    shown = [when[entry] for entry in entries_of(task.test.graph) if entry[2] < 2]
    assert max(train + shown) < min(valid) <= max(valid) < min(test)
    assert len(test) / (data.relations == 0).sum() == pytest.approx(0.2, abs=0.05)


def test_a_split_by_time_copes_with_one_dominant_moment():
    data = generated()
    time = np.zeros(len(data.pairs))
    time[:3] = 1, 2, 2
    sizes = task_of(replace(data, time=time), split_by="time").sizes
    assert (sizes["valid"], sizes["test"]) == (2, 4)
    with pytest.raises(UserError, match=r"needs 3 different times.*have 2"):
        task_of(replace(data, time=time > 0), split_by="time")


def second_graph(**fields):
    other = generated(50, 300, relations=3, directed=True, seed=1, **fields)
    return replace(other, name="other", node_ids=other.node_ids + 1000)


@pytest.mark.parametrize("task", ["existence", "classification"])
def test_a_test_graph_brings_its_own_edges_and_links(task):
    other = second_graph(part=True)
    data = generated(relations=3, directed=True, test_dataset=other)
    built = task_of(data, task=task)
    label = 1 if task == "existence" else None
    tested = unordered(other.pairs[other.part == 2])
    assert pairs_of(built.test, label) == tested
    assert edges_of(built.test.graph) == unordered(other.pairs[other.part == 0]) - tested
    assert pairs_of(built.train, label) | pairs_of(built.valid, label) == unordered(data.pairs)
    assert (built.test.graph.num_nodes, built.schema.inductive) == (50, True)


def test_a_test_graph_without_parts_has_some_links_held_out():
    other = second_graph()
    test = task_of(generated(relations=3, directed=True, test_dataset=other)).test
    assert len(pairs_of(test)) == round(0.1 * len(unordered(other.pairs)))
    assert edges_of(test.graph) == unordered(other.pairs) - pairs_of(test)


def test_a_test_graph_that_overlaps_training_is_not_trained_on():
    task = task_of(generated(test_dataset=generated()))
    assert not pairs_of(task.test, 1) & (pairs_of(task.train) | edges_of(task.train.graph))


def test_a_test_graph_must_match():
    with pytest.raises(UserError, match="same relations"):
        task_of(generated(test_dataset=second_graph()))


def test_a_few_links_of_two_classes_can_be_classified():
    ring = " ".join(f"n{at}-{'pq'[at % 2]}-n{(at + 1) % 12}" for at in range(12))
    assert task_of(written(ring)).sizes == {"train": 8, "valid": 2, "test": 2}
