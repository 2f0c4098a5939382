import hashlib

import numpy as np
import pandas as pd
import pytest

from bench.datasets import load_dataset, primekg
from bench.errors import UserError
from bench.options import Protocol
from bench.tasks.building import build_task
from tests.reference.links import named_links

NODES = pd.DataFrame(
    [
        (0, "1", "gene/protein", "NA", "NCBI"),
        (3, "1", "disease", "pain, chronic", "MONDO"),
        (4, "DB1", "drug", "aspirin", "DrugBank"),
        (9, "2_3", "disease", "ulcer", "MONDO_grouped"),
    ],
    columns=["node_index", "node_id", "node_type", "node_name", "node_source"],
)
ONE_WAY = [
    ("indication", "indication", 4, 3),
    ("contraindication", "contraindication", 9, 4),
    ("drug_protein", "target", 4, 0),
    ("drug_protein", "enzyme", 4, 0),
]
EDGES = pd.DataFrame(
    ONE_WAY + [(relation, shown, y, x) for relation, shown, x, y in ONE_WAY],
    columns=["relation", "display_relation", "x_index", "y_index"],
)


def joined():
    x, y = (NODES.rename(columns=lambda c, end=end: c.replace("node", end)) for end in "xy")
    return EDGES.merge(x).merge(y)


def check(dataset):
    assert named_links(dataset) == [
        ("4", "indication", "3"), ("9", "contraindication", "4"), ("4", "drug_protein", "0"),
    ]  # fmt: skip
    assert not dataset.directed.any()
    assert dataset.relation_attribute[dataset.relations].tolist() == [0, 1, 0]
    assert [dataset.node_type_names[kind] for kind in dataset.node_type] == list(NODES.node_type)
    assert dataset.protocol["targets"] == "contraindication,indication"


def test_download(upstream, monkeypatch):
    for name, table in {"nodes.csv": NODES, "edges.csv": EDGES}.items():
        address, text = primekg.FILES[name][0], table.to_csv(index=False).encode()
        upstream.publish(address, text)
        monkeypatch.setitem(primekg.FILES, name, (address, f"md5:{hashlib.md5(text).hexdigest()}"))
    check(load_dataset("primekg"))


def test_the_joined_file_is_the_published_data_only_with_its_counts(tmp_path, monkeypatch):
    (folder := tmp_path / "primekg").mkdir()
    joined().to_csv(folder / "kg.csv", index=False)
    check(load_dataset(f"primekg@{folder}"))
    monkeypatch.setenv("BENCH_DATA", str(tmp_path))
    with pytest.raises(UserError, match="not the published primekg: it has 4 nodes"):
        load_dataset("primekg")
    monkeypatch.setattr(primekg, "COUNTS", {"nodes": 4, "rows": 8, "relations": 3})
    check(load_dataset("primekg"))


@pytest.mark.parametrize(
    ("nodes", "edges", "message"),
    [
        (NODES[:3], EDGES, r"links node 9, which .*nodes\.csv lacks"),
        (pd.concat([NODES, NODES[:1]]), EDGES, "gives node 0 twice"),
        (NODES, EDGES.drop(columns="y_index"), r"edges\.csv.*y_index"),
        (NODES, EDGES.replace("contraindication", ""), "row 2 under the header"),
        (NODES, EDGES[2:4], "no drug-disease link"),
        (NODES, EDGES[:0], "no drug-disease link"),
    ],
)
def test_broken_tables(tmp_path, nodes, edges, message):
    nodes.to_csv(tmp_path / "nodes.csv", index=False)
    edges.to_csv(tmp_path / "edges.csv", index=False)
    with pytest.raises(UserError, match=message):
        load_dataset(f"primekg@{tmp_path}")


def test_the_partial_copy(real_data):
    dataset = load_dataset(f"primekg@{real_data('partial/primekg')}")
    sizes = dict(zip(dataset.relation_names, np.bincount(dataset.relations), strict=True))
    assert [sizes[name] for name in primekg.TARGETS] == [30_675, 9_388, 2_568]
    assert len(dataset.pairs) + dataset.dropped["repeats"] == 2 * 88_651

    task = build_task(dataset, Protocol(), seed=0)
    assert task.sizes == {"train": 6_000, "valid": 1_000, "test": 2_000}
    assert (task.schema.classes, task.schema.num_edge_attributes) == (primekg.TARGETS, 2)
    assert not any(b in task.test.graph.neighbours(a) for a, b in task.test.links.pairs)
    # Which end comes first says nothing of the class.
    assert len(np.unique(dataset.node_type[task.train.links.pairs], axis=0)) == 1


def test_an_excerpt_of_the_real_joined_file(real_data):
    dataset = load_dataset(f"primekg@{real_data('formats/primekg')}")
    assert len(dataset.pairs) == dataset.dropped["repeats"] == 7_716 // 2
