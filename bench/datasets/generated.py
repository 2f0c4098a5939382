"""Graphs made from a seed: `demo` to try things on, and `synthetic` to test at scale."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import combinations

import numpy as np
import pandas as pd
import psutil

from bench.cache import Blocks
from bench.datasets.assembly import assemble
from bench.datasets.caching import cached_dataset
from bench.errors import UserError, unknown
from bench.graph import pair_keys
from bench.parameters import Checked, field_types, parameter
from bench.tasks.dataset import Dataset
from bench.tasks.keys import among_sorted, distinct

# A kind of group, how people belong to one, and what two members are to each other.
_GROUPS = (
    ("firm", "works_at", "colleague"),
    ("school", "studies_at", "classmate"),
    ("street", "lives_on", "neighbour"),
    ("team", "plays_for", "teammate"),
)

_BLOCK = 1 << 22  # numbers drawn at a time
_HUB_SHARE = 0.2
_TOPICS = 256
_BYTES_PER_EDGE, _BYTES_PER_NODE = 40, 24  # at the peak of generating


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


@dataclass(frozen=True)
class _Size(Checked):
    nodes: int = parameter(10_000, "How many nodes.", low=8, high=10**9)
    edges: int | None = parameter(None, "How many distinct links. Default: 5 a node.", low=1)
    features: int = parameter(16, "Numbers for each node.", low=0, high=10_000)
    seed: int = parameter(0, "Decides the graph.", low=0, high=2**32 - 1)


def synthetic(settings: str = "") -> Dataset:
    """Small dense communities, joined through hubs. Features tell of a node's community."""
    given = dict(item.strip().partition("=")[::2] for item in settings.split(",") if item.strip())
    for name in given.keys() - field_types(_Size):
        raise unknown("setting of synthetic", name, field_types(_Size))
    size = _Size(**given)  # type: ignore[arg-type]
    most = size.nodes * (size.nodes - 1) // 4
    nodes, edges = size.nodes, size.edges or min(5 * size.nodes, most)
    if edges > most:
        raise UserError(f"synthetic joins at most half of all pairs: {most:,} of {nodes:,} nodes.")
    needed = edges * _BYTES_PER_EDGE + nodes * _BYTES_PER_NODE
    if needed > (memory := psutil.virtual_memory().total):
        raise UserError(
            f"synthetic needs {needed / 1e9:,.0f} GB of memory at this size; "
            f"there are {memory / 1e9:,.0f}."
        )
    resolved = asdict(size) | {"edges": edges}
    name = "synthetic:" + ",".join(f"{key}={value}" for key, value in resolved.items())
    return cached_dataset([], name, lambda: _generate(name, **resolved))


def _generate(name: str, nodes: int, edges: int, features: int, seed: int) -> Dataset:
    rng = np.random.default_rng(seed)
    # Communities are runs of places. Nodes are dealt to places at random, so that neighbours lie
    # as far apart in memory as a real graph's do.
    community = min(nodes, max(8, math.ceil(4 * edges / nodes)))
    occupant = rng.permutation(nodes).astype(np.int32)

    def draw(count: int) -> np.ndarray:
        place = rng.integers(nodes, size=count)
        near = (place - place % community + rng.integers(community, size=count)) % nodes
        hub = (nodes * rng.random(count) ** 3).astype(np.int32)  # degrees follow a power law
        other = np.where(rng.random(count) < _HUB_SHARE, hub, occupant[near])
        pairs = np.column_stack([occupant[place], other])
        return pair_keys(pairs[pairs[:, 0] != other])

    keys = np.empty(0, np.int64)
    while missing := edges - len(keys):
        count = missing + edges // 16 + 16  # spares, or the last few would take many rounds
        new = np.concatenate([draw(min(_BLOCK, count - at)) for at in range(0, count, _BLOCK)])
        new = distinct(new)
        new = new[~among_sorted(new, keys)]
        keys = np.concatenate([keys, rng.permutation(new)[:missing] if len(new) > missing else new])
        keys.sort()
    pairs = np.empty((edges, 2), np.int32)
    np.divmod(keys, 1 << 32, out=(pairs[:, 0], pairs[:, 1]), casting="unsafe")

    topic = np.empty(nodes, np.uint8)
    topic[occupant] = np.arange(nodes) // community % _TOPICS

    def rows() -> Iterator[np.ndarray]:
        rng = np.random.default_rng([seed, 1])
        centres = rng.standard_normal((_TOPICS, features), np.float32)
        for block in np.array_split(topic, 1 + nodes * features // _BLOCK):
            yield centres[block] + rng.standard_normal((len(block), features), np.float32)

    return Dataset(
        name, pd.RangeIndex(nodes), pairs, np.zeros(edges, np.int16), ("link",), np.zeros(1, bool),
        # The cache turns the blocks into an array.
        features=Blocks((nodes, features), np.dtype(np.float32), rows) if features else None,  # type: ignore[arg-type]
        protocol={
            "split": "75/5/20", "train_links": 100_000, "valid_links": 10_000, "test_links": 20_000
        },
    )  # fmt: skip
