"""What a report's timeline carries: the whole in outline, some windows in detail, and a note on the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from viewer.analysis.profile import Profile
from viewer.analysis.totals import usage
from viewer.model.arrays import Int64s, Span
from viewer.report.timeline_lanes import Row, TimelineLane, timeline_lanes
from viewer.support.i18n import _
from viewer.support.units import US, format_count, format_duration

_USAGE_BINS = 1200
_OUTLINE_SHARE = 0.2  # of the slices, at the least
_FIRST_WINDOW_SHARE = 0.8  # of the rest, at the most
_LEAST_CONTEXT = 20 * US


@dataclass(frozen=True)
class Detail:
    key: str
    title: str
    span: Span


@dataclass(frozen=True)
class _Choice:
    rows: list[list[Int64s]]  # by lane and row, the indexes of the slices that are kept
    kept: int
    total: int
    longest_left_out: int


def timeline_data(
    profile: Profile, span: Span | None, details: Sequence[Detail], max_slices: int, origin: int | None = None
) -> dict[str, Any] | None:
    """Times count from `origin`, by default the rank's first event. None where there is nothing to draw."""
    whole = span or profile.rank.slices.extent
    if whole is None or whole.length <= 0:
        return None
    origin = profile.origin_ns if origin is None else origin
    lanes = timeline_lanes(profile)
    shown = [(detail, _with_context(detail.span, whole)) for detail in details]
    shown = [(detail, window) for detail, window in shown if window.length > 0]
    choices = _choose_all(lanes, whole, [window for _detail, window in shown], max_slices)
    outline = Detail("whole", _("Whole range") if span else _("Whole capture"), whole)
    names: dict[tuple[str, str], int] = {}
    packed = [
        _pack_lane(lane, [choice.rows[number] for choice in choices.values()], origin, names)
        for number, lane in enumerate(lanes)
    ]
    kept = sum(len(row) // 3 for lane in packed for row in lane["rows"])
    choices[whole] = replace(choices[whole], kept=kept)
    return {
        "windows": [
            _describe(detail, window, choices[window], origin)
            for detail, window in [(outline, whole), *shown]
        ],
        "lanes": [lane for lane in packed if lane["rows"]],
        "names": [name for name, _colour in names],
        "colour": [colour for _name, colour in names],
        "use": _usage(profile, span, origin),
        "note": _overall_note(kept, choices[whole].total),
    }


def _with_context(span: Span, whole: Span) -> Span:
    margin = max(span.length // 12, _LEAST_CONTEXT)
    return Span(max(span.start - margin, whole.start), min(span.end + margin, whole.end))


def _choose_all(
    lanes: list[TimelineLane], whole: Span, windows: list[Span], budget: int
) -> dict[Span, _Choice]:
    parts = [window for window in dict.fromkeys(windows) if window != whole]
    needs = [sum(_counts(lanes, window)) for window in parts]
    if sum(_counts(lanes, whole)) <= budget:
        allowed, outline = needs, budget
    else:
        room = int(budget * (1 - _OUTLINE_SHARE))
        # One whole step tells more than several with holes, so the first window is served first.
        first = needs[:1] if sum(needs[:1]) <= room * _FIRST_WINDOW_SHARE else []
        allowed = first + _fair_shares(needs[len(first) :], room - sum(first))
        outline = budget - sum(allowed)
    return {
        window: _choose(lanes, window, count)
        for window, count in zip([whole, *parts], [outline, *allowed], strict=True)
    }


def _counts(lanes: list[TimelineLane], span: Span) -> list[int]:
    return [
        sum(part.stop - part.start for part in (row.touching(span) for row in lane.rows)) for lane in lanes
    ]


def _fair_shares(needs: list[int], budget: int) -> list[int]:
    """Equal shares, with what the modest ones leave going to the others."""
    shares = [0] * len(needs)
    for served, index in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        shares[index] = min(needs[index], budget // (len(needs) - served))
        budget -= shares[index]
    return shares


def _choose(lanes: list[TimelineLane], span: Span, budget: int) -> _Choice:
    """The longest slices of each lane, so that deep Python stacks cannot crowd out the kernels."""
    counts = _counts(lanes, span)
    rows, longest_left_out = [], 0
    for lane, count, allowed in zip(lanes, counts, _fair_shares(counts, budget), strict=True):
        parts = [row.touching(span) for row in lane.rows]
        lengths = [row.end[part] - row.start[part] for row, part in zip(lane.rows, parts, strict=True)]
        cut = -1
        if allowed < count:
            cut = int(np.partition(np.concatenate(lengths), count - allowed - 1)[count - allowed - 1])
            longest_left_out = max(longest_left_out, cut)
        rows.append(
            [np.flatnonzero(length > cut) + part.start for length, part in zip(lengths, parts, strict=True)]
        )
    return _Choice(rows, sum(len(row) for lane in rows for row in lane), sum(counts), longest_left_out)


def _pack_lane(
    lane: TimelineLane, chosen: list[list[Int64s]], origin: int, names: dict[tuple[str, str], int]
) -> dict[str, Any]:
    def pack(row: Row, indexes: Int64s) -> list[int]:
        """Three numbers a slice: the time since the previous one's end, its length and its name."""
        start, end = row.start[indexes] - origin, row.end[indexes] - origin
        distinct, which = np.unique(row.name[indexes], return_inverse=True)
        keys = [(lane.names[name], lane.colours.get(name, lane.other_colour)) for name in distinct.tolist()]
        numbers = np.array([names.setdefault(key, len(names)) for key in keys])
        triples = np.column_stack([start - np.concatenate([[0], end[:-1]]), end - start, numbers[which]])
        return list(triples.ravel().tolist())

    merged = [np.unique(np.concatenate(indexes)) for indexes in zip(*chosen, strict=True)]
    rows = [pack(row, indexes) for row, indexes in zip(lane.rows, merged, strict=True) if len(indexes)]
    return {
        "title": lane.title,
        "subtitle": lane.subtitle,
        "kind": lane.kind,
        "open": lane.expanded,
        "rows": rows,
    }


def _describe(detail: Detail, window: Span, choice: _Choice, origin: int) -> dict[str, Any]:
    complete = choice.kept >= choice.total
    note = _("Full detail.")
    if not complete:
        note = _("Outline: {count} of {total} slices are left out, none longer than {duration}.").format(
            count=format_count(choice.total - choice.kept),
            total=format_count(choice.total),
            duration=format_duration(choice.longest_left_out),
        )
    return {
        "key": detail.key,
        "title": detail.title,
        "start": window.start - origin,
        "end": window.end - origin,
        "complete": complete,
        "cut": -1 if complete else choice.longest_left_out,
        "note": note,
    }


def _usage(profile: Profile, span: Span | None, origin: int) -> dict[str, Any] | None:
    bins = usage(profile, _USAGE_BINS, span) if profile.activity else None
    if bins is None or bins.empty:
        return None
    return {
        "start": int(bins["start_ns"][0]) - origin,
        "end": int(bins["end_ns"][-1]) - origin,
        **{name: (bins[name] * 1000).round().astype(int).tolist() for name in ("computing", "communication")},
    }


def _overall_note(kept: int, total: int) -> str:
    never = _(
        "Arguments, counters, links, communication sub-tasks and the vendor's overlap lanes are left out."
    )
    if kept >= total:
        return _("This file holds all {total} slices of these lanes. {others}").format(
            total=format_count(total), others=never
        )
    return _(
        "To stay small, this file holds {kept} of {total} slices: the longest, and those in the marked "
        "windows. Hatched stretches are in outline only. {others}"
    ).format(kept=format_count(kept), total=format_count(total), others=never)
