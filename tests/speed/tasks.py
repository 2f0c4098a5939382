"""Building a task against PyG's splitter, and the metrics against scikit-learn's."""

import numpy as np
import pandas as pd
import torch
from sklearn import metrics as oracle
from torch_geometric.data import Data
from torch_geometric.transforms import RandomLinkSplit

from bench.graph import Links
from bench.metrics import evaluate
from bench.tasks.dataset import Dataset
from tests.reference.tasks import task_of
from tests.speed._against_pyg import seconds

NODES, LINKS = 130_000, 1_000_000


def splitting(rng):
    pairs = np.sort(rng.integers(NODES, size=(LINKS, 2), dtype=np.int32), axis=1)
    pairs = np.unique(pairs[pairs[:, 0] != pairs[:, 1]], axis=0)
    one = (np.zeros(len(pairs), np.int16), ("link",), np.zeros(1, bool))
    data = Data(edge_index=torch.tensor(np.r_[pairs, pairs[:, ::-1]].T).long(), num_nodes=NODES)
    return (
        f"split {LINKS:,} links and draw their negatives",
        seconds(RandomLinkSplit(0.05, 0.1, is_undirected=True), data),
        seconds(task_of, Dataset("random", pd.RangeIndex(NODES), pairs, *one)),
    )


def scoring(rng, rows=20_000, classes=18):
    labels, scores = rng.integers(classes, size=rows), rng.dirichlet(np.ones(classes), rows)

    def theirs():
        oracle.roc_auc_score(labels, scores, multi_class="ovr")
        oracle.average_precision_score(labels, scores)
        oracle.precision_recall_fscore_support(labels, scores.argmax(1), average="macro")
        oracle.accuracy_score(labels, scores.argmax(1))

    ours = seconds(evaluate, scores, Links(np.zeros((rows, 2), np.int32), labels))
    return f"metrics of {rows:,} links in {classes} classes", seconds(theirs), ours


def measure():
    rng = np.random.default_rng(0)
    return [splitting(rng), scoring(rng)]
