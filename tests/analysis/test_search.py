import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from viewer.analysis.search import search
from viewer.model.slices import Lane, LaneKind, build_slices

NAMES = ["aten::mm", "aten::addmm", "MatMul", "f(x): <go>", "算子"]


def slices_of(events):
    """Events are pairs of a start and an index into NAMES."""
    start, name = (np.array([event[n] for event in events], np.int64) for n in (0, 1))
    lane = [Lane(LaneKind.FRAMEWORK, "Thread 1")]
    return build_slices(lane, np.zeros_like(start), start, start + 1, name.astype(np.int32), start, NAMES)[0]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("MM", {}, ["aten::mm", "aten::addmm"]),
        ("MM", {"match_case": True}, []),
        ("mm", {"whole_word": True}, ["aten::mm"]),
        ("(x): <", {}, ["f(x): <go>"]),
        (".*", {}, []),
        ("算", {}, ["算子"]),
    ],
)
def test_text_is_taken_literally(text, options, expected):
    slices = slices_of([(n, n) for n in range(len(NAMES))])
    assert [slices.name_of(index) for index in search([slices], text, **options).slices[0]] == expected


EVENTS = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 2)), min_size=1, max_size=8)


@given(st.lists(EVENTS, min_size=1, max_size=3), st.integers(0, 8))
def test_walking_visits_every_match_in_time_order_and_wraps(ranks, time):
    parts = [slices_of(events) for events in ranks]
    expected = sorted(
        (int(part.start[index]), number, index)
        for number, part in enumerate(parts)
        for index in range(len(part))
        if "aten" in part.name_of(index)
    )
    matches = search(parts, "aten")
    match = matches.first_from(time)
    assert len(matches) == len(expected)
    assert (match is None) == (not expected)
    first = next((n for n, (start, *_) in enumerate(expected) if start >= time), 0)
    for step in range(len(expected)):
        ordinal = (first + step) % len(expected)
        assert (match.start_ns, match.part, match.slice, match.ordinal) == (*expected[ordinal], ordinal)
        assert matches.before(matches.after(match)) == match
        match = matches.after(match)
