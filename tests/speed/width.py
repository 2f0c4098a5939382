"""Every model with its defaults on unlike graphs: the whole command, against a call from Python.

This is a search for outliers, and takes ten minutes:  python -m tests.speed.width
"""

import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import bench
from bench.registry import MODELS
from tests.speed._against_pyg import seconds

DATA = Path(os.environ.get("BENCH_DATA", ""))
GRAPHS = {
    "CiteSeer": "citeseer",
    "UMLS": f"{DATA}/own/umls",
    "Facebook": "facebook",
    "BioKG": f"biokg@{DATA}/partial/biokg",
}
OPTIONS = {"train_links": 2000, "test_links": 1000, "threads": 1}


def by_command(model, dataset, out):
    words = [f"--{name.replace('_', '-')}={value}" for name, value in OPTIONS.items()]
    command = [sys.executable, "-m", "bench", "run", "-m", model, "-d", dataset, "--out", out]
    subprocess.run([*command, *words], check=True, capture_output=True)


def from_python(model, dataset, out):
    bench.run(model, dataset, out=out, **OPTIONS)


def cold(way, model, dataset):
    """With no record or subgraph to reuse."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BENCH_CACHE"] = folder
        return seconds(way, model, dataset, folder)


def both_ways(models, graphs):
    logging.disable(logging.WARNING)
    for model in models:
        cold(from_python, model, "demo")  # imports and compiling
        for name, dataset in graphs.items():
            yield model, name, *(cold(way, model, dataset) for way in (by_command, from_python))


def measure():
    rows = both_ways(["cn", "am-dgcnn", "pagnn"], {"CiteSeer": "citeseer"})
    return [(f"{model} on {name}: the command, and Python", *times) for model, name, *times in rows]


if __name__ == "__main__":
    rows = both_ways(list(MODELS.summaries()), GRAPHS)
    times = pd.DataFrame(rows, columns=["model", "graph", "command", "Python"])
    print(times.pivot_table(index="model", columns="graph", sort=False).round(1).to_string())
