"""The options that commands share, each stated once for Python and the command line alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from bench.errors import unknown
from bench.parameters import Checked, parameter


@dataclass(frozen=True)
class Reading(Checked):
    """How to read your own files."""

    columns: str | None = parameter(
        None, "The columns' roles in order, such as source,target,time; '_' skips one."
    )
    header: bool | None = parameter(None, "Whether the first row names the columns.")
    nodes: Path | None = parameter(None, "A table of nodes: an id, then a type and features.")
    test_graph: Path | None = parameter(None, "A second graph to test on, inductively.")
    directed: bool | None = parameter(
        None, "Whether links point one way. Default: relations do, unless stored both ways."
    )
    ignore_case: bool | None = parameter(
        None, "Whether ids that differ only in letter case are one node. Default: no, and warn."
    )
    separator: str | None = parameter(None, "What parts the columns: a character, tab or space.")
    comments: bool | None = parameter(None, "Whether a line that starts with # is a comment.")
    encoding: str | None = parameter(None, "The text's encoding, such as cp1252. Default: UTF-8.")
    sheet: str | None = parameter(None, "The Excel sheet that holds the links.")
    date_format: str | None = parameter(None, "How dates are written, such as %d/%m/%Y.")


@dataclass(frozen=True)
class Protocol(Checked):
    """How a dataset becomes a task. What is left unset takes the dataset's own convention."""

    task: Literal["existence", "classification"] | None = parameter(
        None, "Predict whether a link exists, or its class. Default: its class, if links have one."
    )
    targets: str | None = parameter(None, "The relations to predict, comma-separated.")
    one_vs_rest: str | None = parameter(None, "Pit this class against the rest, in balance.")
    split: str | None = parameter(None, "Train / validation / test shares, such as 75/5/20.")
    split_by: Literal["given", "pair", "node", "time"] | None = parameter(
        None, "What is held out. Default: the data's own split, or else random pairs."
    )
    hide: Literal["pair", "triple", "none"] = parameter(
        "pair", "What is removed around the link being scored. 'none' leaks its label."
    )
    negatives: Literal["given", "uniform", "degree", "hard"] | None = parameter(
        None, "How non-links are drawn. Default: the data's own, or else uniformly."
    )
    inject_negatives: bool = parameter(False, "Add the training negatives to the graph.")
    use_valid_edges: bool = parameter(False, "Add validation links to the test links' graph.")
    train_links: int | Literal["all"] | None = parameter(
        None, "How many training examples to use, negatives included, or 'all'.", low=1
    )
    test_links: int | Literal["all"] | None = parameter(
        None, "How many test examples to use, negatives included, or 'all'.", low=1
    )


@dataclass(frozen=True)
class Compute(Checked):
    """Where the work runs."""

    device: str | None = parameter(None, "cpu, cuda or cuda:N. Default: the GPU if there is one.")
    threads: int | None = parameter(None, "CPU threads in all. Default: every core.", low=1)
    workers: int | None = parameter(None, "Runs side by side. Default: one per thread.", low=1)
    scheduler: str | None = parameter(None, "The address of a Dask scheduler to run on.")


@dataclass(frozen=True)
class Options:
    """The three groups together."""

    reading: Reading = field(default_factory=Reading)
    protocol: Protocol = field(default_factory=Protocol)
    compute: Compute = field(default_factory=Compute)

    @classmethod
    def sort(cls, keywords: Mapping[str, Any]) -> "Options":
        """Deals a function's flat keywords out to their groups."""
        group_of = {option.name: group for group in GROUPS for option in fields(group)}
        dealt: dict[type, dict[str, Any]] = {group: {} for group in GROUPS}
        for name, value in keywords.items():
            if name not in group_of:
                raise unknown("option", name, group_of)
            dealt[group_of[name]][name] = value
        return cls(*(group(**given) for group, given in dealt.items()))


GROUPS = (Reading, Protocol, Compute)
