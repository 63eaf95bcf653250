"""Host time by Python function, framework operator or CANN call."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from viewer.analysis.lookup import texts
from viewer.analysis.operators.durations import duration_statistics, shares_of
from viewer.analysis.operators.table import STATISTICS, time_in_steps
from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE, Bools, Int64s, Span, take
from viewer.model.causes import StepKind
from viewer.model.groups import Groups, largest_per_group, ranked, repeated, sum_per_group
from viewer.model.intervals import Intervals
from viewer.model.rows import Rows
from viewer.model.slices import Lane, LaneKind, Slices
from viewer.support.i18n import N_, _

COLUMNS = ("name", "self_ns", *STATISTICS)

_NOT_RECORDED = {
    LaneKind.PYTHON: N_(
        "Python stacks were not recorded. Profile with with_stack=True; in vLLM, turn on "
        "torch_profiler_with_stack."
    ),
    LaneKind.FRAMEWORK: N_(
        "Framework operators were not recorded. Profile with ProfilerActivity.CPU among the activities, "
        "and open the capture with its trace_view.json."
    ),
    LaneKind.RUNTIME: N_(
        "CANN calls were not recorded. Profile an NPU with profiler_level=ProfilerLevel.Level1, "
        "and open the capture with its trace_view.json."
    ),
}


def why_no_calls(profile: Profile, kind: LaneKind) -> str | None:
    return None if any(profile.rank.slices.lanes_of(kind)) else _(_NOT_RECORDED[kind])


class HostCalls:
    """The calls on one kind of lane, of one thread or of all. Built once; each table is then quick.

    Self time leaves out the calls inside a call on the same lane. Total time counts a recursive call once.
    In a range, both hold only the part inside it.
    """

    def __init__(self, profile: Profile, kind: LaneKind, thread: int | None = None) -> None:
        self.thread = thread
        self._steps = {step_kind: time_in_steps(profile, step_kind) for step_kind in StepKind}
        self._slices = profile.rank.slices
        self._lanes = [_LaneCalls(self._slices, lane) for lane in self._slices.lanes_of(kind, thread=thread)]

    def table(self, span: Span | None = None, step_kind: StepKind | None = None) -> Rows:
        """COLUMNS, most self time first. `share` is of all self time; `slice` is the longest call."""
        slices, size = self._slices, len(self._slices.names)
        own, total = np.zeros(size, np.int64), np.zeros(size, np.int64)
        chosen = [np.empty(0, np.int64)]
        for calls in self._lanes:
            for depth, row in enumerate(calls.lane.rows):
                part = row if span is None else slices.within(row, span)
                kept = self._of_kind(slices.start[part], step_kind)
                own_ns, total_ns = calls.times(depth, part, span)
                names = slices.name[part][kept]
                np.add.at(own, names, own_ns[kept])
                np.add.at(total, names, total_ns[kept])
                chosen.append(np.arange(part.start, part.stop)[kept])
        index = np.concatenate(chosen)
        table = duration_statistics(slices.name[index], slices.end[index] - slices.start[index], index)
        used = table.numbers
        table = table.assign(
            name=texts(slices.names, used),
            self_ns=own[used],
            # A recursive call can start in a step that its caller, which holds its total, does not.
            total_ns=np.maximum(total, own)[used],
            share=shares_of(own[used]),
        )
        return table.only(*COLUMNS).sorted_by("-self_ns")

    def calls_like(self, example: int, span: Span | None = None, step_kind: StepKind | None = None) -> Rows:
        """slice, duration_ns and caller ("" for none) of every call with the example's name."""
        slices, found, callers = self._slices, [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        for calls in self._lanes:
            rows = calls.lane.rows
            for above, row in zip([None, *rows], rows, strict=False):
                part = row if span is None else slices.within(row, span)
                index = part.start + np.flatnonzero(slices.name[part] == slices.name[example])
                index = index[self._of_kind(slices.start[index], step_kind)]
                found.append(index)
                callers.append(
                    slices.covering(above, slices.start[index]) if above else np.full_like(index, NONE)
                )
        index = np.concatenate(found)
        caller = texts(slices.names, take(slices.name, np.concatenate(callers)))
        return Rows(
            {"slice": index, "duration_ns": slices.end[index] - slices.start[index], "caller": caller}
        )

    def _of_kind(self, start: Int64s, step_kind: StepKind | None) -> Bools | slice:
        return slice(None) if step_kind is None else self._steps[step_kind].contains(start)


def lane_totals(slices: Slices, lane: Lane, span: Span) -> Rows:
    """name (a code), count, self_ns, total_ns and slice (the longest) of what a lane holds in a range.

    It reads only the range, so it is quick where building `HostCalls` is not.
    """
    parts = [part for row in lane.rows if (part := slices.within(row, span)).stop > part.start]
    index = np.concatenate([np.empty(0, np.int64), *(np.arange(part.start, part.stop) for part in parts)])
    start, end = np.maximum(slices.start[index], span.start), np.minimum(slices.end[index], span.end)
    names, own, total = slices.name[index], np.empty(0, np.int64), np.empty(0, np.int64)
    if parts:
        lane = replace(lane, row_bounds=(0, *accumulate(part.stop - part.start for part in parts)))
        calls = _LaneCalls(Slices(start, end, names, index, slices.names, (lane,)), lane)
        own, total = calls.times(0, lane.indexes, None)
    size = len(slices.names)
    counts = np.bincount(names, minlength=size)
    used = np.flatnonzero(counts)
    return Rows(
        {
            "name": used,
            "count": counts[used],
            "self_ns": sum_per_group(names, own, size)[used],
            "total_ns": sum_per_group(names, total, size)[used],
            "slice": index[largest_per_group(names, end - start, size)[used]],
        }
    )


class _LaneCalls:
    """For each call of one lane, its self time and the part of it that no call of the same name holds."""

    def __init__(self, slices: Slices, lane: Lane) -> None:
        self.lane = lane
        self._slices = slices
        self._first = lane.indexes.start
        # NumPy searches and sorts without the interpreter's lock.
        with ThreadPoolExecutor(1) as pool:
            own = pool.submit(self._self_times)
            self._unheld = self._unheld_times()
            self._own = own.result()

    def times(self, depth: int, part: slice, span: Span | None) -> tuple[Int64s, Int64s]:
        """Self and total time of the calls in a part of a row. Only its first and last can leave the span."""
        own, total = self._own[self._local(part)], self._unheld[self._local(part)]
        if span is None or not len(own):
            return own, total
        own, total, rows = own.copy(), total.copy(), self.lane.rows
        for place in {0, len(own) - 1}:
            call = self._slices.span_of(part.start + place)
            inside = Span(max(call.start, span.start), min(call.end, span.end))
            total[place] = max(inside.end - max(inside.start, call.end - total[place]), 0)
            own[place] = inside.length
            if depth + 1 < len(rows):
                own[place] -= self._row(rows[depth + 1]).clipped(inside).total
        return own, total

    def _self_times(self) -> Int64s:
        slices = self._slices
        own = slices.end[self.lane.indexes] - slices.start[self.lane.indexes]
        for row, below in pairwise(self.lane.rows):
            own[self._local(row)] -= self._row(below).covered(slices.start[row], slices.end[row])
        return own

    def _unheld_times(self) -> Int64s:
        slices, calls = self._slices, self.lane.indexes
        start, end, names = slices.start[calls], slices.end[calls], slices.name[calls]
        # Only a name that occurs in several rows can hold itself.
        by_row = np.concatenate([ranked(slices.name[row])[1] for row in self.lane.rows])
        order = np.flatnonzero(np.isin(names, by_row[repeated(by_row)]))
        order = order[np.argsort(start[order], kind="stable")]
        reach = Groups(names[order]).reach(end[order], 0)
        unheld = end - start
        unheld[order] = np.maximum(end[order] - np.maximum(start[order], reach), 0)
        return unheld

    def _row(self, row: slice) -> Intervals:
        return Intervals(self._slices.start[row], self._slices.end[row])

    def _local(self, part: slice) -> slice:
        return slice(part.start - self._first, part.stop - self._first)
