"""The HTML report on a comparison."""

from pathlib import Path
from typing import Any

from viewer.analysis.compare.comparison import Comparison, compare
from viewer.analysis.compare.side import Side
from viewer.model.arrays import Span
from viewer.present.comparison_content import comparison_content
from viewer.report.anonymous import Anonymiser
from viewer.report.page import render_within_limit
from viewer.report.timeline import Detail, timeline_data
from viewer.report.wording import comparison_definitions
from viewer.support.files import replacing
from viewer.support.i18n import _
from viewer.support.progress import Progress

_SLICES_A_SIDE = 100_000


def write_comparison(
    comparison: Comparison, path: Path, *, anonymous: bool = False, progress: Progress | None = None
) -> list[str]:
    """Returns what was removed."""
    progress = progress or Progress()
    comparison, removed = _anonymous(comparison, progress) if anonymous else (comparison, [])
    content = comparison_content(comparison)

    def context_at(detail: float) -> dict[str, Any]:
        progress.report(_("Writing the report"))
        steps = comparison.aligned or (None, None)
        return {
            "title": _("{before} against {after}").format(
                before=comparison.before.label, after=comparison.after.label
            ),
            "simulated": content.simulated,
            "removed": removed,
            "content": content,
            "timelines": [
                _timeline(side, step, int(_SLICES_A_SIDE * detail))
                for side, step in zip((comparison.before, comparison.after), steps, strict=True)
            ],
            "definitions": comparison_definitions(),
        }

    page = render_within_limit("comparison.html", context_at)
    progress.check()
    with replacing(path) as temporary:
        temporary.write_bytes(page)
    return removed


def _timeline(side: Side, step: Span | None, max_slices: int) -> dict[str, Any] | None:
    details = [Detail("typical", _("Typical step"), step)] if step else []
    return timeline_data(side.profile, None, details, max_slices, step and step.start)


def _anonymous(comparison: Comparison, progress: Progress) -> tuple[Comparison, list[str]]:
    """The sides are anonymised and compared again, so that no sentence can quote what was removed."""
    sides = {_("Capture A"): comparison.before, _("Capture B"): comparison.after}
    anonymiser = Anonymiser([each for side in sides.values() for ranks in side.captures for each in ranks])
    before, after = (
        Side(
            label,
            captures=[[*map(anonymiser.profile, ranks)] for ranks in side.captures],
            results=[*map(anonymiser.record, side.results)],
            notices=anonymiser.notices(side.notices),
            rank=side.rank,
        )
        for label, side in sides.items()
    )
    return compare(before, after, comparison.asked_per, progress), anonymiser.removals.listed()
