"""Whole searches on WN18: two workers against one, and pruning against none.

The default is small enough for two minutes. For the full size, with winners' scores:

    python -m tests.speed.searching [SEED ...]
"""

import json
import subprocess
import sys
import tempfile
from time import perf_counter

SEARCH = ["search", "--model", "am-dgcnn", "--dataset", "wn18", "--device", "cpu", "--json"]
SMALL = ["--trials", "12", "--train-links", "1500"]


def timed(*words):
    """A new search's wall seconds, start-up included, and its result."""
    with tempfile.TemporaryDirectory() as out:
        start = perf_counter()
        printed = subprocess.check_output(
            [sys.executable, "-m", "bench", *SEARCH, *words, "--out", out]
        )
        return perf_counter() - start, json.loads(printed)


def measure(size=SMALL, show=lambda *_: None):
    timed(*size, "--trials", "1", "--set", "epochs=1")  # fills the caches of kernels and subgraphs
    # Random search gives every side the same configurations, so that only the harness differs.
    same = [*size, "--engine", "random"]
    seconds = {}
    for name, words in {
        "one worker": ["--no-prune", "--threads", "1"],
        "two workers": ["--no-prune", "--threads", "2"],
        "pruned": ["--threads", "1"],
    }.items():
        seconds[name], result = timed(*same, *words)
        show(name, seconds[name], result)
    return [
        ("two one-thread workers against one", seconds["one worker"], seconds["two workers"]),
        ("pruning against none, one worker", seconds["one worker"], seconds["pruned"]),
    ]


def report(name, seconds, result):
    scores = f"validation {result['best']['valid']['auc']:.4f}, test {result['test']['auc']:.4f}"
    print(f"{name}: {seconds:.0f} s, {scores}", flush=True)


if __name__ == "__main__":
    for seed in sys.argv[1:] or ["0"]:
        measure(["--trials", "30", "--seed", seed], report)
        report("the default search", *timed("--seed", seed))
