"""A newer graph, in the numbering of nodes, relations and types that a model was trained with."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bench.datasets import load_dataset
from bench.datasets.assembly import assemble
from bench.datasets.own.numbering import Numbering
from bench.errors import UserError
from bench.graph import pair_keys
from bench.options import Reading
from bench.tasks.dataset import Dataset

log = logging.getLogger(__name__)


def newer_dataset(old: Dataset, source: Any, reading: Reading) -> Dataset:
    """The links of `source` alone. Old nodes keep their numbers, and new ones follow them."""
    named = isinstance(source, str) and not os.path.lexists(os.path.expanduser(source))  # noqa: PTH111
    # Rows are read as written, since the model has already settled which relations point one way.
    new = load_dataset(source, reading if named else replace(reading, directed=True))
    ids, known = new.node_ids.astype("str"), Numbering(old.node_ids)
    if new.node_type is not None and new.node_type_names:
        typed = pd.Index(new.node_type_names, dtype="str")[new.node_type] + ":" + ids
        ids = typed if (known.find(typed) >= 0).sum() > (known.find(ids) >= 0).sum() else ids
    number = known.find(ids).astype(np.int32)
    added = number < 0
    number[added] = old.num_nodes + np.arange(added.sum())

    def by_node(what: str, before: np.ndarray | None, now: np.ndarray | None) -> np.ndarray | None:
        if before is None or (now is None and not added.any()):
            return before
        if now is None:
            raise UserError(
                f"The model was trained with node {what}, and {new.name} gives none for its "
                f"{added.sum():,} new nodes, such as {ids[added][0]!r}. Give them with --nodes."
            )
        if now.shape[1:] != before.shape[1:]:
            raise UserError(
                f"The model was trained with {before.shape[1]:,} node features, "
                f"and {new.name} has {now.shape[1]:,}."
            )
        merged = np.concatenate([before, now[added]], dtype=before.dtype)
        merged[number] = now
        return merged

    types = new.node_type
    if types is not None and old.node_type_names and new.node_type_names:
        types = _renumbered("node type", types, new.node_type_names, old.node_type_names, new.name)
    relations = _renumbered(
        "relation", new.relations, new.relation_names, old.relation_names, new.name
    )
    dataset = assemble(
        new.name,
        old.node_ids.append(ids[added]),
        number[new.pairs],
        relations,
        old.relation_names,
        old.directed,
        non_links=None if new.non_links is None else number[new.non_links],
        node_type=by_node("types", old.node_type, types),
        node_type_names=old.node_type_names,
        features=by_node("features", old.features, new.features),
        relation_attribute=old.relation_attribute,
    )
    if lost := np.isin(pair_keys(old.pairs), pair_keys(dataset.pairs), invert=True).sum():
        log.warning(
            "%s lacks %s of the %s saved links. It replaces them, so those are left out.",
            *(new.name, f"{lost:,}", f"{len(old.pairs):,}"),
        )
    return dataset


def _renumbered(
    what: str, values: np.ndarray, names: Sequence[str], known: Sequence[str], where: str
) -> np.ndarray:
    numbers = pd.Index(known).get_indexer(pd.Index(names)).astype(np.int16)[values]
    if (numbers < 0).any():
        listed = ", ".join(known[:10]) + ", ..." * (len(known) > 10)
        raise UserError(
            f"{where} has the {what} {names[values[numbers.argmin()]]!r}, which the model never "
            f"saw. It knows: {listed}."
        )
    return numbers
