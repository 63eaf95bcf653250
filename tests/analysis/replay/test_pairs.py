"""Predictions beside the gains that the simulator then shows. `pairs` runs many more seeds."""

from dataclasses import replace

import pytest

from tests.analysis.replay import pairs
from tests.analysis.simulated import FULL, small
from viewer.analysis.replay.graphs_on import GraphsOn
from viewer.analysis.replay.prediction import Replay
from viewer.api import open_capture
from viewer.demo import generate


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    return {
        fix: [pairs.outcome(tmp_path_factory.mktemp("pair"), fix, seed) for seed in (100, 101)]
        for fix in pairs.FIXES
    }


def test_nine_in_ten_true_gains_lie_in_a_narrow_range(outcomes):
    holds = [outcome.holds for each in outcomes.values() for outcome in each]
    assert sum(holds) >= 0.9 * len(holds)


def test_hidden_work_gains_nothing(outcomes):
    for outcome in outcomes[pairs.hidden_function]:
        assert outcome.predicted.low <= 1 <= outcome.predicted.high < 1.05


def test_half_hidden_work_gains_only_the_part_that_shows(outcomes):
    for outcome in outcomes[pairs.half_hidden_function]:
        saved_ms = (outcome.predicted.before_ns - outcome.predicted.after_ns[0]) / 1e6
        assert outcome.holds
        assert 1 < saved_ms < 8  # the function takes at least 8 ms


def test_the_unprofiled_gain_is_that_of_a_server_without_the_profiler(tmp_path):
    real = small(
        layers=6, steps=8, requests=1, images=False, stacks=False, host_scale=0.25, model=pairs.LARGE_MODEL
    )
    before, after = (
        generate(tmp_path / "before", real),
        generate(tmp_path / "after", replace(real, mode=FULL)),
    )
    generate(tmp_path / "profiled", replace(real, stacks=True, host_scale=2))
    profile = open_capture(tmp_path / "profiled").load()
    profile = replace(profile, record=replace(profile.record, unprofiled=before.record.profiled))

    prediction = Replay(profile).predict([GraphsOn()])

    low, high = prediction.unprofiled.narrow
    assert low <= pairs.true_step_ns(before) / pairs.true_step_ns(after) <= high < prediction.profiled.low
