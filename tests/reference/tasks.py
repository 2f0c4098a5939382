"""Small datasets written as text, and plain sets to check tasks against."""

import numpy as np
import pandas as pd

from bench.options import Protocol
from bench.tasks.building import build_task
from bench.tasks.dataset import Dataset


def written(train, valid="", test="", *, non_links=("", "", ""), directed=None, **fields):
    """Links are 'a-b' or 'a-relation-b'. Nodes are numbered in the order of their names."""
    rows = [
        (part, link.split("-")) for part, text in enumerate((train, valid, test))
        for link in text.split()
    ]  # fmt: skip
    others = [
        (part, link.split("-")) for part, text in enumerate(non_links) for link in text.split()
    ]
    ids = pd.Index(sorted({link[end] for _, link in rows + others for end in (0, -1)}))
    names = [link[1] if len(link) == 3 else "link" for _, link in rows]
    relations, relation_names = pd.factorize(np.array(names))

    def numbered(table):
        return np.array([ids.get_indexer([link[0], link[-1]]) for _, link in table], np.int32)

    if others:
        fields |= {
            "non_links": numbered(others),
            "non_link_part": np.array([part for part, _ in others], np.int8),
        }
    return Dataset(
        "tiny",
        ids,
        numbered(rows),
        relations.astype(np.int16),
        tuple(relation_names.tolist()),
        np.full(len(relation_names), "link" not in names if directed is None else directed),
        part=np.array([part for part, _ in rows], np.int8) if valid or test else None,
        **fields,
    )


def generated(nodes=80, links=500, relations=1, directed=False, seed=0, **fields):
    """Distinct random links. With several relations, many pairs have more than one."""
    rng = np.random.default_rng(seed)
    pairs = rng.integers(nodes, size=(links, 2))
    if relations > 1:
        pairs[: links // 4] = pairs[-(links // 4) :, ::-1]
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    pairs = pairs if directed else np.sort(pairs, axis=1)
    triples = np.unique(np.c_[pairs, rng.integers(relations, size=len(pairs))], axis=0)
    made = {"part": lambda: rng.choice(3, len(triples), p=[0.7, 0.1, 0.2]).astype(np.int8)}
    made["time"] = lambda: rng.integers(2000, 2020, len(triples))
    return Dataset(
        "generated",
        pd.RangeIndex(nodes),
        triples[:, :2].astype(np.int32),
        triples[:, 2].astype(np.int16),
        tuple(f"r{relation}" for relation in range(relations)),
        np.full(relations, directed),
        **{name: made[name]() if value is True else value for name, value in fields.items()},
    )


def task_of(dataset, seed=0, **options):
    return build_task(dataset, Protocol(**options), seed)


def splits_of(task):
    return task.train, task.valid, task.test


def unordered(pairs):
    return {frozenset(pair) for pair in np.asarray(pairs).tolist()}


def pairs_of(split, label=None):
    links = split.links
    return unordered(links.pairs if label is None else links.pairs[links.labels == label])


def examples_of(split):
    return {
        (*pair, label)
        for pair, label in zip(split.links.pairs.tolist(), split.links.labels.tolist(), strict=True)
    }


def entries_of(graph):
    """(node, neighbour, type) for both ends of every edge."""
    return {
        (node, int(graph.indices[at]), int(graph.edge_type[at]))
        for node in range(graph.num_nodes)
        for at in range(graph.indptr[node], graph.indptr[node + 1])
    }


def edges_of(graph):
    return {frozenset(entry[:2]) for entry in entries_of(graph)}


def named(dataset, pairs):
    return {"-".join(sorted(dataset.node_ids[list(pair)])) for pair in pairs}
