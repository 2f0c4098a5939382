"""Scores to metrics. They equal scikit-learn's and OGB's, and are quick enough for every epoch."""

import numpy as np

from bench.errors import Diverged
from bench.graph import Links

SHARED_HITS = (20, 50, 100)  # a link against all of its split's negatives
OWN_HITS = (1, 3, 10)  # a link against its own negatives, or a class against the others


def evaluate(scores: np.ndarray, links: Links, threshold: float | None = None) -> dict[str, float]:
    """Every metric that is defined, for existence scores [m] or class scores [m, classes].

    A pair counts as a predicted link if its score reaches `threshold`. Without one, existence
    scores are only ranked.
    """
    if not np.isfinite(scores).all():
        raise Diverged("The model returned scores that are not finite.")
    if scores.ndim == 2:
        return _classification(scores, links)
    true = links.labels == 1
    found = _separation(scores, true)
    if threshold is not None:
        predicted = scores >= threshold
        f1, precision = _f1_and_precision(predicted, true)
        found |= {"f1": f1, "accuracy": float(np.mean(predicted == true)), "precision": precision}
    if true.all() or not true.any():
        return found
    return found | ranking(scores, links, SHARED_HITS if links.groups is None else OWN_HITS)


def best_threshold(scores: np.ndarray, labels: np.ndarray) -> float:
    """The threshold with the best F1, midway between the scores on either side of it."""
    values, positives, totals = _levels(scores, labels == 1)
    found = np.cumsum(positives)
    best = int(np.argmax(found / (np.cumsum(totals) + found[-1])))
    lowest_in, highest_out = values[best], values[min(best + 1, len(values) - 1)]
    midway = lowest_in / 2 + highest_out / 2
    return float(midway if highest_out < midway <= lowest_in else lowest_in)


def ranking(scores: np.ndarray, links: Links, cutoffs: tuple[int, ...]) -> dict[str, float]:
    """MRR and Hits@K of each link among the negatives of its group, or else among all."""
    true = links.labels == 1
    groups = np.zeros(len(scores), np.int64) if links.groups is None else links.groups
    floor = groups.astype(np.int64) * len(scores)
    keys = floor + np.unique(scores, return_inverse=True)[1]  # sorts by group, then by score
    rivals = np.sort(keys[~true])
    start, end = (np.searchsorted(rivals, floor[true] + above) for above in (0, len(scores)))
    ahead = end - np.searchsorted(rivals, keys[true], "right")
    level_or_ahead = end - np.searchsorted(rivals, keys[true])
    return _ranks(ahead, level_or_ahead, int(np.min(end - start)), cutoffs)


def _ranks(
    ahead: np.ndarray, level_or_ahead: np.ndarray, rivals: int, cutoffs: tuple[int, ...]
) -> dict[str, float]:
    """As in OGB, a tie shares its ranks in MRR, and is a miss in Hits@K."""
    hits = {f"hits@{k}": float(np.mean(level_or_ahead < k)) for k in cutoffs if k <= rivals}
    return {"mrr": float(np.mean(1 / (1 + (ahead + level_or_ahead) / 2))), **hits}


def _classification(scores: np.ndarray, links: Links) -> dict[str, float]:
    """Macro averages over the classes that occur; accuracy and ranks are filtered."""
    labels, rows = links.labels, np.arange(len(links))
    predicted = scores.argmax(1)
    by_class = []
    for label in np.unique(labels):
        true = labels == label
        f1, precision = _f1_and_precision(predicted == label, true)
        by_class.append(_separation(scores[:, label], true) | {"f1": f1, "precision": precision})
    found = {name: float(np.mean([one[name] for one in by_class])) for name in by_class[0]}

    own = scores[rows, labels]
    competing = scores.astype(np.float64)
    if links.also_true is not None:
        competing[links.also_true] = -np.inf
        competing[rows, labels] = own
    found["accuracy"] = float(np.mean(competing.argmax(1) == labels))
    found["precision"] = found.pop("precision")  # the same order as for existence
    ahead, level_or_ahead = (competing > own[:, None]).sum(1), (competing >= own[:, None]).sum(1)
    return found | _ranks(ahead, level_or_ahead - 1, scores.shape[1] - 1, OWN_HITS)


def _separation(scores: np.ndarray, true: np.ndarray) -> dict[str, float]:
    """AUC and average precision, which need both kinds of example."""
    positives, negatives = np.sort(scores[true]), np.sort(scores[~true])
    if not len(positives) or not len(negatives):
        return {}
    below, up_to = (np.searchsorted(negatives, positives, side) for side in ("left", "right"))
    recalled = len(positives) - np.searchsorted(positives, positives)
    return {
        "auc": float(np.mean(below + up_to) / 2 / len(negatives)),
        "ap": float(np.mean(recalled / (recalled + len(negatives) - below))),
    }


def _f1_and_precision(predicted: np.ndarray, true: np.ndarray) -> tuple[float, float]:
    right, claimed = int((predicted & true).sum()), int(predicted.sum())
    return 2 * right / max(claimed + int(true.sum()), 1), right / max(claimed, 1)


def _levels(scores: np.ndarray, true: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct scores from the top down, with the positives and all examples at each."""
    values, level, totals = np.unique(scores, return_inverse=True, return_counts=True)
    return values[::-1], np.bincount(level[true], minlength=len(values))[::-1], totals[::-1]
