"""When the host stood still for the device, and for which of its tasks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewer.analysis.launch_line import recorded_line
from viewer.analysis.lookup import count_between, last_before, time_of
from viewer.analysis.profile import Profile
from viewer.analysis.replay.excerpt import Excerpt
from viewer.analysis.steps.phases import phase_times
from viewer.model.arrays import NONE, Bools, Int8s, Int64s, Span, take
from viewer.model.causes import Phase
from viewer.model.intervals import Intervals
from viewer.model.slices import Lane, LaneKind, Slices
from viewer.releases import vocabulary
from viewer.releases.conflicts import schedules_async
from viewer.support.units import US

# A thread runs again within this time of what it waited for. A shorter call did not wait.
WAKE_NS = 50 * US
_BETWEEN_STEPS = [phase.code for phase in (Phase.SCHEDULE, Phase.OUTPUT, Phase.OTHER)]


@dataclass(frozen=True)
class Waits:
    time: Intervals
    call: Int64s
    for_event: Bools


def slices_in(slices: Slices, lanes: list[Lane], span: Span) -> tuple[Int64s, Int64s]:
    """The slices of these lanes that overlap the span, and their depths."""
    parts = [(slices.within(row, span), depth) for lane in lanes for depth, row in enumerate(lane.rows)]
    found = [np.empty(0, np.int64), *(np.arange(part.start, part.stop) for part, _depth in parts)]
    depths = np.array([0, *(depth for _part, depth in parts)])
    return np.concatenate(found), np.repeat(depths, [len(part) for part in found])


def phases_at(profile: Profile, times: Int64s) -> Int8s:
    stretches, codes = phase_times(profile.phases)
    return take(codes, np.searchsorted(stretches.start, times, side="right") - 1, Phase.OTHER.code)


class WaitFinder:
    def __init__(self, profile: Profile) -> None:
        self._profile, self._slices = profile, profile.rank.slices
        self._kinds = (LaneKind.RUNTIME, LaneKind.FRAMEWORK)
        pattern = vocabulary.SYNC_CALL
        if not self._slices.lanes_of(LaneKind.RUNTIME):
            self._kinds, pattern = (LaneKind.FRAMEWORK, LaneKind.PYTHON), vocabulary.IMPLIED_SYNC
        self._blocks = self._slices.names_where(pattern.search, *self._kinds)
        self._copies = self._slices.names_where(vocabulary.COPY_CALL.search, LaneKind.RUNTIME)

    def find(self, excerpt: Excerpt) -> Waits:
        slices, host = self._slices, excerpt.host
        calls, _depths = slices_in(slices, slices.lanes_of(*self._kinds), host)
        copies = calls[self._copies[slices.name[calls]]]
        calls = np.union1d(calls[self._blocks[slices.name[calls]]], copies[self._drained(excerpt, copies)])
        calls = calls[np.argsort(slices.start[calls], kind="stable")]
        end = slices.end[calls].clip(*host)
        own = np.isin(slices.threads_of(calls), excerpt.threads)
        start = np.where(own, self._own_starts(excerpt, calls), self._relayed_starts(excerpt, calls))
        start = start.clip(*host)
        calls, start, end = calls[end > start], start[end > start], end[end > start]
        # Calls that overlap, like a frame and its runtime call, are one wait. Those that touch are two.
        time = Intervals.merged(start, end - 1)
        time = Intervals(time.start, time.end + 1)
        inside = time.contains(start)
        call = np.full(len(time), NONE, np.int64)
        call[np.searchsorted(time.start, start[inside], side="right")[::-1] - 1] = calls[inside][::-1]
        names = map(slices.name_of, call.tolist())
        return Waits(time, call, np.array([bool(vocabulary.EVENT_SYNC.search(n)) for n in names], bool))

    @cached_property
    def reads_output_late(self) -> bool:
        """Whether the server schedules asynchronously, for the waits that do not show it themselves."""
        frames = self._slices.names_where(vocabulary.LATE_OUTPUT_FRAME.search, LaneKind.PYTHON)
        return bool(frames.any() or schedules_async(recorded_line(self._profile)))

    def _drained(self, excerpt: Excerpt, calls: Int64s) -> Bools:
        """Whether each call returned just when the device had finished all that was issued until it."""
        slices, rows = self._slices, np.append(excerpt.earlier, excerpt.rows)
        issued = self._profile.chains.issued[rows]
        order = np.argsort(issued, kind="stable")
        reach = np.maximum.accumulate(slices.end[self._profile.rank.tasks.slice[rows[order]]])
        done = take(reach, np.searchsorted(issued[order], slices.start[calls], side="right") - 1)
        returned_then: Bools = np.abs(slices.end[calls] - done) < WAKE_NS
        return returned_then & (done > slices.start[calls] + WAKE_NS)

    def _own_starts(self, excerpt: Excerpt, calls: Int64s) -> Int64s:
        """torch_npu lets its task queue run empty before such a call, which is part of the wait."""
        slices, chains = self._slices, self._profile.chains
        start, end = slices.start[calls], slices.end[calls]
        rows = excerpt.rows[np.isin(chains.thread[excerpt.rows], excerpt.threads)]
        rows = rows[np.argsort(chains.issued[rows], kind="stable")]
        issued = chains.issued[rows]
        last = np.searchsorted(issued, start) - 1
        emptied = take(take(slices.end, chains.dequeue[rows]), last)
        draining = (np.abs(start - emptied) < WAKE_NS) & (emptied > take(issued, last) + 2 * WAKE_NS)
        start_of_wait = np.where(draining, take(issued, last) + WAKE_NS, start)
        # While another thread leads the step, this one's wait holds nothing up.
        return np.where(count_between(issued, start + WAKE_NS, end) > 0, end, start_of_wait)

    def _relayed_starts(self, excerpt: Excerpt, calls: Int64s) -> Int64s:
        """A worker's output thread waits for the tokens, and its main thread for the engine's answer."""
        slices, profile = self._slices, self._profile
        start, end = slices.start[calls], slices.end[calls]
        if not profile.is_vllm or np.isin(slices.threads_of(calls), excerpt.threads).all():
            return end
        kinds = (LaneKind.FRAMEWORK, LaneKind.QUEUE, LaneKind.RUNTIME)
        lanes = slices.lanes_of_threads(excerpt.threads, *kinds)
        busy = time_of(slices, slices_in(slices, lanes, excerpt.host)[0])
        quiet_since = np.maximum(last_before(busy.end, end + 1), start)
        waiting = ~busy.contains(end) & np.isin(phases_at(profile, end), _BETWEEN_STEPS)
        return np.where(waiting & (end - quiet_since > 4 * WAKE_NS), quiet_since, end)
