from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from bench.datasets import load_dataset
from bench.graph import HIDE_NOTHING, HIDE_PAIR, Graph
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

RICH = generated(120, 900, relations=3, directed=True, part=True, time=True)
WAYS = ["given", "pair", "node", "time"]


@pytest.mark.parametrize("split_by", WAYS)
@pytest.mark.parametrize("use_valid_edges", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"targets": "r0,r2"},
        {"one_vs_rest": "r1"},
        {"task": "existence", "inject_negatives": True},
        {"targets": "r1", "negatives": "hard"},
    ],
)
def test_nothing_lies_on_a_held_out_pair(split_by, use_valid_edges, options):
    task = task_of(RICH, split_by=split_by, use_valid_edges=use_valid_edges, **options)
    train, valid, test = map(pairs_of, splits_of(task))
    assert not (train & valid or train & test or valid & test)
    assert not (edges_of(task.train.graph) | edges_of(task.valid.graph)) & (valid | test)
    assert not edges_of(task.test.graph) & test
    valid_links = pairs_of(task.valid, 1 if task.schema.existence else None)
    assert edges_of(task.test.graph) & valid == (valid_links if use_valid_edges else set())
    assert all((split.hidden == HIDE_PAIR).all() for split in splits_of(task))


@pytest.mark.parametrize("split_by", WAYS)
def test_under_triple_only_the_triple_is_hidden(split_by):
    task = task_of(RICH, hide="triple", split_by=split_by)
    shown = entries_of(task.test.graph)
    for split in (task.valid, task.test):
        assert not examples_of(split) & shown
        assert not {(b, a, relation + 3) for a, b, relation in examples_of(split)} & shown
        assert (split.hidden == HIDE_NOTHING).all()
    assert pairs_of(task.test) & edges_of(task.test.graph)
    assert examples_of(task.train) <= entries_of(task.train.graph)
    assert (task.train.hidden == task.train.links.labels).all()


@pytest.mark.parametrize("split_by", WAYS)
def test_under_none_each_graph_holds_its_own_links(split_by):
    task = task_of(RICH, hide="none", split_by=split_by)
    for split in splits_of(task):
        assert examples_of(split) <= entries_of(split.graph)
        assert (split.hidden == HIDE_NOTHING).all()
    assert not examples_of(task.test) & entries_of(task.valid.graph)
    assert task.protocol["leaky"]


def test_the_graph_is_the_same_whatever_is_sampled():
    held_out = unordered(RICH.pairs[RICH.part > 0])
    task = task_of(RICH, train_links=10, test_links=10)
    assert edges_of(task.train.graph) == unordered(RICH.pairs) - held_out


def test_a_held_out_label_changes_no_input():
    relations = np.where(RICH.part > 0, (RICH.relations + 1) % 3, RICH.relations)
    before, after = task_of(RICH), task_of(replace(RICH, relations=relations))
    assert before.test.graph.fingerprint == after.test.graph.fingerprint
    assert examples_of(before.train) == examples_of(after.train)


def test_an_inverse_goes_as_an_edge_and_as_an_example():
    data = written("cat-isa-pet pet-has-cat dog-isa-pet", "a-isa-b c-has-d", "pet-has-dog e-isa-f")
    task = task_of(data)
    assert (
        named(data, edges_of(task.train.graph)) == named(data, pairs_of(task.train)) == {"cat-pet"}
    )
    assert "dog-pet" in named(data, edges_of(task_of(data, hide="triple").test.graph))


def test_validation_links_are_input_only_when_asked():
    data = written("0-1 2-3", "1-2 0-2", "4-5")
    task = task_of(data)
    assert task.train.graph is task.valid.graph is task.test.graph
    assert not set(task.valid.graph.neighbours(0)) & set(task.valid.graph.neighbours(2))
    task = task_of(data, use_valid_edges=True)
    assert task.train.graph is task.valid.graph
    assert named(data, edges_of(task.test.graph)) == {"0-1", "2-3", "1-2", "0-2"}


def test_a_training_link_is_out_of_its_folds_graph():
    data = written("0-1 1-2 2-3 3-0", "4-5", "5-6")
    train = task_of(data).train
    folds = [train.fold(index, 8) for index in range(8)]
    graph = next(fold.graph for fold in folds if frozenset((0, 1)) in pairs_of(fold))
    assert nx.shortest_path_length(nx.Graph(map(tuple, edges_of(graph))), 0, 1) == 3


@pytest.mark.parametrize(
    ("hide", "time", "kept"),
    [("pair", True, False), ("triple", False, False), ("triple", True, True)],
)
def test_a_link_that_recurs_stays_only_as_an_earlier_event(hide, time, kept):
    data = written("a-b b-c c-d e-f", "d-e a-f", "b-a f-a")
    task = task_of(replace(data, time=data.part + 2017.0 if time else None), hide=hide)
    assert ("a-b" in named(data, edges_of(task.test.graph))) == kept
    assert ("a-f" in named(data, pairs_of(task.valid, 1))) == kept
    assert named(data, pairs_of(task.test, 1)) == {"a-b", "a-f"}


@pytest.mark.parametrize("hide", ["pair", "triple"])
def test_an_injected_negative_looks_like_a_link_and_is_hidden_like_one(hide):
    task = task_of(RICH, task="existence", inject_negatives=True, hide=hide)
    train, negatives = task.train, pairs_of(task.train, 0)
    assert train.graph is task.test.graph
    assert edges_of(train.graph) == pairs_of(train)
    types = [kind for *pair, kind in entries_of(train.graph) if frozenset(pair) in negatives]
    assert np.bincount(types) / len(types) == pytest.approx([1 / 6] * 6, abs=0.04)
    fold = train.fold(0, 5)
    assert pairs_of(fold, 0)
    assert not pairs_of(fold, 0) & edges_of(fold.graph)


def test_wn18_loses_every_training_edge_on_a_held_out_pair(real_data):
    real_data("wn18")
    data = load_dataset("wn18")
    task = task_of(data)
    held_out = unordered(data.pairs[data.part > 0])
    kept = np.array([frozenset(pair) not in held_out for pair in data.pairs.tolist()])
    expected = Graph.from_edges(
        data.num_nodes, data.pairs[kept], data.relations[kept], data.directed
    )
    assert task.test.graph.fingerprint == expected.fingerprint
    assert 1 - kept.sum() / (data.part == 0).sum() == pytest.approx(0.067, abs=0.001)
    assert task.sizes == {"train": 13_000, "valid": 2_000, "test": 4_000}
