"""Graphs made from a seed: `demo` to try things on, and `synthetic` to test at scale."""

from itertools import combinations

import numpy as np
import pandas as pd

from bench.datasets.assembly import assemble
from bench.tasks.dataset import Dataset

# A kind of group, how people belong to one, and what two members are to each other.
_GROUPS = (
    ("firm", "works_at", "colleague"),
    ("school", "studies_at", "classmate"),
    ("street", "lives_on", "neighbour"),
    ("team", "plays_for", "teammate"),
)


def demo() -> Dataset:
    """People in small groups. What two people are to each other follows from the group they share.

    Groups of every kind have the same shape, so only a model that reads edge types can tell the
    classes apart. One label in ten is redrawn at random.
    """
    people, size, rng = 1_440, 4, np.random.default_rng(0)
    members = np.concatenate([rng.permutation(people) for _ in range(2)]).reshape(-1, size)
    kind = rng.integers(len(_GROUPS), size=len(members))
    memberships = np.column_stack([members.ravel(), people + np.arange(members.size) // size])

    couples = members[:, list(combinations(range(size), 2))]
    group, couple = np.nonzero(rng.random(couples.shape[:2]) < 0.5)
    noise = rng.integers(len(_GROUPS), size=len(group))
    ties = np.where(rng.random(len(group)) < 0.1, noise, kind[group])

    places, belongings, classes = zip(*_GROUPS, strict=True)
    node_ids = [f"person-{number}" for number in range(people)]
    node_ids += [f"{places[place]}-{number}" for number, place in enumerate(kind)]
    return assemble(
        "demo",
        pd.Index(node_ids),
        np.concatenate([couples[group, couple], memberships]),
        np.concatenate([ties, len(classes) + np.repeat(kind, size)]),
        classes + belongings,
        directed=np.repeat([False, True], len(_GROUPS)),
        protocol={"targets": ",".join(classes), "split": "70/10/20"},
    )
