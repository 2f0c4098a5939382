# ruff: noqa: F811
import logging
import subprocess
import sys
import tempfile

import psutil
import pytest

from bench import UserError
from bench.experiment import Job, execute
from bench.options import Compute
from bench.records import Records, Run
from bench.workers import pool as pools
from bench.workers.batch import run_all
from bench.workers.crew import WorkerDied
from bench.workers.pool import Pool
from tests.reference.toy import diary, is_alive, task, wait_until  # noqa: F401

TWO = Compute(device="cpu", threads=2)


@pytest.fixture(scope="module")
def pool():
    with Pool(TWO, jobs=9) as pool:
        yield pool


@pytest.mark.parametrize(
    ("compute", "jobs", "gpus", "workers", "threads"),
    [
        (Compute(threads=8), 1, 0, 1, 8),
        (Compute(threads=8), 3, 0, 3, 2),
        (Compute(threads=8), 99, 0, 8, 1),
        (Compute(threads=8, workers=2), 99, 0, 2, 4),
        (Compute(threads=32), 99, 2, 8, 4),
    ],
)
def test_threads_are_shared_out(monkeypatch, compute, jobs, gpus, workers, threads):
    places = [f"cuda:{index}" for index in range(gpus)] or ["cpu"]
    monkeypatch.setattr(pools, "devices", lambda asked: places)
    with Pool(compute, jobs) as pool:
        assert (pool.free, pool.place(Job("toy")).threads) == (workers, threads)
        assert pool.in_process == (workers == 1)
        if gpus:
            assert [worker._device for worker in pool._crew.workers()] == places * 4


def test_workers_give_this_processs_numbers_in_order(pool, task, diary, tmp_path):
    jobs = [Job("toy", {"width": width, "diary": diary.path}) for width in (1, 20, 40, 90)]
    outcomes = run_all(pool, [(task, job) for job in jobs], Records(tmp_path), keep_state=[2])

    assert len({entry["pid"] for entry in diary("fit")} - {psutil.Process().pid}) == 2
    assert {entry["threads"] for entry in diary("fit")} == {1}
    assert [entry["mapped"] for entry in diary("prepare")] == [True] * 4  # 2 splits, once a worker
    assert [outcome.state is not None for outcome in outcomes] == [False, False, True, False]
    for job, outcome in zip(jobs, outcomes, strict=True):
        expected = execute(task, job)[0]
        assert (outcome.run.key, outcome.run.test) == (expected.key, expected.test)


def test_stored_runs_are_reused(pool, task, diary, tmp_path):
    work = [(task, Job("toy", {"diary": diary.path}, seed)) for seed in range(3)]
    first, ended = run_all(pool, work[:2], Records(tmp_path)), {}
    second = run_all(pool, work, Records(tmp_path), on_end=ended.__setitem__)
    assert [each.run for each in second[:2]] == [each.run for each in first]
    assert ended == {2: second[2]}
    assert len(diary("fit")) == 3


def test_each_failure_stays_with_its_job(pool, task, tmp_path):
    jobs = [
        Job("toy", {"pause": 0.1}),
        Job("toy", {"trouble": "die"}),
        Job("toy", {"trouble": "bug"}),
        Job("toy", {"widht": 1}),
        Job("ring-gap"),
    ]
    outcomes = run_all(pool, [(task, job) for job in jobs], Records(tmp_path))
    errors = [type(outcome.error) for outcome in outcomes]
    assert errors == [type(None), WorkerDied, KeyError, UserError, type(None)]
    assert "in misbehave" in outcomes[2].error.__notes__[0]
    assert len(list(Records(tmp_path).all(Run))) == 2


def test_a_workers_notices_are_logged_here_once(pool, task, tmp_path, caplog):
    with caplog.at_level(logging.INFO, "bench"):
        run_all(pool, [(task, Job("toy", {"trouble": "chatter"}))], Records(tmp_path))
    assert caplog.messages == ["a notice from the model"]


def test_closing_leaves_no_process_and_no_file(task, diary, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    with Pool(TWO, jobs=1, isolate=True) as pool:
        pool.submit(task, pools.Order(Job("toy", {"pause": 1000, "diary": diary.path})))
        wait_until(lambda: diary("fit"))
        worker = psutil.Process(diary("fit")[0]["pid"])
        assert list(scratch.iterdir())
    assert not is_alive(worker)
    assert not list(scratch.iterdir())


SCRIPT = """
from __future__ import annotations
from typing import Literal
import networkx, numpy, bench

print("started")

@bench.model("mine")
class Mine(bench.Model):
    sign: Literal["plus", "minus"] = "plus"
    search_space = {"sign": ["plus", "minus"]}

    def predict(self, query):
        gap = numpy.abs(query.pairs[:, 0] - query.pairs[:, 1])
        return gap if self.sign == "plus" else -gap

dataset = networkx.circulant_graph(100, [1, 2])
found = bench.search("mine", dataset, engine="random", workers=2, device="cpu")
print(found.params, eval(found.repeat.replace(")", ", out='again')")).test == found.test)
"""


def test_a_script_needs_no_main_guard_for_its_own_model(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert done.stdout == "started\n{'sign': 'minus'} True\n", done.stderr
