"""Times one of our networks and a stock PyG version of it on the same links, on one thread."""

from time import perf_counter

import numpy as np
import torch
import torch.nn.functional as F
from torch_geometric.loader import DataLoader

from bench.graph import Query
from bench.hardware import limited_threads
from bench.models.base import Context, Examples
from bench.tasks.task import Schema


def default_model(kind, graph, classes=2, **params):
    types, features = graph.num_edge_types, 0 if graph.features is None else graph.features.shape[1]
    names = tuple(map(str, range(classes)))
    schema = Schema(names, classes == 2, graph.num_nodes, types, types, 0, features)
    return kind(Context(schema), **kind.defaults_for(graph, schema) | params)


def links_and_non_links(graph, count):
    """Edges and random pairs in turn."""
    rng = np.random.default_rng(0)
    entries = rng.integers(len(graph.indices), size=count)
    pairs = np.column_stack([graph.owners()[entries], graph.indices[entries]])
    pairs[::2, 0] = rng.integers(graph.num_nodes, size=len(pairs[::2]))
    pairs[::2, 1] = (
        pairs[::2, 0] + rng.integers(1, graph.num_nodes, len(pairs[::2]))
    ) % graph.num_nodes
    return Query.about(graph, pairs)


def seconds(work, *arguments):
    start = perf_counter()
    work(*arguments)
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return perf_counter() - start


def race(*sides):
    """Each side's best time in three rounds. Taking turns evens out a machine's slow spells."""
    with limited_threads(1):
        return np.min([[seconds(side) for side in sides] for _ in range(3)], axis=0)


def train_and_score(name, model, inputs, stock, links):
    """Rows for an epoch over `inputs` and for scoring them; `links` are the same as PyG data."""
    labels = np.arange(len(links)) % len(model.context.schema.classes)
    for link, label in zip(links, labels.tolist(), strict=True):
        link.y = label
    optimizer = torch.optim.Adam(stock.parameters(), model.lr, fused=True)

    def train():
        for batch in DataLoader(links, model.batch_size, shuffle=True):
            optimizer.zero_grad()
            F.cross_entropy(stock(batch), batch.y).backward()
            optimizer.step()

    @torch.no_grad()
    def score():
        return [stock(batch).softmax(1) for batch in DataLoader(links, model.scoring_batch_size)]

    examples = [Examples(inputs, labels)]
    return [
        (f"{name}: scoring", *race(score, lambda: model.predict(inputs))),
        (f"{name}: training", *race(train, lambda: next(model.fit(examples)))),
    ]
