"""Places in a capture as people name them: a rank, a step from 1, and times from the rank's first event."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from viewer.model.arrays import Span
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.units import format_duration

if TYPE_CHECKING:
    from viewer.analysis.profile import Profile

Offsets = tuple[int, int]  # nanoseconds from the rank's first event


@dataclass(frozen=True)
class Viewpoint:
    """Where a capture opens. Each field is a flag of `ascend-viewer open`."""

    view: str = "overview"
    run: str | None = None
    rank: str | None = None  # a number or, where that is ambiguous, a label
    step: int | None = None
    range: Offsets | None = None
    zoom: Offsets | None = None  # what the timeline shows
    slice: int | None = None  # the selected one
    launch_line: str = field(default="", repr=False)  # it may hold a key
    release: str = ""


def span_of_step(profile: Profile, number: int) -> Span:
    steps, subject = profile.steps, _("Step {number}").format(number=number)
    if steps.empty:
        raise ViewerError(subject, _("No steps were found in this capture."), _("Give a time instead."))
    if not 1 <= number <= len(steps):
        remedy = _("Choose a step from 1 to {count}.").format(count=len(steps))
        raise ViewerError(subject, _("The capture has no step {number}.").format(number=number), remedy)
    return Span(int(steps["start_ns"][number - 1]), int(steps["end_ns"][number - 1]))


def range_from(profile: Profile, start: int, end: int) -> Span:
    """The part of a range that lies within the rank's events."""
    extent = profile.rank.slices.extent or Span(0, 0)
    if start >= extent.length:
        raise ViewerError(
            format_duration(start),
            _("That lies outside the capture, whose events span {duration}.").format(
                duration=format_duration(extent.length)
            ),
            _("Times count from the rank's first event."),
        )
    return Span(extent.start + start, min(extent.start + end, extent.end))


def rank_names(ranks: Sequence[tuple[int | None, str]]) -> list[str]:
    """What `--rank` takes for each of these numbers and labels."""
    numbers = [number or 0 for number, _label in ranks]
    return [str(n) if numbers.count(n) == 1 else label for n, (_n, label) in zip(numbers, ranks, strict=True)]


def index_of_named_rank(ranks: Sequence[tuple[int | None, str]], name: str, capture: str) -> int:
    """A number that several instances have means the first of them."""
    for index, (number, label) in enumerate(ranks):
        if name in (str(number or 0), label):
            return index
    raise ViewerError(
        capture,
        _("The capture has no rank {rank}.").format(rank=name),
        _("Choose one of these ranks: {ranks}.").format(ranks=", ".join(rank_names(ranks))),
    )
