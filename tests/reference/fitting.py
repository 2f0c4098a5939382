"""Fits a model to labelled pairs of a graph, without a dataset or a protocol."""

import numpy as np

from bench.graph import HIDE_PAIR, Links
from bench.models.base import Context, Examples
from bench.tasks.task import Schema, Split


def context_for(graph, classes=None, seed=0, threads=1):
    names = ("absent", "present") if classes is None else tuple(map(str, range(classes)))
    types = graph.num_edge_types
    schema = Schema(names, classes is None, graph.num_nodes, types, types, 0, 0)
    return Context(schema, seed, threads=threads)


def fitted(model, graph, pairs, labels):
    links = Links(np.asarray(pairs, np.int32), np.asarray(labels, np.int64))
    split = Split(graph, links, np.full(len(links), HIDE_PAIR, np.int16))
    folds = [split.fold(index, model.folds) for index in range(model.folds)] or [split]
    for _ in model.fit([Examples(model.prepare(f.query), f.links.labels) for f in folds]):
        pass
    return model
