"""A dragged range totals the lanes that it covers."""

from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from viewer.analysis.operators.host_calls import lane_totals
from viewer.api.frames import data_frame
from viewer.model.arrays import Span
from viewer.model.slices import Lane, LaneKind, build_slices
from viewer.support.units import format_duration
from viewer.ui.views.timeline.items import short_name


def test_a_range_over_the_python_stack_totals_its_functions_with_self_time(served):
    profile = served.profile
    served.drag(500, 800, y=served.header("Python stack").y())
    slices, span = profile.rank.slices, served.scene.range
    (lane,) = slices.lanes_of(LaneKind.PYTHON, thread=profile.main_thread)
    table = lane_totals(slices, lane, span).largest(1, "self_ns")
    ((name, count, own, total),) = table.tuples("name", "count", "self_ns", "total_ns")
    expected = (short_name(slices.names[name]), f"{count:,}")
    assert served.facts(2)[0] == (*expected, format_duration(own), format_duration(total))
    served.drag(800, 900, y=10)
    assert served.scene.range.end > span.end
    assert served.view.drawer.details.sections[2].headings[0] == "Python stack · main thread"


def test_a_range_totals_every_lane_that_it_crosses_and_no_other(served):
    served.drag(500, 800, y=served.header("Stream 47").y(), last_y=served.header("CANN").y())
    lanes = {line[1].split(" · ")[0] for line in served.facts(2)}
    assert lanes == {"Stream 47", "CANN"}
    assert "MatMulV2" in [line[0] for line in served.facts(2)]
    served.drag(400, 700, y=served.header("Steps").y())
    assert served.view.drawer.details.sections[2].headings == ("Operator", "Count", "Total")


def test_a_collapsed_group_stands_for_its_lanes(served):
    served.click(served.header("Host"))
    served.drag(500, 800, y=served.header("Host").y())
    assert {"Python stack", "Framework ops"} <= {line[1].split(" · ")[0] for line in served.facts(2)}


def test_a_trace_without_a_device_has_totals_too(drive, open_document, captures):
    driver = drive(open_document(captures / "vllm-cpu-host-only"))
    driver.drag(300, 1200, y=driver.header("Framework ops").y())
    assert any(line[0].startswith("aten::") for line in driver.facts(1))


CALLS = st.recursive(
    st.just([]), lambda inner: st.lists(st.tuples(st.integers(0, 2), inner), max_size=3), max_leaves=12
)


@given(CALLS.filter(bool), st.integers(0, 20), st.integers(1, 30))
def test_self_time_goes_to_the_innermost_call_and_total_time_counts_recursion_once(calls, start, length):
    events, stacks = [], []  # the stack in each nanosecond

    def run(calls, stack):
        for name, inner in calls:
            began = len(stacks)
            stacks.append([*stack, name])
            run(inner, [*stack, name])
            stacks.append([*stack, name])
            events.append((began, len(stacks), name))

    run(calls, [])
    starts, ends, names = np.array(events, np.int64).T
    lanes = [Lane(LaneKind.PYTHON, "Thread 1")]
    columns = {
        "lane": starts * 0,
        "start": starts,
        "end": ends,
        "name": names.astype(np.int32),
        "origin": starts,
    }
    slices = build_slices(lanes, columns, list("abc"))[0]
    table = data_frame(lane_totals(slices, slices.lanes[0], Span(start, start + length))).set_index("name")
    inside = stacks[start : start + length]
    assert +Counter(table["self_ns"].to_dict()) == Counter(stack[-1] for stack in inside)
    assert table["total_ns"].to_dict() == Counter(name for stack in inside for name in set(stack))
