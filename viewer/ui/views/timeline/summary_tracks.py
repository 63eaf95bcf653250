"""The lanes that do not hold slices: steps, phases, idle causes, the device's use and counters."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from viewer.analysis.absences import why_no_gaps
from viewer.analysis.idle.gaps import cause_totals
from viewer.model.intervals import Intervals
from viewer.model.parts import Part
from viewer.model.slices import Lane, LaneKind
from viewer.support.i18n import _
from viewer.support.palette import CAUSE_COLOURS, PART_COLOURS
from viewer.support.prose import labelled
from viewer.support.units import format_duration, not_recorded
from viewer.ui.views.timeline.inks import fixed_ink
from viewer.ui.views.timeline.items import Kind, Source, counter_value
from viewer.ui.views.timeline.layout import Track
from viewer.ui.views.timeline.rows import CounterRow, GapRow, PartRow, PhaseRow, Row, ShareRow, StepRow
from viewer.ui.views.timeline.surface import ROW_HEIGHT

_MEMORY_GROUP = "Memory"


def steps_track(source: Source) -> Track | None:
    count = len(source.profile.steps)
    if not count:
        return None
    tip = _("Each execution of the model. [ and ] go to the previous and the next.")
    return Track("steps", _("Steps"), f"{count:,}", tip, [StepRow(source)], address=(source, Kind.STEP, 0))


def phases_track(source: Source) -> Track | None:
    if source.profile.phases.empty:
        return None
    tip = _("What the main thread was doing for vLLM.")
    note = _("inferred") if source.profile.phases_inferred else ""
    return Track("phases", _("Phases"), note, tip, [PhaseRow(source)], address=(source, Kind.PHASE, 0))


def parts_track(source: Source) -> Track | None:
    if source.parts.empty:
        return None
    tip = _("Parts are inferred from the names and the order of the kernels.")
    track = Track(
        "parts", _("Model parts"), _("inferred"), tip, [PartRow(source)], address=(source, Kind.PART, 0)
    )
    track.legend = [
        (Part(part).label, PART_COLOURS[part]) for part in dict.fromkeys(source.parts.texts("part"))
    ]
    return track


def gaps_track(source: Source) -> Track:
    track, causes = Track("gaps", _("Idle causes")), cause_totals(source.profile)
    if causes is None:
        track.note, track.remark = not_recorded(), why_no_gaps(source.profile) or ""
        return track
    largest_first = sorted((cause for cause in causes if causes[cause]), key=lambda cause: -causes[cause])
    track.note = largest_first[0].label if largest_first else ""
    track.tooltip = _("Zoomed out, a colour's height is its share of the time.\nIn the whole capture:")
    track.legend = [(labelled(c.label, format_duration(causes[c])), CAUSE_COLOURS[c]) for c in largest_first]
    track.rows, track.address = [GapRow(source)], (source, Kind.GAP, 0)
    return track


def use_track(source: Source) -> Track | None:
    if source.profile.activity is None:
        return None
    tip = _("The share of time spent computing (green) and in exposed communication (blue).")
    title = _("{device} use").format(device=source.profile.rank.info.device_kind)
    return Track("use", title, "", tip, [use_row(source, ROW_HEIGHT)])


def counter_tracks(source: Source, memory: bool) -> list[Track]:
    counters = source.profile.rank.counters
    peaks = {
        number: float(np.fmax.reduce(counter.value, initial=0))
        for number, counter in enumerate(counters)
        if len(counter.time) and (counter.group == _MEMORY_GROUP) == memory
    }
    # Allocated and reserved memory share a scale, so that their heights compare.
    scale_of = {number: counters[number].unit if memory else number for number in peaks}
    ceilings: dict[object, float] = defaultdict(float)
    for number, peak in peaks.items():
        ceilings[scale_of[number]] = max(ceilings[scale_of[number]], peak)
    tracks = []
    for number, peak in peaks.items():
        counter = counters[number]
        title = counter.name if memory else f"{counter.group}: {counter.name}"
        note = _("peak {value}").format(value=counter_value(counter, peak))
        rows = [CounterRow(source, number, ceilings[scale_of[number]])]
        tracks.append(
            Track(f"counter/{title}", title, note, "", rows, address=(source, Kind.COUNTER, number))
        )
    return tracks


def use_row(source: Source, height: int) -> Row:
    """The device's use; without a device, the steps or the framework's operators."""
    profile = source.profile
    if activity := profile.activity:
        series = [(activity.computing, "computing"), (activity.exposed, "communication")]
        return ShareRow([(time, fixed_ink(key)) for time, key in series], height)
    if len(profile.steps):
        start, end = (profile.steps[column] for column in ("start_ns", "end_ns"))
        return ShareRow([(Intervals.merged(start, end), fixed_ink("other"))], height)
    return busy_row(source, profile.rank.slices.lanes_of(LaneKind.FRAMEWORK), height)


def busy_row(source: Source, lanes: Sequence[Lane], height: int) -> Row:
    """When any of these lanes holds a slice."""
    slices = source.profile.rank.slices
    tops = [slice(0, 0), *(lane.rows[0] for lane in lanes)]
    start, end = (np.concatenate([column[top] for top in tops]) for column in (slices.start, slices.end))
    return ShareRow([(Intervals.merged(start, end), fixed_ink("wait"))], height)
