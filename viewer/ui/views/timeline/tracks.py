"""Which lanes a rank gets, in what order, and which start collapsed.

The summary comes first, then the device, then the host from the runtime up to Python. A launch thus climbs
the screen, and the deepest lane is last, where it pushes nothing away.
"""

from collections.abc import Sequence

import numpy as np

from viewer.model.arrays import NONE
from viewer.model.groups import ranked
from viewer.model.slices import LaneKind
from viewer.model.tasks import TaskRole
from viewer.support.i18n import N_, _, ngettext
from viewer.support.progress import Progress
from viewer.support.units import not_recorded
from viewer.ui.views.timeline.items import Kind, Source, why_no_stacks
from viewer.ui.views.timeline.layout import Track
from viewer.ui.views.timeline.name_inks import name_inks
from viewer.ui.views.timeline.request_track import requests_track
from viewer.ui.views.timeline.rows import SliceRow
from viewer.ui.views.timeline.summary_tracks import (
    busy_row,
    counter_tracks,
    gaps_track,
    parts_track,
    phases_track,
    steps_track,
    use_row,
    use_track,
)
from viewer.ui.views.timeline.surface import ROW_HEIGHT

_OPEN_STREAMS = 4
_PINNED_ROWS = 2
_PREVIEW_ROWS = 20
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
    groups: list[Track] = []
    for source in sources:
        group = Track("", source.label, children=_RankTracks(source, progress).build(alone=False))
        group.rows = [use_row(source, ROW_HEIGHT)]
        for track in group.walk():
            track.pinned = track.key == "steps" and not groups  # one rank's steps stand for all
            track.key, track.rank_label = f"{source.label}/{track.key}", source.label
        groups.append(group)
    return groups


class _RankTracks:
    def __init__(self, source: Source, progress: Progress) -> None:
        self._source, self._progress = source, progress
        self._profile = source.profile
        self._slices = source.profile.rank.slices
        self._device = source.profile.rank.info.device_kind
        chains = source.profile.chains
        self._issuing = set(ranked(chains.thread)[1].tolist()) - {NONE}
        self._launching = set(ranked(chains.launch_thread)[1].tolist()) - {NONE}
        self._inks = name_inks(source.profile.rank)

    def build(self, alone: bool) -> list[Track]:
        """Among other ranks, only what compares across them stays in sight."""
        source = self._source
        steps, phases, gaps, use = (
            steps_track(source),
            phases_track(source),
            gaps_track(source),
            use_track(source),
        )
        host, helpers = self._host_lanes()
        device, host_group = (
            self._device_group(pin_busiest=alone),
            self._group("host", _("Host"), host, collapsed=False),
        )
        if not self._numbers(LaneKind.PYTHON):
            title = _(_HOST_LANES[LaneKind.PYTHON][0])
            remark = why_no_stacks(self._profile)
            host_group.children.append(Track("no stacks", title, not_recorded(), remark=remark))
        rest = [
            host_group,
            _plain_group("memory", _("Memory"), counter_tracks(source, memory=True), collapsed=False),
            self._group("overlap", _("Overlap analysis"), self._numbers(LaneKind.OVERLAP), collapsed=False),
            self._group("threads", _("Other threads"), helpers),
            self._group("frontend", _("Frontend"), self._numbers(LaneKind.FRONTEND)),
            _plain_group("counters", _("Counters"), counter_tracks(source, memory=False)),
            self._group("other", _("Other lanes"), self._numbers(LaneKind.OTHER)),
        ]
        if alone:
            summary = _present(steps, phases, gaps, use)
            for track in summary:
                track.pinned = True
            return summary + _present(requests_track(source), device, *rest)
        device.collapsed = True
        more = Track(
            "more",
            _("Host and more"),
            children=_present(steps, requests_track(source), *rest),
            collapsed=True,
        )
        return _present(phases, gaps, device, more)

    def _device_group(self, pin_busiest: bool) -> Track:
        """Only the streams that compute most are open: graph mode makes hundreds."""
        tasks = self._profile.rank.tasks
        computing = tasks.slice[tasks.role == TaskRole.COMPUTE]
        lengths = self._slices.end[computing] - self._slices.start[computing]
        busy = np.bincount(self._slices.lane_numbers(computing), lengths, len(self._slices.lanes))
        streams = sorted(self._numbers(LaneKind.DEVICE), key=lambda number: -busy[number])
        shown = sorted(number for number in streams[:_OPEN_STREAMS] if busy[number] > 0)
        others = sorted(set(streams) - set(shown))
        collectives = self._numbers(LaneKind.COMMUNICATION)
        group = self._group("device", self._device, shown + collectives, collapsed=False)
        group.note = ""
        if shown and pin_busiest:  # so that kernels stay in sight from the depths of a Python stack
            busiest = group.children[shown.index(streams[0])]
            busiest.pinned = len(busiest.rows) <= _PINNED_ROWS
        inner = [
            self._group("streams", _("Other streams"), others),
            self._group("planes", _("Communication planes"), self._numbers(LaneKind.COMMUNICATION_PLANE)),
        ]
        group.children = _present(parts_track(self._source), *group.children, *inner)
        if group.children:
            group.rows = [use_row(self._source, ROW_HEIGHT)]
        return group

    def _host_lanes(self) -> tuple[list[int], list[int]]:
        """The lanes of threads that issue or launch work, and those of the rest."""
        lanes, main = self._slices.lanes, self._profile.main_thread
        working = {main, *self._issuing, *self._launching} - {NONE}
        host: list[int] = []
        helpers: list[int] = []
        for kind in _HOST_LANES:
            # Threads that only launch stand nearest to the device.
            order = {
                n: (lanes[n].thread in self._issuing, lanes[n].thread != main) for n in self._numbers(kind)
            }
            for number in sorted(order, key=order.__getitem__):
                works = lanes[number].thread in working or kind == LaneKind.GC or not working
                (host if works else helpers).append(number)
        return host, sorted(helpers, key=lambda number: lanes[number].thread)

    def _numbers(self, kind: LaneKind) -> list[int]:
        return [number for number, lane in enumerate(self._slices.lanes) if lane.kind == kind]

    def _group(self, key: str, title: str, lanes: Sequence[int], collapsed: bool = True) -> Track:
        group = _plain_group(key, title, [self._lane(number) for number in lanes], collapsed)
        if lanes:
            group.rows = [
                busy_row(self._source, [self._slices.lanes[number] for number in lanes], ROW_HEIGHT)
            ]
        return group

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
            if self._profile.is_vllm and lane.thread == self._profile.main_thread != NONE:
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


def _plain_group(key: str, title: str, children: list[Track], collapsed: bool = True) -> Track:
    count = ngettext("{count} lane", "{count} lanes", len(children)).format(count=len(children))
    return Track(key, title, count if children else "", children=children, collapsed=collapsed)


def _present(*tracks: Track | None) -> list[Track]:
    return [track for track in tracks if track and (track.children or track.rows or track.remark)]
