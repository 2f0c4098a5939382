"""How cost grows: with threads, with links, and with the graph. Each ratio is against linear
growth or, for the graph, against none, so 1.0x is ideal.

    python -m tests.speed.scale    adds a graph of SupChain's size, which needs 16 GB of memory
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from functools import partial

from bench.datasets import load_dataset
from bench.experiment import Job, execute
from bench.kernels.subgraphs import Subgraphs
from bench.models.base import Context
from bench.models.dgcnn import AMDGCNN
from bench.options import Protocol
from bench.tasks.building import build_task
from tests.speed._against_pyg import race
from tests.speed.loading import apart


def run(model, dataset, *words):
    """The seconds that a new run spends on its links, and its process's peak memory in GB."""
    with tempfile.TemporaryDirectory() as out:
        command = ["run", "-m", model, "-d", dataset, "--threads", "1", "--json", "--out", out]
        child = subprocess.Popen(
            [sys.executable, "-m", "bench", *command, *words], stdout=subprocess.PIPE
        )
        spent = json.load(child.stdout)["runs"][0]["seconds"]
        peak = os.wait4(child.pid, 0)[2].ru_maxrss * 1024 / 1e9
    return sum(spent.values()) - spent.get("compile", 0), peak


def with_threads():
    task = build_task(load_dataset("wn18"), Protocol(train_links=100_000), 0)
    recipe = AMDGCNN(Context(task.schema)).prepare(task.valid.query).recipe
    one, two = race(*(partial(Subgraphs.cut, task.train.query, recipe, n) for n in (1, 2)))
    return "extraction on two threads, against half the time of one", one / 2, two


def with_links():
    (few, small), (many, large) = (
        run("am-dgcnn", "wn18", "--train-links", links, "--set", "epochs=2")
        for links in ("13000", "130000")
    )
    return f"ten times WN18's links (peak {small:.1f} GB, then {large:.1f})", 10 * few, many


def on_the_links(model, nodes):
    """Seconds in a first run, and in a second with another seed; and the peak memory in GB."""
    dataset = load_dataset(f"synthetic:nodes={nodes},edges={int(4.41 * nodes)},features=95")
    task = build_task(dataset, Protocol(train_links=10_000, test_links=5000), 0)
    params = {} if model == "cn" else {"epochs": 2, "max_per_hop": 30}
    spent = [execute(task, Job(model, params, seed))[0].seconds for seed in (0, 1)]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return *(sum(each.values()) - each.get("compile", 0) for each in spent), peak


def with_the_graph(nodes):
    for model in ("cn", "seal", "pagnn"):
        small, large = (apart(on_the_links, model, size) for size in (234_000, nodes))
        about = f"{model} on {nodes:,} nodes (peak {large[2]:.1f} GB), against 234,000"
        yield f"{about}, first run", small[0], large[0]
        yield f"{about}, second run", small[1], large[1]


def measure():
    # Apart, since a child process inherits its parent's peak memory.
    return [apart(with_threads), with_links(), *with_the_graph(2_340_000)]


if __name__ == "__main__":
    for what, small, large in with_the_graph(23_400_000):
        print(f"{what}: {large:.3g} s against {small:.3g} s", flush=True)
