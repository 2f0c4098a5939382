"""Prints speed ratios: python -m tests.speed [TOPIC ...]"""

import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from tabulate import tabulate

TOPICS = sorted(file.stem for file in Path(__file__).parent.glob("[!_]*.py"))

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["BENCH_CACHE"] = cache
        for topic in sys.argv[1:] or TOPICS:
            rows = import_module(f"tests.speed.{topic}").measure()
            table = [(what, theirs, ours, f"{theirs / ours:.1f}x") for what, theirs, ours in rows]
            headers = (topic, "baseline, s", "ours, s", "ratio")
            print(tabulate(table, headers, floatfmt=".3g"), end="\n\n", flush=True)
