import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import bench
from bench.cli import app
from bench.errors import UserError
from bench.tasks.audit import Clue
from tests.reference.tasks import generated, written


def test_a_pair_in_two_splits_is_reported_though_no_task_can_be_built():
    found = bench.info(written("a-binds-b b-binds-c", test="a-inhibits-b"))
    assert (found.nodes, found.edges, found.relations) == (3, 3, 2)
    assert found.links_sharing_a_pair == 2
    assert "1 of 1 test pairs (100.0%) are joined in training" in str(found)
    assert "No task: " in str(found)


def test_inverse_relations_are_named():
    found = bench.info(written("cat-isa-pet pet-has-cat dog-isa-pet", test="pet-has-dog"))
    assert found.audit.clues == [Clue("has", "isa", reversed=True, links=1, of=1)]
    assert found.audit.training_links_on_held_out_pairs == 1
    assert "1 of 1 has links, by isa the other way" in str(found)


def test_repeats_and_new_nodes_are_counted():
    found = bench.info(written("a-b b-c", "c-d", "b-a d-c a-z a-c"))
    audit = found.audit
    assert found.edges == 5
    assert (audit.test_pairs_joined_in_training, audit.test_pairs_joined_in_validation) == (1, 1)
    assert (audit.test_links_repeated, audit.test_links_with_unseen_node) == (2, 2)


def test_sizes_degrees_and_drops_are_shown():
    data = written(
        "a-b a-c a-d c-d",
        node_type=np.int16([0, 1, 1, 1]),
        node_type_names=("hub", "leaf"),
        dropped={"self-loops": 2},
        time=np.array([1_700_000_001, 3, 4, 5]),
    )
    found = bench.info(data)
    assert found.degrees == {"mean": 2, "median": 2, "max": 3, "isolated": 0}
    for text in ("1 hub, 3 leaf", "2 self-loops", "3 to 1700000001"):
        assert text in str(found)


def test_options_shape_the_task_and_a_misspelt_one_is_refused():
    data = generated(relations=3, test_dataset=generated(50, relations=3, seed=1, part=True))
    found = json.loads(json.dumps(bench.info(data, targets="r0,r1", train_links=20).as_json()))
    assert (found["task"]["classes"], found["task"]["links"]["train"]) == (["r0", "r1"], 20)
    assert found["test_graph"]["nodes"] == 50
    with pytest.raises(UserError, match="Unknown relation"):
        bench.info(data, targets="r9")


def test_a_dataset_without_links_is_described():
    data = written("a-b")
    found = bench.info(replace(data, pairs=data.pairs[:0], relations=data.relations[:0]))
    assert (found.edges, found.degrees["isolated"]) == (0, 2)
    assert "No task: " in str(found)


def test_the_command_prints_json():
    printed = json.loads(CliRunner().invoke(app, ["info", "demo", "--json"]).stdout)
    assert printed["edges"] == sum(printed["relation_links"].values()) > 0


def test_most_of_wn18s_test_pairs_are_joined_in_training(real_data):
    real_data("wn18")
    found = bench.info("wn18")
    assert (found.nodes, found.relations) == (40_943, 18)
    assert found.audit.test_pairs_joined_in_training / 5000 == pytest.approx(0.94, abs=0.005)
    clue = found.audit.clues[0]
    assert {clue.test_relation, clue.training_relation} == {"_hypernym", "_hyponym"}
