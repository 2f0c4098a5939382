import pandas as pd
import pytest

import bench
from bench.datasets import load_dataset
from bench.datasets.assembly import assemble
from bench.options import Reading
from bench.registry import DATASETS


@pytest.fixture
def register(monkeypatch):
    monkeypatch.setattr(DATASETS, "_entries", dict(DATASETS._entries))
    return lambda function: bench.dataset("mine")(function)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("wn81", "Did you mean 'wn18'"),
        ("primkg@some/folder", "Did you mean 'primekg'"),
        ("syntetic:nodes=100", "Did you mean 'synthetic'"),
        ("supchain", "private"),
        ("supchain@.", "private"),
        ("demo@.", "reads no files"),
        ("cora:nodes=5", "takes no settings"),
        ("cora@no/such/folder", "is not a folder"),
        ("cora@", "is not a folder"),
        ("wn18rr@.", "needs train.txt, valid.txt, test.txt"),
    ],
)
def test_mistakes(source, message):
    with pytest.raises(bench.UserError, match=message):
        load_dataset(source)


def test_reading_options_are_not_ignored():
    with pytest.raises(bench.UserError, match="--test-graph is for your own files, not for demo"):
        load_dataset("demo", Reading(test_graph="other.csv"))


def test_a_name_wins_over_a_file_and_a_path_reaches_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("demo", "demo@home", "edges"):
        (tmp_path / name).write_text("0 1\n1 2\n")
    assert load_dataset("DEMO").num_nodes > 1000
    assert [load_dataset(path).num_nodes for path in ("./demo", "demo@home", "edges")] == [3] * 3


def test_a_folder_is_marked_and_its_name_loads_it_again(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\n0,1\n")
    dataset = load_dataset(f"cora@{tmp_path}")
    assert not dataset.published
    assert dataset.name == f"cora@{tmp_path} (not the published data)"
    assert load_dataset(dataset.name).name == dataset.name


@pytest.mark.parametrize(
    "make",
    [
        lambda: assemble("other", pd.Index(list("abc")), [(0, 1), (1, 2)]),
        lambda: pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"]}),
    ],
)
def test_plug_ins_give_a_dataset_or_a_table(register, make):
    register(make)
    dataset = load_dataset("mine")
    assert (dataset.name, sorted(dataset.node_ids), len(dataset.pairs)) == ("mine", list("abc"), 2)


def test_a_failing_plug_in_is_named(register):
    register(lambda: 1 / 0)
    with pytest.raises(bench.UserError, match="mine failed to load: ZeroDivisionError"):
        load_dataset("mine")
