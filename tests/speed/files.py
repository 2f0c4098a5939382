"""Reading a user's file of PrimeKG's size and shape, against pandas.read_csv alone."""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from bench.datasets import own

LINKS, NODES, RELATIONS = 4_050_249, 129_375, 30


def write_edges(path):
    """PrimeKG's four columns, with each link in both directions."""
    random = np.random.default_rng(0)
    ends = (NODES * random.random((2, LINKS)) ** 2).astype(np.int32)
    kinds = np.tile(np.sort(random.integers(RELATIONS, size=LINKS)), 2)
    names = pa.array([f"anatomy_protein_{kind}" for kind in range(RELATIONS)]).take(kinds)
    shown = pa.array([f"expression {kind}" for kind in range(RELATIONS)]).take(kinds)
    columns = {"relation": names, "display_relation": shown}
    columns |= {"x_index": ends.ravel(), "y_index": ends[::-1].ravel()}
    csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style="none"))


def timed(function, path):
    """CPU seconds, and the process's peak memory in GB."""
    start = time.process_time()
    function(path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return time.process_time() - start, peak


def measure():
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh,
    ):
        path = Path(folder, "edges.csv")
        fresh.submit(write_edges, path).result()
        theirs, _ = fresh.submit(timed, pd.read_csv, path).result()
        rows = []
        for what in ("8.1M rows to a Dataset", "the same file again"):
            ours, peak = fresh.submit(timed, own.read, path).result()
            rows.append((f"{what} (peak {peak:.1f} GB)", theirs, ours))
    return rows
