"""Brings features such as an income or a year to the scale on which networks train."""

from dataclasses import replace

import numpy as np

from bench.tasks.dataset import Dataset
from bench.tasks.task import Scaling

LARGE = 10  # a column that stays within this of zero is left as it is
SAMPLE = 100_000  # nodes, which stand for all of a graph that has over HUGE
HUGE = 10_000_000


def fit_scaling(features: np.ndarray | None) -> Scaling:
    """A shift and a divisor for each column with large values."""
    if features is None or not features.size:
        return ()
    sample = features[:SAMPLE] if len(features) > HUGE else features
    large = np.flatnonzero(np.maximum(sample.max(0), -sample.min(0)) > LARGE)
    columns = sample[:, large].astype(np.float64)
    shift = columns.mean(0) * (np.count_nonzero(columns, axis=0) > len(columns) / 2)  # keep zeros
    spread = np.sqrt(np.square(columns - shift).mean(0))
    return tuple(
        zip(large.tolist(), shift.tolist(), (spread + (spread == 0)).tolist(), strict=True)
    )


def rescaled(dataset: Dataset, scaling: Scaling) -> Dataset:
    """The dataset, and any test graph of the same width, on the fitted scale."""
    features, other = dataset.features, dataset.test_dataset
    if not scaling or features is None or features.shape[1] <= scaling[-1][0]:
        return dataset
    features = features.copy()
    for column, shift, divisor in scaling:
        features[:, column] = (features[:, column] - shift) / divisor
    return replace(dataset, features=features, test_dataset=other and rescaled(other, scaling))
