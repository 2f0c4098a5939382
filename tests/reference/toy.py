"""Fixtures and helpers around toy_plugin.py."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from bench.datasets import load_dataset
from bench.options import Protocol
from bench.registry import DATASETS, MODELS, load_plugins
from bench.tasks.building import build_task

PLUGIN = Path(__file__).with_name("toy_plugin.py")
BENCH = [sys.executable, "-m", "bench"]
ON_RING = ["--plugin", str(PLUGIN), "--dataset", "ring", "--device", "cpu"]


@pytest.fixture(scope="module", autouse=True)
def task():
    """The ring's task, with the plug-in loaded for as long as the module's tests run."""
    with pytest.MonkeyPatch.context() as patch:
        for registry in (MODELS, DATASETS):
            patch.setattr(registry, "_entries", dict(registry._entries))
        load_plugins([PLUGIN])
        yield build_task(load_dataset("ring"), Protocol(), 0)
        del sys.modules["bench_plugin_toy_plugin"]


class Diary:
    def __init__(self, path):
        self.path = str(path)
        path.touch()

    def __call__(self, event):
        lines = Path(self.path).read_text().split("\n")[:-1]
        return [entry for entry in map(json.loads, lines) if entry["event"] == event]


@pytest.fixture
def diary(tmp_path):
    return Diary(tmp_path / "diary.log")


def command(*words, **keywords):
    return subprocess.run(
        [*BENCH, *map(str, words)], capture_output=True, text=True, timeout=300, **keywords
    )


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
