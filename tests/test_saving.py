import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import bench
from bench.datasets import load_dataset
from bench.errors import UserError
from bench.experiment import Job, execute
from bench.graph import Query
from bench.options import Protocol
from bench.registry import MODELS
from bench.saving import FORMAT, read_model, save_model
from bench.tasks.building import build_task, known_graph

SAMPLE = Path(__file__).parent / "samples" / "format-1.bench"
QUICK = {"epochs": 1, "walks": 2, "walk_length": 5, "hidden": 8}
BUILT_IN = list(MODELS.summaries())


@pytest.fixture(scope="module")
def dataset():
    demo = load_dataset("demo")
    features = np.random.default_rng(0).normal(size=(demo.num_nodes, 3)).astype(np.float32)
    return replace(demo, features=features)


@pytest.fixture(scope="module", params=["existence", "classification"])
def task(request, dataset):
    return build_task(dataset, Protocol(task=request.param, train_links=40, test_links=20), 0)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_loaded_model_scores_as_the_trained_one_does_on_all_links(name, dataset, task, tmp_path):
    if reason := MODELS[name].declines(task.schema):
        pytest.skip(reason)
    params = {key: value for key, value in QUICK.items() if key in MODELS[name].defaults()}
    run, model = execute(task, Job(name, params))
    save_model(tmp_path / "model", dataset, task, run, model)

    pairs = np.sort(task.test.links.pairs, axis=1)  # as undirected pairs are scored
    wanted = model.predict(model.prepare(Query.about(known_graph(dataset), pairs)))
    predictor = bench.load(tmp_path / "model", device="cpu", threads=1)
    got = predictor.score([tuple(dataset.node_ids[pair]) for pair in pairs])
    if not task.schema.existence:
        assert list(got["class"]) == [task.schema.classes[label] for label in wanted.argmax(1)]
        wanted = wanted.max(1)
    np.testing.assert_allclose(got["score"], wanted if wanted.ndim == 1 else wanted[:, 1], 1e-5)
    assert len(predictor.top(3, candidates=20)) == 3


def test_the_first_format_still_opens():
    """The sample is `relation-profile` on people who like foods and live in towns."""
    table = bench.load(SAMPLE).score([("person 0", "food 2"), ("person 0", "town 1")])
    assert list(table["class"]) == ["likes", "lives in"]


def rewritten(tmp_path, header=None, **changes):
    with np.load(SAMPLE) as arrays:
        text = json.dumps(json.loads(arrays["header"].tobytes()) | (header or {}))
        changes["header"] = np.frombuffer(text.encode(), np.uint8)
        np.savez(tmp_path / "changed.npz", **dict(arrays) | changes)
    return tmp_path / "changed.npz"


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(UserError, match="Upgrade"):
        read_model(rewritten(tmp_path, {"format": FORMAT + 1, "run": None}))


def test_a_pickle_in_the_file_is_never_run(tmp_path):
    class Marker:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(UserError, match="damaged"):
        read_model(rewritten(tmp_path, features=np.array([Marker()])))
    assert not (tmp_path / "ran").exists()


def test_links_to_missing_nodes_are_damage(tmp_path):
    with pytest.raises(UserError, match="damaged"):
        read_model(rewritten(tmp_path, pairs=np.load(SAMPLE)["pairs"] + 1000))


def test_a_state_that_does_not_fit_is_explained(tmp_path):
    with pytest.raises(UserError, match="train and save it again"):
        bench.load(rewritten(tmp_path, **{"state/unheard of": np.zeros(1)}))


@pytest.mark.parametrize("content", [b"", b"a,b\n", SAMPLE.read_bytes()[:1000]], ids=len)
def test_other_files_get_one_message(tmp_path, content):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(UserError, match="damaged, or is not a model"):
        read_model(tmp_path / "model")


def test_a_flipped_bit_is_noticed_or_harmless(tmp_path):
    content, pairs = SAMPLE.read_bytes(), [("person 0", "food 2")]
    wanted, noticed = bench.load(SAMPLE).score(pairs), 0
    for place in range(0, len(content), 23):
        damaged = bytearray(content)
        damaged[place] ^= 4
        (tmp_path / "model").write_bytes(damaged)
        try:
            assert bench.load(tmp_path / "model").score(pairs).equals(wanted)
        except UserError:
            noticed += 1
    assert noticed > len(content) // 46


def test_a_model_that_learns_but_has_no_state_is_not_saved_untrained(tmp_path, monkeypatch):
    monkeypatch.setattr(MODELS, "_entries", dict(MODELS._entries))

    @bench.model("forgetful")
    class Forgetful(bench.Model):
        sign = 0

        def fit(self, train):
            self.sign = 1
            yield

        def predict(self, inputs):
            return self.sign * inputs.graph.degree[inputs.pairs].sum(1)

    with pytest.raises(UserError, match="no `state`"):
        bench.run("forgetful", "demo", task="existence", out=tmp_path, save=tmp_path / "model")
    assert not (tmp_path / "model").exists()
