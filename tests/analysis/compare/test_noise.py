import numpy as np
import pytest

from viewer.analysis.compare.noise import Direction, Estimate, change, median, over_runs, rate


def mean(values):
    return rate(np.asarray(values, float), np.ones(len(values)))


def test_a_rate_weighs_its_samples():
    estimate = rate(np.array([10.0, 90.0]), np.array([1.0, 9.0]))
    assert (estimate.value, estimate.error, estimate.spread) == (10, 0, (10, 10))


@pytest.mark.parametrize("estimate", [mean, median])
@pytest.mark.parametrize("count", [3, 8, 40, 400])
def test_noise_is_seldom_called_a_change(estimate, count):
    random = np.random.default_rng(count)
    pairs = [
        [estimate(random.lognormal(0, 0.25, size)) for size in (count, 3 * count)] for _trial in range(100)
    ]
    assert sum(change(*pair).is_real for pair in pairs) <= 4


def test_a_drift_within_a_capture_widens_the_noise():
    drifting = np.linspace(80, 120, 400)
    assert mean(drifting).error > 4 * mean(np.random.default_rng(1).permutation(drifting)).error


def test_a_shift_is_found_and_one_outlier_does_not_hide_it():
    before, after = np.random.default_rng(1).normal([[100], [110]], 3, (2, 40))
    before[0] = 5000
    moved = change(median(before), median(after))
    assert moved.direction is Direction.UP
    assert moved.difference == pytest.approx(10, abs=2)


def test_repeats_that_disagree_overrule_steady_steps():
    def runs(*values):
        return over_runs([Estimate(value, 0.01, 500) for value in values])

    assert change(runs(100), runs(108)).is_real
    assert not change(runs(100, 112, 93), runs(108, 97, 119)).is_real
    assert not change(runs(100), runs(102)).is_real
    assert change(runs(100, 100.1, 99.9), runs(102, 102.1, 101.9)).is_real


def test_single_samples_need_a_large_difference():
    assert change(Estimate(100), Estimate(108)).direction is Direction.SAME
    assert change(Estimate(100), Estimate(80)).direction is Direction.DOWN
    assert change(Estimate(100), None).direction is Direction.UNKNOWN
