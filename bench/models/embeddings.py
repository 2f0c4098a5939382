"""Skip-gram embeddings of random walks, and a linear classifier on pairs of them."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import orthogonal_procrustes

from bench.errors import Diverged
from bench.graph import Graph, Query
from bench.kernels.compiling import in_blocks
from bench.kernels.neighbours import are_joined
from bench.kernels.rows import empty
from bench.kernels.skip_gram import alias_table, learn
from bench.kernels.walks import random_walks
from bench.models.base import Examples, Model, State
from bench.models.classifiers import Logistic
from bench.parameters import parameter
from bench.stopwatch import timed
from bench.tasks.task import Schema

_MAX_EXAMPLES = 200_000  # plenty for a linear classifier
_BLOCK = 10_000  # steps of walks at one learning rate, as in word2vec: tiny graphs keep the first


class DeepWalk(Model):
    """Embeds in two stages, so that no link is both walked on and learnt from, and none is wasted.

    The first walks avoid the classifier's training links. The rest go on from that embedding,
    over the whole of whichever graph the model is asked about.
    """

    hidden: int = parameter(64, "The size of a node's embedding.", low=1, high=4096)
    walks: int = parameter(10, "Walks from each node, over both stages.", low=2)
    walk_length: int = parameter(40, "Nodes in a walk.", low=2, high=10_000)
    window: int = parameter(10, "The furthest context of a node in a walk.", low=1, high=10_000)
    negative: int = parameter(5, "Noise nodes for each context node.", low=1, high=100)
    lr: float = parameter(0.025, "Skip-gram's first learning rate.", low=1e-6, high=1)
    l2: float = parameter(1.0, "How strongly the classifier's weights shrink.", low=1e-6)

    folds = 10
    search_space = "deepwalk"
    inductive = False
    uses_gpu = False
    citation = "Perozzi, Al-Rfou and Skiena 2014"

    @classmethod
    def declines(cls, schema: Schema) -> str | None:
        if schema.inductive:
            return "it learns a vector for each node, and the test links are between new nodes."
        return None

    def bias(self) -> tuple[float, float]:
        """node2vec's p and q."""
        return 1.0, 1.0

    def fit(self, train: Sequence[Examples]) -> Iterator[None]:
        graph, pairs, labels = _held_out(train)
        self.first_stage = self.skip_gram(graph, self.walks - self.walks // 2)
        self.learnt_from = _embedding(self.first_stage, graph)
        features = self._features(self.learnt_from, pairs)
        self.classifier = Logistic.fit(features, labels, len(self.context.schema.classes), self.l2)
        self.embedding, self.embedded = np.zeros((0, self.hidden), np.float32), ""
        yield

    def predict(self, inputs: Query) -> np.ndarray:
        graph = inputs.graph
        if graph.fingerprint != self.embedded:
            with timed("train"):
                layers = self.skip_gram(graph, self.walks // 2, self.first_stage)
            # Further training may turn the space, so turn it back to where the classifier learnt.
            moved, known = _embedding(layers, graph), min(graph.num_nodes, len(self.learnt_from))
            self.embedding = (
                moved @ orthogonal_procrustes(moved[:known], self.learnt_from[:known])[0]
            )
            self.embedded = graph.fingerprint

        def classify(rows: slice) -> np.ndarray:
            return self.classifier.predict(self._features(self.embedding, inputs.pairs[rows]))

        return np.concatenate(in_blocks(classify, len(inputs), threads=1, size=8192))

    def state(self) -> State:
        return self.classifier._asdict() | {
            "first_stage": self.first_stage,
            "learnt_from": self.learnt_from,
            "embedding": self.embedding,
            "embedded": np.frombuffer(self.embedded.encode(), np.uint8),
        }

    def restore(self, state: State) -> None:
        self.classifier = Logistic(state["weights"], state["bias"])
        self.first_stage, self.learnt_from = state["first_stage"], state["learnt_from"]
        self.embedding, self.embedded = state["embedding"], state["embedded"].tobytes().decode()

    def skip_gram(self, graph: Graph, walks: int, start: np.ndarray | None = None) -> np.ndarray:
        """The input and output layers [2, nodes, hidden] after `walks` walks from each node."""
        random = np.random.default_rng([self.context.seed, start is not None])
        layers = empty(2 * graph.num_nodes, self.hidden).reshape(2, -1, self.hidden)
        layers[0], layers[1] = (2 * random.random(layers[0].shape, np.float32) - 1) / self.hidden, 0
        if start is not None:
            known = min(start.shape[1], graph.num_nodes)
            layers[:, :known] = start[:, :known]
        # Walks visit a node about as often as its degree says, which spares a pass to count.
        noise = alias_table(np.maximum(graph.degree, 1) ** 0.75)
        linked = np.flatnonzero(graph.degree).astype(np.int32)
        starts = np.concatenate([random.permutation(linked) for _ in range(walks)])
        simple = graph.simple

        def walk_and_learn(block: slice) -> None:
            first, second = random.integers(2**62, size=2).tolist()
            walked = random_walks(
                simple.indptr, simple.indices, starts[block], self.walk_length, *self.bias(), first
            )
            rate = np.interp(block.start, [0, len(starts)], [self.lr, self.lr / 250])
            learn(layers, walked, rate, self.window, self.negative, noise, second)

        in_blocks(walk_and_learn, len(starts), threads=1, size=_BLOCK // self.walk_length)
        if not np.isfinite(layers).all():
            raise Diverged("Skip-gram diverged. Try a lower lr.")
        return layers

    def _features(self, embedding: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        first, second = embedding[pairs[:, 0]], embedding[pairs[:, 1]]
        product = first * second
        # The cosine is the product's sum, but as a column of its own it is shrunk far less.
        cosine = 3 * product.sum(1, keepdims=True)
        ends = [np.column_stack([end, ~end.any(1)]) for end in (first, second)]
        # A class may depend on which end is which.
        return np.hstack(
            [product, cosine, *([sum(ends)] if self.context.schema.existence else ends)]
        )


class Node2vec(DeepWalk):
    """DeepWalk with walks that remember where they came from."""

    p: float = parameter(1.0, "The higher, the rarer a step straight back.", low=0.01, high=100)
    q: float = parameter(0.5, "The higher, the rarer a step further out.", low=0.01, high=100)

    search_space = "node2vec"
    citation = "Grover and Leskovec 2016"

    def bias(self) -> tuple[float, float]:
        return self.p, self.q


def _held_out(train: Sequence[Examples]) -> tuple[Graph, np.ndarray, np.ndarray]:
    """As many folds as cost the graph about a fifth of its edges, and the graph without them."""
    graph, taken = train[0].inputs.graph, [train[0]]
    floor = 0.85 * len(graph.indices)
    for index in range(1, len(train)):
        if sum(len(fold.labels) for fold in taken) >= _MAX_EXAMPLES:
            break
        query = train[index].inputs
        absent = ~are_joined(query.graph.indptr, query.graph.indices, query.pairs)
        smaller = graph.without(query.pairs[absent])
        if len(smaller.indices) < floor:
            break
        graph = smaller
        taken.append(train[index])
    pairs = np.concatenate([fold.inputs.pairs for fold in taken])
    labels = np.concatenate([fold.labels for fold in taken])
    rows = np.random.default_rng(0).permutation(len(labels))[:_MAX_EXAMPLES]
    return graph, pairs[rows], labels[rows]


def _embedding(layers: np.ndarray, graph: Graph) -> np.ndarray:
    """Unit vectors, which keep their scale as training goes on; zero for nodes never walked."""
    linked = graph.degree > 0
    vectors = np.zeros_like(layers[0])
    if linked.any():
        vectors[linked] = layers[0, linked] - layers[0, linked].mean(0)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
