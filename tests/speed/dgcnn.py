"""AM-DGCNN on WN18 and SEAL on USAir, on one thread, against SciPy and stock PyG."""

import os
from functools import partial
from pathlib import Path

import torch
import torch.nn.functional as F
from torch_geometric.loader import DataLoader

from bench.datasets import load_dataset
from bench.experiment import Job, resolve
from bench.hardware import limited_threads
from bench.kernels.subgraphs import Subgraphs
from bench.models.base import Context, Examples
from bench.options import Protocol
from bench.tasks.building import build_task
from tests.reference.dgcnn import Cutter, StockDGCNN
from tests.speed._against_pyg import race, seconds

LINKS = 1024


def stock_epoch(network, optimizer, graphs, device="cpu"):
    for batch in DataLoader(graphs, 32, shuffle=True):
        batch = batch.to(device)
        optimizer.zero_grad()
        F.cross_entropy(network(batch), batch.y).backward()
        optimizer.step()


@torch.no_grad()
def stock_scores(network, graphs, device):
    return [network(batch.to(device)) for batch in DataLoader(graphs, 128)]


def compare(name, dataset, shapes, device="cpu"):
    task = build_task(load_dataset(dataset), Protocol(train_links=LINKS), 0)
    query, labels = task.train.query, task.train.links.labels
    cutter, graphs = Cutter(query.graph), []
    asked = list(zip(*query.pairs.T.tolist(), labels, strict=True))
    cutting = seconds(lambda: graphs.extend(cutter(*link) for link in asked))

    for hidden, k in shapes:
        given = {"hidden": hidden, "sort_k": k, "max_per_hop": 1000, "hops": 2, "batch_size": 32}
        kind, params = resolve(task, Job(name, given))
        model = kind(Context(task.schema, device=device), **params)
        inputs = model.prepare(query)
        if (hidden, k) == shapes[0]:
            yield f"{name}, extraction", cutting, seconds(Subgraphs.cut, query, inputs.recipe)

        kinds = task.schema.num_edge_attributes * kind.sees_edge_attributes
        stock = StockDGCNN(query.graph, len(task.schema.classes), hidden, k, model.layer, kinds)
        stock.to(device)
        optimizer = torch.optim.Adam(stock.parameters(), 1e-3)
        theirs = partial(stock_epoch, stock, optimizer, graphs, device)
        ours = partial(next, model.fit([Examples(inputs, labels)]))
        yield f"{name} {hidden} / {k}, training", *race(theirs, ours)
        theirs = partial(stock_scores, stock.eval(), graphs, device)
        yield f"{name} {hidden} / {k}, scoring", *race(theirs, partial(model.predict, inputs))


def measure():
    usair = Path(os.environ.get("BENCH_DATA", ""), "own", "usair.txt")
    with limited_threads(1):
        rows = list(compare("am-dgcnn", "wn18", [(32, 30), (128, 100)]))
        if usair.exists():
            rows += compare("seal", usair, [(32, 30)])
    return rows
