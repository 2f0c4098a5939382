"""The PinSage encoders against stock PyG layers with the same weights, on the same batches.

PyG's neighbour loaders need compiled extras, so the baseline encodes the whole graph: once for
each training step, and once for all scoring. It keeps GCN's normalisation between calls.
"""

import networkx as nx
import numpy as np
import torch
import torch.nn.functional as F

from bench.graph import Graph
from bench.models.base import Examples
from bench.models.neural import chunks
from bench.models.pinsage import PinSageGAT, PinSageGCN
from tests.reference.encoders import StockPinSage
from tests.speed._against_pyg import default_model, links_and_non_links, race

STEPS = 12
REPEATS = 5  # of scoring, which takes milliseconds


def graphs():
    """The sizes of Cora, Facebook and WN18, each with a batch size and a count of test pairs."""
    rng = np.random.default_rng(0)

    def graph(network, width=0, density=0.0):
        features = np.float32(rng.random((len(network), width)) < density) if width else None
        return Graph.from_edges(len(network), np.array(network.edges), features=features)

    citations = graph(nx.powerlaw_cluster_graph(2700, 2, 0.5, seed=0), 1433, 0.013)
    friends = graph(nx.relaxed_caveman_graph(120, 34, 0.1, seed=0), 1406, 0.007)
    yield "sparse with words", citations, 512, 1054
    yield "dense with profiles", friends, 2048, 35_294
    yield "large and sparse", graph(nx.powerlaw_cluster_graph(41_000, 2, 0.1, seed=0)), 512, 4000


def train_and_score(name, model, graph, test_links):
    stock = StockPinSage(model, graph)
    train, test = (links_and_non_links(graph, n) for n in (STEPS * model.batch_size, test_links))
    labels = np.arange(len(train)) % 2
    optimizer = torch.optim.Adam(stock.parameters(), model.lr, fused=True)

    def stock_epoch():
        for rows in chunks(np.random.default_rng(0).permutation(len(train)), model.batch_size):
            optimizer.zero_grad()
            logits = stock(torch.tensor(train.pairs[rows]).long())
            F.cross_entropy(logits, torch.tensor(labels[rows])).backward()
            optimizer.step()

    @torch.no_grad()
    def stock_scores():
        return [stock(torch.tensor(test.pairs).long()).softmax(1) for _ in range(REPEATS)]

    def our_epoch():
        next(model.fit([Examples(model.prepare(train), labels)]))

    def our_scores():
        return [model.predict(model.prepare(test)) for _ in range(REPEATS)]

    return [
        (f"{name}: scoring", *race(stock_scores, our_scores)),
        (f"{name}: training", *race(stock_epoch, our_epoch)),
    ]


def measure() -> list[tuple[str, float, float]]:
    rows = []
    for name, graph, batch_size, test_links in graphs():
        for layer, kind in (("GCN", PinSageGCN), ("GAT", PinSageGAT)):
            model = default_model(kind, graph, batch_size=batch_size, fresh_negatives=1.0)
            rows += train_and_score(f"{layer}, {name}", model, graph, test_links)
    return rows
