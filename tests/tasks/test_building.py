import json
import subprocess
import sys
from dataclasses import fields, replace

import numpy as np
import pytest

from bench.errors import UserError
from bench.options import Protocol
from bench.tasks import graphs
from bench.tasks.building import known_graph
from bench.tasks.wording import describe
from tests.reference.tasks import edges_of, generated, task_of, unordered

GRAPH = generated()
TRIPLES = generated(relations=3, directed=True, part=True)


def test_the_user_outranks_the_dataset_which_outranks_the_default():
    data = replace(TRIPLES, protocol={"split_by": "pair", "split": "70/10/20", "targets": "r0,r1"})
    assert task_of(GRAPH).protocol["split"] == "85/5/10"
    assert task_of(data).protocol["split"] == "70/10/20"
    assert task_of(data, split="0.6/0.2/0.2").protocol["split"] == "60/20/20"
    assert task_of(data, split_by="given").protocol["split"] is None
    assert task_of(data, targets="r2").protocol["task"] == "existence"
    assert task_of(TRIPLES, split="8/1/1").protocol["split_by"] == "pair"
    assert task_of(replace(GRAPH, protocol={"hide": "none"})).protocol["hide"] == "pair"


def test_the_record_holds_every_choice_as_json():
    record = task_of(TRIPLES, targets="r0,r1", train_links=50).protocol
    assert json.loads(json.dumps(record)) == record
    assert {field.name for field in fields(Protocol)} <= set(record)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (GRAPH, {"split": "90/10"}, "three positive shares"),
        (GRAPH, {"split": "90/0/10"}, "--use-valid-edges"),
        (GRAPH, {"split": "a/b/c"}, "three positive shares"),
        (GRAPH, {"split": "nan/5/10"}, "three positive shares"),
        (GRAPH, {"split": "80/10/20"}, "add up to 110"),
        (GRAPH, {"split_by": "given"}, "no split of its own"),
        (GRAPH, {"split_by": "time"}, "no times"),
        (GRAPH, {"negatives": "given"}, "supplies no negatives"),
        (GRAPH, {"task": "classification"}, "needs two relations"),
        (GRAPH, {"train_links": 1}, "at least 2"),
        (TRIPLES, {"split_by": "given", "split": "75/5/20"}, "can't go with"),
        (TRIPLES, {"targets": "r0,r11"}, "Unknown relation 'r11'. Did you mean 'r1'"),
        (TRIPLES, {"one_vs_rest": "r22"}, "Unknown class 'r22'. Did you mean 'r2'"),
        (TRIPLES, {"one_vs_rest": "r2", "task": "existence"}, "can't go with"),
        (TRIPLES, {"negatives": "hard"}, "add --task existence"),
        (TRIPLES, {"inject_negatives": True}, "add --task existence"),
        (replace(GRAPH, protocol={"valid_link": 5}), {}, "Did you mean 'valid_links'"),
    ],
)
def test_a_choice_that_cannot_be_met_is_refused(data, options, message):
    with pytest.raises(UserError, match=message):
        task_of(data, **options)


def test_the_description_names_the_choices_and_warns_first():
    assert describe(task_of(GRAPH).protocol) == (
        "existence; 85/5/10 split by pair; pair hidden; uniform negatives"
    )
    task = task_of(replace(TRIPLES, published=False), hide="none", train_links=50)
    assert describe(task.protocol).startswith("LEAKY, NOT THE PUBLISHED DATA: classification")
    assert describe(task.protocol).endswith("50 / all / all links")


def test_describing_imports_nothing_heavy():
    check = "import sys, bench.tasks.wording; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_the_schema_and_graph_carry_what_the_dataset_has():
    data = replace(
        TRIPLES,
        directed=np.array([False, True, True]),
        relation_attribute=np.int16([0, 1, 0]),
        node_type=np.int16(np.arange(80) % 2),
        features=np.ones((80, 7), np.float32),
    )
    task = task_of(data)
    assert task.train.graph.edge_attribute.tolist() == [0, 1, 0, 1, 0]
    assert task.train.graph.features is data.features
    schema = task.schema
    assert (schema.num_edge_types, schema.num_edge_attributes) == (5, 2)
    assert (schema.num_node_types, schema.num_features) == (2, 7)


def test_the_known_graph_holds_every_split():
    assert edges_of(known_graph(TRIPLES)) == unordered(TRIPLES.pairs)


def test_a_large_graph_is_built_once_and_then_mapped(monkeypatch, tmp_path):
    expected = [task_of(GRAPH, seed).fingerprint for seed in (0, 1)]
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path))
    monkeypatch.setattr(graphs, "CACHED_FROM", 1)
    assert [task_of(GRAPH, seed).fingerprint for seed in (0, 1)] == expected
    monkeypatch.delattr(graphs.Graph, "from_edges")
    again = task_of(GRAPH)
    assert again.fingerprint == expected[0]
    assert isinstance(again.train.graph.indices.base, np.memmap)
