"""What each split's graph may hold, and what to hide of it around each link."""

from dataclasses import replace

import numpy as np

from bench.graph import HIDE_NOTHING, HIDE_PAIR, pair_keys
from bench.tasks.choices import Choices
from bench.tasks.dataset import TEST, TRAIN, VALID, Dataset
from bench.tasks.keys import among, link_keys, lottery
from bench.tasks.splitting import (
    BESIDE_VALID,
    TEST_CONTEXT,
    UNUSED,
    VALID_CONTEXT,
    Parts,
    supplied_negatives,
)


def withhold(dataset: Dataset, choices: Choices, parts: Parts, wanted: tuple[int, ...]) -> Parts:
    """Takes out of the other parts whatever would give away a link of a `wanted` part.

    Test links come first: a validation link on a test pair goes too, since it guides choices.
    """
    if parts.disjoint:
        return parts
    link, non_link = parts.link.copy(), parts.non_link.copy()
    target = choices.is_target(dataset)
    negatives = pair_keys(supplied_negatives(dataset, choices))
    keys = _revealing_keys(dataset, choices)
    for held_out, moved_to in ((TEST, UNUSED), (VALID, BESIDE_VALID)):
        if held_out not in wanted:
            continue
        scored = target & (link == held_out)
        pairs = np.r_[link_keys(dataset, scored, False), negatives[non_link == held_out]]
        non_link[(non_link < held_out) & among(negatives, pairs)] = UNUSED
        if choices.hide != "none":
            revealing = among(keys, keys[scored] if choices.by_triple else pairs)
            link[revealing & (link != held_out) & (link != UNUSED) & (link != TEST)] = moved_to
    return replace(parts, link=link, non_link=non_link)


def _revealing_keys(dataset: Dataset, choices: Choices) -> np.ndarray:
    """Equal for two links if one must go when the other is held out."""
    keys = link_keys(dataset, slice(None), choices.by_triple)
    if choices.by_triple and dataset.time is not None:
        # The same triple at another time is another event, as in OGB's Collab.
        moment = np.unique(dataset.time, return_inverse=True)[1]
        return lottery(keys) + moment.astype(np.uint64)
    return keys


def visible(choices: Choices, parts: Parts, split: int) -> np.ndarray:
    """Marks the links that a split's graph holds."""
    shown = np.zeros(UNUSED + 1, bool)
    shown[TRAIN] = True
    shown[VALID_CONTEXT] = split >= VALID
    shown[TEST_CONTEXT] = split == TEST
    # Validation links that we borrowed are training edges to whoever made the split.
    if split == TEST and (choices.use_valid_edges or parts.valid_from_train):
        shown[[VALID, BESIDE_VALID]] = True
    if choices.hide == "none":
        shown[split] = True
    return shown[parts.link]


def hidden(choices: Choices, split: int, relations: np.ndarray) -> np.ndarray:
    """`Split.hidden` for examples with these relations."""
    if choices.by_triple and split == TRAIN:
        return relations.astype(np.int16)
    return np.full(len(relations), HIDE_PAIR if choices.hide == "pair" else HIDE_NOTHING, np.int16)
