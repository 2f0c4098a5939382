import sys
from itertools import permutations

import numpy as np
import pytest
from sklearn import metrics as oracle

from bench.errors import Diverged
from bench.graph import Links
from bench.metrics import best_threshold, evaluate, ranking


def links(labels, **fields):
    return Links(np.zeros((len(labels), 2), np.int32), np.array(labels), **fields)


def noisy(seed, size=400, decimals=1):
    rng = np.random.default_rng(seed)
    labels = rng.integers(2, size=size)
    return (rng.normal(size=size) + labels).round(decimals), labels


@pytest.fixture(scope="module")
def evaluator():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "outdated", None)  # or ogb asks the package index for news
        from ogb.linkproppred import Evaluator
    return Evaluator


@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_existence_equals_scikit_learn(decimals):
    scores, labels = noisy(decimals, decimals=decimals)
    found, predicted = evaluate(scores, links(labels), 1.0), scores >= 1.0
    expected = {
        "auc": oracle.roc_auc_score(labels, scores),
        "ap": oracle.average_precision_score(labels, scores),
        "f1": oracle.f1_score(labels, predicted),
        "accuracy": oracle.accuracy_score(labels, predicted),
        "precision": oracle.precision_score(labels, predicted),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("classes", [2, 5])
def test_classification_equals_scikit_learn(classes):
    rng = np.random.default_rng(classes)
    labels = rng.integers(classes, size=300)
    scores = (rng.random((300, classes)) + 0.3 * np.eye(classes)[labels]).round(1)
    scores[:, -1] /= 10  # a class that is hardly ever predicted
    truth, predicted = np.eye(classes)[labels], scores.argmax(1)
    macro = {"average": "macro", "zero_division": 0}
    expected = {
        "auc": oracle.roc_auc_score(truth, scores),
        "ap": oracle.average_precision_score(truth, scores),
        "f1": oracle.f1_score(labels, predicted, **macro),
        "accuracy": oracle.accuracy_score(labels, predicted),
        "precision": oracle.precision_score(labels, predicted, **macro),
    }
    found = evaluate(scores, links(labels))
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(("name", "k"), [("ddi", 20), ("collab", 50), ("ppa", 100)])
def test_hits_among_shared_negatives_equal_ogb(evaluator, name, k):
    scores, labels = noisy(k)
    given = {"y_pred_pos": scores[labels == 1], "y_pred_neg": scores[labels == 0]}
    expected = evaluator(f"ogbl-{name}").eval(given)[f"hits@{k}"]
    assert evaluate(scores, links(labels))[f"hits@{k}"] == pytest.approx(expected)


@pytest.mark.parametrize("decimals", [1, 9])
def test_ranks_among_own_negatives_equal_ogb(evaluator, decimals):
    import torch

    rng = np.random.default_rng(0)
    table = (rng.normal(size=(60, 13)) + np.eye(13)[0]).round(decimals)
    given = {"y_pred_pos": torch.tensor(table[:, 0]), "y_pred_neg": torch.tensor(table[:, 1:])}
    expected = evaluator("ogbl-citation2").eval(given)
    order = rng.permutation(table.size)
    grouped = links(np.tile(np.eye(13, dtype=int)[0], 60), groups=np.arange(60).repeat(13))
    found = evaluate(table.ravel()[order], grouped[order])
    # With ties, OGB's two evaluators disagree on hits. We follow the stricter one throughout.
    for name in ["mrr"] + ["hits@1", "hits@3", "hits@10"] * (decimals == 9):
        assert found[name] == pytest.approx(expected[f"{name}_list"].mean().item())


def test_ties_count_the_same_in_any_order():
    for order in map(list, permutations(range(5))):
        scores, tied = np.array([1.0, 2, 1, 1, 0])[order], links(np.array([1, 0, 0, 0, 0])[order])
        assert evaluate(scores, tied) == pytest.approx({"auc": 0.5, "ap": 0.25, "mrr": 1 / 3})
        assert ranking(scores, tied, (3, 4)) == pytest.approx(
            {"mrr": 1 / 3, "hits@3": 0, "hits@4": 1}
        )


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_scores_that_are_not_finite_fail(bad):
    with pytest.raises(Diverged):
        evaluate(np.array([bad, 0.9, 0.5, 0.1]), links([1, 0, 0, 0]), 0.5)


@pytest.mark.parametrize(("negatives", "reported"), [(10, []), (49, [20]), (50, [20, 50])])
def test_hits_need_k_negatives(negatives, reported):
    found = evaluate(np.arange(negatives + 1.0), links([1] + [0] * negatives))
    assert {k: v for k, v in found.items() if "hits" in k} == {f"hits@{k}": 0 for k in reported}


def test_a_missing_class_is_left_out_of_macro_averages():
    scores = np.array([[0.7, 0.2, 0.1], [0.3, 0.5, 0.2], [0.4, 0.4, 0.2], [0.1, 0.8, 0.1]])
    assert evaluate(scores, links([0, 0, 1, 1]))["auc"] == pytest.approx(0.75)


def test_a_pairs_other_true_classes_do_not_compete():
    scores = np.array([[0.5, 0.3, 0.2]] * 3)
    also_true = np.array([[0, 1, 0], [1, 0, 0], [1, 0, 0]], bool)
    found = evaluate(scores, links([0, 1, 2], also_true=also_true))
    assert (found["accuracy"], found["mrr"]) == pytest.approx((2 / 3, 2.5 / 3))
    assert evaluate(scores, links([0, 1, 2]))["accuracy"] == pytest.approx(1 / 3)


@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_no_threshold_has_a_better_f1(decimals):
    scores, labels = noisy(3, size=40, decimals=decimals)
    best = max(oracle.f1_score(labels, scores >= cut) for cut in set(scores))
    assert oracle.f1_score(labels, scores >= best_threshold(scores, labels)) == pytest.approx(best)


def test_a_threshold_parts_neighbouring_floats():
    scores = np.array([np.nextafter(1.0, 2), 1.0])
    assert list(scores >= best_threshold(scores, np.array([1, 0]))) == [True, False]
