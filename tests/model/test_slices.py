import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from viewer.model.slices import Lane, LaneKind, build_slices

LANES = [Lane(LaneKind.DEVICE, "Stream 1", 1), Lane(LaneKind.PYTHON, "Thread 7", 7)]


def build(items):
    lane, start, length = np.array(items, np.int64).reshape(-1, 3).T
    count = len(lane)
    names = np.arange(count, dtype=np.int32)
    columns = {"lane": lane, "start": start, "end": start + length, "name": names, "origin": start}
    return build_slices(LANES, columns, [str(n) for n in names])


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 40), st.integers(0, 15)), max_size=40))
def test_no_slice_is_lost_and_none_overlap_in_a_row(items):
    slices, position = build(items)
    assert [(s.start, s.length) for s in map(slices.span_of, position)] == [item[1:] for item in items]
    assert [slices.lane_of(index).name for index in position] == [LANES[item[0]].name for item in items]
    for row in (row for lane in slices.lanes for row in lane.rows):
        assert (slices.start[row][1:] >= slices.end[row][:-1]).all()


def test_children_lie_below_their_parents():
    slices, position = build([(1, 2, 3), (1, 0, 10), (1, 5, 5), (1, 5, 1), (1, 10, 2)])
    (lane,) = slices.lanes
    assert slices.stack_at(lane, 5) == list(position[[1, 2, 3]])
    assert list(slices.parents(lane)[position]) == [position[1], -1, position[1], position[2], -1]


@given(
    st.lists(st.tuples(st.just(1), st.integers(0, 40), st.integers(0, 15)), min_size=1, max_size=20),
    st.lists(st.integers(-2, 60), max_size=30),
)
def test_the_innermost_slice_is_the_deepest_that_runs(items, times):
    slices, _position = build(items)
    (lane,) = slices.lanes
    running = [np.flatnonzero((slices.start <= time) & (time < slices.end)) for time in times]
    found = slices.innermost(lane, np.array(times, np.int64))
    assert found.tolist() == [indexes.max(initial=-1) for indexes in running]
