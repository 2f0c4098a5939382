"""A generated file of PrimeKG's shape and size becomes a task, against `pandas.read_csv`."""

import multiprocessing
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from bench.datasets import load_dataset
from bench.datasets.primekg import TARGETS
from bench.options import Protocol
from bench.tasks.building import build_task

NODES, LINKS, DRUG_DISEASE = 129_375, 4_050_249, 42_631


def write(folder):
    """Ten types of node, thirty relations with hubs, and every link stored both ways."""
    rng, size = np.random.default_rng(0), NODES // 10
    names = np.array([*TARGETS, *(f"anatomy_protein_{n}" for n in range(27))])
    types = np.array(["drug", "disease", *(f"type_{n}" for n in range(8))])
    relation = np.r_[rng.integers(3, size=DRUG_DISEASE), rng.integers(3, 30, LINKS - DRUG_DISEASE)]
    end_types = np.r_[[(0, 1)] * 3, rng.integers(10, size=(27, 2))]
    pairs = size * end_types[relation] + (size * rng.random((LINKS, 2)) ** 2).astype(int)
    x, y = np.r_[pairs, pairs[:, ::-1]].T
    words = pa.array(names).take(np.tile(relation, 2))
    edges = pa.table({"relation": words, "display_relation": words, "x_index": x, "y_index": y})
    csv.write_csv(edges, folder / "edges.csv", csv.WriteOptions(quoting_style="none"))

    index = np.arange(NODES)
    nodes = pd.DataFrame({"node_index": index, "node_id": index % size})
    nodes["node_type"] = types[np.minimum(index // size, 9)]
    nodes.assign(node_name="a, b", node_source="NCBI").to_csv(folder / "nodes.csv", index=False)


def make_task(source):
    build_task(load_dataset(source), Protocol(targets=",".join(TARGETS)), seed=0)


def timed(work, argument, clock):
    """The seconds it takes, and on Linux the process's peak memory."""
    start = clock()
    work(argument)
    seconds, status = clock() - start, Path("/proc/self/status")
    peak = status.exists() and re.search(r"VmHWM:\s*(\d+)", status.read_text())
    return seconds, f", peak {int(peak[1]) * 1024 / 1e9:.1f} GB" if peak else ""


def apart(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measure(clock=time.perf_counter):
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        edges = Path(scratch, "edges.csv")
        apart(write, edges.parent)
        baseline, _ = apart(timed, pd.read_csv, edges, clock)
        for way, source in (("primekg@DIR", f"primekg@{scratch}"), ("your own file", edges)):
            for when in ("first", "second"):
                seconds, peak = apart(timed, make_task, source, clock)
                rows.append((f"8.1M rows to a task as {way}, {when} time{peak}", baseline, seconds))
    return rows
