# ruff: noqa: F811
import json
from dataclasses import replace

import numpy as np
import pytest

import bench
from bench.datasets import load_dataset
from tests.reference.toy import ON_RING, command, diary, task  # noqa: F401

ONE = {"device": "cpu", "threads": 1}


def test_seeds_redraw_the_split_and_give_a_mean_and_spread(tmp_path):
    result = bench.run("toy", "ring", seed=4, seeds=3, out=tmp_path, **ONE)
    scores = [run.test["auc"] for run in result.runs]
    assert [run.seed for run in result.runs] == [4, 5, 6]
    assert len(set(scores)) == 3
    assert result.test["auc"] == pytest.approx(np.mean(scores))
    assert f"{np.mean(scores):.4f} ± {np.std(scores, ddof=1):.4f}" in str(result)
    assert "pair hidden" in str(result)
    assert bench.run("toy", "ring", seed=5, out=tmp_path / "b", **ONE).test["auc"] == scores[1]


def test_only_new_runs_are_trained(tmp_path, diary):
    for seeds, params in ((1, {}), (2, {}), (2, {"lr": "1e-4"}), (1, {"lr": 0.5})):
        bench.run(
            "toy", "ring", params=params | {"diary": diary.path}, seeds=seeds, out=tmp_path, **ONE
        )
    assert len(diary("fit")) == 3


@pytest.mark.parametrize("workflow", ["run", "search"])
@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"model": "tooy"}, "Did you mean 'toy'"),
        ({"dataset": "rimg"}, "Did you mean 'ring'"),
        ({"params": {"widht": 1}}, "Did you mean 'width'"),
        ({"params": {"width": 0}}, "at least 1"),
        ({"metric": "aucc"}, "Did you mean 'auc'"),
        ({"train_link": 5}, "Did you mean 'train_links'"),
        ({"seed": -1}, "at least 0"),
        ({"out": f"{__file__}/below"}, "Cannot write to"),
        ({"save": "."}, "is a folder"),
    ],
)
def test_mistakes_are_caught_before_any_work(tmp_path, workflow, mistake, message):
    call = {"model": "toy", "dataset": "ring", "out": tmp_path, **ONE} | mistake
    with pytest.raises(bench.UserError, match=message):
        getattr(bench, workflow)(**call)
    assert not list(tmp_path.iterdir())


def test_a_diverged_run_gives_no_score(tmp_path):
    with pytest.raises(bench.UserError, match="not finite"):
        bench.run("toy", "ring", params={"trouble": "diverge"}, out=tmp_path, **ONE)
    assert not list(tmp_path.iterdir())


def test_standard_output_is_one_json_object_whatever_the_model_prints(tmp_path):
    done = command("run", "-m", "toy", *ON_RING, "--set", "trouble=chatter", "--json", cwd=tmp_path)
    result = json.loads(done.stdout)
    assert result.keys() >= {"model", "params", "protocol", "links", "valid", "test", "runs"}
    assert sum(result["links"].values()) == 2 * 900  # a non-link for each link
    (run,) = result["runs"]
    assert (run["seed"], run["epochs"], run["test"]) == (0, 10, result["test"])
    assert run["seconds"].keys() >= {"extract", "train", "evaluate"}
    assert "hello from the model" in done.stderr


@pytest.mark.parametrize("workflow", ["run", "search", "compare"])
def test_saving_never_overwrites_the_data(tmp_path, workflow):
    links = tmp_path / "links.csv"
    links.write_text("a,b")
    model = [] if workflow == "compare" else ["toy"]
    with pytest.raises(bench.UserError, match="would overwrite"):
        getattr(bench, workflow)(*model, str(links), save=links, out=tmp_path, **ONE)
    assert links.read_text() == "a,b"


def test_counts_and_warnings_are_printed_once(tmp_path):
    name = "ring@here (not the published data)"
    data = replace(load_dataset("ring"), name=name, published=False)
    text = str(bench.run("toy", data, train_links=1234, out=tmp_path, **ONE))
    assert "1,234 training (sampled), 90 validation" in text
    assert (text.count("1,234"), text.lower().count("not the published data")) == (1, 1)
