"""The quick helpers for columns, each against the plain way to the same answer."""

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from viewer.model.arrays import counting_from, first_of_run, rows_by, search_from
from viewer.support.arrow import from_arrow

NUMBERS = st.lists(st.integers(-2, 9), max_size=20).map(lambda values: np.array(values, np.int64))


@given(NUMBERS, NUMBERS, st.integers(0, 4), st.sampled_from(["left", "right"]))
def test_a_search_from_a_known_least_place_equals_a_whole_search(values, wanted, short_by, side):
    ordered = np.sort(values)
    expected = ordered.searchsorted(wanted, side)
    assert (
        search_from(ordered, wanted, np.maximum(expected - short_by, 0), side).tolist() == expected.tolist()
    )


@given(NUMBERS)
def test_equal_values_point_to_the_first_of_them(values):
    ordered = sorted(values.tolist())
    assert first_of_run(np.array(ordered, np.int64)).tolist() == [ordered.index(value) for value in ordered]


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(0, 4)), max_size=12))
def test_runs_count_up_from_their_first_numbers(runs):
    first, counts = np.array(runs, np.int64).reshape(-1, 2).T
    assert counting_from(first, counts).tolist() == [low + n for low, count in runs for n in range(count)]


@given(NUMBERS, st.booleans())
def test_rows_are_listed_by_their_number(values, only_even):
    kept = [row for row, value in enumerate(values) if not only_even or value % 2 == 0]
    found = rows_by(values, values % 2 == 0 if only_even else None)
    assert [(number, rows.tolist()) for number, rows in found.items()] == [
        (number, [row for row in kept if values[row] == number]) for number in sorted(set(values[kept]))
    ]


@given(st.lists(st.none() | st.integers(0, 2**62), max_size=30), st.integers(0, 12))
def test_missing_values_are_filled_in_any_part_of_an_arrow_array(values, first):
    found = from_arrow(pa.array(values, pa.int64())[first:], -1)
    assert found.dtype == np.int64
    assert found.tolist() == [-1 if value is None else value for value in values[first:]]
