import json
import statistics

import pytest
from filelock import FileLock
from typer.testing import CliRunner

import bench
from bench import experiment
from bench.cli import app
from bench.papers import catalogue, definition, grid
from bench.papers.ledger import Ledger
from bench.records import Records
from bench.workflows import campaign
from tests.reference.papers import SCORES, write_paper

HERE = {"device": "cpu", "threads": 1}
SMALL = "synthetic:nodes=200,edges=800,seed={}"


@pytest.fixture
def paper(tmp_path):
    def write(**sections):
        datasets = {"a": {"source": SMALL.format(0)}, "b": {"source": str(tmp_path / "absent.csv")}}
        return write_paper(tmp_path / "mine.yaml", **{"datasets": datasets} | sections)

    return write


@pytest.fixture
def trained(monkeypatch):
    """The jobs that this process trains."""
    jobs, execute = [], experiment.execute
    monkeypatch.setattr(
        experiment, "execute", lambda task, job, *a: (jobs.append(job), execute(task, job, *a))[1]
    )
    return jobs


def cells(report, item="scores"):
    return report.as_json()["papers"][0]["items"][item]["cells"]


def test_a_users_paper_gives_the_scores_of_bench_run(paper, tmp_path, caplog):
    report = bench.reproduce(paper(), out=tmp_path / "out", **HERE)
    alone = bench.run("jaccard", SMALL.format(0), seeds=2, out=tmp_path / "other", **HERE)
    _, skipped, jaccard, _ = cells(report)
    assert (jaccard["mean"], jaccard["std"]) == (alone.test["auc"], alone.spread("test")["auc"])
    assert skipped["missing"] == "no data" and "Skipping b." in caplog.text
    assert cells(bench.report(tmp_path / "out")) == cells(report)
    assert cells(bench.report(tmp_path / "out" / "papers")) == cells(report)


def test_work_is_shared_and_resumed(paper, tmp_path, trained, monkeypatch):
    one = {"settings": {"dataset": "a", "model": "cn"}}
    path, counting = paper(items={"scores": SCORES, "one": one}), experiment.execute

    def interrupting(*arguments):
        if len(trained) == 3:
            raise KeyboardInterrupt
        return counting(*arguments)

    bench.reproduce(path, only="one", out=tmp_path, **HERE)
    assert len(trained) == 2
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(experiment, "execute", interrupting)
        bench.reproduce(path, out=tmp_path, **HERE)
    assert [cell["seeds"] for cell in cells(bench.report(tmp_path))] == [2, 0, 1, 0]
    (tmp_path / "papers/mine/quick/ledger.json").write_text("{")
    report = bench.reproduce(path, out=tmp_path, **HERE)
    assert [cell["seeds"] for cell in cells(report)] == [2, 0, 2, 0]
    assert len(trained) == 4


def test_a_stand_in_is_marked_and_replaces_what_was_there(paper, tmp_path):
    size = {"settings": {"measure": "counts", "value": "nodes"}, "rows": {"dataset": ["a", "b"]}}
    path = paper(items={"scores": SCORES, "size": size})
    bench.reproduce(path, use={"b": SMALL.format(1)}, out=tmp_path, **HERE)
    report = bench.reproduce(
        path, only="size", use={"a": "synthetic:nodes=50"}, out=tmp_path, **HERE
    )
    assert [(c["mean"], c["stand_in"]) for c in cells(report, "size")] == [(50, True), (200, True)]
    assert [cell["missing"] for cell in cells(report)] == ["not run", ""] * 2


def test_records_of_older_code_are_marked_until_run_again(paper, tmp_path, monkeypatch):
    path = paper(items={"scores": SCORES, "one": {"settings": {"dataset": "a", "model": "cn"}}})
    bench.reproduce(path, out=tmp_path, **HERE)
    monkeypatch.setattr(campaign, "library_versions", lambda: {"torch": "next"})
    partly = bench.reproduce(path, only="one", out=tmp_path, **HERE)
    assert [cell["stale"] for cell in cells(partly)] == [False, False, True, False]
    assert not any(cell["stale"] for cell in cells(bench.reproduce(path, out=tmp_path, **HERE)))


def test_a_cell_that_fails_says_why_and_the_rest_go_on(paper, tmp_path):
    rows = [
        {"model": "cn", "one_vs_rest": "link"},
        {"model": "deepwalk", "split_by": "node"},
        {"model": "cn"},
    ]
    path = paper(
        models={"cn": None, "deepwalk": None},
        items={"scores": {"settings": {"dataset": "a"}, "rows": rows}},
    )
    report = bench.reproduce(path, out=tmp_path, **HERE)
    assert [cell["missing"] for cell in cells(report)] == ["failed", "failed", ""]
    assert "two relations" in str(report) and "new nodes" in str(report)


def test_runs_take_the_values_of_the_search_they_name(paper, tmp_path, trained):
    rows = [{"tuned_on": "b"}, {"tuned_on": "own"}]
    path = paper(
        datasets={"a": {"source": SMALL.format(0)}, "b": {"source": SMALL.format(1)}},
        models={"katz": None},
        budgets={"quick": {"trials": 3}},
        items={"scores": {"settings": {"dataset": "a", "model": "katz"}, "rows": rows}},
    )
    report = bench.reproduce(path, out=tmp_path, **HERE)
    ledger = Ledger.read(tmp_path / "papers" / "mine" / "quick")
    defined = definition.load(path)
    for cell in grid.cells(defined, defined.items["scores"], defined.budgets["quick"]):
        records = [
            [ledger.find(work, ledger.line(work, seed).record) for seed in (0, 1)]
            for work in (cell.work.tuned_by, cell.work)
        ]
        for search, run in zip(*records, strict=True):
            best = max(search.values["trials"], key=lambda trial: trial["value"])
            assert len(search.values["trials"]) == 3 and run.params["beta"] == best["beta"]
            # On its own dataset, a run has the very validation links that its search had.
            assert (run.valid["auc"] == best["value"]) == (search.dataset == run.dataset)
    assert not list((tmp_path / "papers").rglob("*.db"))

    (tmp_path / "papers").rename(moved := tmp_path / "moved")
    (tmp_path / "fresh").mkdir()
    moved.rename(tmp_path / "fresh" / "papers")
    trained.clear()
    assert cells(bench.reproduce(path, out=tmp_path / "fresh", **HERE)) == cells(report)
    assert not trained and not (tmp_path / "fresh" / "searches").exists()


def test_a_curve_and_its_attention_come_from_one_training(paper, tmp_path, trained):
    on_a = {"dataset": "a", "model": "pagnn"}
    items = {
        "scores": {"settings": on_a | {"part": "valid"}, "columns": {"epoch": [1, 2]}},
        "drawn": {"kind": "attention", "settings": on_a},
    }
    path = paper(models={"pagnn": {"epochs": 2, "hidden": 8, "train_links": 64}}, items=items)
    report = bench.reproduce(path, out=tmp_path, **HERE)
    runs = list(Records(tmp_path / "papers").all(experiment.Run))
    means = [statistics.fmean(run.curve[at]["valid"]["auc"] for run in runs) for at in (0, 1)]
    assert [cell["mean"] for cell in cells(report)] == means
    assert sum(edge["weight"] for edge in cells(report, "drawn")) == pytest.approx(2, 1e-4)
    assert (tmp_path / "papers/mine/quick/drawn.png").exists()
    bench.reproduce(path, out=tmp_path, **HERE)
    assert len(trained) == 2  # the seeds


@pytest.mark.parametrize(
    ("sections", "keywords", "message"),
    [
        ({}, {"budget": "quik"}, "Did you mean 'quick'"),
        ({}, {"only": "table-9"}, "no item 'table-9'"),
        ({}, {"use": {"c": "demo"}}, "no dataset 'c'"),
        ({}, {"use": {"a": "./absent.csv"}}, "absent.csv"),
        ({}, {"hide": "none"}, "A paper's file sets"),
        ({"settings": {"epocs": 3}}, {}, "Unknown setting 'epocs'"),
        ({"models": {"cn": None, "jaccard": None, "jacard": None}}, {}, "Unknown model 'jacard'"),
        ({"settings": {"tuned_on": "own"}}, {}, "has no search space"),
    ],
)
def test_a_mistake_is_refused_before_any_work(paper, tmp_path, sections, keywords, message):
    with pytest.raises(bench.UserError, match=message):
        bench.reproduce(paper(**sections), out=tmp_path / "out", **keywords | HERE)
    assert not (tmp_path / "out").exists()


def test_a_second_writer_is_refused(paper, tmp_path):
    with FileLock(tmp_path / ".mine-quick.lock"), pytest.raises(bench.UserError, match="already"):
        bench.reproduce(paper(), out=tmp_path, **HERE)


@pytest.mark.parametrize("name", catalogue.shipped())
def test_the_shipped_papers_set_only_what_their_models_have(name):
    paper = definition.load(catalogue.locate(name))
    for budget in paper.budgets.values():
        works = grid.works(paper, paper.select([]), budget)
        campaign.check_models(paper, works)
        assert {work.model for work in works} >= set(paper.models)


def test_the_commands(tmp_path):
    def printed(*words):
        return CliRunner().invoke(app, [*map(str, words)], catch_exceptions=False).stdout

    uses = [f"--use={name}=demo" for name in ("primekg", "biokg", "wn18", "cora")]
    text = printed("reproduce", "am-dgcnn", "--only", "table-1,table-2", *uses, "--out", tmp_path)
    assert "5 to 150 (paper: 5 to 150)" in text
    assert f"{bench.info('demo').nodes:,}† (paper: 40,943)" in text
    items = json.loads(printed("report", tmp_path, "--json"))["papers"][0]["items"]
    assert {cell["missing"] for cell in items["table-3"]["cells"]} == {"not run"}


def test_how_to_get_a_skipped_dataset_is_said_once(paper, tmp_path, caplog, monkeypatch):
    monkeypatch.delenv("BENCH_DATA", raising=False)
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path / "cache"))
    path = paper(datasets={"a": {"source": SMALL.format(0)}, "b": {"source": "wn18"}})
    report = str(bench.reproduce(path, out=tmp_path, **HERE))
    assert "b was skipped. Could not download" in report
    assert (caplog.text + report).count("valid.txt  from") == 1
