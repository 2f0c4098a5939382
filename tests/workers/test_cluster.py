# ruff: noqa: F811
import socket
import sys

import pytest

import bench
from bench.experiment import Job, execute
from bench.options import Compute
from bench.records import Records
from bench.registry import load_plugins
from bench.workers import cluster as remote
from bench.workers.batch import run_all
from bench.workers.outcome import Order
from bench.workers.pool import Pool
from tests.reference.toy import PLUGIN, diary, task, wait_until  # noqa: F401

distributed = pytest.importorskip("distributed")
dask = pytest.importorskip("dask")


@pytest.fixture(scope="module")
def compute():
    with distributed.LocalCluster(
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        processes=True,
        n_workers=2,
        threads_per_worker=1,
    ) as cluster:
        yield Compute(device="cpu", scheduler=cluster.scheduler_address)


def test_a_search_runs_on_the_cluster_which_gets_the_task_once(compute, task, diary, tmp_path):
    params = {"diary": diary.path}
    found = bench.search(
        "toy", "ring", engine="optuna", trials=8, params=params, out=tmp_path, **vars(compute)
    )
    assert len({entry["pid"] for entry in diary("fit")}) == 2
    assert [entry["links"] for entry in diary("prepare")].count(task.sizes["valid"]) == 2
    assert {trial["state"] for trial in found.trials} == {"complete", "pruned"}
    assert found.test == execute(task, Job("toy", found.params))[0].test


def test_workers_need_no_copy_of_a_plug_in(compute, task, tmp_path):
    plugin = tmp_path / "mine.py"
    plugin.write_text(PLUGIN.read_text().replace('"ring-gap"', '"mine"').replace('toy")', 'x")'))
    load_plugins([plugin])
    try:
        with Pool(compute, 1) as pool:
            remote.Parcel.of("mine")
            plugin.unlink()
            (outcome,) = run_all(pool, [(task, Job("mine"))], Records(tmp_path))
    finally:
        del sys.modules["bench_plugin_mine"]
    assert outcome.result().test["auc"] > 0.9


def test_an_abandoned_job_stops(compute, task, diary, tmp_path):
    endless = Job("toy", {"epochs": 10**6, "pause": 0.01, "diary": diary.path})
    with Pool(compute, 1) as pool:
        pool.submit(task, Order(endless))
        wait_until(lambda: diary("epoch"))
    with distributed.Client(compute.scheduler, set_as_default=False) as client:
        wait_until(
            lambda: not any(client.run(lambda dask_worker: dask_worker.active_keys).values())
        )


def test_other_code_on_the_workers_is_refused(compute, task, tmp_path, monkeypatch):
    monkeypatch.setattr(remote, "code_fingerprint", lambda model: "newer")
    with Pool(compute, 1) as pool, pytest.raises(bench.UserError, match="another version"):
        run_all(pool, [(task, Job("toy"))], Records(tmp_path))


def test_a_job_that_kills_workers_fails_alone(compute, task, diary, tmp_path):
    jobs = [Job("toy", {"trouble": "die", "diary": diary.path}), Job("toy", {"pause": 0.2})]
    with Pool(compute, 2) as pool:
        killer, bystander = run_all(pool, [(task, job) for job in jobs], Records(tmp_path))
    assert "worker died" in killer.reason
    assert len(diary("fit")) == 2  # it got a second chance, and no more
    assert bystander.run


def test_an_absent_scheduler_gets_a_message():
    with socket.socket() as ours, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        ours.bind(("127.0.0.1", 0))  # held, but never listened on
        with pytest.raises(bench.UserError, match="No Dask scheduler answers"):
            Pool(Compute(scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}"), 1)
