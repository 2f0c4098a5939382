"""node2vec against gensim, and fastnode2vec and PecanPy where installed, from edges to scores.

All use one thread, the same kind of walks, window and size, and the same classifier. gensim is
fed by our walks. Ours spends half of its walks on each of its two stages.
"""

import sys
from functools import partial
from importlib import import_module

import networkx as nx
import numpy as np
from gensim.models import Word2Vec

from bench.graph import Graph, Query
from bench.kernels.walks import random_walks
from bench.models.classifiers import Logistic
from bench.models.embeddings import Node2vec
from tests.reference.fitting import context_for, fitted
from tests.speed._against_pyg import race

NODES, SIZE, WALKS, LENGTH, WINDOW, P, Q = 2000, 64, 10, 40, 10, 2.0, 0.5
NAMES = [str(node) for node in range(NODES)]


def ours(edges, pairs, labels):
    graph = Graph.from_edges(NODES, edges)
    settings = {"hidden": SIZE, "walks": WALKS, "walk_length": LENGTH, "window": WINDOW}
    model = fitted(Node2vec(context_for(graph), p=P, q=Q, **settings), graph, pairs, labels)
    return model.predict(Query.about(graph, pairs))


def skip_gram(walks):
    settings = {"vector_size": SIZE, "window": WINDOW, "min_count": 0, "sample": 0}
    return Word2Vec(walks, sg=1, workers=1, epochs=1, **settings).wv[NAMES]


def gensim(edges):
    graph, starts = Graph.from_edges(NODES, edges), np.tile(np.arange(NODES, dtype=np.int32), WALKS)
    walks = random_walks(graph.indptr, graph.indices, starts, LENGTH, P, Q, 0)
    return skip_gram(np.array(NAMES, object)[walks].tolist())


def fastnode2vec(edges):
    from fastnode2vec import Graph, Node2Vec

    graph = Graph(edges.tolist(), directed=False, weighted=False, verbose=False)
    model = Node2Vec(graph, SIZE, LENGTH, WINDOW, P, Q, workers=1, sample=0)
    model.train(WALKS, verbose=False)
    return model.wv[list(range(NODES))]


def pecanpy(edges):
    import numba
    from pecanpy.pecanpy import SparseOTF

    numba.set_num_threads(1)
    matrix = nx.to_numpy_array(nx.Graph(edges.tolist()), range(NODES))
    return skip_gram(SparseOTF.from_mat(matrix, NAMES, p=P, q=Q).simulate_walks(WALKS, LENGTH - 1))


def theirs(embed, edges, pairs, labels):
    vectors = embed(edges)
    features = vectors[pairs[:, 0]] * vectors[pairs[:, 1]]
    return Logistic.fit(features[::5], labels[::5], 2, 1.0).predict(features)


def measure() -> list[tuple[str, float, float]]:
    rivals = [gensim]
    for rival in (fastnode2vec, pecanpy):
        try:
            import_module(rival.__name__)
            rivals.append(rival)
        except (ImportError, AttributeError) as error:  # PecanPy's nptyping predates NumPy 2
            print(f"Skipping {rival.__name__}, which does not import: {error}", file=sys.stderr)
    edges = np.array(nx.powerlaw_cluster_graph(NODES, 10, 0.5, seed=0).edges)
    pairs = np.r_[edges, np.random.default_rng(0).integers(NODES, size=edges.shape)]
    given = edges, pairs, np.repeat([1, 0], len(edges))
    ours_takes, *times = race(partial(ours, *given), *(partial(theirs, r, *given) for r in rivals))
    return [(rival.__name__, time, ours_takes) for rival, time in zip(rivals, times, strict=True)]
