import math
import statistics

import pytest

from bench.tuning.engines import ENGINES
from bench.tuning.plan import Plan
from bench.tuning.proposals import Proposer
from bench.tuning.space import Choice, Range, Space
from bench.tuning.trial import Trial
from tests.reference.toy import task  # noqa: F401

SPACE = Space(("toy",), {"lr": Range(1e-6, 1e-2, log=True), "width": Range(1, 100)}, {})
LEARNING = ["deephyper", "optuna"]


def peak(point):
    return -abs(math.log10(point["lr"]) + 3) - abs(point["width"] - 40) / 40


def simulate(engine, count, score=peak, seed=0, space=SPACE, trials=(), at_once=1):
    trials = list(trials)
    proposer = Proposer(space, Plan(engine, seed=seed), [])
    running = []
    while len(trials) < count:
        running += proposer.next(trials, running, at_once - len(running))
        if not running:
            break
        value = score(point := running.pop(0))
        trials.append(Trial(len(trials), point, "failed" if value is None else "complete", value))
    return trials


@pytest.mark.parametrize("engine", LEARNING)
def test_late_trials_beat_random_ones(engine):
    def late(name):
        return statistics.median(trial.value for trial in simulate(name, 25)[15:])

    assert late(engine) > late("random") + 0.4


@pytest.mark.parametrize("engine", LEARNING)
def test_failures_steer_it_away(engine):
    trials = simulate(engine, 35, lambda point: None if point["width"] > 50 else peak(point))
    assert any(trial.state == "failed" for trial in trials[:15])
    assert sum(trial.state == "failed" for trial in trials[20:]) <= 3  # chance gives 7.5


@pytest.mark.parametrize("engine", ENGINES)
def test_resuming_proposes_what_going_on_would_have(engine):
    whole = simulate(engine, 13)
    for stop in (3, 11):
        assert simulate(engine, 13, trials=whole[:stop]) == whole
    assert simulate(engine, 1, seed=1) != whole[:1]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_small_space_is_used_up_without_a_repeat(engine):
    choices = {"width": Choice((9, 1, 4)), "trouble": Choice((None, "a")), "epochs": Range(1, 2)}
    space = Space(("toy",), choices, {})
    trials = simulate(engine, 20, lambda point: point["width"], space=space, at_once=3)
    assert len({tuple(trial.point[name] for name in choices) for trial in trials}) == 12
    assert len(trials) == 12


def test_deephyper_leaves_the_working_folder_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "results.csv").touch()
    simulate("deephyper", 2)
    assert [path.name for path in tmp_path.iterdir()] == ["results.csv"]
