"""What the drawer says about a selection or a range. This runs off the UI thread."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from viewer.analysis.idle.gaps import cause_totals
from viewer.analysis.idle.hops import Hop
from viewer.analysis.operators.table import operator_table
from viewer.analysis.profile import Profile
from viewer.analysis.totals import headline, totals
from viewer.model.arrays import NONE, Int64s, Span
from viewer.model.causes import Cause, ExecutionMode, Phase
from viewer.model.slices import LaneKind
from viewer.support.errors import ViewerError
from viewer.support.i18n import _, ngettext
from viewer.support.palette import ACTIVITY_COLOURS, CAUSE_COLOURS
from viewer.support.units import format_count, format_duration, format_share
from viewer.ui.views.timeline.items import (
    Item,
    Kind,
    Source,
    exact_time,
    gap_row,
    marked_inferred,
    short_name,
    title_of,
    why_no_stacks,
)
from viewer.ui.views.timeline.layout import Track
from viewer.ui.views.timeline.links import links_of
from viewer.ui.views.timeline.range_totals import range_totals
from viewer.ui.views.timeline.request_details import request_sections
from viewer.ui.views.timeline.rows import DEVICE_KINDS
from viewer.ui.views.timeline.sections import MOST_ROWS, Fact, Section

ReadArguments = Callable[[Profile, int], Mapping[str, object]]


@dataclass(frozen=True)
class Details:
    title: str
    source: Source | None = None
    sections: list[Section] = field(default_factory=list)


def describe_range(source: Source, span: Span, origin: int, tracks: Sequence[Track] = ()) -> Details:
    """With the totals of these lanes of slices or, without any, those of the device's operators."""
    profile = source.profile
    title = _("In this range: {summary}").format(summary=headline(profile, span))
    facts = _times(span, origin) + _split(profile, span)
    contents = _contents(profile, span, tracks)
    return Details(title, source, [Section((_("Range"), ""), facts), *contents])


def describe_item(item: Item, origin: int, read_arguments: ReadArguments) -> Details:
    profile, times = item.source.profile, _times(item.span, origin)
    if item.source.label:
        times.append(Fact((_("Rank"), item.source.label)))
    match item.kind:
        case Kind.SLICE:
            sections = _slice_sections(item, times, read_arguments)
        case Kind.GAP:
            gap = Section((_("Gap"), ""), _gap_facts(item) + times)
            sections = [gap, _causes(profile, item.span), _host_stack(item)]
        case Kind.STEP:
            step = Section((_("Step"), ""), times + _step_facts(item) + _split(profile, item.span))
            sections = [step, *_contents(profile, item.span)]
        case Kind.PHASE:
            phase = Section((_("Phase"), ""), times + _split(profile, item.span))
            sections = [phase, *_contents(profile, item.span)]
        case Kind.PART:
            part = Section((_("Part"), ""), times + _split(profile, item.span))
            sections = [part, *_contents(profile, item.span)]
        case Kind.REQUEST:
            sections = request_sections(item)
        case Kind.COUNTER:
            sections = [Section((_("Sample"), ""), times)]
    return Details(title_of(item), item.source, sections)


def _times(span: Span, origin: int) -> list[Fact]:
    return [
        Fact((_("Duration"), exact_time(span.length))),
        Fact((_("Start"), exact_time(span.start - origin))),
        Fact((_("End"), exact_time(span.end - origin))),
    ]


def _split(profile: Profile, span: Span) -> list[Fact]:
    split = totals(profile, span)
    if split is None:
        return []
    parts = [
        (_("Computing"), split.computing_ns, "computing"),
        (_("Exposed communication"), split.communication_exposed_ns, "communication"),
        (_("Idle"), split.idle_ns, "idle"),
    ]
    return [
        Fact(
            (label, f"{format_duration(ns)} · {format_share(ns / split.window_ns)}"),
            NONE,
            ACTIVITY_COLOURS[key],
        )
        for label, ns, key in parts
    ]


def _contents(profile: Profile, span: Span, tracks: Sequence[Track] = ()) -> list[Section]:
    if profile.activity is None:
        return [_lanes(tracks, span)] if tracks else []
    if tracks:
        return [_causes(profile, span), _lanes(tracks, span)]
    table = operator_table(profile, span=span)[:MOST_ROWS]
    rows = zip(table["type"], table["count"], table["total_ns"], table["slice"], strict=True)
    facts = [Fact((kind, format_count(count), format_duration(ns)), int(at)) for kind, count, ns, at in rows]
    headings = (_("Operator"), _("Count"), _("Total"))
    return [_causes(profile, span), Section(headings, facts, _("No operator ran in this time."), 0)]


def _lanes(tracks: Sequence[Track], span: Span) -> Section:
    """A single lane is named in the heading, and several in a column."""
    several = len(tracks) > 1
    facts = [
        Fact(
            (
                total.name,
                *[total.lane] * several,
                format_count(total.calls),
                *map(format_duration, total.times),
            ),
            total.slice,
            source=total.source,
        )
        for total in range_totals(tracks, span, MOST_ROWS)
    ]
    names = (_("Name"), _("Lane")) if several else (tracks[0].full_title,)
    headings = (*names, _("Count"), _("Self time"), _("Total"))
    return Section(headings, facts, _("Nothing ran on these lanes in this time."), 0)


def _causes(profile: Profile, span: Span) -> Section:
    causes = cause_totals(profile, span) or {}
    idle = sum(causes.values())
    facts = [
        Fact((cause.label, format_duration(ns), format_share(ns / idle)), NONE, CAUSE_COLOURS[cause])
        for cause, ns in sorted(causes.items(), key=lambda pair: -pair[1])
        if ns
    ]
    return Section((_("Idle cause"), _("Time"), _("Share")), facts, _("There is no idle time here."), 0)


def _slice_sections(item: Item, times: list[Fact], read_arguments: ReadArguments) -> list[Section]:
    profile, links = item.source.profile, links_of(item)
    lane = profile.rank.slices.lanes[item.lane]
    facts = [*times, Fact((_("Lane"), lane.name)), *_kernel_facts(item)]
    if len(links.tasks):
        count = len(links.tasks)
        launched = ngettext("{count:,} device task", "{count:,} device tasks", count).format(count=count)
        facts.append(Fact((_("Launched"), launched)))
    sections = [Section((_("Slice"), ""), facts)]
    if len(links.tasks) and not links.hops:
        sections.append(_launched(profile, links.tasks))
    elif links.hops or lane.kind in DEVICE_KINDS:
        headings = (_("Launch chain"), _("Name"), _("Delay"))
        hops = [_hop_fact(profile, hop) for hop in links.hops] if len(links.hops) > 1 else []
        sections.append(Section(headings, hops, _("Nothing in the capture ties this task to the host.")))
    return [*sections, _arguments(item, read_arguments)]


def _hop_fact(profile: Profile, hop: Hop) -> Fact:
    delay = "" if hop.delay_ns is None else format_duration(hop.delay_ns)
    delay = f"+{delay}" if (hop.delay_ns or 0) > 0 else delay
    name = short_name(profile.rank.slices.name_of(hop.slice))
    return Fact((marked_inferred(hop.label, hop.inferred), name, delay), hop.slice)


def _launched(profile: Profile, tasks: Int64s) -> Section:
    slices = profile.rank.slices
    first = tasks[np.argsort(slices.start[tasks], kind="stable")[:MOST_ROWS]].tolist()
    facts = [
        Fact((slices.name_of(task), format_duration(slices.span_of(task).length)), task) for task in first
    ]
    heading = _("Launched tasks")
    if len(tasks) > len(first):
        heading = _("The first {count} launched tasks").format(count=len(first))
    return Section((heading, _("Duration")), facts, wide_column=0)


def _kernel_facts(item: Item) -> list[Fact]:
    kernels = item.source.profile.rank.kernels
    rows = np.flatnonzero(kernels["slice"] == item.number)
    if not len(rows):
        return []
    kernel = kernels.row(rows[0])
    labels = {
        "type": _("Type"),
        "core": _("Core"),
        "input_shapes": _("Input shapes"),
        "input_types": _("Input types"),
        "output_shapes": _("Output shapes"),
    }
    inferred = item.source.profile.rank.info.types_inferred
    return [
        Fact((label, marked_inferred(kernel[column], inferred and column == "type")))
        for column, label in labels.items()
        if kernel[column]
    ]


def _arguments(item: Item, read_arguments: ReadArguments) -> Section:
    headings = (_("Argument"), _("Value"))
    try:
        arguments = read_arguments(item.source.profile, item.number)
    except ViewerError as error:
        return Section(headings, [], str(error))
    facts = [
        Fact(("" if number else str(key), line.rstrip(";")))
        for key, value in arguments.items()
        for number, line in enumerate(str(value).splitlines() or [""])
    ]
    return Section(headings, facts[:MOST_ROWS], _("The capture records no arguments for this slice."))


def _step_facts(item: Item) -> list[Fact]:
    step = item.source.profile.steps.row(item.number)
    counts = {"tokens": _("Tokens"), "requests": _("Requests")}
    facts = [
        Fact((label, format_count(int(step[key])))) for key, label in counts.items() if step[key] != NONE
    ]
    if step["mode"] != ExecutionMode.UNKNOWN:
        facts.append(Fact((_("Mode"), ExecutionMode(step["mode"]).label)))
    return facts


def _gap_facts(item: Item) -> list[Fact]:
    profile = item.source.profile
    gap = profile.gaps.row(gap_row(item))
    cause = Cause(gap["cause"])
    facts = [
        Fact(
            (_("Main cause"), marked_inferred(cause.label, bool(gap["inferred"]))), NONE, CAUSE_COLOURS[cause]
        ),
        Fact((_("Culprit"), short_name(gap["culprit"]))),
        Fact((_("Phase"), Phase(gap["phase"]).label if len(profile.phases) else "")),
        Fact((_("Opened by"), short_name(gap["sync"])), int(gap["sync_slice"])),
        Fact((_("Task before"), gap["previous"]), int(gap["previous_slice"])),
        Fact((_("Task after"), gap["next"]), int(gap["next_slice"])),
    ]
    return [fact for fact in facts if fact.cells[1]]


def _host_stack(item: Item) -> Section:
    """The issuing thread's stack in the piece that was chosen, at a moment with the culprit if possible."""
    profile = item.source.profile
    slices, time = profile.rank.slices, profile.pieces.time
    start, end = int(time.start[item.number]), int(time.end[item.number])
    gap = profile.gaps.row(gap_row(item))
    lanes = slices.lanes_of(LaneKind.PYTHON, LaneKind.FRAMEWORK, LaneKind.RUNTIME, thread=int(gap["thread"]))
    moments = [start + (end - start) * tenths // 10 for tenths in (5, 4, 6, 3, 7, 2, 8, 1, 9)]
    stacks = [[s for lane in lanes for s in slices.stack_at(lane, moment)] for moment in moments]
    stack = next((each for each in stacks if gap["culprit"] in map(slices.name_of, each)), stacks[0])
    stack.sort(key=lambda s: slices.span_of(s).length)
    facts = [
        Fact((short_name(slices.name_of(s)), format_duration(slices.span_of(s).length)), s) for s in stack
    ]
    missing = _("The issuing thread was in no recorded call.")
    if not any(slices.lanes_of(LaneKind.PYTHON)):
        missing = why_no_stacks(profile)
    return Section((_("Host stack, innermost first"), _("Duration")), facts, missing, 0)
