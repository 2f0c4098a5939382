"""Whole searches on WN18: two workers against one, and pruning against none.

The default is small enough for a few minutes. For whole default searches, with and without
pruning and against stock PyG, at about 12 minutes a seed:

    python -m tests.speed.searching [SEED ...]
"""

import json
import subprocess
import sys
import tempfile
from time import perf_counter

import pandas as pd
import torch

from bench.datasets import load_dataset
from bench.hardware import limited_threads
from bench.options import Protocol
from bench.tasks.building import build_task
from tests.reference.dgcnn import Cutter, StockDGCNN
from tests.speed._against_pyg import seconds
from tests.speed.dgcnn import stock_epoch

SEARCH = ["search", "--model", "am-dgcnn", "--dataset", "wn18", "--device", "cpu", "--json"]
SMALL = ["--trials", "12", "--train-links", "4000"]


def timed(*words):
    """A new search's wall seconds, start-up included, and its result."""
    with tempfile.TemporaryDirectory() as out:
        start = perf_counter()
        printed = subprocess.check_output(
            [sys.executable, "-m", "bench", *SEARCH, *words, "--out", out]
        )
        return perf_counter() - start, json.loads(printed)


def measure():
    timed(*SMALL, "--trials", "1", "--set", "epochs=1")  # fills the caches of kernels and subgraphs
    # Random search gives every side the same configurations, so that only the harness differs.
    same = [*SMALL, "--engine", "random"]
    one, two, pruned = (
        timed(*same, *words)[0]
        for words in (
            ["--no-prune", "--threads", "1"],
            ["--no-prune", "--threads", "2"],
            ["--threads", "1"],
        )
    )
    return [
        ("two one-thread workers against one", one, two),
        ("pruning against none, one worker", one, pruned),
    ]


def stock_seconds(trials, sample=320):
    """What ten epochs of each trial would take stock PyG on one thread, by its rate on a sample."""
    task = build_task(load_dataset("wn18"), Protocol(), 0)
    graph, links, total = task.train.graph, task.train.links[:sample], 0
    cutter = Cutter(graph)
    graphs = [cutter(*link) for link in zip(*links.pairs.T.tolist(), links.labels, strict=True)]
    for hidden, group in pd.DataFrame(trial["params"] for trial in trials).groupby("hidden"):
        stock = StockDGCNN(graph, 18, int(hidden), int(group.sort_k.mean()), "gat", 36)
        optimizer = torch.optim.Adam(stock.parameters())
        with limited_threads(1):
            epoch = min(seconds(stock_epoch, stock, optimizer, graphs) for _ in range(2))
        total += len(group) * 10 * epoch * len(task.train.links) / sample
    return total


if __name__ == "__main__":
    for seed in sys.argv[1:] or ["0"]:
        for words in ([], ["--no-prune"]):
            took, result = timed("--seed", seed, *words)
            print(
                f"seed {seed} {' '.join(words)}: {took:.0f} s against stock PyG's "
                f"{stock_seconds(result['trials']):.0f} s; validation AUC "
                f"{result['best']['valid']['auc']:.4f}, test {result['test']['auc']:.4f}",
                flush=True,
            )
