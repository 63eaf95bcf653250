import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.analysis.operators.operator_rows import between, profile_of
from viewer.analysis.operators.host_calls import HostCalls, why_no_calls
from viewer.api import open_capture
from viewer.model.slices import LaneKind

CALLS = [("main", 0, 100), ("f", 10, 60), ("g", 20, 50), ("f", 25, 35), ("g", 70, 90), ("g", 0, 7, 2)]


def times_us(table):
    return {
        name: (own / 1000, total / 1000) for name, own, total in table.tuples("name", "self_ns", "total_ns")
    }


def test_self_time_leaves_out_children_and_recursion_counts_once():
    profile = profile_of(calls=CALLS)
    assert times_us(HostCalls(profile, LaneKind.PYTHON).table()) == {
        "g": (47, 57),
        "f": (30, 50),
        "main": (30, 100),
    }
    assert times_us(HostCalls(profile, LaneKind.PYTHON, thread=2).table()) == {"g": (7, 7)}


@settings(max_examples=25)
@given(st.integers(0, 99), st.integers(1, 60))
def test_any_range_equals_counting_each_microsecond(start, length):
    expected = {}
    for time in range(start, start + length):
        stack = [call[0] for call in CALLS[:-1] if call[1] <= time < call[2]]
        for name in set(stack):
            own, total = expected.get(name, (0, 0))
            expected[name] = (own + (name == stack[-1]), total + 1)
    calls = HostCalls(profile_of(calls=CALLS), LaneKind.PYTHON, thread=1)
    assert times_us(calls.table(between(start, start + length))) == expected


def test_calls_know_their_callers():
    calls = HostCalls(profile_of(calls=CALLS), LaneKind.PYTHON)
    found = calls.calls_like(dict(calls.table().tuples("name", "slice"))["g"])
    assert dict(zip(found["caller"], found["duration_ns"], strict=True)) == {
        "main": 20_000,
        "f": 30_000,
        "": 7_000,
    }


def test_cann_calls_equal_the_vendors_api_statistics(captures):
    table = HostCalls(open_capture(captures / "mlp-cann91").load(), LaneKind.RUNTIME).table()
    vendor = pd.read_csv(next((captures / "mlp-cann91").rglob("api_statistic.csv"))).set_index("API Name")
    assert len(table) > 5
    for name, count, total in table.tuples("name", "count", "total_ns"):
        expected = vendor.loc[name.partition("@")[2]]
        assert (count, total) == (expected["Count"], pytest.approx(expected["Time(us)"] * 1000, abs=50))


def test_a_missing_lane_names_its_setting():
    profile = profile_of(calls=CALLS)
    assert why_no_calls(profile, LaneKind.PYTHON) is None
    assert "Level1" in why_no_calls(profile, LaneKind.RUNTIME)
    assert HostCalls(profile, LaneKind.RUNTIME).table().empty
