"""Everything that the HTML report shows for one rank."""

from dataclasses import replace
from typing import Any

from viewer.analysis.findings.finding import Finding
from viewer.analysis.idle.flame_graphs import merge_layers, with_remainder
from viewer.analysis.idle.stacks import idle_stacks
from viewer.analysis.operators.table import Grouping
from viewer.analysis.profile import Profile
from viewer.analysis.steps.statistics import slowest_beside_typical, step_span, typical_and_slowest
from viewer.analysis.totals import headline
from viewer.model.accounts import Account
from viewer.model.arrays import Span
from viewer.model.causes import StepKind
from viewer.present.cells import Segment, Table
from viewer.present.environment import environment_table
from viewer.present.figures import total_figures
from viewer.present.launch_line import how_to_give_the_line
from viewer.present.overview import Judgement, Scope, serving_table
from viewer.present.sheet import Sheet
from viewer.present.shown import as_cells, further_tables, shown
from viewer.present.tables import fill
from viewer.present.tables.idle import functions_sheet
from viewer.present.tables.operators import DEVICE_TABLES
from viewer.report.flame import flame_data
from viewer.report.markers import marker_details, marker_places, markers_table
from viewer.report.parts import parts_section
from viewer.report.step_chart import step_chart
from viewer.report.timeline import Detail, timeline_data
from viewer.report.what_if import what_if_section
from viewer.support.i18n import _
from viewer.support.palette import ACCOUNT_COLOURS
from viewer.support.units import format_count, format_duration

# What a report can hold in all, within its size limit. Ranks share it.
_SLICES = 190_000
_FLAME_NODES = 8000
_GAP_ROWS = 1000
_OTHER_ROWS = 300


def rank_section(scope: Scope, index: int, allowance: float, markers: Sheet) -> dict[str, Any]:
    """`allowance` is the rank's share of the report, from 0 to 1."""
    profile, span = scope.profiles[index], scope.spans[index]
    verdict = scope.judgement(index)
    stacks = with_remainder(idle_stacks(profile, span))
    rows = max(int(_OTHER_ROWS * allowance), 10)
    details = [*_step_details(profile, span), *marker_details(markers), *_evidence_details(verdict)]
    timeline = timeline_data(profile, span, details, int(_SLICES * allowance))
    windows = {window["key"] for window in timeline["windows"]} if timeline else set()
    return {
        "index": index,
        "name": scope.labels[index],
        "verdict": verdict.title,
        "headline": headline(profile, span),
        "tiles": total_figures(profile, span),
        "split": _split(verdict.accounts),
        "findings": [_finding(scope, verdict, finding, windows) for finding in verdict.findings],
        "what_if": what_if_section(scope.line_gain) if index == scope.first else None,
        "launch": verdict.launch,
        "launch_hint": how_to_give_the_line(),
        "serving": serving_table(profile, span),
        "causes": shown("idle_causes", [profile], span),
        "phases": shown("phases", [profile], span),
        "flame": flame_data(merge_layers(stacks.flame), max(int(_FLAME_NODES * allowance), 10)),
        "functions": as_cells(
            "idle_functions", _("Idle time by function"), functions_sheet(profile, stacks), rows
        ),
        "steps": shown("step_times", [profile], span),
        "step_chart": step_chart(profile, span),
        "model": parts_section(profile, span, rows),
        "timeline": timeline and timeline | {"markers": marker_places(markers, profile.origin_ns)},
        "markers": markers_table(markers, profile.origin_ns),
        "operators": _operators(profile, span, Grouping.TYPE, 8 * rows),
        "more_operators": [
            _operators(profile, span, grouping, rows) for grouping in (Grouping.SHAPE, Grouping.COLLECTIVE)
        ],
        "recurring": shown("recurring_gaps", [profile], span, rows),
        "gaps": _longest_gaps(profile, span, max(int(_GAP_ROWS * allowance), 10)),
        "further": further_tables([profile], span, rows, per_capture=False),
        "environment": environment_table(profile),
    }


def _operators(profile: Profile, span: Span | None, grouping: Grouping, limit: int) -> Table:
    table = shown("operators", [profile], span, limit, group_by=grouping)
    return replace(table, key=f"operators-{grouping}", title=_(DEVICE_TABLES[grouping]), searchable=True)


def _longest_gaps(profile: Profile, span: Span | None, limit: int) -> Table:
    sheet = fill("gaps", [profile], span)
    gaps, longest = sheet.rows, sheet.rows.largest(limit, "duration_ns")
    notes = []
    if len(longest) < len(gaps):
        rest = format_duration(int(gaps["duration_ns"].sum() - longest["duration_ns"].sum()))
        note = _("These are the {shown} longest of {total} gaps. The others add up to {rest}.")
        notes.append(note.format(shown=format_count(limit), total=format_count(len(gaps)), rest=rest))
    return as_cells("gaps", _("Longest gaps"), replace(sheet, rows=longest, notes=notes))


def _finding(scope: Scope, verdict: Judgement, finding: Finding, windows: set[str]) -> dict[str, Any]:
    scene, key = verdict.scene_of(finding), _evidence_key(finding)
    home = next(index for index, each in enumerate(scope.profiles) if each is scene)
    placed = finding.span is not None and (scene is not verdict.profile or key in windows)
    wording = ("title", "evidence", "gain", "remedy", "command", "alarm")
    shown = {name: getattr(finding, name) for name in wording}
    return {"key": key if placed else "", "rank": home, "in_line": verdict.launch.holds(finding), **shown}


def _split(accounts: dict[Account, int] | None) -> list[Segment]:
    times = {account: time for account, time in (accounts or {}).items() if time}
    return [Segment(a.label, time / sum(times.values()), ACCOUNT_COLOURS[a]) for a, time in times.items()]


def _step_details(profile: Profile, span: Span | None) -> list[Detail]:
    rows = typical_and_slowest(profile, None, span)
    if rows is None:
        return []
    details = {rows[0]: ("typical", _("Typical step"))}
    slowest = (slowest_beside_typical(profile, None, span) or rows)[1]
    details.setdefault(slowest, ("slowest", _("Slowest step")))
    if profile.steps["kind"][rows[1]] == StepKind.DECODE:
        details.setdefault(rows[1], ("slowest-decode", _("Slowest decode step")))
    return [Detail(key, title, step_span(profile, row)) for row, (key, title) in details.items()]


def _evidence_details(verdict: Judgement) -> list[Detail]:
    return [
        Detail(_evidence_key(finding), _("Finding {number}").format(number=number), finding.span)
        for number, finding in enumerate(verdict.findings, 1)
        if finding.span and verdict.scene_of(finding) is verdict.profile
    ]


def _evidence_key(finding: Finding) -> str:
    return f"finding-{finding.id}"
