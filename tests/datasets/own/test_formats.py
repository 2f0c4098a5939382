"""Parquet, Excel, and objects from Python."""

import subprocess
import sys
from datetime import datetime

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from openpyxl import Workbook
from pyarrow.parquet import write_table

from bench import UserError
from bench.datasets import own
from bench.options import Reading
from tests.reference.own_data import directed, links, node_types, non_links


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save("graph.xlsx")
    return book


def test_excel_cells_are_read_as_shown():
    rows = [["My links"], [], [None, "From", "To", "Date"]]
    rows += [[None, 1, 2.0, datetime(1970, 1, 2)], [], [None, " 2", 7, "1970-01-03"]]
    book = workbook(Notes=[["Read me"], ["From the lab"]], Data=rows, Empty=[])
    book["Data"]["C6"].number_format = "000"
    book.save("graph.xlsx")
    dataset = own.read("graph.xlsx")
    assert (links(dataset), dataset.time.tolist()) == (["1 2", "2 007"], [86400, 172800])


def test_the_sheet_is_chosen_by_name():
    workbook(One=[["a", "b"]], Two=[["c", "d"]])
    with pytest.raises(UserError, match=r"'One', 'Two'.*--sheet"):
        own.read("graph.xlsx")
    assert links(own.read("graph.xlsx", Reading(sheet="two"))) == ["c d"]
    workbook(Nodes=[["id", "type"], ["a", "x"], ["b", "y"]], Edges=[["a", "b"]])
    assert node_types(own.read("graph.xlsx", Reading(nodes="graph.xlsx"))) == {"a": "x", "b": "y"}


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (None, "missing"),
        ("#REF!", "error value"),
        (datetime(2024, 9, 2), "Excel has changed"),
        (9007199254740993.0, "Excel has changed"),
    ],
)
def test_ids_that_excel_has_spoilt(cell, message):
    workbook(Data=[["source", "target"], ["TP53", "MDM2"], ["TP53", cell]])
    with pytest.raises(UserError, match=f"row 3: .*{message}"):
        own.read("graph.xlsx")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("graph.xlsx", "graph.xlsx is damaged"),
        ("graph.parquet", "graph.parquet is damaged"),
        ("graph.xls", "Save it as .xlsx"),
        ("graph.tar.gz", "Unpack it"),
        ("graph.json", "Load it in Python"),
    ],
)
def test_files_that_are_not_tables(write, name, message):
    with pytest.raises(UserError, match=message):
        own.read(write("a,b / b,c", name))


def test_things_that_are_not_graphs():
    for source, message in [
        ("absent.csv", "No such file"),
        (3.5, "float"),
        (nx.Graph(), "no rows"),
    ]:
        with pytest.raises(UserError, match=message):
            own.read(source)


def test_parquet_keeps_large_ids_and_list_features():
    big = 9007199254740993
    links_table = {"src": [big, None, 1], "dst": [1, None, 2], "type": ["r", None, "s"]}
    write_table(pa.table(links_table), "graph.parquet")
    write_table(pa.table({"id": [1, 2, big], "v": [[1, 2], [3, 4], [5, 6]]}), "nodes.parquet")
    dataset = own.read("graph.parquet", Reading(nodes="nodes.parquet"))
    assert links(dataset) == [f"{big} r 1", "1 s 2"]
    assert dataset.features.tolist() == [[1, 2], [3, 4], [5, 6]]


@pytest.mark.parametrize(
    "source",
    [
        pd.DataFrame({"source": [1, 2], "target": [2.0, 3.0]}, index=[7, 5]),
        pd.DataFrame({"to": pd.Categorical([2, 3]), "from": [1, " 2"]}),
        pd.DataFrame({"from": [1, 2], "to": [2, 3]}).set_index("from"),
        pd.DataFrame({"who": [1, 2], "whom": [2, 3]}),
        pd.DataFrame([(1, 2), (2, 3)]),
        np.array([[1, 2], [2, 3]]),
        [(1, 2), ("2", "3")],
    ],
)
def test_tables_from_python(source):
    assert links(own.read(source)) == ["1 2", "2 3"]


def test_typed_columns_of_a_dataframe():
    frame = pd.DataFrame(
        {"source": list("abc"), "target": list("bca"), "label": [True, False, True]}
    )
    frame["time"] = pd.to_datetime([1, 2, 3], unit="D", utc=True)
    nodes = pd.DataFrame({"p": [0.5, 1.5, 2.5], "q": [True, False, True]}, index=list("cba"))
    dataset = own.read(frame, Reading(nodes=nodes))
    assert (non_links(dataset), dataset.time.tolist()) == (["b c"], [86400, 3 * 86400])
    assert dataset.features.tolist() == [[2.5, 1], [1.5, 0], [0.5, 1]]
    frame.loc[1, "target"] = None
    with pytest.raises(UserError, match="DataFrame, row 2: the target is missing"):
        own.read(frame)


def test_networkx_graphs():
    karate = own.read(nx.karate_club_graph())
    assert sorted(map(tuple, karate.pairs.tolist())) == sorted(nx.karate_club_graph().edges)
    graph = nx.MultiDiGraph([("a", "b", "likes"), ("a", "b", "owes"), ("b", "c", "likes")])
    for at, node in enumerate("abcd"):
        graph.add_node(node, type="xy"[at % 2], x=[at, 1], pagerank=0.1)
    dataset = own.read(graph)
    assert links(dataset) == ["a likes b", "a owes b", "b likes c"]
    assert node_types(dataset) == {"a": "x", "b": "y", "c": "x", "d": "y"}
    assert dataset.features.tolist() == [[0, 1], [1, 1], [2, 1], [3, 1]]
    assert directed(dataset) == {"likes": True, "owes": True}
    assert directed(own.read(graph.to_undirected())) == {"likes": False, "owes": False}
    with pytest.raises(UserError, match="same as text"):
        own.read(nx.Graph([(1, "1")]))


def test_pyg_data():
    import torch
    from torch_geometric.data import Data, HeteroData

    ends = torch.tensor([[0, 1, 1, 2, 2], [1, 0, 2, 1, 0]])
    features = torch.arange(24.0).reshape(12, 2)
    dataset = own.read(Data(features, ends, train_mask=torch.ones(12, dtype=bool)))
    assert (links(dataset), dataset.part) == (["0 1", "1 2", "2 0"], None)
    assert (dataset.features == features.numpy()).all()
    held = torch.arange(5) == 4
    typed = Data(None, ends, num_nodes=3, edge_type=held.long(), train_mask=~held, test_mask=held)
    dataset = own.read(typed)
    assert (links(dataset), dataset.part.tolist()) == (["0 0 1", "1 0 2", "2 1 0"], [0, 0, 2])
    for wrong, message in [
        (HeteroData(), "to_homogeneous"),
        (Data(features), "edge_index"),
        (Data(features, ends, edge_label_index=ends), "split already"),
    ]:
        with pytest.raises(UserError, match=message):
            own.read(wrong)


def test_reading_a_file_imports_no_graph_library(write):
    code = (
        f"import sys, bench.datasets.own as own; own.read({write('a,b')!r}); "
        "assert not {'torch', 'networkx', 'openpyxl'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_frame_whose_title_pandas_took_for_the_header(write):
    name = write("Indications,, / ,, / Drug,Disease,Notes / a,x,seen / ,, / b,x, / b,y,")
    data = own.read(pd.read_csv(name))
    assert sorted(data.node_ids) == ["a", "b", "x", "y"]
    assert (len(data.pairs), data.node_type_names) == (3, ("disease", "drug"))
