import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.analysis.simulated import simulate, small
from viewer.analysis.idle import stacks
from viewer.analysis.pipeline import analyse
from viewer.model.arrays import NONE, Span
from viewer.support.errors import Cancelled
from viewer.support.progress import Progress


@pytest.fixture(scope="module")
def profiles(tmp_path_factory):
    """One capture, weighed in one batch and in many."""
    whole, _truth = simulate(tmp_path_factory.mktemp("stacks"), small(steps=12))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stacks, "_SLICES_PER_BATCH", 1000)
        batched = analyse(whole.rank)
    assert len(batched.stacks.batches) > len(whole.stacks.batches) + 2
    return whole, batched


def by_path(flame):
    paths = [()]
    for parent, name in zip(flame.parent[1:], flame.name[1:], strict=True):
        paths.append((*paths[parent], name))
    return dict(zip(paths, flame.idle_ns.tolist(), strict=True))


@settings(max_examples=15, deadline=None)
@given(st.floats(-0.1, 0.5), st.floats(0.51, 1.1))
def test_a_range_put_together_from_batches_equals_one_weighed_at_once(profiles, first, last):
    window = profiles[0].activity.window
    span = Span(*(window.start + int(share * window.length) for share in (first, last)))
    at_once, batched = (stacks.idle_stacks(profile, span).flame for profile in profiles)
    assert by_path(batched) == by_path(at_once)
    slices, examples = profiles[0].rank.slices, batched.example[batched.example != NONE]
    assert ((slices.start[examples] < span.end) & (slices.end[examples] > span.start)).all()


def test_a_gap_that_batches_cut_has_the_same_culprit(profiles):
    whole, batched = profiles
    assert whole.activity.idle.contains(np.array([batch.span.end for batch in batched.stacks.batches])).any()
    assert list(batched.gaps["culprit"]) == list(whole.gaps["culprit"])


def test_weighing_a_range_can_be_cancelled(profiles):
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        stacks.idle_stacks(profiles[1], profiles[1].activity.window, progress)
