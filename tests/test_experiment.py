from dataclasses import replace

import numpy as np
import pytest

import bench
from bench.datasets import load_dataset
from bench.errors import Diverged, UserError
from bench.experiment import Job, execute, run_key, score_trial
from bench.graph import pair_keys
from bench.options import Options, Protocol
from bench.records import Records, Run
from bench.registry import MODELS
from bench.tasks.building import build_task


@pytest.fixture(scope="module")
def task():
    return build_task(load_dataset("demo"), Protocol(task="existence"), 0)


@pytest.fixture
def scripted(task, monkeypatch):
    """A model whose epochs score as the script says: +1 is right, -1 is wrong, NaN is broken."""
    monkeypatch.setattr(MODELS, "_entries", dict(MODELS._entries))
    truth = np.concatenate(
        [pair_keys(s.links.pairs[s.links.labels == 1]) for s in (task.valid, task.test)]
    )

    @bench.model("scripted")
    class Scripted(bench.Model):
        script: str = "0 1 -1"
        forgetful: bool = False
        asked, folds_seen, sign = [], [], 0.0

        def fit(self, train):
            self.folds_seen.extend(fold.inputs for fold in train)
            for sign in self.script.split():
                self.sign = float(sign)
                yield

        def predict(self, inputs):
            self.asked.append(inputs)
            return self.sign * np.isin(pair_keys(inputs.pairs), truth)

        def state(self):
            return {} if self.forgetful else {"sign": np.array(self.sign)}

        def restore(self, state):
            self.sign = state.get("sign", self.sign)

    return Scripted


def test_the_best_epoch_on_validation_is_the_one_tested(task, scripted):
    run, _ = execute(task, Job("scripted"))
    assert [epoch["valid"]["auc"] for epoch in run.curve] == [0.5, 1, 0]
    assert (run.best_epoch, run.valid["auc"], run.test["auc"]) == (2, 1, 1)


def test_without_a_state_both_scores_come_from_the_last_epoch(task, scripted):
    run, _ = execute(task, Job("scripted", {"forgetful": True}))
    assert (run.best_epoch, run.valid["auc"], run.test["auc"]) == (3, 0, 0)


def test_a_trial_never_meets_the_test_links(task, scripted):
    run, _ = execute(task, Job("scripted", test=False))
    assert run.test == {}
    assert all(query is task.valid.query for query in scripted.asked)


@pytest.mark.parametrize("params", [{}, {"forgetful": True}])
def test_scoring_a_trial_equals_running_it_whole(task, scripted, params):
    job = Job("scripted", params)
    trial, model = execute(task, replace(job, test=False))
    assert score_trial(task, job, trial, model.state()).test == execute(task, job)[0].test


def test_a_whole_graph_model_never_sees_the_links_it_trains_on(task, scripted):
    execute(task, Job("scripted"))
    assert sum(map(len, scripted.folds_seen)) == len(task.train.links)
    for fold in scripted.folds_seen:
        assert not any(v in fold.graph.neighbours(u) for u, v in fold.pairs)


def test_scores_that_are_not_finite_fail_the_run(task, scripted):
    with pytest.raises(Diverged):
        execute(task, Job("scripted", {"script": "1 nan"}))


def test_a_listener_prunes(task, scripted):
    run, _ = execute(task, Job("scripted"), lambda epoch, score: score == 1)
    assert (run.epochs, run.pruned, run.test) == (2, True, {})


def test_the_key_changes_with_all_that_decides_a_result(task):
    job = Job("dgcnn")
    others = [replace(job, seed=1), replace(job, params={"lr": 1}), replace(job, metric="ap")]
    keys = [run_key(task, each) for each in (job, *others, Job("am-dgcnn"))]
    keys.append(run_key(replace(task, test=task.valid), job))
    assert len(set(keys)) == len(keys)
    assert run_key(task, Job("dgcnn", {"hidden": "32"})) == keys[0]


def test_records_round_trip_and_damage_is_skipped(task, scripted, tmp_path):
    run, records = execute(task, Job("scripted"))[0], Records(tmp_path)
    path = records.save(run)
    assert records.find(Run, run.dataset, run.key) == run
    path.write_text(path.read_text().replace('"format": 1', '"format": 99'))
    with pytest.raises(UserError, match="newer release"):
        list(records.all(Run))
    path.write_text(path.read_text()[:50])
    assert list(records.all(Run)) == []


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: MODELS["am-dgcn"], "Did you mean 'am-dgcnn'"),
        (lambda: MODELS["dgcnn"].check({"hiden": 3}), "Did you mean 'hidden'"),
        (lambda: MODELS["dgcnn"].check({"hidden": "1.5"}), "a whole number"),
        (lambda: MODELS["dgcnn"].check({"lr": "nan"}), "a number"),
        (lambda: MODELS["dgcnn"].check({"epochs": 0}), "at least 1"),
        (lambda: Options.sort({"hide": "all"}), "'pair' or 'triple' or 'none'"),
        (lambda: Options.sort({"thread": 1}), "Did you mean 'threads'"),
    ],
)
def test_mistakes_name_what_is_valid(mistake, message):
    with pytest.raises(UserError, match=message):
        mistake()
