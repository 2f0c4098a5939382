"""The examples of docs/extending.md, run as written."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from torch_geometric import nn as pyg

import bench
from bench.models.pyg import PyGModel
from bench.registry import DATASETS, MODELS, load_plugins

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def registries_left_as_found(monkeypatch):
    for registry in (MODELS, DATASETS):
        monkeypatch.setattr(registry, "_entries", dict(registry._entries))


@pytest.fixture
def plugin(tmp_path):
    page = (ROOT / "docs" / "extending.md").read_text()
    path = tmp_path / "mine.py"
    path.write_text("\n\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)))
    return path


def test_the_examples_compare_with_built_in_models(plugin, tmp_path):
    load_plugins([plugin])
    models = ["cn", "degree-sum", "degree-forest", "seal-sage"]
    result = bench.compare("rings", models=models, seeds=1, out=tmp_path, threads=1)
    auc = {row["model"]: row["test"]["auc"] for row in result.as_json()["ranking"]}
    assert set(auc) == set(models)
    assert auc["seal-sage"] > 0.8


@pytest.mark.parametrize("name", ["degree-sum", "degree-forest", "seal-sage"])
def test_the_examples_classify_and_save(plugin, tmp_path, name):
    load_plugins([plugin])
    params = {"epochs": 1} if name == "seal-sage" else {}
    saved = tmp_path / "model.bench"
    result = bench.run(name, "demo", params=params, out=tmp_path, save=saved, threads=1)
    assert np.isfinite(result.test["auc"])
    assert saved.exists()


def test_editing_a_plugin_never_reuses_its_old_result(plugin, tmp_path):
    def auc():
        load_plugins([plugin])
        return bench.run("degree-sum", "rings", out=tmp_path, threads=1).test["auc"]

    before = auc()
    source = plugin.read_text()
    plugin.write_text(source.replace("]] + graph", "]] * -1 - graph"))
    assert auc() == pytest.approx(1 - before)


@pytest.mark.parametrize(
    "layer",
    [
        lambda a, b, kinds: pyg.GCNConv(a, b),
        lambda a, b, kinds: pyg.GATConv(a, b),
        lambda a, b, kinds: pyg.GATv2Conv(a, b, edge_dim=kinds),
        lambda a, b, kinds: pyg.RGCNConv(a, b, kinds),
        lambda a, b, kinds: pyg.GINConv(pyg.MLP([a, b], norm=None)),
        lambda a, b, kinds: pyg.TransformerConv(a, b // 2, heads=2, edge_dim=kinds),
    ],
)
def test_stock_layers_train(layer, tmp_path):
    @bench.model("stock")
    class Stock(PyGModel):
        def layer(self, in_channels, out_channels):
            return layer(in_channels, out_channels, self.edge_dim)

    params = {"epochs": 2, "hops": 1, "hidden": 8}
    curve = bench.run("stock", "demo", params=params, train_links=100, out=tmp_path, threads=1)
    first, second = curve.runs[0].curve
    assert first != second


def test_an_entry_point_is_found_and_listing_loads_no_torch(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import bench\n@bench.dataset('mine')\ndef mine():\n    'My graph.'\n"
    )
    metadata = tmp_path / "mine-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[bench.plugins]\nmine = mine\n")
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "bench", "list", "--json"],
        env=os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert json.loads(done.stdout)["datasets"]["mine"] == "My graph."
    assert not re.search(r"\| +(torch|numpy|pandas)$", done.stderr, re.MULTILINE)


def test_a_broken_plugin_or_a_taken_name_gets_a_message(tmp_path):
    (tmp_path / "broken.py").write_text("import bench\n1 / 0\n")
    with pytest.raises(bench.UserError, match=r"broken\.py failed to load: ZeroDivisionError"):
        load_plugins([tmp_path / "broken.py"])
    with pytest.raises(bench.UserError, match="built-in model"):
        bench.model("SEAL")
