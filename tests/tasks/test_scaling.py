import numpy as np
import pandas as pd

import bench
from bench.tasks.scaling import fit_scaling


def test_only_large_columns_are_scaled_and_sparse_ones_keep_their_zeros():
    features = np.float32([[1, 2018, 0], [0, 2020, 0], [1, 2018, 0], [0, 2020, 40]])
    assert fit_scaling(features) == ((1, 2019, 1), (2, 0, 20))


def test_a_features_unit_changes_no_prediction(tmp_path):
    rng = np.random.default_rng(0)
    links = pd.DataFrame(rng.integers(60, size=(300, 2)), columns=["source", "target"])
    income, scores = rng.uniform(20, 90, 60), []
    for unit in (1, 1000):
        nodes = pd.DataFrame({"id": range(60), "income": income * unit})
        saved = tmp_path / f"{unit}.bench"
        options = {"params": {"epochs": 1}, "out": tmp_path, "save": saved, "threads": 1}
        bench.run("pinsage-gcn", links, nodes=nodes, **options)
        scores.append(bench.load(saved).score([(1, 2), (3, 4)])["score"])
    np.testing.assert_allclose(*scores, atol=1e-3)
