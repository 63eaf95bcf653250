"""The rules for causes, on small traces whose answer can be worked out instant by instant."""

import json
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from viewer.analysis.findings import find
from viewer.analysis.idle.gaps import cause_totals
from viewer.analysis.pipeline import analyse
from viewer.model.causes import Cause
from viewer.present.summary import summarise
from viewer.readers.discovery import find_runs
from viewer.readers.formats import read_rank
from viewer.support.progress import Progress

PYTHON, CANN, DEVICE, GC = 1, 2, 3, 4
MAIN, LAUNCHER = 11, 12
PROCESSES = {PYTHON: "Python", CANN: "CANN", DEVICE: "Ascend Hardware", GC: "Python GC"}


def event(pid, tid, name, start, end, cat=None, **args):
    """Times are microseconds."""
    made = {"ph": "X", "pid": pid, "tid": tid, "name": name, "ts": str(10**15 + start), "dur": end - start}
    return made | {"args": args} | ({"cat": cat} if cat else {})


def kernel(number, start, end, name="Add"):
    return event(DEVICE, 1, name, start, end, connection_id=number, **{"Task Type": "AI_CORE"})


def launched_kernel(number, issued, launched, start, end):
    return [
        event(PYTHON, MAIN, "Enqueue", issued, issued + 1, "enqueue", correlation_id=number),
        event(PYTHON, LAUNCHER, "Dequeue@Add", launched - 1, launched, "dequeue", correlation_id=number),
        event(CANN, LAUNCHER, "Node@launch", launched - 1, launched, connection_id=number),
        kernel(number, start, end),
    ]


def sync(start, end):
    return event(CANN, MAIN, "AscendCL@aclrtSynchronizeStream", start, end)


def frame(name, start, end):
    return event(PYTHON, MAIN, name, start, end, "python_function")


def profile_of(folder, events):
    names = [{"ph": "M", "name": "process_name", "pid": p, "args": {"name": n}} for p, n in PROCESSES.items()]
    path = folder / "trace_view.json"
    path.write_text(json.dumps(names + events))
    return analyse(read_rank(find_runs(path, Progress())[0].ranks[0], Progress()))


def microseconds(profile):
    return {cause: time // 1000 for cause, time in cause_totals(profile).items() if time}


stretches = st.lists(st.tuples(st.integers(0, 80), st.integers(1, 10)), max_size=3).map(
    lambda pairs: [(start, start + length) for start, length in pairs]
)
# Per kernel: time since the last was issued, in the queue, on the device before it starts (skew is negative),
# its length, and whether it is linked.
launches = st.lists(
    st.tuples(st.integers(1, 12), st.integers(2, 9), st.integers(-3, 6), st.integers(1, 6), st.booleans()),
    min_size=2,
    max_size=8,
)


@settings(max_examples=40)
@given(launches, stretches, stretches, stretches)
def test_each_instant_gets_the_first_cause_that_applies(tmp_path_factory, launches, copies, pauses, syncs):
    events, kernels, issued, launched, end = [], [], 0, 0, 0
    for number, (think, queued, wait, length, linked) in enumerate(launches, 1):
        issued += think
        launched = max(issued + queued, launched + 1)
        start = max(launched + wait, end)
        end = start + length
        kernels.append((issued, launched, start, end, linked))
        events += launched_kernel(number, issued, launched, start, end)[0 if linked else -1 :]
    events += [event(DEVICE, 2, "MEMCPY_ASYNC", *span, **{"Task Type": "SDMA_SQE"}) for span in copies]
    events += [event(GC, MAIN, "GC", *span, "GC") for span in pauses]
    events += [sync(*span) for span in syncs]

    expected = Counter()
    for now in range(kernels[0][2], end):
        issued, launched, start, _end, linked = next(k for k in kernels if k[3] > now)
        rules = {
            Cause.COPY: any(a <= now < b for a, b in copies),
            Cause.UNKNOWN: not linked,
            Cause.DEVICE_WAIT: now >= launched,
            Cause.LAUNCH: now >= issued,
            Cause.GC: any(a <= now < b for a, b in pauses),
            Cause.SYNC: any(a <= now < b for a, b in syncs),
            Cause.HOST: True,
        }
        if now < start:
            expected[next(cause for cause, applies in rules.items() if applies)] += 1

    profile = profile_of(tmp_path_factory.mktemp("trace"), events)
    assert microseconds(profile) == expected
    assert (
        json.loads(json.dumps(summarise([profile]), allow_nan=False))["ranks"][0]["idle_ns"]
        == 1000 * expected.total()
    )


def test_only_a_long_compile_counts_as_compiling(tmp_path):
    events = [*launched_kernel(1, 0, 5, 10, 20), *launched_kernel(2, 30, 5000, 5000, 5010)]
    events += [
        event(CANN, LAUNCHER, "AscendCL@aclopCompileAndExecute", 40, 4990),
        event(CANN, LAUNCHER, "AscendCL@opCompile", 50, 950),
        event(CANN, LAUNCHER, "AscendCL@opCompile", 1000, 4000),
    ]
    assert microseconds(profile_of(tmp_path, events)) == {
        Cause.HOST: 10,
        Cause.COMPILE: 3000,
        Cause.LAUNCH: 1970,
    }


def test_a_gap_names_the_call_that_opened_it_and_the_function_that_fills_it(tmp_path):
    events = [*launched_kernel(1, 0, 5, 10, 100), *launched_kernel(2, 200, 205, 205, 210), sync(50, 102)]
    events += [
        frame("app.py(1): main", 0, 300),
        frame("app.py(9): pick", 40, 110),
        frame("app.py(20): tidy", 110, 190),
        frame("torch/functional.py(5): unique", 115, 185),
        frame("<built-in function len>", 120, 180),
    ]
    profile = profile_of(tmp_path, events)

    (gap,) = profile.gaps.records()
    assert (gap["sync"], gap["culprit"]) == ("AscendCL@aclrtSynchronizeStream", "app.py(20): tidy")
    functions = {name: time // 1000 for name, time in profile.stacks.functions.tuples("name", "idle_ns")}
    assert functions == {"app.py(20): tidy": 80, "app.py(1): main": 15, "app.py(9): pick": 10}
    flame = profile.stacks.flame
    assert flame.idle_ns[flame.name.index("<built-in function len>")] == 60_000
    assert "pick (app.py)" in find(profile)[0].evidence


def test_a_single_kernel_leaves_no_gap_and_no_alarm(tmp_path):
    profile = profile_of(tmp_path, launched_kernel(1, 0, 5, 10, 20))
    assert not len(profile.gaps)
    assert not [finding for finding in find(profile) if finding.alarm]
