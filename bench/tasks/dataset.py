"""A dataset as its source gives it, before any split is drawn."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

TRAIN, VALID, TEST = 0, 1, 2
PART_NAMES = ("training", "validation", "test")


@dataclass(frozen=True, eq=False)
class Dataset:
    """Numbered nodes and distinct links, with whatever else the source supplies."""

    name: str
    node_ids: pd.Index  # the source's own ids; shown to users as text
    pairs: np.ndarray  # [links, 2] int32
    relations: np.ndarray  # [links] int16
    relation_names: tuple[str, ...]
    directed: np.ndarray  # [relations] bool

    part: np.ndarray | None = None  # [links] int8: TRAIN, VALID or TEST, if a split is given
    time: np.ndarray | None = None  # [links], ordered numbers
    non_links: np.ndarray | None = None  # [k, 2] int32, negatives that the source supplies
    non_link_part: np.ndarray | None = None  # [k] int8, as `part`
    node_type: np.ndarray | None = None  # [nodes] int16
    node_type_names: tuple[str, ...] = ()
    features: np.ndarray | None = None  # [nodes, width] float32
    relation_attribute: np.ndarray | None = None  # [relations] int16, if coarser than relations
    test_dataset: "Dataset | None" = None  # an inductive test graph, with the same relations

    protocol: Mapping[str, Any] = field(default_factory=dict)  # its conventional Protocol fields
    params: Mapping[str, Any] = field(default_factory=dict)  # for models that have them
    dropped: Mapping[str, int] = field(default_factory=dict)  # reason -> rows
    published: bool = True  # False for files that only stand in for a registered dataset

    @property
    def num_nodes(self) -> int:
        return len(self.node_ids)
