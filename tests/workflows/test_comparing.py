# ruff: noqa: F811
import json
import logging
import signal
import subprocess

import pytest

import bench
from bench.registry import MODELS
from bench.saving import read_model
from bench.workers.pool import Pool
from bench.workflows import comparing
from tests.reference.toy import BENCH, ON_RING, command, diary, task, wait_until  # noqa: F401


@pytest.fixture
def compare(tmp_path, monkeypatch):
    """Compares in this process and draws nothing, which is quicker."""
    monkeypatch.setattr(comparing, "Pool", lambda compute, jobs, **_: Pool(compute, jobs))
    monkeypatch.setattr(comparing, "write_files", lambda board: None)
    monkeypatch.setattr("bench.tuning.loop.write_plots", lambda *_: None)
    usual = {"dataset": "ring", "out": tmp_path / "out", "device": "cpu", "threads": 1}
    return lambda **keywords: bench.compare(**usual | keywords)


@pytest.fixture
def only(monkeypatch):
    """Leaves some of the registered models, for this test to add to."""
    entries = MODELS._entries
    return lambda *names: monkeypatch.setattr(MODELS, "_entries", {n: entries[n] for n in names})


def ranked(board):
    return {entry.model: entry for entry in board.ranking}


def test_scores_are_those_of_bench_run_on_the_same_seeds(compare, tmp_path):
    board = compare(models=" Majority, toy,ring-gap,toy", seed=2, seeds=2)
    assert list(ranked(board)) == ["ring-gap", "toy", "majority"]
    for model, entry in ranked(board).items():
        alone = bench.run(model, "ring", seed=2, seeds=2, out=tmp_path / "b", threads=1)
        assert (entry.result.valid, entry.result.test) == (alone.valid, alone.test)


def test_plugins_take_part_and_every_absence_has_its_reason(compare, only):
    only("majority", "ring-gap", "toy", "pagnn-no-lstm")

    @bench.model("picky")
    class Picky(bench.Model):
        declines = classmethod(lambda cls, schema: "it needs features.")

    @bench.model("unready")
    class Unready(bench.Model):
        defaults_for = classmethod(lambda cls, graph, schema: 1 / 0)

    @bench.model("unlucky")
    class Unlucky(MODELS["majority"]):
        def prepare(self, query):
            if self.context.seed == 1:
                raise KeyError("one")
            return super().prepare(query)

    board = compare(seeds=2)
    assert list(ranked(board)) == ["ring-gap", "toy", "majority"]
    assert {
        ("picky", "declined", "it needs features."),
        ("unready", "failed", "ZeroDivisionError: division by zero"),
        ("unlucky", "failed", "seed 1: KeyError: 'one'"),
        ("pagnn-no-lstm", "skipped", "an ablation; name it in --models"),
    } <= set(board.absent)
    assert "unlucky: seed 1: KeyError" in str(board)
    assert "pagnn-no-lstm" in comparing._named("all")


def test_a_setting_goes_to_the_models_that_have_it(compare, only):
    only("toy", "other-toy", "majority")

    @bench.model("narrow")
    class Narrow(bench.Model):
        width: int = bench.parameter(1, "", high=5)

    board = compare(models="all", params={"width": "40", "depth": 3}, seeds=1)
    params = {model: entry.result.params for model, entry in ranked(board).items()}
    assert params["toy"]["width"] == params["other-toy"]["width"] == 40
    assert (params["other-toy"]["depth"], params["majority"]) == (3, {})
    assert board.absent == [("narrow", "declined", "width must be at most 5, not 40.")]


def test_each_seed_has_its_own_search_and_it_resumes(compare, diary, tmp_path):
    budget = {"trials": 3, "engine": "random"}
    call = {"models": ["toy", "other-toy", "majority"], "seeds": 2, **budget}
    board = compare(params={"diary": diary.path}, **call)
    assert len(diary("fit")) == 2 * 2 * 3
    trials = {model: entry.trials for model, entry in ranked(board).items()}
    assert trials == {"toy": 3, "other-toy": 3, "majority": 0}
    assert "optimistic" in str(board)

    assert compare(params={"diary": diary.path}, **call).as_json() == board.as_json()
    assert len(diary("fit")) == 2 * 2 * 3

    alone = bench.search("toy", "ring", seed=1, out=tmp_path / "b", threads=1, **budget)
    second = ranked(board)["toy"].result.runs[1]
    assert (second.params["lr"], second.test) == (alone.params["lr"], alone.test)


def test_a_search_that_fails_stops_only_its_model(compare, diary):
    params = {"trouble": "diverge", "diary": diary.path}
    board = compare(models="toy,majority", params=params, trials=2, engine="random")
    assert list(ranked(board)) == ["majority"]
    assert "All 2 trials failed" in board.absent[0].reason
    assert len(diary("fit")) == 2  # its other seeds were not tried


def test_the_winner_is_saved(compare, tmp_path):
    params = {"lr": 0.01, "width": 7}  # all of its space, which leaves nothing to tune
    board = compare(models="majority,toy", params=params, trials=5, save=tmp_path / "model")
    saved = read_model(tmp_path / "model")
    assert (saved.model, saved.seed, saved.test) == ("toy", 0, board.first.test)
    assert saved.state["noise"] == pytest.approx(0.2 + 1 + 33 / 40 + 1 / board.first.best_epoch)
    assert not board.tuned


def test_every_run_is_announced(compare, caplog):
    with caplog.at_level(logging.INFO, "bench"):
        compare(models="toy,majority", seeds=2)
    assert sum(": validation auc 0." in message for message in caplog.messages) == 4


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"models": "majority,tooy"}, "Did you mean 'toy'"),
        ({"models": " , "}, "names no model"),
        ({"params": {"widht": 1}}, "Did you mean 'width'"),
        ({"params": {"width": 0}}, "at least 1"),
        ({"metric": "aucc"}, "Did you mean 'auc'"),
        ({"trials": 0}, "at least 1"),
        ({"seeds": 0}, "at least 1"),
        ({"engine": "optnua"}, "Did you mean 'optuna'"),
        ({"save": "."}, "is a folder"),
        ({"models": "toy", "params": {"trouble": "bug"}}, "No model is left.*\n.*toy failed"),
    ],
)
def test_mistakes_get_one_message_and_leave_nothing(compare, tmp_path, mistake, message):
    with pytest.raises(bench.UserError, match=message):
        compare(**{"models": "toy,majority"} | mistake)
    assert not list(tmp_path.iterdir())


def test_the_command_survives_a_model_that_kills_its_process(tmp_path):
    words = ["--models", "toy,ring-gap", "--set", "trouble=die", "--seeds", 1, "--threads", 1]
    done = command("compare", *ON_RING, *words, "--json", cwd=tmp_path)
    result = json.loads(done.stdout)
    (entry,) = result["ranking"]
    assert entry.keys() >= {"model", "params", "valid", "test"}
    assert "worker died" in result["absent"][0]["reason"]
    files = {path.name for path in (tmp_path / result["folder"]).iterdir()}
    assert files == {"leaderboard.csv", "leaderboard.md", "leaderboard.png"}


def test_ctrl_c_keeps_the_finished_runs(compare, diary, tmp_path):
    params = {"diary": diary.path, "pause": 0.1}
    words = ["compare", *ON_RING, "--models", "toy", "--seeds", "2", "--threads", "1"]
    words += ["--out", tmp_path / "out", *(f"--set={n}={value}" for n, value in params.items())]
    with subprocess.Popen(
        [*BENCH, *words],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as in a terminal
    ) as process:
        wait_until(lambda: len(diary("fit")) == 2)
        process.send_signal(signal.SIGINT)
        said = process.communicate(timeout=120)[1]
    assert "same command to resume" in said
    assert "Traceback" not in said
    assert compare(models="toy", seeds=2, params=params).seeds == [0, 1]
    assert len(diary("fit")) == 3
