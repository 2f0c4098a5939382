from bench.tuning.pruning import Referee
from bench.tuning.trial import Trial

RISING = tuple(0.8 + epoch / 100 for epoch in range(10))


def stopped_at(curve, earlier=(RISING,)):
    trials = [Trial(number, {}, "complete", curve=each) for number, each in enumerate(earlier)]
    referee = Referee.after(trials, len(curve))
    return next((epoch for epoch, score in enumerate(curve, 1) if referee(epoch, score)), None)


def test_a_trial_that_learns_nothing_stops_after_one_epoch():
    assert stopped_at([0.5] * 10) == 1


def test_a_better_trial_runs_to_its_end():
    assert stopped_at([score + 0.01 for score in RISING]) is None


def test_a_trial_that_stalls_is_stopped_once_it_falls_behind():
    assert 4 <= stopped_at([0.825] * 10) < 10


def test_a_long_training_gets_a_tenth_of_its_epochs():
    assert stopped_at([0.5] * 100, [(0.9,) * 100]) == 10


def test_a_trial_that_has_ended_anyway_counts_as_complete():
    assert stopped_at([0.5], [(0.9,)]) is None


def test_nothing_is_judged_until_a_trial_is_complete():
    assert Referee.after([Trial(0, {}, "failed")], 10) is None
