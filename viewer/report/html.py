"""The HTML report on one capture."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE, Span
from viewer.present.cells import Table
from viewer.present.overview import Scope
from viewer.present.shown import further_tables
from viewer.report.page import render_within_limit
from viewer.report.rank_section import rank_section
from viewer.report.subject import subject_of
from viewer.report.wording import definitions
from viewer.support.files import replacing
from viewer.support.i18n import _
from viewer.support.notice import Notice
from viewer.support.progress import Progress

MOST_RANKS_IN_DETAIL = 16

_LEADING_ALLOWANCE = 0.4
_FURTHER_ROWS = 200


def write_report(
    profiles: Sequence[Profile],
    path: Path,
    *,
    label: str = "",
    span: Span | None = None,
    anonymous: bool = False,
    notices: Sequence[Notice] = (),
    progress: Progress | None = None,
    first: int = 0,
) -> list[str]:
    """The report opens on `profiles[first]`, which also gets the most detail. Returns what was removed."""
    progress = progress or Progress()
    progress.report(_("Writing the report"), 0)
    subject = subject_of(profiles, span, first, notices, anonymous)
    scope = subject.scope
    allowances = _allowances(scope)

    def context_at(detail: float) -> dict[str, Any]:
        sections = []
        for done, (index, allowance) in enumerate(allowances.items()):
            progress.report(_("Writing the report"), done / (len(allowances) + 1))
            sections.append(rank_section(scope, index, allowance * detail, subject.markers))
        return {
            "title": label if label and not anonymous else _("Profile report"),
            "simulated": any(profile.simulated for profile in profiles),
            "removed": subject.removed,
            "range": scope.range_text(),
            "sections": sections,
            "rank_count": len(profiles),
            "ranks": _ranks_table(scope, allowances),
            "further": further_tables(
                scope.profiles, scope.spans[0], max(int(_FURTHER_ROWS * detail), 10), per_capture=True
            ),
            "warnings": subject.warnings,
            "definitions": definitions(),
        }

    page = render_within_limit("report.html", context_at)
    progress.check()
    with replacing(path) as temporary:
        temporary.write_bytes(page)
    return subject.removed


def _ranks_table(scope: Scope, in_detail: Iterable[int]) -> Table | None:
    """A rank that has a section opens from its row."""
    table = scope.ranks_table()
    if table:
        for index in in_detail:
            table.rows[index][0] = replace(table.rows[index][0], address=f"at=verdict&rank={index}")
    return table


def _allowances(scope: Scope) -> dict[int, float]:
    """The ranks that get a section, the leading one first, and their shares of the report."""
    late = [scope.verdict.scene, *(finding.rank for finding in scope.across_ranks if finding.rank != NONE)]
    lead, *others = list(dict.fromkeys([scope.first, *late, *range(len(scope.profiles))]))[
        :MOST_RANKS_IN_DETAIL
    ]
    leading = max(_LEADING_ALLOWANCE, 1 / (len(others) + 1))
    return {lead: leading, **{index: (1 - leading) / len(others) for index in sorted(others)}}
