"""The tables that describe one rank."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from viewer.analysis.absences import unrecorded_causes, why_no_gaps, why_no_steps
from viewer.analysis.idle.gaps import cause_totals, gaps_in, recurring
from viewer.analysis.operators.table import Grouping, caveats, operator_table, why_missing
from viewer.analysis.profile import Profile
from viewer.analysis.steps.phases import phase_table
from viewer.analysis.steps.statistics import step_statistics
from viewer.analysis.steps.table import EVIDENCE_LABELS
from viewer.model.arrays import Span
from viewer.model.causes import Cause, Phase, StepKind
from viewer.report.tables import (
    Cell,
    Table,
    count_cell,
    duration_cell,
    missing_cell,
    number_columns,
    share_cell,
    text_cell,
    text_columns,
)
from viewer.support.i18n import _
from viewer.support.palette import CAUSE_COLOURS, STEP_COLOURS
from viewer.support.prose import join_sentences
from viewer.support.units import MS, format_count, format_duration, format_shapes


def causes_table(profile: Profile, span: Span | None) -> Table:
    causes = cause_totals(profile, span) or {}
    idle = sum(causes.values())
    rows = [
        [_cause_cell(cause), duration_cell(time), share_cell(time / idle, CAUSE_COLOURS[cause])]
        for cause, time in sorted(causes.items(), key=lambda item: -item[1])
        if time
    ]
    note = why_no_gaps(profile) or join_sentences(
        unrecorded_causes(profile) if rows else [_("The device was never idle.")]
    )
    columns = [*text_columns(_("Cause")), *number_columns(_("Idle"), _("Share of idle"))]
    return Table("causes", _("Idle time by cause"), columns, rows, note)


def phases_table(profile: Profile, span: Span | None) -> Table:
    measures = ("host_ns", "idle_ns", "host_ns_per_step", "idle_ns_per_step")
    rows = [
        [
            Cell(Phase(row["phase"]).label),
            *(duration_cell(row[measure]) for measure in measures),
        ]
        for row in _rows(phase_table(profile, span))
    ]
    columns = [
        *text_columns(_("Phase")),
        *number_columns(_("Host"), _("Idle"), _("Host per step"), _("Idle per step")),
    ]
    note = _("Phases are inferred from the kernel sequence.") if profile.phases_inferred else ""
    return Table(
        "phases", _("Time by phase"), columns, rows, note if rows else _("Only vLLM captures have phases.")
    )


def functions_table(functions: pd.DataFrame, idle_ns: int, limit: int) -> Table:
    rows = [
        [
            Cell(row["name"]),
            duration_cell(row["idle_ns"]),
            share_cell(row["idle_ns"] / idle_ns, CAUSE_COLOURS["host"]),
        ]
        for row in _rows(functions.head(limit if idle_ns else 0))
    ]
    columns = [*text_columns(_("Function")), *number_columns(_("Idle"), _("Share of idle"))]
    return Table(
        "functions", _("Idle time by function"), columns, rows, _cut_note(len(rows), len(functions)), True
    )


def steps_table(profile: Profile, span: Span | None) -> Table:
    measures = [f"{name}_p{rank}_ns" for name in ("wall", "device", "idle") for rank in (50, 99)]
    rows = [
        [
            Cell(StepKind(row["kind"]).label, colour=STEP_COLOURS[row["kind"]]),
            count_cell(row["count"]),
            *(duration_cell(row[measure]) for measure in measures),
        ]
        for row in _rows(step_statistics(profile, span))
    ]
    titles = _("Wall p50"), _("Wall p99"), _("Device p50"), _("Device p99"), _("Idle p50"), _("Idle p99")
    note = why_no_steps(profile) or _("No step lies in this range.")
    if rows:
        note = _("Steps were found from {evidence}. Execution mode: {mode}.").format(
            evidence=_(EVIDENCE_LABELS[profile.step_evidence]), mode=profile.execution_mode.label
        )
    return Table(
        "steps", _("Steps"), [*text_columns(_("Kind")), *number_columns(_("Steps"), *titles)], rows, note
    )


def operators_table(profile: Profile, span: Span | None, grouping: Grouping, limit: int) -> Table:
    title, keys = {
        Grouping.TYPE: (_("Operators by type"), {"type": _("Type"), "core": _("Core")}),
        Grouping.SHAPE: (
            _("Operators by name and shape"),
            {"name": _("Name"), "input_shapes": _("Input shapes")},
        ),
        Grouping.COLLECTIVE: (_("Collectives"), {"type": _("Type")}),
    }[grouping]
    times = {"mean_ns": _("Mean"), "min_ns": _("Min"), "p50_ns": "p50", "p99_ns": "p99", "max_ns": _("Max")}
    columns = [
        *text_columns(*keys.values()),
        *number_columns(_("Count"), _("Total"), _("Share"), *times.values()),
    ]
    if reason := why_missing(profile, grouping):
        return Table(f"operators-{grouping}", title, columns, [], reason)
    table = operator_table(profile, grouping, span)
    if grouping is Grouping.SHAPE:
        table = table.assign(input_shapes=table["input_shapes"].map(format_shapes, na_action="ignore"))
    rows = [
        [
            *(text_cell(row[key]) for key in keys),
            count_cell(row["count"]),
            duration_cell(row["total_ns"]),
            share_cell(row["share"]),
            *(duration_cell(row[key]) for key in times),
        ]
        for row in _rows(table.head(limit))
    ]
    note = join_sentences([*caveats(profile, grouping), _cut_note(len(rows), len(table))])
    return Table(
        f"operators-{grouping}", title, columns, rows, note if rows else _("No operator ran here."), True
    )


def recurring_table(profile: Profile, span: Span | None, limit: int) -> Table:
    table = recurring(profile, span) if len(gaps_in(profile, span)) else pd.DataFrame()
    rows = [
        [
            *_place_cells(row),
            count_cell(row["count"]),
            duration_cell(row["mean_ns"]),
            duration_cell(row["total_ns"]),
        ]
        for row in _rows(table.head(limit))
    ]
    columns = [*text_columns(*_place_titles()), *number_columns(_("Count"), _("Mean"), _("Total"))]
    return Table("recurring", _("Recurring gaps"), columns, rows, _cut_note(len(rows), len(table)), True)


def gaps_table(profile: Profile, span: Span | None, limit: int) -> Table:
    gaps, origin = gaps_in(profile, span), profile.origin_ns
    rows = []
    for row in _rows(gaps.nlargest(limit, "duration_ns")):
        place = Span(row["start_ns"] - origin, row["end_ns"] - origin)
        start = Cell(f"{place.start / MS:,.3f} ms", place.start, span=place)
        rows.append([start, duration_cell(row["duration_ns"]), *_place_cells(row)])
    note = why_no_gaps(profile) or ("" if rows else _("The device was never idle."))
    if len(rows) < len(gaps):
        note = _("These are the {shown} longest of {total} gaps. The others add up to {rest}.").format(
            shown=format_count(len(rows)),
            total=format_count(len(gaps)),
            rest=format_duration(int(gaps["duration_ns"].sum()) - sum(row[1].value or 0 for row in rows)),
        )
    columns = [*number_columns(_("Start"), _("Length")), *text_columns(*_place_titles())]
    return Table("gaps", _("Longest gaps"), columns, rows, note, True)


def facts_table(key: str, title: str, facts: list[tuple[str, str]], note: str = "") -> Table:
    rows = [[Cell(name, tone="muted"), Cell(value) if value else missing_cell()] for name, value in facts]
    return Table(key, title, [], rows, note)


def _place_titles() -> list[str]:
    return [_("Previous kernel"), _("Next kernel"), _("Cause"), _("Host was in")]


def _place_cells(row: dict[str, Any]) -> list[Cell]:
    cause, culprit = _cause_cell(Cause(row["cause"])), text_cell(row["culprit"])
    if row.get("inferred"):
        cause = replace(cause, detail=_("inferred"))
    if row.get("sync"):
        culprit = replace(culprit, detail=_("opened by {call}").format(call=row["sync"]))
    return [text_cell(row["previous"]), text_cell(row["next"]), cause, culprit]


def _cause_cell(cause: Cause) -> Cell:
    return Cell(cause.label, colour=CAUSE_COLOURS[cause])


def _cut_note(shown: int, total: int) -> str:
    if shown >= total:
        return ""
    return _("These are the {shown} largest of {total} rows.").format(
        shown=format_count(shown), total=format_count(total)
    )


def _rows(table: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for row in table.to_dict("records"):
        yield {str(name): value for name, value in row.items()}
