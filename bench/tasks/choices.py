"""A protocol with nothing left unset: the user's word, then the dataset's, then the default."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from bench.errors import UserError, unknown
from bench.options import Protocol
from bench.tasks.dataset import TRAIN, Dataset

DEFAULT_SPLIT = "85/5/10"

Shares = tuple[float, ...]


@dataclass(frozen=True)
class Choices:
    """`Protocol`'s fields as resolved, and two that only a dataset can set."""

    task: str
    targets: tuple[str, ...]
    one_vs_rest: str | None
    split: str
    split_by: str
    hide: str
    negatives: str | None  # None in classification
    inject_negatives: bool
    use_valid_edges: bool
    train_links: int | None  # None for all of them
    valid_links: int | None
    test_links: int | None
    balance: bool  # a sample takes each class in turn

    @property
    def existence(self) -> bool:
        return self.task == "existence"

    @property
    def by_triple(self) -> bool:
        return self.hide == "triple"

    @property
    def shares(self) -> Shares:
        return parse_shares(self.split)

    @property
    def limits(self) -> tuple[int | None, ...]:
        return self.train_links, self.valid_links, self.test_links

    @property
    def classes(self) -> tuple[str, ...]:
        if self.existence:
            return "non-link", "link"
        if self.one_vs_rest is not None:
            return f"not {self.one_vs_rest}", self.one_vs_rest
        return self.targets

    def is_target(self, dataset: Dataset) -> np.ndarray:
        """Marks the links whose relation is to be predicted."""
        return np.isin(dataset.relation_names, self.targets)[dataset.relations]

    def label_of(self, dataset: Dataset) -> np.ndarray:
        """Each target relation's label."""
        names = np.array(dataset.relation_names)
        if self.existence:
            return np.ones(len(names), np.int64)
        if self.one_vs_rest is not None:
            return (names == self.one_vs_rest).astype(np.int64)
        return np.cumsum(np.isin(names, self.targets)) - 1


def resolve(dataset: Dataset, protocol: Protocol) -> Choices:
    """Settles every choice, and refuses those that contradict each other or the data."""
    for name in dataset.protocol:
        if name not in Choices.__dataclass_fields__:
            raise unknown("protocol field", name, Choices.__dataclass_fields__)
    stated = {key: value for key, value in asdict(protocol).items() if value not in (None, False)}
    asked = {**dataset.protocol, **stated}

    targets = _targets(dataset, asked.get("targets"))
    task = _task(dataset, protocol, targets)
    split_by = _split_by(dataset, protocol)
    existence = task == "existence"
    one_vs_rest = None if existence else asked.get("one_vs_rest")
    if one_vs_rest is not None and one_vs_rest not in targets:
        raise unknown("class", one_vs_rest, targets)
    split = "/".join(f"{100 * part:g}" for part in parse_shares(asked.get("split", DEFAULT_SPLIT)))

    train_links, valid_links, test_links = (
        None if (count := asked.get(f"{part}_links")) == "all" else count
        for part in ("train", "valid", "test")
    )
    if protocol.test_links == "all":
        valid_links = None
    elif test_links:
        valid_links = min(valid_links or test_links, test_links)
    if 1 in (train_links, test_links):
        raise UserError("--train-links and --test-links must be at least 2, for two classes.")

    return Choices(
        task=task,
        targets=targets,
        one_vs_rest=one_vs_rest,
        split=split,
        split_by=split_by,
        hide=protocol.hide,  # a dataset can't talk its users into a leak
        negatives=_negatives(dataset, asked.get("negatives"), split_by) if existence else None,
        inject_negatives=existence and asked.get("inject_negatives", False),
        use_valid_edges=asked.get("use_valid_edges", False),
        train_links=train_links,
        valid_links=valid_links,
        test_links=test_links,
        balance=not existence and (one_vs_rest is not None or bool(asked.get("balance"))),
    )


def parse_shares(text: str) -> Shares:
    """'75/5/20' or '0.75/0.05/0.2' as three fractions."""
    try:
        shares = [float(share) for share in text.split("/")]
    except ValueError:
        shares = []
    if len(shares) != 3 or not all(share > 0 for share in shares):
        raise UserError(
            f"--split takes three positive shares, such as 75/5/20, not {text!r}. Choices need "
            "validation links: for 90/10, use --split 85/5/10 --use-valid-edges."
        )
    total = sum(shares)
    if not any(math.isclose(total, whole, rel_tol=1e-4) for whole in (1, 10, 100)):
        raise UserError(f"The shares in --split {text} add up to {total:g}, not 100.")
    return tuple(share / total for share in shares)


def has_own_split(dataset: Dataset) -> bool:
    return dataset.part is not None and bool(dataset.part.any())


def _targets(dataset: Dataset, asked: str | Sequence[str] | None) -> tuple[str, ...]:
    """The relations to predict, in the dataset's order."""
    names = dataset.relation_names
    if asked is None:
        return names
    if isinstance(asked, str):
        asked = [asked] if asked in names else [name.strip() for name in asked.split(",")]
    for name in asked:
        if name not in names:
            raise unknown("relation", name, names)
    return tuple(name for name in names if name in asked)


def _task(dataset: Dataset, protocol: Protocol, targets: tuple[str, ...]) -> str:
    for_existence = "--negatives" if protocol.negatives else None
    for_existence = "--inject-negatives" if protocol.inject_negatives else for_existence
    if protocol.task:
        task = protocol.task
    elif protocol.one_vs_rest is not None:
        task = "classification"
    elif len(targets) == 1:
        task = "existence"
    else:
        usual = "classification" if dataset.non_links is None else "existence"
        task = dataset.protocol.get("task", usual)

    if task == "existence" and protocol.one_vs_rest is not None:
        raise UserError("--one-vs-rest compares classes, so it can't go with --task existence.")
    if task == "classification" and len(targets) < 2:
        raise UserError(
            f"Classification needs two relations to tell apart, and {dataset.name} has only "
            f"'{targets[0]}' to predict. Use --task existence."
        )
    if task == "classification" and for_existence:
        raise UserError(
            f"Classification has no negatives. For {for_existence}, add --task existence."
        )
    return task


def _split_by(dataset: Dataset, protocol: Protocol) -> str:
    usual = dataset.protocol.get("split_by") or ("given" if has_own_split(dataset) else "pair")
    if usual == "given" and (protocol.split or not has_own_split(dataset)):
        usual = "pair"
    split_by = protocol.split_by or usual
    if split_by == "given" and not has_own_split(dataset):
        raise UserError(f"{dataset.name} has no split of its own. Use --split-by pair.")
    if split_by == "given" and protocol.split:
        raise UserError("--split draws a new split, so it can't go with --split-by given.")
    if split_by == "time" and dataset.time is None:
        raise UserError(
            f"{dataset.name} has no times to split by. In a file, name the column with --columns."
        )
    return split_by


def _negatives(dataset: Dataset, asked: Any, split_by: str) -> str:
    supplied = any(
        data is not None and data.non_links is not None and len(data.non_links) > 0
        for data in (dataset, dataset.test_dataset)
    )
    if asked == "given" and not supplied:
        raise UserError(f"{dataset.name} supplies no negatives. Use --negatives uniform.")
    # Negatives made only for the data's own held-out links are too few for another split.
    parts = dataset.non_link_part
    fitting = split_by == "given" or parts is None or TRAIN in parts
    return asked or ("given" if supplied and fitting else "uniform")
