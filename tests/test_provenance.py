"""A record must not outlive a change to anything that a user's model reads."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd
import pytest

import bench
from bench.provenance import code_fingerprint, with_fresh_fingerprints
from bench.registry import MODELS
from bench.workers.shipping import Parcel

CELL = """
@bench.heuristic("mine")
def mine(graph, pairs):
    return [helper(pair) for pair in [setting]]
"""


@with_fresh_fingerprints
def fingerprint(params=None):
    return code_fingerprint(MODELS["mine"])


@pytest.fixture
def notebook(monkeypatch, tmp_path):
    """Runs cells in one namespace, in which the model's own cell has been run."""
    monkeypatch.setattr(MODELS, "_entries", dict(MODELS._entries))
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__", "bench": bench, "np": np, "pd": pd, "cache": cache}

    def run(cell):
        exec(cell, names)

    run("setting, weight, pairs = 1, 2, 3\n@cache\ndef helper(x): return weight * x")
    run(CELL)
    return run


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "setting = 2"),
        ("", "weight = 3"),
        ("", "def helper(x): return weight + x"),
        ("setting = {'alpha': 1}", "setting['alpha'] = 2"),
        ("setting = np.zeros(3)", "setting[1] = 1"),
        ("setting = np.int64(1)", "setting = np.int64(2)"),
        ("setting = pd.DataFrame({'id': ['a'], 'x': [1]})", "setting.loc[0, 'id'] = 'b'"),
        ("setting = {(0, 1): {2}}", "setting[0, 1].add(3)"),
        ("import torch; setting = torch.nn.Linear(2, 2)", "setting.bias.data += 1"),
        ("class Box: pass\nsetting = Box()", "setting.alpha = 1"),
        ("def inner(): return alpha\nsetting = {'rule': inner}", "alpha = 1"),
        ("from statistics import mean as setting", "from statistics import median as setting"),
    ],
)
def test_a_change_in_another_cell_changes_the_fingerprint(notebook, before, after):
    notebook(before)
    first = fingerprint()
    notebook(after)
    assert fingerprint() != first


def test_values_that_the_model_does_not_read_change_nothing(notebook):
    first = fingerprint()
    notebook("pairs = 4")
    assert fingerprint() == first


def test_models_made_in_a_loop_are_told_apart(notebook):
    def made_with(power):
        bench.heuristic("mine")(lambda graph, pairs: graph.degree[pairs[:, 0]] ** power)
        return fingerprint()

    assert made_with(1) == made_with(1) != made_with(2)


def test_workers_are_sent_the_values_that_the_key_names(notebook):
    notebook("def helper(x): return weight * x")
    pack = with_fresh_fingerprints(Parcel.of)
    pack("mine")
    notebook("setting = 5")
    assert cloudpickle.loads(pack("mine").pickled).score(None, None) == [10]


@pytest.mark.parametrize(
    "cell",
    [
        "def helper(x): return open('data/v-8.txt')",
        "def helper(x): return open(f'data/v-{x}.txt')",
        "def helper(x): return open('data/v-%d.txt' % x)",
        "from pathlib import Path\ndef helper(x): return Path('data') / 'v-8.txt'",
        "from pathlib import Path\nsetting = {'file': Path('data/v-8.txt').resolve()}",
        "import os\ndef helper(x): return open(os.environ['VECTORS'])",
    ],
)
def test_a_file_counts_by_its_content(notebook, monkeypatch, cell):
    monkeypatch.setenv("VECTORS", "data/v-8.txt")
    Path("data").mkdir()
    notebook(cell)

    def holding(text):
        Path("data/v-8.txt").write_text(text)
        Path("unread.csv").write_text(str(np.random.default_rng().random()))
        return fingerprint()

    assert holding("1") == holding("1") != holding("2")


def test_a_file_that_a_setting_names_counts(notebook):
    notebook("@bench.model('mine')\nclass Mine(bench.Model):\n    file: str = ''")
    Path("vectors").write_text("1")
    first = fingerprint(params={"file": "vectors"})
    Path("vectors").write_text("2")
    assert fingerprint(params={"file": "vectors"}) != first


def test_values_in_the_users_own_modules_count(notebook, monkeypatch, tmp_path):
    (tmp_path / "my_tools.py").write_text("alpha = 1\ndef scale(x): return alpha * x")
    monkeypatch.syspath_prepend(tmp_path)
    notebook("def helper(x):\n    from my_tools import scale\n    return scale(x)")
    first = fingerprint()
    notebook("import my_tools; my_tools.alpha = 2")
    assert fingerprint() != first


def test_a_value_that_cannot_be_hashed_rules_out_reuse(notebook, caplog):
    notebook("setting = (x for x in [1])")
    assert fingerprint() != fingerprint()
    assert "mine reads a value that cannot be hashed" in caplog.text


def test_a_cache_that_the_model_fills_does_not_stop_reuse(notebook):
    notebook(
        "seen = {}\n@bench.heuristic('mine')\ndef mine(graph, pairs):\n"
        "    seen[len(seen)] = helper(len(seen))\n    return graph.degree[pairs[:, 0]]"
    )
    unused = fingerprint()
    first, second = (bench.run("mine", "demo", threads=1, device="cpu").runs for _ in range(2))
    assert first == second and fingerprint() == unused


def test_a_file_changed_during_a_command_is_not_taken_for_what_it_read(notebook, caplog):
    notebook("setting = 'prior.txt'")
    Path("prior.txt").write_text("1")

    @with_fresh_fingerprints
    def command():
        first = code_fingerprint(MODELS["mine"])
        Path("prior.txt").write_text("2")
        assert code_fingerprint(MODELS["mine"]) == first
        return first

    assert command() != fingerprint()
    assert "prior.txt, which changed meanwhile" in caplog.text


def test_every_process_finds_the_same_fingerprint(tmp_path):
    (tmp_path / "script.py").write_text(
        "import bench, torch, pandas as pd\n"
        "from bench.provenance import code_fingerprint\n"
        "read = [pd.DataFrame({'id': list('ab')}), torch.ones(2), set('abc'), frozenset('abc')]\n"
        "class Mine(bench.Model):\n"
        "    depth: int = bench.parameter(4, 'Deep.')\n"
        "    def predict(self, inputs): return super().predict(read), inputs in {'x', 'y', 'z'}\n"
        "print(code_fingerprint(Mine))"
    )
    root = str(Path(bench.__file__).parents[1])
    first, second = (
        subprocess.check_output(
            [sys.executable, "script.py"],
            cwd=tmp_path,
            env=os.environ | {"PYTHONHASHSEED": seed, "PYTHONPATH": root},
        )
        for seed in "12"
    )
    assert first == second
