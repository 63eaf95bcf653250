"""What a report says first about a rank, and what it says about all ranks. HTML and Markdown share it."""

from collections.abc import Sequence
from dataclasses import dataclass

from viewer.analysis.findings import find
from viewer.analysis.findings.finding import Finding
from viewer.analysis.profile import Profile
from viewer.analysis.provenance import serving_facts
from viewer.analysis.ranks.collectives import match_collectives
from viewer.analysis.ranks.comparison import RankComparison, compare_ranks
from viewer.analysis.steps.statistics import steps_in
from viewer.analysis.totals import totals
from viewer.model.arrays import Span
from viewer.model.causes import CAUSES
from viewer.report.rank_tables import facts_table
from viewer.report.tables import (
    Cell,
    Table,
    duration_cell,
    missing_cell,
    number_columns,
    share_cell,
    text_columns,
)
from viewer.support.i18n import _
from viewer.support.palette import ACTIVITY_COLOURS, CAUSE_COLOURS
from viewer.support.units import MS, format_count, format_duration, format_share


@dataclass(frozen=True)
class Tile:
    key: str  # as in `summary --json`
    title: str
    text: str
    value: float | None
    detail: str = ""


class Scope:
    """Some ranks, within one range. The range is by the clock of the rank `first`, which leads the report."""

    def __init__(self, profiles: Sequence[Profile], span: Span | None, first: int = 0) -> None:
        self.profiles, self.first = profiles, first
        self.spans = [span] * len(profiles)
        self.ranks: RankComparison | None = None
        if len(profiles) > 1:
            collectives = match_collectives(profiles)
            self.ranks = compare_ranks(profiles, collectives, span, first)
            offsets = (collectives.clock_offsets_ns - collectives.clock_offsets_ns[first]).tolist()
            self.spans = [span and Span(span.start + offset, span.end + offset) for offset in offsets]

    def rank_name(self, index: int) -> str:
        number = self.profiles[index].rank.number
        return _("Rank {number}").format(number=index if number is None else number)

    def findings(self, index: int) -> list[Finding]:
        """The rank's own and those about all ranks, costliest first."""
        found = [*find(self.profiles[index], self.spans[index]), *(self.ranks.findings if self.ranks else ())]
        return sorted(found, key=lambda finding: (not finding.alarm, -finding.cost_ns))

    def range_text(self) -> str:
        span, origin = self.spans[self.first], self.profiles[self.first].origin_ns
        if span is None:
            return ""
        return _("Only {duration}, from {start} ms to {end} ms").format(
            duration=format_duration(span.length),
            start=f"{(span.start - origin) / MS:,.3f}",
            end=f"{(span.end - origin) / MS:,.3f}",
        )

    def ranks_table(self) -> Table | None:
        if self.ranks is None:
            return None
        rows = []
        for index, row in enumerate(self.ranks.table.to_dict("records")):
            known = [cause for cause in CAUSES if row[f"idle_{cause}_ns"] > 0]
            cause = max(known, key=lambda cause: row[f"idle_{cause}_ns"], default=None)
            times = ("window_ns", "computing_ns", "communication_exposed_ns", "idle_ns", "wait_ns")
            rows.append(
                [
                    Cell(self.rank_name(index)),
                    share_cell(row["operator_share"], ACTIVITY_COLOURS["computing"]),
                    *(duration_cell(row[name]) for name in times),
                    Cell(cause.label, colour=CAUSE_COLOURS[cause]) if cause else missing_cell(),
                ]
            )
        titles = _("Window"), _("Computing"), _("Exposed communication"), _("Idle"), _("Waiting for ranks")
        columns = [
            *text_columns(_("Rank")),
            *number_columns(_("Operator share"), *titles),
            *text_columns(_("Main idle cause")),
        ]
        missing = ", ".join(map(str, self.ranks.missing[:64]))
        return Table(
            "ranks", _("Ranks"), columns, rows, missing and _("Missing ranks: {ranks}.").format(ranks=missing)
        )


def tiles(profile: Profile, span: Span | None) -> list[Tile]:
    split = totals(profile, span)
    share, serving = (split.operator_share, split.serving_share) if split else (None, None)
    while_serving = ""
    if serving is not None and format_share(serving) != format_share(share):
        while_serving = _("{share} while serving").format(share=format_share(serving))
    found = [Tile("operator_share", _("Operator share"), format_share(share), share, while_serving)]
    for key, title in (
        ("window_ns", _("Window")),
        ("computing_ns", _("Computing")),
        ("communication_exposed_ns", _("Exposed communication")),
        ("idle_ns", _("Idle")),
    ):
        time = getattr(split, key) if split else None
        detail = ""
        if split and key != "window_ns":
            detail = _("{share} of the window").format(
                share=format_share(getattr(split, key) / split.window_ns)
            )
        found.append(Tile(key, title, format_duration(time), time, detail))
    count = len(steps_in(profile, span)) if len(profile.steps) else None
    mode = profile.execution_mode.label if count and profile.execution_mode != "unknown" else ""
    return [*found, Tile("steps", _("Steps"), format_count(count), count, mode)]


def serving_table(profile: Profile, span: Span | None) -> Table:
    facts = serving_facts(profile.record)
    note = _("These cover the whole load, not the selected range.") if span else ""
    if not facts:
        note = _(
            "Throughput and latency were not recorded. A capture made with ascend-viewer capture has them."
        )
    return facts_table("serving", _("Serving"), facts, note)
