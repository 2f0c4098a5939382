from itertools import islice

import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from bench.models.classifiers import BoostedTrees, Histogram, Logistic


@pytest.mark.filterwarnings("ignore:'C' was deprecated")
@pytest.mark.parametrize("seen", [[0, 1, 2, 3], [1, 3], [0, 1, 3]])
def test_logistic_equals_scikit_learn_with_columns_for_missing_classes(seen):
    random = np.random.default_rng(0)
    features, labels = random.normal(size=(200, 4)), random.choice(seen, 200)
    wanted = np.zeros((200, 4))
    wanted[:, seen] = LogisticRegression(C=0.5).fit(features, labels).predict_proba(features)
    got = Logistic.fit(features, labels, 4, l2=2).predict(features)
    np.testing.assert_allclose(got, wanted, atol=1e-4)


def test_one_class_is_enough():
    values, labels = np.arange(5.0), np.ones(5, int)
    assert Logistic.fit(values[:, None], labels, 3, 1).predict(values[:, None])[:, 1].min() > 0.99
    assert Histogram.fit(values, labels, 3).predict(values)[:, 1].min() > 0.99


def test_a_histogram_tells_rare_values_from_a_mass_of_zeros():
    labels = np.repeat([0, 1, 2], [5000, 30, 30])
    got = Histogram.fit(labels * 1e-12, labels, 3).predict(np.array([0, 1e-12, 2e-12]))
    assert got.argmax(1).tolist() == [0, 1, 2]


def test_boosting_is_about_as_good_as_scikit_learns():
    random = np.random.default_rng(0)
    counts = random.poisson(1, (3000, 6)).astype(np.float32)
    labels = (counts[:, 0] > counts[:, 1]) + 2 * (counts[:, 2] + random.normal(size=3000) > 1)
    rows = sparse.csr_array(counts)
    growing = BoostedTrees.grow(rows[:2000], labels[:2000], 4, lr=0.1, leaves=16, l2=1, seed=0)
    ours = BoostedTrees.join(list(islice(growing, 41))).predict(rows[2000:])
    theirs = HistGradientBoostingClassifier(max_iter=40, max_leaf_nodes=16, l2_regularization=1)
    theirs.fit(counts[:2000], labels[:2000])
    bar = log_loss(labels[2000:], theirs.predict_proba(counts[2000:]))
    assert log_loss(labels[2000:], ours) < 1.05 * bar
