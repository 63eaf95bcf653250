import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from viewer.model.arrays import Span
from viewer.model.intervals import Intervals

pairs = st.lists(st.tuples(st.integers(0, 60), st.integers(0, 12)), max_size=12)


def build(items):
    start = np.array([begin for begin, _ in items], np.int64)
    return Intervals.merged(start, start + np.array([length for _, length in items], np.int64))


def instants(intervals):
    assert (intervals.end > intervals.start).all()
    assert (intervals.start[1:] >= intervals.end[:-1]).all()
    return {t for start, end in zip(intervals.start, intervals.end, strict=True) for t in range(start, end)}


@given(pairs, pairs)
def test_arithmetic_equals_that_of_sets(left, right):
    a, b = build(left), build(right)
    assert instants(a) == {t for begin, length in left for t in range(begin, begin + length)}
    assert instants(a.union(b)) == instants(a) | instants(b)
    assert instants(a.intersection(b)) == instants(a) & instants(b)
    assert instants(a.minus(b)) == instants(a) - instants(b)


@given(pairs, st.integers(-5, 80), st.integers(0, 30))
def test_lookups_equal_those_of_sets(items, start, length):
    intervals, span = build(items), Span(start, start + length)
    expected = {t for t in instants(intervals) if span.start <= t < span.end}
    assert instants(intervals.clipped(span)) == expected
    assert intervals.total_in(span) == len(expected)
    assert intervals.contains(np.array([start]))[0] == (start in instants(intervals))
