"""A recorded protocol in words."""

from collections.abc import Mapping
from typing import Any

NOT_PUBLISHED = "NOT THE PUBLISHED DATA"
LEAKY = "LEAKY"
UNPUBLISHED = " (not the published data)"  # ends the name of such a dataset

_HIDDEN = {
    "pair": "pair hidden",
    "triple": "only the triple hidden",
    "none": "nothing hidden, so each link is in its own input",
}


def describe(protocol: Mapping[str, Any], *, counts: bool = True) -> str:
    """One line to print beside a score, with any warning first.

    `counts` says how many links were sampled, for where `link_counts` is not shown.
    """
    get = protocol.get
    warnings = [LEAKY] * bool(get("leaky")) + [NOT_PUBLISHED] * (not get("published", True))
    phrases = [
        _task(protocol),
        _split(protocol),
        get("valid_from_train") and "validation links borrowed from training",
        get("test_graph") and f"tested on the graph {get('test_graph')}",
        _HIDDEN.get(get("hide", "")),
        _negatives(protocol),
        get("inject_negatives") and "training negatives injected",
        get("use_valid_edges") and "validation edges used for the test",
        counts and _sampled(protocol),
    ]
    line = "; ".join(phrase for phrase in phrases if phrase)
    return f"{', '.join(warnings)}: {line}" if warnings else line


def link_counts(protocol: Mapping[str, Any], links: Mapping[str, int]) -> str:
    """Each split's examples, and whether they are a sample of what it has."""
    names = {"train": "training", "valid": "validation", "test": "test"}
    sampled = [part for part in names if protocol.get(f"{part}_links", "all") != "all"]
    text = ", ".join(
        f"{links[part]:,} {name}" + " (sampled)" * (part in sampled) for part, name in names.items()
    )
    return text + "; classes evenly" * bool(sampled and protocol.get("balance"))


def plain_name(dataset: str) -> str:
    """A dataset's name for above its protocol, which gives the warning."""
    return dataset.removesuffix(UNPUBLISHED)


def _task(protocol: Mapping[str, Any]) -> str:
    task, targets = protocol.get("task", ""), protocol.get("targets")
    if targets:
        task += f" of {', '.join(targets) if len(targets) <= 3 else f'{len(targets)} relations'}"
    if protocol.get("one_vs_rest") is not None:
        task += f", {protocol['one_vs_rest']} against the rest"
    return task


def _split(protocol: Mapping[str, Any]) -> str:
    by = protocol.get("split_by")
    if by in ("given", None):
        return "given split" if by else ""
    unit = "triple" if by == "pair" and protocol.get("hide") == "triple" else by
    return f"{protocol.get('split')} split by {unit}"


def _negatives(protocol: Mapping[str, Any]) -> str:
    if not (way := protocol.get("negatives")):
        return ""
    text = f"{'degree-matched' if way == 'degree' else way} negatives"
    if lacking := protocol.get("uniform_for"):
        return f"{text} (uniform for {' and '.join(lacking)})"
    return f"{text} between the two sides" if protocol.get("two_sided") and way != "given" else text


def _sampled(protocol: Mapping[str, Any]) -> str:
    counts = [protocol.get(f"{part}_links", "all") for part in ("train", "valid", "test")]
    if set(counts) == {"all"}:
        return ""
    sizes = " / ".join(count if count == "all" else f"{count:,}" for count in counts)
    return f"{sizes} links{', classes evenly' if protocol.get('balance') else ''}"
