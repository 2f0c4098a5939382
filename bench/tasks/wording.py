"""A recorded protocol in words."""

from collections.abc import Mapping
from typing import Any

NOT_PUBLISHED = "NOT THE PUBLISHED DATA"
LEAKY = "LEAKY"

_HIDDEN = {
    "pair": "pair hidden",
    "triple": "only the triple hidden",
    "none": "nothing hidden, so each link is in its own input",
}


def describe(protocol: Mapping[str, Any]) -> str:
    """One line to print beside a score, with any warning first."""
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
        _sampled(protocol),
    ]
    line = "; ".join(phrase for phrase in phrases if phrase)
    return f"{', '.join(warnings)}: {line}" if warnings else line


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
