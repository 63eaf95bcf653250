"""The things on the timeline that can be pointed at, and their names."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from viewer.analysis.absences import RECORDED_BY_TRACE
from viewer.analysis.parts.stretches import part_stretches
from viewer.analysis.profile import Profile
from viewer.analysis.requests.table import request_table
from viewer.model.arrays import NONE, Span
from viewer.model.causes import CAUSES, Phase, StepKind
from viewer.model.parts import Part
from viewer.model.rank import Counter
from viewer.model.rows import Rows
from viewer.model.slices import LaneKind
from viewer.support.i18n import _, ngettext
from viewer.support.units import MS, SECOND, US, format_duration, format_size

_FRAME = re.compile(r"(?:.*[/\\])?([^/\\]+)\((\d+)\): (.+)")
_LANE_PREFIX = re.compile(r"^(?:AscendCL|Enqueue|Dequeue)@(?=.)")
_BUILT_IN = re.compile(r"<built-in (?:function|method) ([^\s>]+)")


@dataclass(frozen=True, eq=False)
class Source:
    """A rank on the timeline."""

    profile: Profile
    label: str = ""  # shown when there are several

    @cached_property
    def parts(self) -> Rows:
        return part_stretches(self.profile)

    @cached_property
    def requests(self) -> Rows:
        return request_table(self.profile)


class Kind(Enum):
    SLICE = auto()
    STEP = auto()
    PHASE = auto()
    PART = auto()
    REQUEST = auto()
    GAP = auto()
    COUNTER = auto()


class Item(NamedTuple):
    kind: Kind
    source: Source
    number: int  # the slice; a row of a table; a piece of idle time; a counter's sample
    span: Span  # for a piece of idle time, its whole gap
    lane: int = 0  # which lane of slices, or which counter
    depth: int = 0


def slice_item(source: Source, index: int) -> Item:
    slices = source.profile.rank.slices
    lane = int(slices.lane_numbers(np.array([index]))[0])
    depth = bisect_right(slices.lanes[lane].row_bounds, index) - 1
    return Item(Kind.SLICE, source, index, slices.span_of(index), lane, depth)


def gap_row(item: Item) -> int:
    return int(item.source.profile.pieces.gap[item.number])


@lru_cache(maxsize=20_000)
def short_name(name: str) -> str:
    """With the telling part first, since that is all a narrow box has room for."""
    if frame := _FRAME.fullmatch(name[:1000]):
        return f"{frame[3]} ({frame[1]}:{frame[2]})"
    if built_in := _BUILT_IN.match(name):
        return built_in[1]
    return _LANE_PREFIX.sub("", name)


def step_title(kind: str, row: int) -> str:
    if kind == StepKind.OTHER:
        return _("Step {number}").format(number=row + 1)
    return _("Step {number}: {kind}").format(number=row + 1, kind=StepKind(kind).label)


def part_title(part: str, layer: int) -> str:
    label = Part(part).label
    return label if layer == NONE else _("{part}, layer {number}").format(part=label, number=layer)


def request_title(row: int) -> str:
    return _("Request {number}").format(number=row + 1)


def token_count(tokens: int) -> str:
    return ngettext("{count:,} token", "{count:,} tokens", tokens).format(count=tokens)


def marked_inferred(text: str, inferred: bool) -> str:
    return _("{value} (inferred)").format(value=text) if inferred else text


def counter_value(counter: Counter, value: float) -> str:
    return format_size(value) if counter.unit == "B" else f"{value:,.6g} {counter.unit}".strip()


def exact_time(ns: int, resolution: int = 1, unit_of: int | None = None) -> str:
    """With every digit down to `resolution`, in the unit that suits `unit_of`: 12.345 678 ms."""
    magnitude = abs(ns if unit_of is None else unit_of)
    size, unit = next((p for p in ((SECOND, "s"), (MS, "ms"), (US, "µs")) if magnitude >= p[0]), (1, "ns"))
    whole, rest = divmod(abs(ns), size)
    digits = str(size + rest)[1:][: max(len(str(size)) - len(str(resolution)), 0)]
    fraction = "\u202f".join(digits[first : first + 3] for first in range(0, len(digits), 3))
    return f"{'−' if ns < 0 else ''}{whole:,}{'.' if fraction else ''}{fraction} {unit}"


def title_of(item: Item) -> str:
    profile = item.source.profile
    match item.kind:
        case Kind.SLICE:
            return profile.rank.slices.name_of(item.number)
        case Kind.STEP:
            return step_title(profile.steps.texts("kind")[item.number], item.number)
        case Kind.PHASE:
            phase = Phase(profile.phases.texts("phase")[item.number])
            return marked_inferred(phase.label, profile.phases_inferred)
        case Kind.PART:
            stretch = item.source.parts.row(item.number)
            return marked_inferred(part_title(stretch["part"], stretch["layer"]), True)
        case Kind.REQUEST:
            return request_title(item.number)
        case Kind.GAP:
            return _("Idle gap of {duration}").format(duration=format_duration(item.span.length))
        case Kind.COUNTER:
            counter = profile.rank.counters[item.lane]
            return f"{counter.name}: {counter_value(counter, counter.value[item.number])}"


def tooltip_of(item: Item, origin: int) -> list[str]:
    """A title and a few lines."""
    profile, start = item.source.profile, exact_time(item.span.start - origin)
    if item.kind is Kind.COUNTER:
        return [title_of(item), _("Since {time}").format(time=start)]
    if item.kind is Kind.GAP:
        return [title_of(item), *_gap_lines(item)]
    timing = _("{duration}, from {time}").format(duration=format_duration(item.span.length), time=start)
    lines = [title_of(item), timing]
    if item.kind is Kind.STEP:
        step = profile.steps.row(item.number)
        if step["tokens"] != NONE:
            lines.append(token_count(int(step["tokens"])))
        if step["idle_ns"] != NONE:
            lines.append(_("Idle for {duration}").format(duration=format_duration(step["idle_ns"])))
    return lines


def _gap_lines(item: Item) -> list[str]:
    profile = item.source.profile
    pieces = profile.pieces
    cause = marked_inferred(CAUSES[pieces.cause[item.number]].label, bool(pieces.inferred[item.number]))
    length = int(pieces.time.end[item.number] - pieces.time.start[item.number])
    lines = [_("Here: {cause}, {duration}").format(cause=cause, duration=format_duration(length))]
    if culprit := profile.gaps.texts("culprit")[gap_row(item)]:
        lines.append(_("Culprit: {function}").format(function=short_name(culprit)))
    return lines


def why_no_stacks(profile: Profile) -> str:
    if not any(profile.rank.slices.lanes_of(LaneKind.FRAMEWORK, LaneKind.RUNTIME)):
        return _(RECORDED_BY_TRACE)
    return _("Python stacks are not recorded. Profile with with_stack turned on to see them.")
