"""Work grows no faster than the input. It is counted in lines of our Python, which no load can blur."""

import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import viewer
from tests.benchmarks import growth
from tests.benchmarks.shapes import SHAPES, eager_trace
from viewer import api
from viewer.analysis.idle.stacks import weigh_stacks
from viewer.model.arrays import NONE, rows_by
from viewer.model.slices import LaneKind
from viewer.present.summary import summarise
from viewer.report.timeline import timeline_data

SOURCE = str(Path(viewer.__file__).parent)


def lines_run(work):
    count = 0

    def on_line(frame, event, argument):
        nonlocal count
        count += 1
        return on_line

    def on_call(frame, event, argument):
        return on_line if frame.f_code.co_filename.startswith(SOURCE) else None

    before = sys.gettrace()
    threading.settrace(on_call)
    sys.settrace(on_call)
    try:
        work()
    finally:
        sys.settrace(before)
        threading.settrace(before)
    return count


@pytest.mark.parametrize("shape", ["threads", "streams", "names"])
def test_twice_the_input_adds_twice_the_work(shape, tmp_path):
    def opened(count):
        SHAPES[shape](folder := tmp_path / str(count), count)

        def work():
            profiles = api.open_capture(folder).load_all()
            summarise(profiles)
            timeline_data(profiles[0], None, [], 1000)

        return lines_run(work)

    _imports, small, middle, large = map(opened, (10, 40, 80, 160))
    assert large - middle < 2.3 * (middle - small)  # 2 if linear, and 4 if quadratic


class Watched(np.ndarray):
    """Counts the values that are compared with one number, which is how a scan for each thread shows."""

    compared = 0

    def __eq__(self, other):
        Watched.compared += self.size * np.isscalar(other)
        return np.asarray(self) == other


def test_no_column_is_scanned_once_for_each_thread(tmp_path):
    eager_trace(tmp_path / "trace", 100, threads=50)
    profile = api.open_capture(tmp_path / "trace").load()
    slices, threads = profile.rank.slices, profile.gaps["thread"].view(Watched)
    Watched.compared = 0
    stacks, _culprit = weigh_stacks(slices, profile.activity.idle, threads, api.Progress())
    found = slices.innermost_on(LaneKind.PYTHON, threads, profile.activity.idle.end)
    assert Watched.compared <= 2 * len(threads)
    assert stacks.functions["idle_ns"].sum() > 0
    assert (slices.threads_of(found) == np.asarray(threads)).all()


def test_rows_are_grouped_in_order():
    numbers = np.array([7, NONE, 3, 7, 3])
    assert [(key, [*rows]) for key, rows in rows_by(numbers, numbers != NONE).items()] == [
        (3, [2, 4]),
        (7, [0, 3]),
    ]
    assert rows_by(numbers[:0]) == {}


def test_the_benchmark_marks_what_outgrows_its_input():
    def row(cpu_seconds):
        usual, large = growth.Run(10, 1.0, 1.0, 100), growth.Run(100, 10.0, cpu_seconds, 150)
        return growth.table({("names", "summary"): (usual, large)}).splitlines()[-1]

    assert row(9.0) == "| names: 10, 100 | 10.0 | `summary` | 1.0, 9.0 | 9.0 | 100, 150 | 1.5 | yes |"
    assert row(30.0).endswith("| NO |")
