import networkx as nx
import numpy as np
import pytest
from gensim.models import Word2Vec
from scipy.special import expit

from bench.graph import Graph
from bench.kernels.skip_gram import alias_table, learn
from bench.kernels.walks import random_walks


@pytest.mark.parametrize("weights", [[1.0], [2, 2, 2], [1, 0, 5, 0.5], np.arange(1, 500) ** -0.75])
def test_an_alias_table_gives_each_node_its_share(weights):
    weights = np.array(weights, float)
    chance, first, second = alias_table(weights).T
    shares = np.bincount(np.r_[first, second], np.r_[chance / 2**32, 1 - chance / 2**32])
    assert np.allclose(shares / len(weights), weights / weights.sum(), atol=1e-9)


@pytest.mark.parametrize("width", [1, 16, 37])
def test_updates_are_word2vec_s(width):
    """A window of 1 and a single noise node leave nothing to chance."""
    rng = np.random.default_rng(0)
    layers = np.float32(rng.normal(size=(2, 6, width)) * 2 / width**0.25)  # some logits pass 6
    walks, rate = rng.integers(6, size=(3, 9), dtype=np.int32), 0.1
    inputs, outputs = np.float64(layers)
    for walk in walks:
        for at, centre in enumerate(walk):
            for node in [*walk[max(at - 1, 0) : at], *walk[at + 1 : at + 2]]:
                change = np.zeros(width)
                for other, label in ({5: 0} | {centre: 1}).items():
                    logit = inputs[node] @ outputs[other]
                    step = rate * (label - expit(logit)) * (abs(logit) < 6)
                    change += step * outputs[other]
                    outputs[other] += step * inputs[node]
                inputs[node] += change
    learn(layers, walks, rate, 1, 1, alias_table(np.eye(6)[5]), 0)
    assert np.allclose(layers, [inputs, outputs], atol=1e-4)


@pytest.mark.parametrize("negative", [5, 20])
def test_ends_as_near_to_gensim_as_gensim_s_own_seeds_do(negative):
    """Where they end depends on how windows and noise are drawn."""
    graph = Graph.from_edges(34, np.array(nx.karate_club_graph().edges))
    starts = np.tile(np.arange(34, dtype=np.int32), 150)
    walks = random_walks(graph.indptr, graph.indices, starts, 20, 1.0, 1.0, 0)

    def by_gensim(seed):
        learnt = Word2Vec(
            walks.astype(str).tolist(), sg=1, vector_size=16, window=3, negative=negative,
            sample=0, epochs=1, workers=1, alpha=0.01, min_alpha=0.01, seed=seed,
        )  # fmt: skip
        rows = [learnt.wv.key_to_index[str(node)] for node in range(34)]
        return expit(learnt.wv.vectors[rows] @ learnt.syn1neg[rows].T)

    layers = np.zeros((2, 34, 16), np.float32)
    layers[0] = np.random.default_rng(0).uniform(-1 / 16, 1 / 16, (34, 16))
    noise = alias_table(np.bincount(walks.ravel()) ** 0.75)
    learn(layers, walks, 0.01, 3, negative, noise, 0)
    ours, theirs = expit(layers[0] @ layers[1].T), by_gensim(0)
    assert np.abs(ours - theirs).mean() < 1.4 * np.abs(by_gensim(1) - theirs).mean()
