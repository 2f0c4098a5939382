# ruff: noqa: F811
import csv
import logging
import sys
import threading
from dataclasses import replace

import optuna
import pytest
from matplotlib.image import imread

import bench
from bench import UserError
from bench.datasets import load_dataset
from bench.experiment import Job, execute
from bench.options import Compute, Protocol
from bench.records import Records, Run
from bench.registry import MODELS, load_plugins
from bench.tasks.building import build_task
from bench.tuning import loop, plots
from bench.tuning.plan import Plan
from bench.tuning.space import Space
from bench.tuning.summary import write_plots
from bench.workers.pool import Pool
from tests.reference.toy import PLUGIN, diary, task  # noqa: F401

ONE = Compute(device="cpu", threads=1)


@pytest.fixture(autouse=True)
def no_plots(monkeypatch):
    monkeypatch.setattr(loop, "write_plots", lambda *_: None)


@pytest.fixture
def tune(task, tmp_path):
    def tune(trials, *, on=task, model="toy", space=None, pins=None, out=tmp_path, **plan):
        isolate, keep_state = plan.pop("isolate", False), plan.pop("keep_state", False)
        plan = Plan(**{"engine": "random", "trials": trials} | plan)
        with Pool(ONE, 1, isolate=isolate) as pool:
            searched = Space.load(model, space, pins)
            return loop.tune(on, searched, plan, pool, Records(out), keep_state=keep_state)

    return tune


def untimed(trials):
    return [replace(trial, seconds=0) for trial in trials]


def table(tuned):
    with (tuned.folder / "trials.csv").open() as file:
        return list(csv.DictReader(file))


def test_only_the_winner_meets_the_test_links(tune, task, diary, tmp_path):
    tuned = tune(8, pins={"diary": diary.path})
    on_test = [entry for entry in diary("prepare") if entry["links"] == task.sizes["test"]]
    assert [entry["lr"] for entry in on_test] == [tuned.best.point["lr"]]
    assert len(diary("fit")) == 8  # the winner is not trained twice
    assert tuned.best.value == max(trial.value for trial in tuned.trials)
    assert list(Records(tmp_path).all(Run)) == [tuned.run]

    direct = execute(task, Job("toy", tuned.run.params))[0]
    assert (tuned.run.key, tuned.run.valid, tuned.run.test) == (
        direct.key,
        direct.valid,
        direct.test,
    )


def test_the_defaults_come_first_unless_switched_off_or_outside_the_space(tune):
    assert tune(1).trials[0].point == {"lr": 1e-4, "width": 10}
    assert tune(1, from_defaults=False).trials[0].point["lr"] != 1e-4
    assert tune(1, space={"width": [20, 30]}).trials[0].point["width"] in (20, 30)


def test_pruning_saves_epochs_and_keeps_the_winner(tune):
    pruned, whole = tune(20), tune(20, prune=False)
    assert {trial.state for trial in whole.trials} == {"complete"}
    assert sum(len(trial.curve) for trial in pruned.trials) < 100
    assert pruned.best.point == whole.best.point


def test_a_trials_value_is_that_of_the_epoch_that_was_kept(tune):
    @bench.model("forgetful")
    class Forgetful(MODELS["toy"]):
        def fit(self, train):
            for self.noise in (0.1, 5):
                yield

        def state(self):
            return {}

    tuned = tune(1, model="forgetful")
    assert tuned.best.value == tuned.run.valid["auc"] < max(tuned.best.curve)


def test_the_metric_chooses_the_winner(tune):
    tuned = tune(4, metric="mrr")
    assert tuned.best.value == tuned.run.valid["mrr"] != tuned.run.valid["auc"]


def test_resuming_goes_on_to_the_total(tune, tmp_path):
    first, resumed = tune(3), tune(6)
    assert resumed.trials[:3] == first.trials
    assert untimed(resumed.trials) == untimed(tune(6, out=tmp_path / "whole").trials)
    assert tune(3).best == first.best  # a smaller budget gives what it gave before


def test_a_finished_search_trains_and_writes_nothing(tune, diary):
    first = tune(3, pins={"diary": diary.path})
    written = (first.folder / "trials.csv").stat().st_mtime_ns
    assert tune(3, pins={"diary": diary.path}) == first
    assert len(diary("fit")) == 3
    assert (first.folder / "trials.csv").stat().st_mtime_ns == written


def test_the_winners_state_comes_from_its_file_or_else_from_training_again(tune, diary):
    kept = tune(4, pins={"diary": diary.path}, keep_state=True)
    (kept.folder / "leader.npz").write_bytes(b"damaged")
    again = tune(4, pins={"diary": diary.path}, keep_state=True)
    assert len(diary("fit")) == 5
    assert again.state == kept.state
    assert again.run.test == kept.run.test


def test_any_decisive_change_starts_a_new_search(tune, task, caplog):
    ring = load_dataset("ring")
    moved = replace(ring, pairs=ring.pairs * 7 % ring.num_nodes)
    with caplog.at_level(logging.INFO, "bench"):
        searches = [
            tune(1),
            tune(1, space={"width": [1, 2]}),
            tune(1, pins={"epochs": 2}),
            tune(1, on=build_task(moved, Protocol(), 0)),
            tune(1, on=build_task(ring, Protocol(split="60/20/20"), 0)),
            tune(1, metric="ap"),
            tune(1, seed=1),
        ]
    assert len({search.folder for search in searches}) == len(searches)
    assert "differs in its space." in caplog.messages[0]


def test_editing_a_plug_in_starts_a_new_search(tune, tmp_path):
    plugin, folders = tmp_path / "edited.py", []
    for floor in ("0.2", "0.2", "0.25"):
        source = PLUGIN.read_text().replace('"toy"', '"edited"').replace("0.2 +", f"{floor} +")
        plugin.write_text(source.partition('@bench.model("other-toy")')[0])
        load_plugins([plugin])
        folders.append(tune(1, model="edited").folder)
    del sys.modules["bench_plugin_edited"]
    assert folders[0] == folders[1] != folders[2]


def test_the_model_is_searched_too_and_a_used_up_space_ends_the_search(tune):
    space = {"model": ["toy", "other-toy"], "depth": [1, 2, 3]}
    rows = table(tune(30, model=None, space=space))
    tried = sorted((row["model"], row["depth"]) for row in rows)
    assert tried == [("other-toy", "1"), ("other-toy", "2"), ("other-toy", "3"), ("toy", "")]
    assert len(tune(30, model=None, space=space).trials) == 4


def test_with_everything_pinned_there_is_one_trial(tune):
    tuned = tune(5, engine="deephyper", pins={"lr": 0.01, "width": 3}, from_defaults=False)
    assert len(tuned.trials) == 1


def test_failures_are_recorded_with_their_reasons_and_the_search_goes_on(tune):
    tuned = tune(5, space={"trouble": ["none", "diverge", "memory", "die", "bug"]}, isolate=True)
    reasons = {row["trouble"]: row["reason"] for row in table(tuned) if row["state"] == "failed"}
    assert "not finite" in reasons["diverge"]
    assert reasons["memory"].startswith("Out of memory")
    assert "worker died: SIGKILL" in reasons["die"]
    assert reasons["bug"] == "KeyError: '=oops'"
    assert tuned.best.point == {"trouble": "none"}


def test_no_best_is_claimed_if_every_trial_failed(tune):
    with pytest.raises(UserError, match=r"All 3 trials failed.*not finite"):
        tune(3, pins={"trouble": "diverge"})


def test_a_full_disk_is_not_held_against_a_trial(tune, tmp_path):
    with pytest.raises(UserError, match="No space left on device"):
        tune(3, pins={"trouble": "disk"})
    (database,) = tmp_path.glob("searches/*/study.db")
    assert optuna.load_study(study_name=None, storage=f"sqlite:///{database}").trials == []


def test_a_timeout_stops_a_running_trial_at_no_cost(tune):
    tuned = tune(None, space={"pause": [0, 1000]}, timeout="1s", isolate=True)
    assert [trial.point for trial in tuned.trials] == [{"pause": 0}]


def test_however_short_the_timeout_there_is_a_result(tune):
    assert len(tune(10, timeout=0).trials) == 1


@pytest.mark.parametrize(("text", "seconds"), [("90", 90), ("1.5m", 90), ("2 h", 7200), (3, 3)])
def test_timeouts_take_units(text, seconds):
    assert Plan(timeout=text).timeout == seconds


def test_the_same_search_twice_at_once_shares_its_trials(tune, diary, monkeypatch):
    for name in ("stdout", "stderr"):  # the threads redirect them out of step
        monkeypatch.setattr(sys, name, getattr(sys, name))
    results, pins = [], {"diary": diary.path, "pause": 0.01}
    threads = [threading.Thread(target=lambda: results.append(tune(5, pins=pins))) for _ in "ab"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results[0].trials == results[1].trials
    assert len(diary("fit")) == 5


def test_optuna_opens_the_study(tune):
    tuned = tune(6)
    study = optuna.load_study(study_name=None, storage=f"sqlite:///{tuned.folder}/study.db")
    assert (study.best_params, study.best_value) == (tuned.best.point, tuned.best.value)
    assert [each.state.name.lower() for each in study.trials] == [t.state for t in tuned.trials]


def test_any_folder_name_will_do(tune, tmp_path):
    out = tmp_path / "100% {odd}? #1 [a]"
    assert tune(2, out=out).folder.is_relative_to(out)
    assert len(tune(3, out=out).trials) == 3


def test_a_damaged_study_is_named_and_left_alone(tune):
    database = tune(1).folder / "study.db"
    database.write_bytes(b"not a database" * 100)
    with pytest.raises(UserError, match=r"study\.db is damaged"):
        tune(2)
    assert database.read_bytes() == b"not a database" * 100


def test_text_stays_text_in_the_table_and_the_plots(tune):
    space = {"trouble": ["none", "=1+1", r"$\bad$", "diverge"], "lr": [1e-5, 1e-3]}
    tuned = tune(8, space=space)
    assert "'=1+1" in {row["trouble"] for row in table(tuned)}
    write_plots(tuned.folder, tuned.trials, Space.load("toy", space), "auc")
    for name in ("progress", "parameters", "importances"):
        assert imread(tuned.folder / f"{name}.png").std() > 0


def test_importances_find_the_parameter_that_matters(tune):
    space = {"lr": {"low": 1e-6, "high": 1e-2, "log": True}, "safe_width": {"low": 0, "high": 99}}
    trials, searched = tune(40, space=space).trials, Space.load("toy", space)
    assert plots.importance_shares(trials, searched)["lr"] > 0.7
    assert "PED-ANOVA" in plots.importances(trials, searched, "auc").axes[0].get_title()
