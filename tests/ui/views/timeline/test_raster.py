from unittest import mock

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from viewer.model.arrays import NONE, Span
from viewer.ui.views.timeline.items import exact_time, short_name
from viewer.ui.views.timeline.raster import Boxes, Columns, Sample, envelope, stack_levels
from viewer.ui.views.timeline.viewport import Scale, Viewport

EPOCH = 1_736_412_474_714_258_991


@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=60),
    st.integers(-10, 60),
    st.integers(1, 600),
    st.integers(1, 12),
)
@example([(1, 1)] * 200 + [(90, 70)] + [(0, 1)] * 50, -40, 700, 9)
@example([(1, 2)] * 9, 0, 5, 12)
def test_pixels_agree_with_a_plain_count(steps, offset, length, pixels):
    bounds = EPOCH + np.cumsum(np.array(steps).ravel())
    start, end = bounds[::2], bounds[1::2]
    columns = Columns(Span(EPOCH + offset, EPOCH + offset + length), pixels)
    with mock.patch("viewer.ui.views.timeline.raster._FEW", 4):  # so that a few intervals get coarser levels
        cut = Boxes(start, end).cut(columns)
    lefts, rights = columns.spread(columns.edges[:-1]), columns.spread(columns.edges[1:])
    assert len(lefts) == pixels
    sample, chosen = cut and Sample([cut], columns), np.arange(0, len(start), 5)
    for x, (left, right) in enumerate(zip(lefts.tolist(), rights.tolist(), strict=True)):
        covered = (np.minimum(end, right) - np.maximum(start, left)).clip(0).sum()
        touching = np.flatnonzero((start < right) & ((end > left) | (start >= left))).tolist()
        if sample is None:
            assert not touching
            continue
        assert sample.shares()[0, x] == covered / (right - left)
        assert sample.owners()[0, x] in (touching or [NONE])
        assert sample.touched(0, chosen + 7, 7)[x] == bool(set(touching) & set(chosen))


def test_a_brief_share_still_shows_in_a_stack():
    levels = stack_levels(np.array([[0.5, 0, 0], [0.25, 0.001, 0]]), height=4)
    assert levels.T.tolist() == [[2, 1, 0, 0], [2, 2, 2, 1], [2, 2, 2, 2]]


def test_a_spike_between_pixel_edges_is_kept():
    time, value = np.array([12, 14, 15, 35, 90]), np.array([1.0, 9, 2, 3, 99])
    low, high = envelope(time, value, Columns(Span(0, 40), 4))
    np.testing.assert_equal([low, high], [[np.nan, 1, 2, 2], [np.nan, 9, 2, 3]])


@given(st.integers(0, 1000), st.floats(1.01, 3))
def test_zooming_to_nanoseconds_keeps_the_time_under_the_pointer(x, factor):
    viewport = Viewport()
    viewport.set_limits(Span(EPOCH, EPOCH + 3_600_000_000_000))
    about = Scale(viewport.span, 0, 1000).time_at(x)
    while viewport.span.length > 2000:
        before = Scale(viewport.span, 0, 1000).x_of(about)
        viewport.zoom(max(factor, 1.3), about)
        assert abs(Scale(viewport.span, 0, 1000).x_of(about) - before) <= 1000 / viewport.span.length


def test_times_keep_every_digit_that_the_zoom_needs():
    assert exact_time(12_345_678) == "12.345\u202f678 ms"
    assert exact_time(-1_500_000_000, resolution=10**8) == "−1.5 s"
    assert exact_time(200_000, resolution=100_000, unit_of=3_000_000) == "0.2 ms"
    assert exact_time(7) == "7 ns"


def test_python_frames_lead_with_their_function():
    assert short_name("vllm/v1/worker/runner.py(374): _sample") == "_sample (runner.py:374)"
    assert short_name("<built-in method item of Tensor object>") == "item"
    assert short_name("aten::mm") == "aten::mm"
