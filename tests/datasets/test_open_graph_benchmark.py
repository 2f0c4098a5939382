import shutil
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from bench import metrics
from bench.datasets import load_dataset
from bench.datasets import open_graph_benchmark as loaders
from bench.errors import UserError
from bench.graph import pair_keys
from bench.options import Protocol
from bench.tasks.building import build_task
from tests.reference.links import named_links


def write(root, files):
    for name, content in files.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            plain = {k: v if k.endswith("_type") else np.array(v) for k, v in content.items()}
            torch.save(plain, path)
        else:
            pd.DataFrame(content).to_csv(f"{path}.csv.gz", header=False, index=False)
    return root


COLLAB = {
    "raw/edge": [(0, 1), (1, 0), (1, 2), (2, 3)],
    "raw/edge_year": [2001, 2000, 2002, 2003],
    "raw/edge_weight": [1, 1, 2, 1],
    "raw/node-feat": np.arange(12).reshape(6, 2) / 2,
    "raw/num-node-list": [6],
    "raw/num-edge-list": [4],
    "split/time/valid.pt": {"edge": [(3, 4)], "year": [2018], "edge_neg": [(0, 5), (1, 5)]},
    "split/time/test.pt": {
        "edge": [(2, 1), (4, 5)], "year": [2019, 2019], "edge_neg": [(0, 5), (1, 5)],
    },
}  # fmt: skip
BINDS = "raw/relations/protein___binds___protein"
HITS = "raw/relations/drug___hits___protein"
BIOKG = {
    "raw/num-node-dict": [("protein", "drug"), (3, 2)],
    "raw/triplet-type-list": [("protein", "binds", "protein"), ("drug", "hits", "protein")],
    f"{BINDS}/edge": [(1, 0), (0, 1)],
    f"{BINDS}/edge_reltype": [0, 0],
    f"{BINDS}/num-edge-list": [2],
    f"{HITS}/edge": [(0, 0)],
    f"{HITS}/edge_reltype": [1],
    f"{HITS}/num-edge-list": [1],
    "split/random/valid.pt": {"head": [1], "relation": [1], "tail": [2], "head_type": ["drug"]},
    "split/random/test.pt": {
        "head": [2], "relation": [0], "tail": [1], "head_type": [np.str_("protein")],
    },
}  # fmt: skip


@pytest.fixture
def publish(upstream, tmp_path, monkeypatch):
    def pack(name, files, counts):
        write(tmp_path / name, files)
        archive = shutil.make_archive(tmp_path / name, "zip", tmp_path, name)
        upstream.publish(f"{name}.zip", Path(archive).read_bytes())
        if counts:
            assert len(counts) == len(loaders.COUNTS[name])
            monkeypatch.setitem(
                loaders.COUNTS, name, dict(zip(loaders.COUNTS[name], counts, strict=True))
            )

    return pack


def test_collab(publish, capsys):
    publish("collab", COLLAB, (6, 2, 4, 7, 4))
    dataset = load_dataset("collab")
    assert dataset.pairs.tolist() == [[0, 1], [1, 2], [2, 3], [3, 4], [2, 1], [4, 5]]
    assert dataset.part.tolist() == [0, 0, 0, 1, 2, 2]
    assert dataset.time.tolist() == [2000, 2002, 2003, 2018, 2019, 2019]
    assert dataset.non_links.tolist() == [[0, 5], [1, 5]]
    assert dataset.non_link_part.tolist() == [2, 2]
    assert dataset.features[5].tolist() == [5, 5.5]
    assert not capsys.readouterr().out
    assert sys.modules["ogb.version"].check_outdated is None


def test_biokg(publish):
    publish("biokg", BIOKG, (5, 2, 3, 5))
    dataset = load_dataset("biokg")
    assert named_links(dataset) == [
        ("drug:0", "hits", "protein:0"),
        ("protein:1", "binds", "protein:0"),
        ("drug:1", "hits", "protein:2"),
        ("protein:2", "binds", "protein:1"),
    ]
    assert dataset.part.tolist() == [0, 0, 1, 2]
    types = [dataset.node_type_names[kind] for kind in dataset.node_type]
    assert types == [node.partition(":")[0] for node in dataset.node_ids]
    assert dataset.protocol["targets"] == "binds"


def test_other_counts_never_pass_as_the_published_data(publish, tmp_path, monkeypatch):
    publish("collab", COLLAB, None)
    with pytest.raises(UserError, match=r"collab\.zip is not the published collab: it has 6 nodes"):
        load_dataset("collab")
    assert not load_dataset(f"collab@{tmp_path / 'collab'}").published
    monkeypatch.setenv("BENCH_DATA", str(tmp_path))
    with pytest.raises(UserError, match="is not the published collab"):
        load_dataset("collab")


def test_damaged_archives(publish, upstream, empty_cache, caplog):
    publish("collab", COLLAB, (6, 2, 4, 7, 4))
    whole = upstream.files["collab.zip"]
    (path := empty_cache / "downloads/collab/collab.zip").parent.mkdir(parents=True)
    path.write_bytes(whole[: len(whole) // 2])
    assert load_dataset("collab").num_nodes == 6
    assert f"{path} is damaged" in caplog.text

    at = whole.index(b"raw/edge.csv.gz") + 30
    path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
    with pytest.raises(UserError, match=r"collab\.zip is damaged.*Delete it"):
        load_dataset("collab")


@pytest.mark.parametrize(
    ("name", "files", "message"),
    [
        ("collab", COLLAB | {"raw/num-node-list": [7]}, "not every node has features"),
        ("collab", COLLAB | {"raw/num-edge-list": [3]}, "counts disagree"),
        ("collab", {"raw/edge": [(0, 1)]}, "num-node-list"),
        ("collab", COLLAB | {"split/time/test.pt": {"edge": [(0, 1)]}}, r"test\.pt.*year"),
        ("biokg", BIOKG | {f"{HITS}/edge": [(2, 0)]}, "beyond its type's count"),
    ],
)
def test_broken_folders(tmp_path, name, files, message):
    with pytest.raises(UserError, match=message):
        load_dataset(f"{name}@{write(tmp_path, files)}")


def test_a_split_file_runs_no_code(tmp_path):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save({"edge": Marker()}, write(tmp_path, COLLAB) / "split/time/test.pt")
    with pytest.raises(UserError, match="not a table of plain arrays"):
        load_dataset(f"collab@{tmp_path}")
    assert not (tmp_path / "ran").exists()


def test_the_official_collab_task_scores_as_ogb_does(tmp_path):
    rng = np.random.default_rng(0)
    pairs = rng.permutation(np.column_stack(np.triu_indices(60, 1)))
    train, valid, test, negatives = pairs[:400], pairs[380:450], pairs[440:540], pairs[600:800]
    files = {
        "raw/edge": train, "raw/edge_year": [2000] * 400,
        "raw/num-node-list": [60], "raw/num-edge-list": [400],
        "split/time/valid.pt": {"edge": valid, "year": [2018] * 70, "edge_neg": negatives},
        "split/time/test.pt": {"edge": test, "year": [2019] * 100, "edge_neg": negatives},
    }  # fmt: skip
    dataset = load_dataset(f"collab@{write(tmp_path, files)}")
    task = build_task(dataset, Protocol(split_by="given", hide="triple"), seed=0)
    assert len(task.test.graph.indices) == 2 * len(train)
    assert task.valid.links.labels.sum() == len(valid)
    assert not np.isin(pair_keys(task.valid.links.pairs), pair_keys(negatives)).any()

    def score(pairs):
        return (pair_keys(pairs) % 23).astype(float)  # with many ties

    evaluator = loaders.import_ogb("linkproppred").Evaluator("ogbl-collab")
    theirs = evaluator.eval({"y_pred_pos": score(test), "y_pred_neg": score(negatives)})
    ours = metrics.evaluate(score(task.test.links.pairs), task.test.links, 0.5)
    assert 0 < ours["hits@50"] == pytest.approx(theirs["hits@50"])


def test_the_real_collab_split(real_data, tmp_path):
    shutil.copytree(real_data("partial/collab/raw"), tmp_path / "raw")
    shutil.copytree(real_data("formats/collab"), tmp_path / "split/time")
    dataset = load_dataset(f"collab@{tmp_path}")
    assert np.bincount(dataset.part)[1:].tolist() == [60_084, 46_329]
    assert len(dataset.non_links) + dataset.dropped["self-loop non-links"] == 100_000


def test_partial_collab(real_data):
    dataset = load_dataset(f"collab@{real_data('partial/collab')}")
    assert (dataset.num_nodes, len(np.unique(dataset.pairs))) == (235_868, 31_837)
    assert len(dataset.pairs) + dataset.dropped["repeats"] == 106_413


def test_partial_biokg(real_data):
    dataset = load_dataset(f"biokg@{real_data('partial/biokg')}")
    assert (len(dataset.pairs), len(dataset.relation_names)) == (325_756, 51)
    sizes = Counter(np.take(dataset.relation_names, dataset.relations))
    classes = [sizes[name] for name in dataset.protocol["targets"].split(",")]
    assert (len(classes), sum(classes), min(classes)) == (7, 59_109, 109)
    task = build_task(dataset, Protocol(), seed=0)
    assert task.sizes == {"train": 1_300, "valid": 200, "test": 200}
    assert np.bincount(task.train.links.labels).max() <= 210
