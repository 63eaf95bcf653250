"""Which lanes a rank gets, in what order, and which start collapsed.

The summary comes first, then the device, then the host from the runtime up to Python. A launch thus climbs
the screen, and the deepest lane is last, where it pushes nothing away.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from viewer.analysis.gaps import cause_totals
from viewer.model.arrays import NONE, Span
from viewer.model.intervals import Intervals
from viewer.model.slices import LaneKind
from viewer.model.tasks import TaskRole
from viewer.support.i18n import N_, _, ngettext
from viewer.support.palette import CAUSE_COLOURS
from viewer.support.progress import Progress
from viewer.support.units import format_duration
from viewer.ui.timeline.inks import fixed_ink
from viewer.ui.timeline.items import Kind, Source, counter_value
from viewer.ui.timeline.layout import Track
from viewer.ui.timeline.name_inks import name_inks
from viewer.ui.timeline.rows import (
    CounterRow,
    GapRow,
    PhaseRow,
    Row,
    ShareRow,
    SliceRow,
    StepRow,
)
from viewer.ui.timeline.surface import ROW_HEIGHT

_OPEN_STREAMS = 4
_PREVIEW_ROWS = 20
_MEMORY_GROUP = "Memory"
_HOST_LANES = {
    LaneKind.RUNTIME: (N_("CANN"), N_("Calls into the device's runtime, which launch tasks.")),
    LaneKind.QUEUE: (N_("Task queue"), N_("One thread enqueues each operator; another launches it.")),
    LaneKind.FRAMEWORK: (N_("Framework ops"), N_("PyTorch operators and named scopes.")),
    LaneKind.GC: (N_("Garbage collection"), N_("Python was collecting garbage.")),
    LaneKind.PYTHON: (N_("Python stack"), N_("Python functions, with the outermost on top.")),
}


def build_tracks(sources: Sequence[Source], progress: Progress) -> list[Track]:
    """One rank's lanes, or a group for each of several ranks. It reads every slice, so run it in a job."""
    if len(sources) == 1:
        return _RankTracks(sources[0], progress).build(alone=True)
    groups = []
    for source in sources:
        group = Track("", source.label, children=_RankTracks(source, progress).build(alone=False))
        group.rows = [use_row(source, ROW_HEIGHT)]
        for track in group.walk():
            track.key, track.rank_label = f"{source.label}/{track.key}", source.label
        groups.append(group)
    return groups


def use_row(source: Source, height: int) -> Row:
    """The device's use; without a device, the steps or the main thread's operators."""
    profile = source.profile
    if activity := profile.activity:
        series = [(activity.computing, "computing"), (activity.exposed, "communication")]
        return ShareRow([(time, fixed_ink(key)) for time, key in series], height)
    if len(profile.steps):
        start, end = (profile.steps[column].to_numpy(np.int64) for column in ("start_ns", "end_ns"))
        return ShareRow([(Intervals.merged(start, end), fixed_ink("other"))], height)
    lanes = profile.rank.slices.lanes
    return _busy_row(source, [n for n, lane in enumerate(lanes) if lane.kind == LaneKind.FRAMEWORK], height)


def extent_of(sources: Sequence[Source]) -> Span | None:
    extents = [extent for source in sources if (extent := source.profile.rank.slices.extent)]
    return Span(min(e.start for e in extents), max(e.end for e in extents)) if extents else None


def _busy_row(source: Source, lanes: Sequence[int], height: int) -> Row:
    slices = source.profile.rank.slices
    tops = [slice(0, 0), *(slices.lanes[number].rows[0] for number in lanes)]
    start, end = (np.concatenate([column[top] for top in tops]) for column in (slices.start, slices.end))
    return ShareRow([(Intervals.merged(start, end), fixed_ink("wait"))], height)


class _RankTracks:
    def __init__(self, source: Source, progress: Progress) -> None:
        self._source, self._progress = source, progress
        self._profile = source.profile
        self._slices = source.profile.rank.slices
        self._device = source.profile.rank.info.device_kind
        chains = source.profile.chains
        self._issuing = set(pd.unique(chains.thread).tolist()) - {NONE}
        self._launching = set(pd.unique(chains.launch_thread).tolist()) - {NONE}
        self._inks = name_inks(source.profile.rank)

    def build(self, alone: bool) -> list[Track]:
        summary = self._summary()
        for track in summary:
            track.pinned = alone
        host, helpers = self._host_lanes()
        groups = [
            self._device_group(alone),
            self._group("host", _("Host"), host, collapsed=not alone),
            self._counter_group(memory=True, collapsed=not alone),
            self._group("overlap", _("Overlap analysis"), self._numbers(LaneKind.OVERLAP), not alone),
            self._group("threads", _("Other threads"), helpers),
            self._group("frontend", _("Frontend"), self._numbers(LaneKind.FRONTEND)),
            self._counter_group(memory=False, collapsed=True),
            self._group("other", _("Other lanes"), self._numbers(LaneKind.OTHER)),
        ]
        return summary + [group for group in groups if group.children]

    def _summary(self) -> list[Track]:
        source, profile, tracks = self._source, self._profile, []
        if len(profile.steps):
            tip = _("Each execution of the model. [ and ] go to the previous and the next.")
            note = f"{len(profile.steps):,}"
            tracks.append(
                Track("steps", _("Steps"), note, tip, [StepRow(source)], [], (source, Kind.STEP, 0))
            )
        if len(profile.phases):
            tip = _("What the main thread was doing for vLLM.")
            note = _("inferred") if profile.phases_inferred else ""
            rows: list[Row] = [PhaseRow(source)]
            tracks.append(Track("phases", _("Phases"), note, tip, rows, [], (source, Kind.PHASE, 0)))
        if profile.activity:
            tip = _("Idle time, coloured by cause. Zoomed out, a colour's height is its share of the time.")
            rows = [GapRow(source)]
            causes = sorted((cause_totals(profile) or {}).items(), key=lambda pair: -pair[1])
            legend = [(f"{c.label}: {format_duration(ns)}", CAUSE_COLOURS[c]) for c, ns in causes if ns]
            note = causes[0][0].label if legend else ""
            tracks.append(
                Track("gaps", _("Idle causes"), note, tip, rows, [], (source, Kind.GAP, 0), legend=legend)
            )
            tip = _("The share of time spent computing (green) and in exposed communication (blue).")
            title = _("{device} use").format(device=self._device)
            tracks.append(Track("use", title, "", tip, [use_row(source, ROW_HEIGHT)]))
        return tracks

    def _device_group(self, alone: bool) -> Track:
        """Only the streams that compute most are open: graph mode makes hundreds."""
        tasks = self._profile.rank.tasks
        computing = tasks.slice[tasks.role == TaskRole.COMPUTE]
        lengths = self._slices.end[computing] - self._slices.start[computing]
        busy = np.bincount(self._slices.lane_numbers(computing), lengths, len(self._slices.lanes))
        streams = sorted(self._numbers(LaneKind.DEVICE), key=lambda number: -busy[number])
        shown = [number for number in streams[: _OPEN_STREAMS if alone else 1] if busy[number] > 0]
        others = sorted(set(streams) - set(shown))
        collectives = self._numbers(LaneKind.COMMUNICATION)
        group = self._group("device", self._device, shown + collectives, collapsed=False)
        group.note = ""
        group.rows = [use_row(self._source, ROW_HEIGHT)]
        inner = [
            self._group("streams", _("Other streams"), others),
            self._group("planes", _("Communication planes"), self._numbers(LaneKind.COMMUNICATION_PLANE)),
        ]
        group.children += [track for track in inner if track.children]
        return group

    def _host_lanes(self) -> tuple[list[int], list[int]]:
        """The lanes of threads that issue or launch work, and those of the rest."""
        lanes, main = self._slices.lanes, self._profile.main_thread
        working = {main, *self._issuing, *self._launching} - {NONE}
        host: list[int] = []
        helpers: list[int] = []
        for kind in _HOST_LANES:
            # The launch thread stands nearer to the device; among Python stacks the main one comes first.
            main_first = kind in (LaneKind.FRAMEWORK, LaneKind.PYTHON)
            for number in sorted(self._numbers(kind), key=lambda n: (lanes[n].thread == main) != main_first):
                works = lanes[number].thread in working or kind == LaneKind.GC or not working
                (host if works else helpers).append(number)
        return host, sorted(helpers, key=lambda number: lanes[number].thread)

    def _counter_group(self, memory: bool, collapsed: bool) -> Track:
        counters = self._profile.rank.counters
        peaks = {
            number: float(np.fmax.reduce(counter.value, initial=0))
            for number, counter in enumerate(counters)
            if len(counter.time) and (counter.group == _MEMORY_GROUP) == memory
        }
        # Allocated and reserved memory share a scale, so that their heights compare.
        ceilings: dict[object, float] = defaultdict(float)
        scale_of = {number: counters[number].unit if memory else number for number in peaks}
        for number, peak in peaks.items():
            ceilings[scale_of[number]] = max(ceilings[scale_of[number]], peak)
        children = []
        for number, peak in peaks.items():
            counter = counters[number]
            title = counter.name if memory else f"{counter.group}: {counter.name}"
            note = _("peak {value}").format(value=counter_value(counter, peak))
            rows = [CounterRow(self._source, number, ceilings[scale_of[number]])]
            address = (self._source, Kind.COUNTER, number)
            children.append(Track(f"counter/{title}", title, note, "", rows, [], address))
        key, title = ("memory", _("Memory")) if memory else ("counters", _("Counters"))
        return Track(key, title, _lane_count(children), children=children, collapsed=collapsed)

    def _numbers(self, kind: LaneKind) -> list[int]:
        return [number for number, lane in enumerate(self._slices.lanes) if lane.kind == kind]

    def _group(self, key: str, title: str, lanes: Sequence[int], collapsed: bool = True) -> Track:
        children = [self._lane(number) for number in lanes]
        rows = [_busy_row(self._source, lanes, ROW_HEIGHT)]
        return Track(key, title, _lane_count(children), rows=rows, children=children, collapsed=collapsed)

    def _lane(self, number: int) -> Track:
        self._progress.check()
        lane = self._slices.lanes[number]
        inks = self._inks[lane.kind]
        rows = [SliceRow(self._source, number, depth, inks) for depth in range(len(lane.row_bounds) - 1)]
        track = Track(f"{lane.kind}/{lane.name}", lane.name, rows=rows)
        track.address = (self._source, Kind.SLICE, number)
        if lane.kind in _HOST_LANES:
            title, tip = (_(text) for text in _HOST_LANES[lane.kind])
            track.title = _("Runtime") if lane.kind == LaneKind.RUNTIME and self._device != "NPU" else title
            track.tooltip = f"{lane.name}\n{tip}"
            if lane.thread == self._profile.main_thread != NONE:
                track.note = _("main thread")
                track.key = f"{lane.kind}/main"
            elif lane.thread in self._launching - self._issuing:
                track.note = _("launch thread")
            elif lane.thread != NONE:
                track.note = str(lane.thread)
        track.preview = _preview(rows)
        return track


def _preview(rows: Sequence[SliceRow]) -> range | None:
    """Of a deep stack, the rows below the outer frames, which last all through the capture."""
    if len(rows) <= _PREVIEW_ROWS + 2:
        return None
    varied = next((depth for depth, row in enumerate(rows) if len(row.boxes) > 2), 0)
    first = min(max(varied - 1, 0), len(rows) - _PREVIEW_ROWS)
    return range(first, first + _PREVIEW_ROWS)


def _lane_count(lanes: Sequence[Track]) -> str:
    return ngettext("{count} lane", "{count} lanes", len(lanes)).format(count=len(lanes))
