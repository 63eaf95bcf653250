"""The bars of the chart of steps over time."""

from dataclasses import dataclass

import numpy as np

from viewer.analysis.ledger.stalls import stall_per_step
from viewer.analysis.profile import Profile
from viewer.analysis.steps.statistics import steps_in
from viewer.model.arrays import NONE, Span
from viewer.model.causes import StepKind
from viewer.model.groups import Groups
from viewer.support.i18n import _
from viewer.support.palette import STALL_COLOUR, STEP_COLOURS
from viewer.support.units import format_count, format_duration

_MOST_BARS = 200


@dataclass(frozen=True)
class StepBar:
    wall: float  # shares of the tallest bar
    device: float
    stall: float
    colour: str
    span: Span
    tip: str


@dataclass(frozen=True)
class StepChart:
    bars: list[StepBar]
    tallest: str
    note: str
    stall_colour: str = STALL_COLOUR


def step_chart(profile: Profile, span: Span | None) -> StepChart | None:
    steps, origin = steps_in(profile, span), profile.origin_ns
    if len(steps) < 2 or not (tallest := int(steps["wall_ns"].max())):
        return None
    shown = steps[Groups(np.arange(len(steps)) * _MOST_BARS // len(steps)).largest(steps["wall_ns"])]
    figures = shown.tuples("start_ns", "end_ns", "wall_ns", "device_ns", "kind")
    bars, stalls = [], stall_per_step(profile)
    for row, (start, end, wall, device, kind) in zip(shown.numbers.tolist(), figures, strict=True):
        tip = _("{kind} {number}: {wall}; on the device: {device}").format(
            kind=StepKind(kind).label,
            number=row + 1,
            wall=format_duration(wall),
            device=format_duration(None if device == NONE else device),
        )
        if stalls[row]:
            tip = _("{step}; a stall of {time}").format(step=tip, time=format_duration(stalls[row]))
        place = Span(start - origin, end - origin)
        busy = wall if device == NONE else device
        bars.append(
            StepBar(
                wall / tallest,
                busy / tallest,
                min(stalls[row], wall) / tallest,
                STEP_COLOURS[kind],
                place,
                tip,
            )
        )
    note = _("Steps in order. The solid part is device time.") if profile.activity else _("Steps in order.")
    if any(bar.stall for bar in bars):
        note += " " + _("Red marks a stall.")
    if len(bars) < len(steps):
        merged = _("Each bar is the slowest of its neighbours, {bars} bars for {steps} steps.")
        note += " " + merged.format(bars=len(bars), steps=format_count(len(steps)))
    return StepChart(bars, format_duration(tallest), note)
