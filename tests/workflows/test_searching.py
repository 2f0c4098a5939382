# ruff: noqa: F811
"""`bench search` as users meet it: a real process, with real signals."""

import json
import os
import random
import shlex
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import psutil
import pytest

import bench
from tests.reference.toy import BENCH, ON_RING, command, diary, is_alive, task, wait_until  # noqa: F401

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

SEARCH = ["search", "--model", "toy", *ON_RING, "--threads", "2"]


@contextmanager
def started(words, folder):
    process = psutil.Popen(
        [*BENCH, *map(str, words)],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as in a terminal
    )
    with process:
        try:
            yield process
        finally:
            if process.poll() is None:
                process.kill()


def stored(folder):
    """Each stored trial's state and values, straight from SQLite."""
    for database in folder.glob("results/searches/*/study.db"):
        with closing(sqlite3.connect(database, timeout=60)) as study:
            assert study.execute("pragma integrity_check").fetchone() == ("ok",)
            return study.execute(
                "select state, group_concat(param_value) from trials left join trial_params "
                "using (trial_id) group by number order by number"
            ).fetchall()
    return []


def test_the_printed_line_repeats_the_winner(tmp_path):
    options = ["--trials", 4, "--split", "60/20/20", "--use-valid-edges", "--metric", "ap"]
    options += ["--seed", 3, "--set", "trouble=it's $(fine)", "--engine", "random"]
    found = json.loads(command(*SEARCH, *options, "--json", cwd=tmp_path).stdout)
    assert [trial["number"] for trial in found["trials"]] == [0, 1, 2, 3]
    assert found["best"]["valid"]["ap"] == max(trial["value"] for trial in found["trials"])
    files = {path.name for path in (tmp_path / found["folder"]).iterdir()}
    assert files >= {"trials.csv", "progress.png", "parameters.png", "importances.png"}

    line = found["repeat"].replace("bench", shlex.join(BENCH), 1) + " --json --out again"
    repeated = json.loads(subprocess.check_output(line, shell=True, cwd=tmp_path))
    assert (repeated["valid"], repeated["test"]) == (found["best"]["valid"], found["test"])


def test_the_text_gives_the_protocol_the_files_and_the_line(tmp_path):
    found = bench.search("toy", "ring", engine="random", trials=1, device="cpu", out=tmp_path)
    for part in ("lr=0.0001", f"{found.test['auc']:.4f}", "pair hidden", tmp_path, "bench run"):
        assert str(part) in str(found)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [({"engine": "optunna"}, "Did you mean 'optuna'"), ({"timeout": "soon"}, "such as 30m")],
)
def test_a_bad_plan_is_refused(tmp_path, mistake, message):
    with pytest.raises(bench.UserError, match=message):
        bench.search("toy", "ring", out=tmp_path, **mistake)


def test_ctrl_c_stops_at_once_and_the_interrupted_trials_run_again(tmp_path, diary):
    words = [*SEARCH, "--engine", "random", "--trials", 3, "--set", f"diary={diary.path}"]
    words += ["--set", "pause=1000"]
    for round in (1, 2):
        with started(words, tmp_path) as process:
            wait_until(lambda: len(diary("fit")) == 2 * round)  # noqa: B023
            workers = [psutil.Process(entry["pid"]) for entry in diary("fit")[-2:]]
            os.killpg(process.pid, signal.SIGINT)
            said = process.communicate(timeout=60)[1]
        assert process.returncode == 130
        assert "Run the same command to resume" in said
        assert "Traceback" not in said
        assert not any(map(is_alive, workers))
    rates = [entry["lr"] for entry in diary("fit")]
    assert set(rates[:2]) == set(rates[2:])
    assert stored(tmp_path) == []


@pytest.mark.parametrize("engine", ["deephyper", "optuna"])
@pytest.mark.parametrize("kills", [2, pytest.param(20, marks=pytest.mark.slow)])
def test_kill_9_at_any_moment_loses_and_repeats_nothing(tmp_path, diary, engine, kills):
    trials = 5 * kills
    words = [*SEARCH, "--engine", engine, "--trials", trials, "--set", f"diary={diary.path}"]
    words += ["--set", "pause=0.02", "--set", "epochs=5"]
    chance, before, done = random.Random(kills), [], set()
    for kill in range(kills):
        with started(words, tmp_path) as process:
            if kill % 4 == 2:  # while it starts, creates its study or replays its trials
                time.sleep(chance.uniform(0, 4))
            else:
                wait_until(lambda: len(stored(tmp_path)) > len(before))  # noqa: B023
                time.sleep(chance.uniform(0, 0.2))
            process.suspend()  # so that it starts no child between the next two lines
            children = process.children(recursive=True)
            process.kill()
        wait_until(lambda: not any(map(is_alive, children)))  # noqa: B023
        assert not list(tmp_path.glob("bench-*"))

        now = stored(tmp_path)
        assert now[: len(before)] == before
        before = now
        assert not done & {(entry["lr"], entry["width"]) for entry in diary("fit")}
        done |= {(float(lr), float(width)) for lr, width in (row[1].split(",") for row in now)}
        open(diary.path, "w").close()  # noqa: PTH123

    found = json.loads(command(*words, "--json", cwd=tmp_path).stdout)
    assert stored(tmp_path)[: len(before)] == before
    assert len({str(trial["params"]) for trial in found["trials"]}) == trials
    assert [state in ("COMPLETE", "PRUNED") for state, _ in stored(tmp_path)] == [True] * trials


def test_a_disk_that_fills_up_gives_a_message_and_damages_nothing(tmp_path):
    import resource

    words = [*SEARCH, "--engine", "random", "--no-prune", "--set", "epochs=50", "--trials", 40]
    limit = (150_000, 150_000)  # an empty study fits
    full = command(
        *words, cwd=tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    assert full.returncode == 2
    assert "Cannot write to results/searches" in full.stderr
    assert "Traceback" not in full.stderr
    assert 0 < len(before := stored(tmp_path)) < 40

    assert command(*words[:-1], len(before) + 1, cwd=tmp_path).returncode == 0
    assert stored(tmp_path)[:-1] == before
