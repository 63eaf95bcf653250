"""The HTML report on a comparison."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from viewer.analysis.compare.comparison import Comparison
from viewer.analysis.compare.side import Side
from viewer.model.arrays import Span
from viewer.present.comparison_content import comparison_content
from viewer.report.anonymous import Anonymiser
from viewer.report.page import render_within_limit
from viewer.report.public_settings import public_setting
from viewer.report.timeline import Detail, timeline_data
from viewer.report.wording import comparison_definitions
from viewer.support.files import replacing
from viewer.support.i18n import _
from viewer.support.progress import Progress

_SLICES_A_SIDE = 100_000


def write_comparison(
    comparison: Comparison, path: Path, *, anonymous: bool = False, progress: Progress | None = None
) -> None:
    progress = progress or Progress()
    anonymiser = None
    if anonymous:
        sides = comparison.before, comparison.after
        profiles = [profile for side in sides for ranks in side.captures for profile in ranks]
        anonymiser = Anonymiser(
            profiles, [*sides[0].notices, *sides[1].notices], [*sides[0].results, *sides[1].results]
        )
        comparison = _public(comparison)
    content = comparison_content(comparison)

    def context_at(detail: float) -> dict[str, Any]:
        progress.report(_("Writing the report"))
        steps = comparison.aligned or (None, None)
        return {
            "title": _("{before} against {after}").format(
                before=comparison.before.label, after=comparison.after.label
            ),
            "simulated": content.simulated,
            "anonymous": anonymous,
            "content": content,
            "timelines": [
                _timeline(side, step, int(_SLICES_A_SIDE * detail))
                for side, step in zip((comparison.before, comparison.after), steps, strict=True)
            ],
            "definitions": comparison_definitions(),
        }

    page = render_within_limit("comparison.html", context_at, anonymiser)
    progress.check()
    with replacing(path) as temporary:
        temporary.write_bytes(page)


def _timeline(side: Side, step: Span | None, max_slices: int) -> dict[str, Any] | None:
    details = [Detail("typical", _("Typical step"), step)] if step else []
    return timeline_data(side.profile, None, details, max_slices, step and step.start)


def _public(comparison: Comparison) -> Comparison:
    """Compared first and cleaned second, so that a difference between two removed values still shows."""
    differences = [
        replace(
            each,
            before=each.before and public_setting(each.name, each.before),
            after=each.after and public_setting(each.name, each.after),
        )
        if each.group.is_launch_setting
        else each
        for each in comparison.differences
    ]
    return replace(
        comparison,
        before=replace(comparison.before, label=_("Capture A")),
        after=replace(comparison.after, label=_("Capture B")),
        differences=differences,
    )
