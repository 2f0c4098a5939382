"""A record must not outlive a change to anything that a user's model reads."""

from functools import cache

import cloudpickle
import numpy as np
import pytest

import bench
from bench.provenance import code_fingerprint
from bench.registry import MODELS
from bench.workers.shipping import Parcel

CELL = """
@bench.heuristic("mine")
def mine(graph, pairs):
    return [helper(pair) for pair in [setting]]
"""


@pytest.fixture
def notebook(monkeypatch):
    """Runs cells in one namespace, in which the model's own cell has been run."""
    monkeypatch.setattr(MODELS, "_entries", dict(MODELS._entries))
    names = {"__name__": "__main__", "bench": bench, "np": np, "cache": cache}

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
    ],
)
def test_a_change_in_another_cell_changes_the_fingerprint(notebook, before, after):
    notebook(before)
    first = code_fingerprint(MODELS["mine"])
    notebook(after)
    assert code_fingerprint(MODELS["mine"]) != first


def test_values_that_the_model_does_not_read_change_nothing(notebook):
    first = code_fingerprint(MODELS["mine"])
    notebook("pairs = 4")
    assert code_fingerprint(MODELS["mine"]) == first


def test_models_made_in_a_loop_are_told_apart(notebook):
    def made_with(power):
        bench.heuristic("mine")(lambda graph, pairs: graph.degree[pairs[:, 0]] ** power)
        return code_fingerprint(MODELS["mine"])

    assert made_with(1) == made_with(1) != made_with(2)


def test_workers_are_sent_the_values_that_the_key_names(notebook):
    notebook("def helper(x): return weight * x")
    Parcel.of("mine")
    notebook("setting = 5")
    assert cloudpickle.loads(Parcel.of("mine").pickled).score(None, None) == [10]
