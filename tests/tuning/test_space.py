import numpy as np
import pytest

from bench import UserError
from bench.registry import MODELS
from bench.tuning.space import Choice, Range, Space
from tests.reference.toy import task  # noqa: F401


def from_text(tmp_path, text, model="toy", pins=None):
    (tmp_path / "space.yaml").write_text(text)
    return Space.load(model, tmp_path / "space.yaml", pins)


def test_am_dgcnn_searches_the_papers_table():
    assert Space.load("am-dgcnn").dimensions == {
        "lr": Range(1e-6, 1e-2, log=True),
        "hidden": Choice((16, 32, 64, 128)),
        "sort_k": Range(5, 150),
    }


@pytest.mark.parametrize("model", list(MODELS.summaries()))
def test_every_shipped_space_suits_its_model(model):
    if MODELS[model].search_space is None:
        with pytest.raises(UserError, match="has no search space"):
            Space.load(model)
    else:
        assert Space.load(model).dimensions


def test_values_take_their_parameters_types(tmp_path):
    text = "lr: {low: 1e-6, high: 1}\npause: {low: 0, high: 1}\nwidth: [2.0, 2, '3']\nepochs: 4"
    space = from_text(tmp_path, text)
    assert space.dimensions["lr"] == Range(1e-6, 1.0)  # YAML reads 1e-6 as text
    assert not space.dimensions["pause"].whole
    assert space.dimensions["width"] == Choice((2, 3))
    assert space.pinned == {"epochs": 4}


def test_pins_and_single_values_leave_the_search(tmp_path):
    text = "lr: [0.1, 0.2]\nwidth: {low: 5, high: 5}\nepochs: [1, 2]"
    space = from_text(tmp_path, text, pins={"lr": "0.5", "safe-width": "3"})
    assert list(space.dimensions) == ["epochs"]
    assert space.params({"epochs": 2}) == {"epochs": 2, "lr": 0.5, "width": 5, "safe_width": 3}


def test_each_model_gets_only_its_own_parameters(tmp_path):
    space = from_text(tmp_path, "model: [toy, other-toy]\ndepth: [1, 2]", model=None)
    assert space.configuration({"model": "toy", "depth": 2}) == {"model": "toy"}
    assert space.params({"model": "other-toy", "depth": 2}) == {"depth": 2}


def test_draws_cover_a_range_evenly_on_its_scale():
    random = np.random.default_rng(0)
    decades = np.log10([Range(1e-6, 1e-2, log=True).draw(random) for _ in range(2000)])
    assert np.histogram(decades, [-6, -5, -4, -3, -2])[0] == pytest.approx([500] * 4, abs=70)
    whole = [Range(1, 4).draw(random) for _ in range(2000)]
    assert np.bincount(whole) == pytest.approx([0, 500, 500, 500, 500], abs=70)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("widht: [1, 2]", "Did you mean 'width'"),
        ("lr: {low: 0.1, hihg: 1}", "Did you mean 'high'"),
        ("model: [toy, tooy]", "Did you mean 'toy'"),
        ("model: []", "Give --model"),
        ("lr: {low: 0.1}", "needs both low and high"),
        ("lr: {low: 2, high: 1}", "above its high"),
        ("lr: {low: 0, high: 1, log: true}", "above 0 on a log scale"),
        ("lr: {low: 1, high: 2, log: perhaps}", "true or false"),
        ("lr: {low: 0, high: .inf}", "must be a number"),
        ("width: {low: 0, high: 4}", "at least 1"),
        ("width: [1.5]", "a whole number"),
        ("width: []", "no choices"),
        ("width: [[1, 2]]", "a list of choices"),
        ("trouble: {low: a, high: b}", "not a number"),
        ("lr: [1, 2", "not valid YAML"),
        ("- lr", "must give each parameter"),
        ("", "must give each parameter"),
        pytest.param("#" * 1_000_001, "over the limit", id="huge"),
    ],
)
def test_a_bad_file_gets_one_line_that_names_it(tmp_path, text, message):
    with pytest.raises(UserError, match=message) as caught:
        from_text(tmp_path, text)
    assert "space.yaml" in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"Cannot read the search space .*nowhere"):
        Space.load("toy", tmp_path / "nowhere.yaml")
