"""`bench.info`: what a dataset holds, what was dropped from it, and where it leaks."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from tabulate import tabulate

from bench.datasets import load_dataset
from bench.errors import UserError
from bench.options import Options, Protocol
from bench.tasks.audit import Audit, audit, links_sharing_a_pair
from bench.tasks.building import build_task, known_graph
from bench.tasks.choices import has_own_split, resolve
from bench.tasks.dataset import Dataset
from bench.tasks.wording import describe, link_counts

LARGEST_TASK = 5_000_000  # links to predict; beyond that, only a sampled task is built
MOST_ROWS = 30  # in a table for people; the JSON has them all
SPLITS = ("train", "valid", "test")


@dataclass(frozen=True)
class Info:
    """A dataset in figures."""

    dataset: str
    published: bool
    nodes: int
    edges: int  # distinct links, over all splits
    relations: int
    features: int
    node_types: dict[str, int]
    relation_links: dict[str, int]
    directed: list[str]
    targets: list[str]
    degrees: dict[str, float]
    parts: dict[str, int] | None  # the links of the data's own split
    non_links: int
    times: list[float] | None  # the first and the last
    dropped: dict[str, int]
    links_sharing_a_pair: int
    audit: Audit | None
    test_graph: "Info | None"
    task: dict[str, Any] | None  # its protocol and links, or the problem that rules it out

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        sizes = _table(self._sizes())
        sections = [self.dataset, sizes, self._relations(), self._leaks(), self._task()]
        if self.test_graph:
            sections.append(f"Test graph: {self.test_graph}")
        return "\n\n".join(section for section in sections if section)

    __repr__ = __str__

    def _sizes(self) -> list[tuple[str, Any]]:
        return [
            ("Nodes", f"{self.nodes:,}"),
            ("Node types", _counted(self.node_types)),
            ("Features", self.features and f"{self.features:,}"),
            ("Links", f"{self.edges:,}"),
            ("Relations", f"{self.relations:,} ({len(self.directed):,} directed)"),
            ("Own split", _counted(self.parts or {})),
            ("Own negatives", self.non_links and f"{self.non_links:,}"),
            ("Times", self.times and "{:.15g} to {:.15g}".format(*self.times)),
            ("Degrees", _degrees(self.degrees)),
            ("Dropped", _counted(self.dropped) or "nothing"),
        ]

    def _relations(self) -> str:
        if self.relations == 1:
            return ""
        targets = set(self.targets)
        total = sum(self.relation_links[name] for name in targets)
        ranked = sorted(self.relation_links.items(), key=lambda r: (r[0] not in targets, -r[1]))
        rows = [
            (name, f"{count:,}", f"{count / max(total, 1):.1%}" if name in targets else "")
            for name, count in ranked[:MOST_ROWS]
        ]
        table = tabulate(
            rows,
            ("Relation", "Links", "Of those to predict"),
            disable_numparse=True,
            colalign=("left", "right", "right"),
        )
        return table + f"\nand {len(ranked) - len(rows):,} more" * (len(ranked) > len(rows))

    def _leaks(self) -> str:
        lines = [f"{_share(self.links_sharing_a_pair, self.edges, 'links')} share their pair."]
        if (found := self.audit) is None:
            lines.append("No test links are given. Splits drawn here keep a pair's links together.")
        else:
            lines += _audit_lines(found)
        if repeats := self.dropped.get("repeats across splits"):
            lines.append(f"{repeats:,} links were given in two splits, and are kept in the later.")
        return "\n  ".join(["Leak audit", *lines])

    def _task(self) -> str:
        if self.task is None:
            return ""
        if "problem" in self.task:
            return f"No task: {self.task['problem']}"
        rows = [
            ("Task", describe(self.task["protocol"], counts=False)),
            ("Examples", link_counts(self.task["protocol"], self.task["links"])),
        ]
        return _table(rows)


def info(dataset: Any, **options: Any) -> Info:
    """Describes and audits a dataset, and the task that seed 0 makes of it, if there is one.

    `options` are the fields of `Reading` and `Protocol` in `bench.options`.
    """
    chosen = Options.sort(options)
    data = load_dataset(dataset, chosen.reading)
    targets = list(resolve(data, chosen.protocol).targets)
    return _describe(data, targets, _task(data, chosen.protocol))


def _task(dataset: Dataset, protocol: Protocol) -> dict[str, Any] | None:
    choices = resolve(dataset, protocol)
    if None in choices.limits and choices.is_target(dataset).sum() > LARGEST_TASK:
        return None
    try:
        task = build_task(dataset, protocol, 0)
    except UserError as error:
        return {"problem": str(error)}
    return {"protocol": task.protocol, "classes": list(task.schema.classes), "links": task.sizes}


def _describe(dataset: Dataset, targets: list[str], task: dict[str, Any] | None) -> Info:
    names, other, time = dataset.relation_names, dataset.test_dataset, dataset.time
    edges, sharing = links_sharing_a_pair(dataset)
    degree = known_graph(dataset).degree if dataset.num_nodes else np.zeros(1)
    return Info(
        dataset=dataset.name,
        published=dataset.published,
        nodes=dataset.num_nodes,
        edges=edges,
        relations=len(names),
        features=0 if dataset.features is None else dataset.features.shape[1],
        node_types=_tally(dataset.node_type, dataset.node_type_names),
        relation_links=_tally(dataset.relations, names),
        directed=[names[relation] for relation in np.flatnonzero(dataset.directed)],
        targets=targets,
        degrees={
            "mean": float(degree.mean()),
            "median": float(np.median(degree)),
            "max": int(degree.max()),
            "isolated": dataset.num_nodes - int(np.count_nonzero(degree)),
        },
        parts=_tally(dataset.part, SPLITS) if has_own_split(dataset) else None,
        non_links=0 if dataset.non_links is None else len(dataset.non_links),
        times=[float(time.min()), float(time.max())] if time is not None and len(time) else None,
        dropped={reason: int(count) for reason, count in dataset.dropped.items()},
        links_sharing_a_pair=sharing,
        audit=audit(dataset),
        test_graph=None if other is None else _describe(other, targets, None),
        task=task,
    )


def _audit_lines(found: Audit) -> list[str]:
    def pairs(count: int) -> str:
        return _share(count, found.test_links, "test pairs")

    def links(count: int) -> str:
        return _share(count, found.test_links, "test links")

    dropped = _share(found.training_links_on_held_out_pairs, found.training_links, "training links")
    return [
        f"{pairs(found.test_pairs_joined_in_training)} are joined in training.",
        *(
            f"  {clue.links:,} of {clue.of:,} {clue.test_relation} links, by "
            f"{clue.training_relation}{' the other way' * clue.reversed}"
            for clue in found.clues
        ),
        f"{pairs(found.test_pairs_joined_in_validation)} are joined in validation.",
        f"{links(found.test_links_repeated)} repeat an earlier link.",
        f"{links(found.test_links_with_unseen_node)} touch a node with no training link.",
        f"{dropped} lie on a held-out pair. --hide pair, the default, drops them.",
    ]


def _tally(codes: np.ndarray | None, names: tuple[str, ...]) -> dict[str, int]:
    if codes is None:
        return {}
    return dict(zip(names, np.bincount(codes, minlength=len(names)).tolist(), strict=False))


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def _degrees(degrees: dict[str, float]) -> str:
    text = "mean {mean:,.1f}, median {median:,g}, largest {max:,}".format(**degrees)
    return text + f"; {degrees['isolated']:,} nodes have no link" * bool(degrees["isolated"])


def _share(count: int, total: int, what: str) -> str:
    return f"{count:,} of {total:,} {what} ({count / max(total, 1):.1%})"


def _table(rows: list[tuple[str, Any]]) -> str:
    shown = [(f"{name}:", value) for name, value in rows if value]
    return tabulate(shown, tablefmt="plain", disable_numparse=True)
