"""Small classifiers that are nothing but arrays once fitted, and so are saved without pickle."""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from bench.kernels.trees import add_leaf_values


def class_shares(labels: np.ndarray, classes: int) -> np.ndarray:
    """Each class's share of the labels; a class that has none gets almost nothing."""
    counts = np.bincount(labels, minlength=classes) + 1e-3
    return counts / counts.sum()


class Histogram(NamedTuple):
    """The classes' shares within quantile bins of one number, whatever its scale."""

    edges: np.ndarray  # [bins - 1]
    shares: np.ndarray  # [bins, classes]

    @classmethod
    def fit(cls, values: np.ndarray, labels: np.ndarray, classes: int) -> "Histogram":
        bins = int(np.clip(2 * np.cbrt(len(values)), 2, 64))
        # Half the edges go by distinct values, or a mass of zeros would take them all.
        levels = np.linspace(0, 1, bins // 2 + 1)[:-1]
        edges = np.union1d(
            *(np.quantile(among, levels, method="lower") for among in (values, np.unique(values)))
        )
        counts = np.tile(10 * class_shares(labels, classes), (len(edges) + 1, 1))  # a prior
        np.add.at(counts, (np.searchsorted(edges, values), labels), 1)
        return cls(edges, counts / counts.sum(1, keepdims=True))

    def predict(self, values: np.ndarray) -> np.ndarray:
        return self.shares[np.searchsorted(self.edges, values)]


class Logistic(NamedTuple):
    """Multinomial logistic regression."""

    weights: np.ndarray  # [features, classes]
    bias: np.ndarray  # [classes]

    @classmethod
    def fit(cls, features: np.ndarray, labels: np.ndarray, classes: int, l2: float) -> "Logistic":
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        weights = np.zeros((features.shape[1], classes))
        bias = np.log(class_shares(labels, classes))
        seen = np.unique(labels)
        if len(seen) > 1:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                # Weights set the penalty, since scikit-learn's releases differ in its name.
                each = np.full(len(labels), 1 / l2)
                fitted = LogisticRegression(max_iter=200).fit(features, labels, each)
            bias[seen] = 0
            fitted_classes = seen[-len(fitted.coef_) :]  # of two, the first is the reference
            weights[:, fitted_classes], bias[fitted_classes] = fitted.coef_.T, fitted.intercept_
        return cls(weights, bias)

    def predict(self, features: np.ndarray) -> np.ndarray:
        return softmax(features @ self.weights + self.bias, axis=1)


class BoostedTrees(NamedTuple):
    """Gradient boosting on cross-entropy, with a value for every class in each leaf.

    One tree a round serves all classes, and its splits are chosen on a few random projections of
    their gradients (Iosipoi and Vakhrushev 2022). So hundreds of classes cost little more than ten.
    """

    sizes: np.ndarray  # [trees], their numbers of nodes
    children: np.ndarray  # [nodes, 2]
    feature: np.ndarray  # [nodes]
    threshold: np.ndarray  # [nodes]
    leaf_values: np.ndarray  # [nodes, classes] float32

    @classmethod
    def grow(
        cls,
        features: sparse.csr_array,
        labels: np.ndarray,
        classes: int,
        *,
        lr: float,
        leaves: int,
        l2: float,
        seed: int,
    ) -> Iterator["BoostedTrees"]:
        """Single trees without end, each correcting those before it. The first is the prior."""
        from sklearn.tree import DecisionTreeRegressor

        random = np.random.default_rng(seed)
        prior = np.log(class_shares(labels, classes), dtype=np.float32)
        tree = cls(np.array([1]), np.full((1, 2), -1), np.zeros(1, int), np.zeros(1), prior[None])
        logits = np.zeros((len(labels), classes), np.float32)
        while True:
            yield tree
            tree.add_to(logits, features)
            rows = random.choice(len(labels), min(len(labels), _ROWS_PER_TREE), replace=False)
            sample, residual = features[rows], -softmax(logits[rows], axis=1)
            curvature = -residual * (1 + residual)
            residual[np.arange(len(rows)), labels[rows]] += 1
            # Scaled so that least squares approximates a Newton step's gain, in rare classes too.
            target = residual / np.sqrt(curvature.sum(0) + l2)
            if classes > _PROJECTIONS:
                target = target @ random.standard_normal((classes, _PROJECTIONS), np.float32)
            splitter = DecisionTreeRegressor(
                max_leaf_nodes=leaves,
                min_samples_leaf=int(np.clip(len(rows) // 20, 1, 20)),
                max_features=0.3 if features.shape[1] > 20 else None,
                random_state=random.integers(2**32),
            ).fit(sample, target * np.sqrt(len(rows)))
            nodes = splitter.tree_
            members = sparse.csr_array(
                (np.ones(len(rows), np.float32), (splitter.apply(sample), np.arange(len(rows)))),
                shape=(nodes.node_count, len(rows)),
            )
            step = lr * np.clip(members @ residual / (members @ curvature + l2), -5, 5)
            children = np.column_stack([nodes.children_left, nodes.children_right])
            size = np.array([nodes.node_count])
            tree = cls(size, children, nodes.feature.copy(), nodes.threshold.copy(), step)

    @classmethod
    def join(cls, parts: list["BoostedTrees"]) -> "BoostedTrees":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def add_to(self, logits: np.ndarray, features: sparse.csr_array) -> None:
        rows = (features.indptr, features.indices, features.data, features.shape[1])
        add_leaf_values(logits, *rows, np.cumsum(self.sizes) - self.sizes, *self[1:])

    def predict(self, features: sparse.csr_array) -> np.ndarray:
        logits = np.zeros((features.shape[0], self.leaf_values.shape[1]), np.float32)
        self.add_to(logits, features)
        return softmax(logits.astype(np.float64), axis=1)


_ROWS_PER_TREE = 20_000
_PROJECTIONS = 8
