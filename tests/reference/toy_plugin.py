"""A plug-in that trains in milliseconds, scores best near lr=0.001, and fails on request."""

import json
import logging
import math
import os
import signal
import time
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_info

import bench
from bench.datasets.assembly import assemble

NODES = 300


@bench.dataset("ring")
def ring():
    """Each node is linked to the next three."""
    pairs = np.array([(node, (node + step) % NODES) for node in range(NODES) for step in (1, 2, 3)])
    return assemble("ring", pd.RangeIndex(NODES), pairs)


@bench.model("toy")
class Toy(bench.Model):
    """Closeness on the ring, under noise that training removes."""

    lr: float = bench.parameter(1e-4, "Best at 0.001.", low=0)
    width: int = bench.parameter(10, "Best at 40.", low=1)
    epochs: int = 10
    pause: float = 0.0  # seconds in each epoch
    trouble: str = "none"  # what happens above `safe_width`
    safe_width: int = 0
    diary: str = ""  # a file that gets a line for each fit and for each scored split

    folds = 0
    search_space: ClassVar = {
        "lr": {"low": 1e-6, "high": 1e-2, "log": True},
        "width": {"low": 1, "high": 100},
    }

    def prepare(self, query):
        self.write("prepare", links=len(query), mapped=isinstance(query.graph.indices, np.memmap))
        return query.pairs

    def fit(self, train):
        self.write("fit", threads=max(pool["num_threads"] for pool in threadpool_info()))
        distance = abs(math.log10(self.lr) + 3) + abs(self.width - 40) / 40
        for epoch in range(1, self.epochs + 1):
            time.sleep(self.pause)
            self.noise = 0.2 + distance + 1 / epoch
            if self.width > self.safe_width:
                self.misbehave()
            self.write("epoch")
            yield

    def misbehave(self):
        match self.trouble:
            case "diverge":
                self.noise = math.nan
            case "memory":
                np.empty(2**60, np.uint8)
            case "die":
                os.kill(os.getpid(), signal.SIGKILL)
            case "bug":
                raise KeyError("=oops")
            case "disk":
                raise OSError(28, "No space left on device")
            case "chatter":
                print("hello from the model")
                logging.getLogger("bench.toy").info("a notice from the model")

    def predict(self, inputs):
        gap = np.abs(inputs[:, 0] - inputs[:, 1])
        noise = np.random.default_rng(0).normal(size=len(inputs))
        return (np.minimum(gap, NODES - gap) <= 3) + self.noise * noise

    def state(self):
        return {"noise": np.array(self.noise)}

    def restore(self, state):
        self.noise = float(state["noise"])

    def write(self, event, **details):
        if self.diary:
            entry = {"event": event, "pid": os.getpid(), "lr": self.lr, "width": self.width}
            with Path(self.diary).open("a") as file:
                file.write(json.dumps(entry | details) + "\n")


@bench.model("other-toy")
class OtherToy(Toy):
    """The same, with a parameter of its own."""

    depth: int = 1


@bench.heuristic("ring-gap")
def ring_gap(graph, pairs):
    """Closeness on the ring."""
    return -np.abs(pairs[:, 0] - pairs[:, 1])
