"""Everything that the HTML report shows for one rank."""

from typing import Any

from viewer.analysis.findings.finding import Finding
from viewer.analysis.idle.flame_graphs import merge_layers, with_remainder
from viewer.analysis.idle.gaps import cause_totals
from viewer.analysis.idle.stacks import idle_stacks
from viewer.analysis.operators.table import Grouping
from viewer.analysis.profile import Profile
from viewer.analysis.provenance import capture_facts
from viewer.analysis.steps.statistics import step_span, steps_in, typical_and_slowest
from viewer.analysis.totals import headline, totals
from viewer.model.arrays import Span
from viewer.model.causes import StepKind
from viewer.report import rank_tables
from viewer.report.flame import flame_data
from viewer.report.overview import Scope, serving_table, tiles
from viewer.report.step_chart import step_chart
from viewer.report.tables import Segment
from viewer.report.timeline import Detail, timeline_data
from viewer.support.i18n import _
from viewer.support.palette import ACTIVITY_COLOURS, CAUSE_COLOURS

# What a report can hold in all, within its size limit. Ranks share it.
_SLICES = 190_000
_FLAME_NODES = 8000
_GAP_ROWS = 1000
_OTHER_ROWS = 300


def rank_section(scope: Scope, index: int, allowance: float) -> dict[str, Any]:
    """`allowance` is the rank's share of the report, from 0 to 1."""
    profile, span = scope.profiles[index], scope.spans[index]
    findings = scope.findings(index)
    stacks, split = with_remainder(idle_stacks(profile, span)), totals(profile, span)
    rows = max(int(_OTHER_ROWS * allowance), 10)
    details = [*_step_details(profile, span), *_evidence_details(scope, index, findings)]
    timeline = timeline_data(profile, span, details, int(_SLICES * allowance))
    windows = {window["key"] for window in timeline["windows"]} if timeline else set()
    return {
        "index": index,
        "name": scope.rank_name(index),
        "verdict": headline(profile, span),
        "tiles": tiles(profile, span),
        "split": _split(profile, span),
        "findings": [_finding(scope, index, finding, windows) for finding in findings],
        "serving": serving_table(profile, span),
        "causes": rank_tables.causes_table(profile, span),
        "phases": rank_tables.phases_table(profile, span),
        "flame": flame_data(merge_layers(stacks.flame), max(int(_FLAME_NODES * allowance), 10)),
        "functions": rank_tables.functions_table(stacks.functions, split.idle_ns if split else 0, rows),
        "steps": rank_tables.steps_table(profile, span),
        "step_chart": step_chart(profile, span),
        "timeline": timeline,
        "operators": rank_tables.operators_table(profile, span, Grouping.TYPE, 8 * rows),
        "more_operators": [
            rank_tables.operators_table(profile, span, grouping, rows)
            for grouping in (Grouping.SHAPE, Grouping.COLLECTIVE)
        ],
        "recurring": rank_tables.recurring_table(profile, span, rows),
        "gaps": rank_tables.gaps_table(profile, span, max(int(_GAP_ROWS * allowance), 10)),
        "environment": rank_tables.facts_table(
            "environment", _("Environment"), [*capture_facts(profile), *_variables(profile)]
        ),
    }


def _finding(scope: Scope, index: int, finding: Finding, windows: set[str]) -> dict[str, Any]:
    home, key = _evidence_rank(scope, index, finding), _evidence_key(finding)
    shown = finding.span is not None and (home != index or key in windows)
    wording = ("title", "evidence", "gain", "remedy", "command", "alarm")
    return {"key": key if shown else "", "rank": home, **{name: getattr(finding, name) for name in wording}}


def _variables(profile: Profile) -> list[tuple[str, str]]:
    variables = profile.record.server.environment if profile.record else {}
    lines = "\n".join(f"{name}={value}" for name, value in variables.items())
    return [(_("Environment variables"), lines)] if lines else []


def _split(profile: Profile, span: Span | None) -> list[Segment]:
    split, causes = totals(profile, span), cause_totals(profile, span)
    if split is None or causes is None:
        return []
    parts = [
        (_("Computing"), split.computing_ns, ACTIVITY_COLOURS["computing"]),
        (_("Exposed communication"), split.communication_exposed_ns, ACTIVITY_COLOURS["communication"]),
        *(
            (_("Idle ({cause})").format(cause=cause.label), time, CAUSE_COLOURS[cause])
            for cause, time in sorted(causes.items(), key=lambda item: -item[1])
        ),
    ]
    return [Segment(title, time / split.window_ns, colour) for title, time, colour in parts if time]


def _step_details(profile: Profile, span: Span | None) -> list[Detail]:
    rows = typical_and_slowest(profile, None, span)
    if rows is None:
        return []
    details = {rows[0]: ("typical", _("Typical step"))}
    steps = steps_in(profile, span)
    details.setdefault(steps.index[int(steps["wall_ns"].argmax())], ("slowest", _("Slowest step")))
    if steps["kind"][rows[1]] == StepKind.DECODE:
        details.setdefault(rows[1], ("slowest-decode", _("Slowest decode step")))
    return [Detail(key, title, step_span(profile, row)) for row, (key, title) in details.items()]


def _evidence_details(scope: Scope, index: int, findings: list[Finding]) -> list[Detail]:
    return [
        Detail(_evidence_key(finding), _("Finding {number}").format(number=number), finding.span)
        for number, finding in enumerate(findings, 1)
        if finding.span and _evidence_rank(scope, index, finding) == index
    ]


def _evidence_rank(scope: Scope, index: int, finding: Finding) -> int:
    """The evidence for a finding about all ranks lies on the one that the others wait for."""
    ranks = scope.ranks
    return ranks.late.rank if ranks and ranks.late and finding in ranks.findings else index


def _evidence_key(finding: Finding) -> str:
    return f"finding-{finding.id}"
