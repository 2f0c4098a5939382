"""Floors: what a model must beat to have learnt anything from the shape of the graph."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from scipy import sparse

from bench.graph import Query
from bench.models.base import Examples, Model, State
from bench.models.classifiers import BoostedTrees, class_shares
from bench.models.profiles import end_profiles, node_profiles
from bench.parameters import parameter


class Majority(Model):
    """The classes' shares in training, whatever the pair."""

    folds = 0  # it never looks at the graph
    uses = frozenset()
    uses_gpu = False

    def fit(self, train: Sequence[Examples]) -> Iterator[None]:
        self.shares = class_shares(train[0].labels, len(self.context.schema.classes))
        yield

    def predict(self, inputs: Query) -> np.ndarray:
        return np.tile(self.shares, (len(inputs), 1))

    def state(self) -> State:
        return {"shares": self.shares.copy()}

    def restore(self, state: State) -> None:
        self.shares = state["shares"]


class RelationProfile(Model):
    """Boosted trees on how many edges of each type the two ends have."""

    lr: float = parameter(0.1, "The share of each tree's correction that is applied.", 0, 1)
    epochs: int = parameter(10, "Rounds of 20 trees; the best one is kept.", low=1)
    leaves: int = parameter(16, "The most leaves in a tree.", low=2, high=4096)
    l2: float = parameter(1.0, "How strongly a leaf's values shrink toward zero.", low=1e-6)

    folds = 0
    search_space = "relation-profile"
    uses_gpu = False
    uses = frozenset({"relations"})

    def prepare(self, query: Query) -> sparse.csr_array:
        """[links, 2 * edge types]: the first end's counts, then the second's."""
        return sparse.hstack(end_profiles(query, node_profiles(query.graph)), format="csr")

    def fit(self, train: Sequence[Examples]) -> Iterator[None]:
        growing = BoostedTrees.grow(
            *train[0],
            len(self.context.schema.classes),
            lr=self.lr,
            leaves=self.leaves,
            l2=self.l2,
            seed=self.context.seed,
        )
        self.trees = next(growing)
        for _ in range(self.epochs):
            self.trees = BoostedTrees.join([self.trees, *islice(growing, 20)])
            yield

    def predict(self, inputs: sparse.csr_array) -> np.ndarray:
        return self.trees.predict(inputs)

    def state(self) -> State:
        return self.trees._asdict()  # growing makes new arrays, and never changes these

    def restore(self, state: State) -> None:
        self.trees = BoostedTrees(**state)
