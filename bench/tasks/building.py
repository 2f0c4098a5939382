"""(dataset, protocol, seed) -> Task."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from bench.errors import UserError
from bench.graph import Graph, pair_keys
from bench.options import Protocol
from bench.progress import waiting
from bench.tasks import hiding
from bench.tasks.choices import Choices, resolve
from bench.tasks.dataset import PART_NAMES, TEST, TRAIN, VALID, Dataset
from bench.tasks.examples import Examples
from bench.tasks.graphs import graph_of
from bench.tasks.keys import among, take
from bench.tasks.negatives import HARD_PER_LINK
from bench.tasks.scaling import fit_scaling, rescaled
from bench.tasks.splitting import UNUSED, Parts, split
from bench.tasks.task import Schema, Split, Task

SPLITS = (TRAIN, VALID, TEST)
REDRAWS = 30  # of a small dataset's split, until each part has something to tell apart
SMALL = 100_000  # links


def known_graph(dataset: Dataset) -> Graph:
    """Every link of every split: the graph on which to predict new ones."""
    return graph_of(dataset, dataset.pairs, dataset.relations)


@waiting("Splitting the links and drawing examples")
def build_task(dataset: Dataset, protocol: Protocol, seed: int) -> Task:
    """The seed draws whatever the data doesn't supply: the split, the samples, the negatives."""
    seed, choices = int(seed), resolve(dataset, protocol)
    scaling = fit_scaling(dataset.features)
    dataset = rescaled(dataset, scaling)
    other = dataset.test_dataset
    # Training comes last, so that its size can't change the negatives of the others.
    if other is None:
        examples = _examples(dataset, choices, (VALID, TEST, TRAIN), seed)
        splits = _splits(examples, (VALID, TEST, TRAIN))
    else:
        tested = _test_graph_examples(other, dataset, choices, seed)
        examples = _examples(dataset, choices, (VALID, TRAIN), seed, _tested_on(dataset, tested))
        splits = _splits(examples, (VALID, TRAIN)) | _splits(tested, (TEST,))

    graph, record = splits[TRAIN].graph, _record(examples, splits)
    schema = Schema(
        classes=choices.classes,
        existence=choices.existence,
        num_nodes=dataset.num_nodes,
        num_edge_types=graph.num_edge_types,
        num_edge_attributes=int(graph.edge_attribute.max()) + 1,
        num_node_types=_num_node_types(dataset),
        num_features=_num_features(dataset),
        train_links=len(splits[TRAIN].links),
        inductive=other is not None or choices.split_by == "node",
        random_negatives=choices.negatives in ("uniform", "degree")
        or PART_NAMES[TRAIN] in record["uniform_for"],
        feature_scaling=scaling,
    )
    train, valid, test = (splits[part] for part in SPLITS)
    return Task(dataset.name, schema, record, train, valid, test, dataset.params, examples.kind)


def _examples(
    dataset: Dataset,
    choices: Choices,
    wanted: tuple[int, ...],
    seed: int,
    unused: np.ndarray | None = None,
) -> Examples:
    """The examples of a split in which every wanted part can be scored."""
    _, valid, test = choices.shares
    valid, test = valid * (VALID in wanted), test * (TEST in wanted)
    shares = (1 - valid - test, valid, test)
    target, label_of = choices.is_target(dataset), choices.label_of(dataset)

    def fault(parts: Parts) -> str | None:
        for part in wanted:
            counts = np.bincount(dataset.relations[target & (parts.link == part)])
            if not counts.any():
                return f"no {PART_NAMES[part]} links"
            if not choices.existence and np.ptp(label_of[np.flatnonzero(counts)]) == 0:
                return f"{PART_NAMES[part]} links of one class only"
        return None

    for redraw in range(REDRAWS if target.sum() < SMALL else 1):
        drawn = split(dataset, choices, shares, seed + (redraw << 64))
        parts = hiding.withhold(dataset, choices, drawn, wanted)
        if unused is not None:
            parts = replace(parts, link=np.where(unused, np.int8(UNUSED), parts.link))
        if (problem := fault(parts)) is None:
            return Examples(dataset, choices, parts, seed)
    if fault(drawn) is None:
        advice = "The others lie on held-out pairs, which are hidden: see `bench info`."
    elif choices.split_by == "given":
        advice = "Mend its split, or draw a new one with --split-by pair."
    else:
        advice = "It needs more links, or other shares in --split."
    links = f"{target.sum():,} link{'s' if target.sum() != 1 else ''}"
    raise UserError(f"{dataset.name}: splitting {links} to predict leaves {problem}. {advice}")


def _splits(examples: Examples, wanted: tuple[int, ...]) -> dict[int, Split]:
    dataset, choices = examples.dataset, examples.choices
    visible = {part: hiding.visible(choices, examples.parts, part) for part in wanted}

    def graphs(added: np.ndarray, posing_as: np.ndarray) -> dict[int, Graph]:
        """Each split's graph with some edges added; equal graphs are one object."""
        built: dict[int, Graph] = {}
        for part, shown in visible.items():
            if same := [built[other] for other in built if np.array_equal(visible[other], shown)]:
                built[part] = same[0]
            else:
                pairs = np.concatenate([take(dataset.pairs, shown), added])
                built[part] = graph_of(dataset, pairs, np.r_[dataset.relations[shown], posing_as])
        return built

    graph = graphs(dataset.pairs[:0], dataset.relations[:0])
    drawn = {part: examples.draw(part, graph[part]) for part in wanted}
    if choices.inject_negatives and TRAIN in wanted:
        links, relations = drawn[TRAIN]
        graph = graphs(links.pairs[links.labels == 0], relations[links.labels == 0])
    for part, (links, _) in drawn.items():
        if not len(links) or np.ptp(links.labels) == 0:
            raise UserError(f"{dataset.name}: the {PART_NAMES[part]} links hold one class only.")
    return {
        part: Split(graph[part], links, hiding.hidden(choices, part, relations))
        for part, (links, relations) in drawn.items()
    }


def _test_graph_examples(other: Dataset, dataset: Dataset, choices: Choices, seed: int) -> Examples:
    """A second graph is tested on its own test links, or else on some that are held out."""
    for what, ours, theirs in (
        ("relations", dataset.relation_names, other.relation_names),
        ("directions", dataset.directed.tolist(), other.directed.tolist()),
        ("node types", dataset.node_type_names, other.node_type_names),
        ("node features", _num_features(dataset), _num_features(other)),
    ):
        if ours != theirs:
            raise UserError(f"The test graph must have the same {what} as {dataset.name}.")
    if choices.inject_negatives:
        raise UserError("--inject-negatives can't reach a test graph, which has no training.")
    other = replace(other, relation_attribute=dataset.relation_attribute)
    given = other.part is not None and TEST in other.part
    choices = replace(choices, split_by="given" if given else "pair")
    return _examples(other, choices, (TEST,), seed)


def _tested_on(dataset: Dataset, tested: Examples) -> np.ndarray:
    """Marks the links whose two ids are a test pair of the second graph."""
    other = tested.dataset
    same_node = dataset.node_ids.astype(str).get_indexer(other.node_ids.astype(str))
    pairs = same_node[take(other.pairs, tested.target & (tested.parts.link == TEST))]
    return among(pair_keys(dataset.pairs), pair_keys(pairs[(pairs >= 0).all(1)]))


def _num_features(dataset: Dataset) -> int:
    return 0 if dataset.features is None else dataset.features.shape[1]


def _num_node_types(dataset: Dataset) -> int:
    if dataset.node_type is None:
        return 0
    return max(len(dataset.node_type_names), int(dataset.node_type.max()) + 1)


def _record(examples: Examples, splits: dict[int, Split]) -> dict[str, Any]:
    """Every choice, as JSON values."""
    dataset, choices = examples.dataset, examples.choices
    record = asdict(choices)
    for part, name in enumerate(("train_links", "valid_links", "test_links")):
        links, limit = splits[part].links, choices.limits[part]
        slack = 0 if links.groups is None else HARD_PER_LINK  # groups come whole
        record[name] = len(links) if limit and len(links) + slack >= limit else "all"

    supplied = set(examples.parts.non_link.tolist() if choices.negatives == "given" else SPLITS)
    if (other := dataset.test_dataset) is not None and choices.negatives == "given":
        supplied = supplied - {TEST} if other.non_links is None else supplied | {TEST}
    return record | {
        "targets": None if choices.targets == dataset.relation_names else list(choices.targets),
        "split": None if choices.split_by == "given" else choices.split,
        "valid_from_train": examples.parts.valid_from_train,
        "uniform_for": [PART_NAMES[part] for part in SPLITS if part not in supplied],
        "two_sided": examples.two_sided,
        "test_graph": None if other is None else other.name,
        "published": dataset.published,
        "leaky": choices.hide == "none",
    }
