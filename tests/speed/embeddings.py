"""node2vec against fastnode2vec and PecanPy, where installed, from an edge list to scores.

All use one thread, the same walks, window and size, and the same classifier. Ours spends half
of its walks on each of its two stages. Each runs twice: the first time includes compiling.
"""

import sys
from functools import partial
from importlib import import_module
from time import process_time

import networkx as nx
import numpy as np

from bench.graph import Graph, Query
from bench.models.classifiers import Logistic
from bench.models.embeddings import Node2vec
from tests.reference.fitting import context_for, fitted

NODES, SIZE, WALKS, LENGTH, WINDOW, P, Q = 2000, 64, 10, 40, 10, 2.0, 0.5


def ours(edges, pairs, labels):
    graph = Graph.from_edges(NODES, edges)
    settings = {"hidden": SIZE, "walks": WALKS, "walk_length": LENGTH, "window": WINDOW}
    model = fitted(Node2vec(context_for(graph), p=P, q=Q, **settings), graph, pairs, labels)
    return model.predict(Query.about(graph, pairs))


def fastnode2vec(edges):
    from fastnode2vec import Graph, Node2Vec

    graph = Graph(edges.tolist(), directed=False, weighted=False, verbose=False)
    model = Node2Vec(graph, SIZE, LENGTH, WINDOW, P, Q, workers=1, sample=0)
    model.train(WALKS, verbose=False)
    return model.wv[list(range(NODES))]


def pecanpy(edges):
    import numba
    from gensim.models import Word2Vec
    from pecanpy.pecanpy import SparseOTF

    numba.set_num_threads(1)
    matrix = nx.to_numpy_array(nx.Graph(edges.tolist()), range(NODES))
    names = [str(node) for node in range(NODES)]
    walks = SparseOTF.from_mat(matrix, names, p=P, q=Q).simulate_walks(WALKS, LENGTH - 1)
    settings = {"vector_size": SIZE, "window": WINDOW, "min_count": 0, "sample": 0}
    return Word2Vec(walks, sg=1, workers=1, epochs=1, **settings).wv[names]


def theirs(embed, edges, pairs, labels):
    vectors = embed(edges)
    features = vectors[pairs[:, 0]] * vectors[pairs[:, 1]]
    return Logistic.fit(features[::5], labels[::5], 2, 1.0).predict(features)


def measure() -> list[tuple[str, float, float]]:
    rivals = []
    for rival in (fastnode2vec, pecanpy):
        try:
            import_module(rival.__name__)
            rivals.append(rival)
        except (ImportError, AttributeError) as error:  # PecanPy's nptyping predates NumPy 2
            print(f"Skipping {rival.__name__}, which does not import: {error}", file=sys.stderr)
    if not rivals:
        return []
    import gensim.models  # noqa: F401 (every side needs these, so none is charged for them)
    import sklearn.linear_model  # noqa: F401

    edges = np.array(nx.powerlaw_cluster_graph(NODES, 10, 0.5, seed=0).edges)
    pairs = np.r_[edges, np.random.default_rng(0).integers(NODES, size=edges.shape)]

    def seconds(work):
        start = process_time()
        work(edges, pairs, np.repeat([1, 0], len(edges)))
        return process_time() - start

    calls = {"first call": seconds(ours), "second call": seconds(ours)}
    return [
        (f"{rival.__name__}, {call}", seconds(partial(theirs, rival)), our_seconds)
        for rival in rivals
        for call, our_seconds in calls.items()
    ]
