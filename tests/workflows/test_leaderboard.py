import csv
import json
import math

import numpy as np
import pytest
from markdown_it import MarkdownIt

from bench.records import Run
from bench.workflows.leaderboard import Absence, Entry, Leaderboard, adjusted, paired_test
from bench.workflows.leaderboard_files import write_files
from bench.workflows.running import RunResult

REDRAWN = {"task": "existence", "split_by": "pair", "split": "80/10/10", "hide": "pair"}
GIVEN = REDRAWN | {"split_by": "given", "split": None}


def board_of(out, scores, protocol=REDRAWN, dataset="graph", absent=()):
    """`scores` gives each model one validation score, and a test score for each seed."""

    def run(model, seed, valid, test):
        return Run(
            f"{model}{seed}", dataset, model, {"lr": 0.1}, seed, protocol,
            {"train": 80, "valid": 10, "test": 10}, "auc", 1, 1, {"auc": valid}, {"auc": test}, [],
            {"train": 2.0 + seed, "evaluate": 1.0, "compile": 50.0}, {},
        )  # fmt: skip

    entries = [
        Entry(RunResult([run(model, seed, valid, test) for seed, test in enumerate(tests)], out))
        for model, (valid, tests) in scores.items()
    ]
    return Leaderboard.of(entries, absent, out)


def verdicts(board):
    return [(entry.model, entry.verdict) for entry in board.ranking]


def test_validation_ranks_and_test_scores_only_judge(tmp_path):
    scores = {
        "better": (0.7, [0.951, 0.900, 0.989]),
        "leader": (0.9, [0.850, 0.800, 0.890]),
        "level": (0.8, [0.870, 0.770, 0.895]),
        "twin": (0.9, [0.850, 0.800, 0.890]),
        "worse": (0.6, [0.839, 0.790, 0.881]),  # by less than the spread, but on every seed
    }
    board = board_of(tmp_path, scores)
    assert verdicts(board) == [
        ("leader", "leader"),
        ("twin", "within noise"),
        ("level", "within noise"),
        ("better", "better"),
        ("worse", "worse"),
    ]
    assert board.ranking[3].difference == pytest.approx(0.1)
    assert board.ranking[0].seconds == 4
    assert "0.8467 ± 0.0451" in str(board)


@pytest.mark.parametrize(("protocol", "widening"), [(REDRAWN, 10 / 80), (GIVEN, 0)])
def test_the_p_value_is_nadeau_and_bengios_where_splits_are_redrawn(tmp_path, protocol, widening):
    lead, other = np.array([0.9, 0.8, 0.85]), np.array([0.88, 0.77, 0.8])
    board = board_of(tmp_path, {"a": (0.9, lead), "b": (0.8, other)}, protocol)
    t = np.mean(lead - other) / math.sqrt((1 / 3 + widening) * np.var(lead - other, ddof=1))
    assert board.ranking[1].p_value == pytest.approx(1 - t / math.sqrt(2 + t * t))  # 2 degrees
    assert ("share one split" in board.noise) == (protocol is GIVEN)


def test_equal_models_are_told_apart_one_time_in_twenty():
    draws = np.random.default_rng(0).normal(size=(600, 2, 3))
    assert 0.03 < np.mean([paired_test(*pair, 0) < 0.05 for pair in draws]) < 0.07


def test_the_adjustment_counts_only_the_tests_that_were_made():
    assert adjusted([0.04, None, 0.01, 0.5]) == pytest.approx([0.06, None, 0.03, 0.5])
    assert adjusted([None]) == [None]
    assert adjusted([]) == []


@pytest.mark.parametrize(("seeds", "said"), [(1, "One seed cannot"), (3, "no spread to test")])
def test_no_verdict_without_a_measure_of_noise(tmp_path, seeds, said):
    board = board_of(tmp_path, {"a": (0.9, [0.9] * seeds), "b": (0.5, [0.5] * seeds)}, GIVEN)
    assert verdicts(board)[1] == ("b", "untested")
    assert said in str(board)
    assert ("±" in str(board)) == (seeds > 1)
    assert json.loads(json.dumps(board.as_json(), allow_nan=False))["ranking"][1]["p_value"] is None


def test_files_hold_the_scores_and_the_protocol_and_keep_text_as_text(tmp_path):
    model, dataset, reason = "=a|*b*$\\x{$", "../<b>x</b> [l](u) #", "@SUM(1)\n# `c` &amp;"
    scores = {model: (0.9, [0.8, 0.9]), "cn": (0.5, [0.5, 0.55])}
    absent = [Absence("broken", "failed", reason)]
    board = board_of(tmp_path, scores, REDRAWN | {"leaky": True}, dataset, absent)
    write_files(board)
    assert board.folder.parent == tmp_path / "comparisons"

    with (board.folder / "leaderboard.csv").open(newline="", encoding="utf-8") as file:
        first, second, third = csv.DictReader(file)
    assert (first["rank"], first["model"], first["dataset"]) == ("1", f"'{model}", dataset)
    assert float(first["test_auc_std"]) == pytest.approx(math.sqrt(0.005))
    assert float(second["difference"]) == pytest.approx(-0.325)
    assert (third["rank"], third["verdict"], third["reason"]) == ("", "failed", f"'{reason}")
    assert first["protocol"].startswith("LEAKY")

    page = (board.folder / "leaderboard.md").read_text("utf-8")
    parsed = MarkdownIt().enable("table").parse(page)
    texts = [each.content for token in parsed for each in token.children or []]
    assert {model, board.title, " broken: @SUM(1) # `c` &amp;"} <= set(texts)
    assert "LEAKY" in page
    assert (board.folder / "leaderboard.png").read_bytes().startswith(b"\x89PNG")


def test_a_ranking_on_few_validation_links_says_so(tmp_path):
    board = board_of(tmp_path, {"a": (0.9, [0.8]), "b": (0.8, [0.7])})
    assert "rests on 10 validation links" in str(board)
