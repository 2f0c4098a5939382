from dataclasses import replace

import pytest

from bench.papers.ledger import Data, Ledger
from bench.papers.results import Reader
from tests.reference.papers import SCORES, exhibit, made_up


def by_seed(work, seed):
    return 0.5 + 0.2 * seed + 0.1 * (work.model == "jaccard")


def test_a_cell_has_mean_spread_and_the_papers_value(tmp_path):
    items = {"scores": SCORES | {"published": "0.60 | -\n 97% | -"}}
    found = exhibit(made_up(tmp_path, by_seed, items=items))
    assert found.table.rows == [
        ["cn", "0.600 ± 0.141 (paper: 0.60)", "0.600 ± 0.141"],
        ["jaccard", "0.700 ± 0.141 (paper: 97%)", "0.700 ± 0.141"],
    ]
    assert found.notes == [
        "Budget: quick; mean ± standard deviation over 2 seeds.",
        *(
            f"{name}: existence; pair hidden; 100 training, 10 validation and 20 test links."
            for name in "ab"
        ),
    ]


def test_a_cell_without_a_value_says_why(tmp_path):
    reader = made_up(
        tmp_path,
        lambda work, seed: None if work.model == "jaccard" or seed else 0.5,
        datasets={"a": None, "b": None, "c": {"unavailable": "private"}},
        data={"b": Data(missing="No such file."), "c": Data()},
        items={"scores": SCORES | {"columns": {"dataset": ["a", "b", "c"]}}},
    )
    found = exhibit(reader)
    assert found.table.rows == [
        ["cn", "0.500, 1 of 2 seeds", "no data", "private"],
        ["jaccard", "not run", "no data", "private"],
    ]
    assert "b was skipped. No such file." in found.notes
    assert [row["mean"] for row in found.data] == [0.5, *[None] * 5]


def test_stand_ins_and_leaks_are_marked(tmp_path):
    rows = [{"model": "cn"}, {"model": "cn", "hide": "none"}]
    data = {"b": Data("half.csv", "x", stand_in=True)}
    found = exhibit(
        made_up(tmp_path, by_seed, data=data, items={"scores": SCORES | {"rows": rows}})
    )
    assert [row[1:] for row in found.table.rows] == [
        ["0.600 ± 0.141", "0.600 ± 0.141†"],
        ["0.600 ± 0.141 LEAKY", "0.600 ± 0.141† LEAKY"],
    ]
    assert any(
        note.startswith("† NOT THE PUBLISHED") and "half.csv" in note for note in found.notes
    )
    assert [row["stand_in"] for row in found.data] == [False, True] * 2


def test_budgets_and_earlier_runs_in_one_folder_do_not_mix(tmp_path):
    made_up(tmp_path, lambda *_: 0.1)
    readers = [made_up(tmp_path, lambda *_: 0.2), made_up(tmp_path, lambda *_: 0.3, "standard")]
    for reader, text in zip(readers, ("0.200 ± 0.000", "0.300 ± 0.000"), strict=True):
        found = exhibit(Reader(reader.paper, Ledger.read(reader.ledger.folder)))
        assert {cell for row in found.table.rows for cell in row[1:]} == {text}


def test_older_code_is_marked_and_other_data_is_left_out(tmp_path):
    reader = made_up(tmp_path, by_seed)
    data = reader.ledger.data | {"b": Data("b", "changed")}
    found = exhibit(Reader(reader.paper, replace(reader.ledger, code="newer", data=data)))
    assert found.table.rows[0] == ["cn", "0.600 ± 0.141‡", "not run"]
    assert any(note.startswith("‡") for note in found.notes)


def test_epochs_are_read_from_the_curve_and_never_made_up(tmp_path):
    item = {"settings": {"model": "cn", "dataset": "a"}, "columns": {"epoch": [1, 2, 3]}}
    found = exhibit(made_up(tmp_path, lambda *_: 0.8, items={"scores": item}))
    assert [row["mean"] for row in found.data] == [0.8, 0.4, None]
    assert any("holds no auc at epoch 3" in note for note in found.notes)


@pytest.mark.parametrize(
    ("a", "b", "within", "verdict"),
    [
        ((0.1, 0.12), (0.3, 0.31), None, "held (2 for)"),
        ((0.1, 0.12), (-0.1, -0.12), None, "did not hold (1 for, 1 against)"),
        ((0.1, 0.12), (0.3, -0.1), None, "inconclusive (1 for, 1 unclear)"),
        ((0.0, 0.0), (0.0, 0.0), None, "inconclusive (2 unclear)"),
        ((0.1, 0.12), (None, None), None, "held where tested (1 for, 1 untested)"),
        ((0.1, None), (0.1, 0.1), None, "held (2 for, on one seed)"),
        ((None, None), (None, None), None, "not tested"),
        ((0.1, 0.12), (0.3, 0.31), 0.05, "did not hold (2 against)"),
        ((0.1, 0.12), (0.13, 0.14), 0.05, "held (2 for)"),
        ((0.1, 0.12), (None, None), 0.05, "not tested"),
    ],
)
def test_a_verdict_follows_from_the_margins(tmp_path, a, b, within, verdict):
    def score(work, seed):
        rival, lead = 0.2 + 0.3 * seed, {"a": a, "b": b}[work.dataset][seed]
        return rival if work.model == "cn" else None if lead is None else rival + lead

    claim = {"kind": "claim", "winner": {"model": "jaccard"}, "rows": {"model": "cn"}}
    reader = made_up(tmp_path, score, items={"c": SCORES | claim | {"within": within}})
    assert exhibit(reader, "claims").table.rows == [["c", verdict]]


def test_stand_ins_never_count_toward_the_papers_verdict(tmp_path):
    claim = SCORES | {"kind": "claim", "winner": {"model": "jaccard"}, "rows": {"model": "cn"}}
    data = {name: Data(f"{name}.csv", name, stand_in=True) for name in "ab"}
    reader = made_up(tmp_path, by_seed, data=data, items={"c": claim})
    assert exhibit(reader, "claims").table.rows == [["c", "not tested", "held (2 for)"]]
