"""Given splits, test graphs and node tables."""

import logging

import numpy as np
import pytest

from bench import UserError
from bench.datasets import own
from bench.options import Reading
from tests.reference.own_data import directed, links, node_types, non_links


@pytest.fixture
def folder(write):
    def load(files, **options):
        for name, text in files.items():
            write(text, f"data/{name}")
        return own.read("data", Reading(**options))

    return load


def test_all_splits_share_one_numbering(folder):
    dataset = folder(
        {"train.txt": "a p b / b q c", "valid.txt": "c q b", "test.txt": "c p d"}, directed=True
    )
    assert links(dataset) == ["a p b", "b q c", "c q b", "c p d"]
    assert (list(dataset.node_ids), dataset.part.tolist()) == (list("abcd"), [0, 0, 1, 2])


def test_inverse_relations_and_shared_pairs_are_left_for_the_audit(folder):
    dataset = folder(
        {"train.txt": "cat isa pet / pet has cat / dog isa pet", "test.txt": "pet has dog"}
    )
    assert links(dataset) == ["cat isa pet", "pet has cat", "dog isa pet", "pet has dog"]
    assert dataset.part.tolist() == [0, 0, 0, 2]


def test_direction_is_judged_over_all_splits(folder):
    dataset = folder({"train.txt": "a r b / b r c / c r b", "test.txt": "b r a"})
    assert directed(dataset) == {"r": False}


def test_files_may_differ_in_name_format_and_column_order(folder):
    files = {
        "Train_edges.CSV": "source,target / a,b / b,c",
        "dev.tsv": "target\tsource / d\tc",
        "test_pos.txt": "a d",
        "test_neg.txt": "b d",
        "README.md": "hello",
        "train.py": "print()",
        "._train.txt": "junk",
    }
    dataset = folder(files)
    assert (links(dataset), dataset.part.tolist()) == (["a b", "b c", "c d", "a d"], [0, 0, 1, 2])
    assert (non_links(dataset), dataset.non_link_part.tolist()) == (["b d"], [2])


@pytest.mark.parametrize("name", ["testset.csv", "test.xls", "train_non_redundant.csv"])
def test_a_file_that_is_passed_over_is_named(folder, caplog, name):
    folder({"train.csv": "a,b / b,c", name: "a,c", "README.txt": "hello"})
    assert f"not reading '{name}'" in caplog.text


@pytest.mark.parametrize("name", ["test_non_links.csv", "test_nonedges.csv"])
def test_files_of_non_links(folder, name):
    dataset = folder({"train.csv": "a,b / b,c", "test_links.csv": "c,d", name: "a,c"})
    assert non_links(dataset) == ["a c"]


@pytest.mark.parametrize("test", ["2,1", "item,user / 1,2"])
def test_one_header_names_the_kinds_for_all_files(folder, test):
    dataset = folder({"train.csv": "user,item / 1,1 / 1,2", "test.csv": test})
    assert links(dataset) == ["user:1 item:1", "user:1 item:2", "user:2 item:1"]


def test_only_held_out_files_need_labels(folder):
    dataset = folder({"train.csv": "a,b / b,c", "test.csv": "from,to,label / a,c,1 / a,z,0"})
    assert (links(dataset), non_links(dataset)) == (["a b", "b c", "a c"], ["a z"])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"edges.csv": "a,b"}, "no training file"),
        ({"train.csv": "a,b", "train.txt": "a b"}, "train.csv and train.txt"),
        ({"train.txt": "a r b / b r c", "test.txt": "a c"}, "test.txt has none"),
        ({"train.txt": "a b / b c", "test.txt": ""}, "test.txt has no rows"),
        ({"train.txt": "1 2 / 2 3", "test.txt": "1.0 3.0 / 3.0 4.0"}, "test.txt.* decimal point"),
        (
            {"train.csv": "x_id,x_type,y_id,y_type / 1,drug,1,gene", "test.csv": "1,2"},
            "test.csv needs a source_type",
        ),
    ],
)
def test_broken_folders(folder, files, message):
    with pytest.raises(UserError, match=message):
        folder(files)


def test_a_test_graph_has_its_own_nodes_and_the_same_relations(load, write):
    dataset = load("a q b / b r c", test_graph=write("x r y / y p z", "other.txt"))
    other = dataset.test_dataset
    assert dataset.relation_names == other.relation_names == ("p", "q", "r")
    assert (links(dataset), links(other)) == (["a q b", "b r c"], ["x r y", "y p z"])
    assert list(other.node_ids) == ["x", "y", "z"]
    with pytest.raises(UserError, match=r"Only one of .* has relations"):
        load("a q b / b r c", test_graph=write("x y / y z", "other.txt"))


def test_an_inductive_twin_is_mentioned_but_never_used_unasked(folder, write, caplog):
    write("x y / y z", "data_ind/train.txt")
    with caplog.at_level(logging.INFO):
        dataset = folder({"train.txt": "a b / b c"})
    assert (dataset.test_dataset, dataset.part) == (None, None)
    assert "--test-graph" in caplog.text


@pytest.mark.parametrize(
    "table",
    [
        "id,type,p,q / c,gene,5,6.5 / a,drug,1,2 / b,gene,3,4 / d,drug,7,8",
        "c gene 5 6.5 / a drug 1 2 / b gene 3 4 / d drug 7 8",
        "Nodes / c,gene,5,6.5 / a,drug,1,2 / b,gene,3,4 / d,drug,7,8",
        "d drug 7 8 / c gene 5 6.5 / a drug 1 2 / b gene 3 4",
        "Thing;Node Type;0;1 / c;gene;5;6,5 / a;drug;1;2 / b;gene;3;4 / d;drug;7;8",
        "My nodes /  / name,kind,p,q / c,gene,5,6.5 / a,drug,1,2 / b,gene,3,4 / d,drug,7,8",
        ",node_id,p,note,q,type,node_name / 0,9,5,x,6.5,gene,c / 1,8,1,y,2,drug,a / "
        "2,7,3,z,4,gene,b / 3,6,7,w,8,drug,d",
    ],
)
def test_node_tables(load, write, table):
    dataset = load("a,b / a,c", nodes=write(table, "nodes.csv"))
    assert links(dataset) == ["a b", "a c"]
    assert node_types(dataset) == {"a": "drug", "b": "gene", "c": "gene", "d": "drug"}
    assert dataset.features.tolist() == [[1, 2], [3, 4], [5, 6.5], [7, 8]]
    assert dataset.features.dtype == np.float32


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,p / a,1 / b,2", "no row for 1 of the 3 nodes .* 'c'"),
        ("id,p / a,1 / b,2 / c,3 / a,4", "line 5: the id 'a' has an earlier row"),
        ("id,p / a,1 / b, / c,3", "line 3: .* is missing"),
        ("id,p / a,1 / b,n/a / c,3", "line 3: .*'n/a' is not a finite number"),
        ("id,p / a,1 / b,inf / c,3", "line 3: .* not a finite number"),
        ("id,p / a,NA / b,NA / c,3", "line 2: .* not a finite number"),
        ("id;p / a;1 / b;1,234 / c;3", "line 3: .* decimal or a thousands comma"),
        ("id,type / a,x / b, / c,y", "line 3: the type is missing"),
    ],
)
def test_broken_node_tables(load, write, table, message):
    with pytest.raises(UserError, match=message):
        load("a,b / a,c", nodes=write(table, "nodes.csv"))


def test_the_separator_holds_for_the_node_table_too(load, write):
    dataset = load("a:b", nodes=write("id:p / a:1 / b:2", "nodes.csv"), separator=":")
    assert dataset.features.tolist() == [[1], [2]]


def test_case_is_ignored_in_the_node_table_and_the_test_graph_too(load, write):
    nodes, other = write("id,p / A,1 / b,2 / c,3", "nodes.csv"), write("A,B / B,C", "other.csv")
    dataset = load("a,b", nodes=nodes, test_graph=other, ignore_case=True)
    assert dataset.features.tolist() == [[1], [2]]
    assert links(dataset.test_dataset) == ["a b", "b C"]


def test_features_that_were_computed_from_the_links_are_pointed_out(load, write, caplog):
    load("a,b", nodes=write("Id,mass,Degree,pageranks / a,7,1,.5 / b,8,1,.5", "nodes.csv"))
    assert "'Degree, pageranks' leak held-out links" in caplog.text


def test_one_node_table_serves_both_graphs(load, write):
    nodes = write("id,type,p / a,s,1 / b,t,2 / x,t,3 / y,u,4", "nodes.csv")
    dataset = load("a,b", nodes=nodes, test_graph=write("y,x", "other.csv"))
    assert node_types(dataset) == {"a": "s", "b": "t"}
    assert node_types(dataset.test_dataset) == {"x": "t", "y": "u"}
    assert dataset.test_dataset.features.tolist() == [[3], [4]]


@pytest.mark.parametrize(
    ("name", "nodes", "edges", "relations"),
    [("usair.txt", 332, 2126, 1), ("power.txt", 4941, 6594, 1), ("umls", 135, 6529, 46)],
)
def test_real_files(real_data, name, nodes, edges, relations):
    dataset = own.read(real_data(f"own/{name}"))
    rows = len(dataset.pairs) + sum(dataset.dropped.values())
    assert (dataset.num_nodes, rows, len(dataset.relation_names)) == (nodes, edges, relations)


def test_a_real_inductive_pair(real_data):
    reading = Reading(test_graph=real_data("own/fb237_v1_ind"), directed=True)
    other = own.read(real_data("own/fb237_v1"), reading).test_dataset
    rows = real_data("own/fb237_v1_ind/test.txt").read_text().replace("\t", " ").splitlines()
    assert [link for link, part in zip(links(other), other.part, strict=True) if part == 2] == rows


def test_primekg_as_a_plain_file_counts_each_link_once(real_data):
    dataset = own.read(real_data("formats/primekg/kg-excerpt.csv.gz"))
    assert (len(dataset.pairs), dataset.directed.any()) == (7716 // 2, False)
    assert "drug" in dataset.node_type_names
