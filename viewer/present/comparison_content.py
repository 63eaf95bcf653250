"""A comparison as words and tables. The HTML report, the terminal and the window all show this."""

from collections.abc import Mapping
from dataclasses import dataclass

from viewer.analysis.compare.breakdown import Breakdown, Part
from viewer.analysis.compare.comparison import Comparison
from viewer.analysis.compare.figure import PERCENTILE_FIGURES, Figure, Outcome
from viewer.analysis.compare.operators import OperatorChange, Status
from viewer.analysis.compare.settings import Difference, Group
from viewer.analysis.compare.side import Side
from viewer.analysis.compare.speculation import speculation_note
from viewer.analysis.compare.trace_figures import SHARE_KEYS
from viewer.analysis.compare.verdict import main_source
from viewer.model.sweep import LATENCIES
from viewer.present.cells import Cell, Segment, Table, number_columns, text_cell, text_columns
from viewer.present.change_cells import change_cells, change_columns, outcome_cell
from viewer.present.score import score_table
from viewer.support.i18n import N_, _, ngettext
from viewer.support.palette import ACTIVITY_COLOURS, CAUSE_COLOURS, PART_COLOURS
from viewer.support.prose import join_sentences, labelled
from viewer.support.units import format_duration

_ALWAYS_SHOWN = ("throughput", "ttft", "e2e", "operator_share")
_MOST_OPERATORS = 400
_COLOURS = {**ACTIVITY_COLOURS, **CAUSE_COLOURS}
_STATUS_WORDS = {
    Status.NEW: (N_("New"), "changed"),
    Status.GONE: (N_("Gone"), "changed"),
    Status.SLOWER: (N_("Slower"), "worse"),
    Status.FASTER: (N_("Faster"), "better"),
    Status.SAME: (N_("Within noise"), "muted"),
}
_GROUP_WORDS = {
    Group.MODE: N_("Observed"),
    Group.FLAG: N_("Launch flag"),
    Group.ENVIRONMENT: N_("Environment variable"),
    Group.VERSION: N_("Version"),
}


@dataclass(frozen=True)
class Bar:
    title: str
    total: str
    segments: list[Segment]


@dataclass(frozen=True)
class BreakdownContent:
    key: str
    title: str
    basis: str
    bars: list[Bar]
    tables: list[Table]


@dataclass(frozen=True)
class ComparisonContent:
    sides: list[tuple[str, str]]  # before and after: the label, and what it consists of
    simulated: bool
    verdict: str
    source: str  # where most of the difference came from
    tone: str
    warnings: list[str]
    notices: list[str]
    figures: Table
    percentiles: Table  # without rows where none is recorded
    score: Table | None
    breakdowns: list[BreakdownContent]
    findings: Table
    differences: Table
    alignment: str  # how the two timelines line up


def comparison_content(comparison: Comparison) -> ComparisonContent:
    sides = comparison.before, comparison.after
    return ComparisonContent(
        [(side.label, _makeup(side)) for side in sides],
        any(side.simulated for side in sides),
        comparison.verdict,
        main_source(comparison.breakdowns),
        comparison.outcome.value,
        comparison.warnings,
        comparison.notices,
        _figures_table(comparison),
        _percentiles_table(comparison),
        score_table(comparison.score),
        [_breakdown(breakdown) for breakdown in comparison.breakdowns],
        _findings_table(comparison),
        _differences_table(comparison),
        _("Zero is the start of a typical step on each side. The two timelines move together.")
        if comparison.aligned
        else _("There are no steps to align, so zero is each side's first event."),
    )


def _makeup(side: Side) -> str:
    count, ranks = len(side.captures), len(side.captures[0])
    parts = [ngettext("{count} capture", "{count} captures", count).format(count=count)]
    if ranks > 1:
        parts.append(_("rank {rank} of {count}").format(rank=side.profile.rank.number or 0, count=ranks))
    if results := len(side.results):
        parts.append(
            ngettext("{count} benchmark result", "{count} benchmark results", results).format(count=results)
        )
    return " · ".join(parts)


def _figures_table(comparison: Comparison) -> Table:
    figures = comparison.figures

    def worth_a_row(figure: Figure) -> bool:
        if figure.key in PERCENTILE_FIGURES:
            return False
        if figure.key == "request_throughput":
            return figure.change.difference is not None and figures["throughput"].change.difference is None
        if figure.key == "serving_share":
            sides = [(each.change.before, each.change.after) for each in (figure, figures["operator_share"])]
            return any(one and other and one.value != other.value for one, other in zip(*sides, strict=True))
        if figure.key.endswith("_token"):
            # With one token a step it would only repeat the step's time.
            sizes = [
                each.tokens_per_step for each in comparison.breakdowns if f"{each.kind}_token" == figure.key
            ]
            return any(any(pair) and pair != (1, 1) for pair in sizes)
        return figure.key in _ALWAYS_SHOWN or bool(figure.change.before or figure.change.after)

    rows = [_figure_row(figure) for figure in figures.values() if worth_a_row(figure)]
    note = join_sentences([_serving_note(comparison), *_step_notes(comparison)])
    return Table("figures", _("Headline figures"), change_columns(_("Figure")), rows, note)


def _percentiles_table(comparison: Comparison) -> Table:
    figures = [
        comparison.figures[key] for key, kind in PERCENTILE_FIGURES.items() if kind.percentile != "p95"
    ]
    rows = [_figure_row(figure) for figure in figures if figure.change.before or figure.change.after]
    return Table("percentiles", _("Latency percentiles"), change_columns(_("Figure")), rows)


def _figure_row(figure: Figure) -> list[Cell]:
    neutral = figure.key in SHARE_KEYS and figure.outcome is Outcome.CHANGED
    result = Cell(_("Changed"), tone="changed") if neutral else outcome_cell(figure.outcome)
    return [Cell(figure.title), *change_cells(figure.change, figure.unit), result]


def _step_notes(comparison: Comparison) -> list[str]:
    notes, stalls = [], comparison.circumstances.stalls
    if any(side.count for side in stalls):
        text = _("The steps' figures leave out stalls: {before} before, {after} after.")
        notes.append(text.format(before=stalls[0].text, after=stalls[1].text))
    first, second = map(speculation_note, comparison.circumstances.decode)
    if first == second:
        return [*notes, first]
    return [*notes, first and labelled(_("Before"), first), second and labelled(_("After"), second)]


def _serving_note(comparison: Comparison) -> str:
    notes = []
    if sources := dict.fromkeys(serving.source.label for serving in comparison.serving if serving.source):
        notes.append(
            _("Serving figures come from {sources}; latencies are means.").format(sources=" / ".join(sources))
        )
    if not all(serving.source for serving in comparison.serving):
        notes.append(
            _("For serving figures, capture with load or attach a vllm bench serve or ais_bench result.")
        )
    elif any(comparison.figures[key].outcome is Outcome.NOT_RECORDED for key in LATENCIES) and (
        comparison.before.results or comparison.after.results
    ):
        notes.append(_("vllm bench serve saves every latency with --percentile-metrics ttft,tpot,itl,e2el."))
    return join_sentences(notes)


def _breakdown(breakdown: Breakdown) -> BreakdownContent:
    key = breakdown.kind or "whole"
    recorded = breakdown.total.before or breakdown.total.after
    no_device = "" if breakdown.device else _("Device times are not recorded.")
    tables = [
        _parts_table(
            f"{key}-device",
            _("Device time and idle causes"),
            [*breakdown.device, breakdown.whole] if recorded else [],
            no_device,
        ),
        _model_parts_table(f"{key}-parts", breakdown),
        _parts_table(f"{key}-idle-phases", _("Idle time by phase"), breakdown.idle_phases),
        _parts_table(f"{key}-host-phases", _("Host time by phase"), breakdown.host_phases),
        _operators_table(f"{key}-operators", breakdown),
    ]
    shown = [table for table in tables if table.rows or table.note]
    return BreakdownContent(key, breakdown.title, _basis(breakdown), _bars(breakdown), shown)


def _bars(breakdown: Breakdown) -> list[Bar]:
    """On one scale. None unless both sides have device times."""
    totals = breakdown.total.before, breakdown.total.after
    longest = max(total.value if total else 0 for total in totals)
    bars = []
    for index, (title, total) in enumerate(zip((_("Before"), _("After")), totals, strict=True)):
        times = [(part, (part.change.before, part.change.after)[index]) for part in breakdown.device]
        segments = [
            Segment(part.title, time.value / longest, _COLOURS[part.key])
            for part, time in times
            if time and time.value
        ]
        if total and segments:
            bars.append(Bar(title, format_duration(total.value), segments))
    return bars if len(bars) == 2 else []


def _basis(breakdown: Breakdown) -> str:
    if breakdown.kind is None:
        return _(
            "The two sides have no kind of step in common, so time is divided by the number of kernels run."
        )
    (before, after), (size_before, size_after) = breakdown.steps, breakdown.tokens_per_step
    basis = _("Means over the steady steps: {before} before, {after} after.").format(
        before=f"{before:,}", after=f"{after:,}"
    )
    if size_before and size_after:
        sizes = _("Tokens per step: {before} before, {after} after.")
        basis = join_sentences([basis, sizes.format(before=_amount(size_before), after=_amount(size_after))])
    return basis


def _parts_table(
    key: str, title: str, parts: list[Part], note: str = "", colours: Mapping[str, str] = _COLOURS
) -> Table:
    rows = [
        [
            Cell(part.title, colour=colours.get(part.key, "")),
            *change_cells(part.change),
            outcome_cell(part.outcome),
        ]
        for part in parts
    ]
    return Table(key, title, change_columns(_("Part")), rows, note)


def _model_parts_table(key: str, breakdown: Breakdown) -> Table:
    note = ""
    if breakdown.model_parts and breakdown.kind is None:
        note = _(
            "These are totals, with the second side scaled to as many runs of a layer as the first. Where a "
            "capture has only totals by type, every matrix product counts as Other."
        )
    return _parts_table(key, _("Time by part"), breakdown.model_parts, note, PART_COLOURS)


def _operators_table(key: str, breakdown: Breakdown) -> Table:
    def row(operator: OperatorChange) -> list[Cell]:
        word, tone = _STATUS_WORDS[operator.status]
        before, after = map(_amount, operator.calls)
        calls = Cell(before if before == after else f"{before} → {after}", operator.calls[1])
        return [
            text_cell(operator.type),
            calls,
            *change_cells(operator.change, absent="–"),
            Cell(_(word), tone=tone),
        ]

    name, *rest = change_columns(_("Type"))
    operators = breakdown.operators or []
    note = ""
    if breakdown.operators is None:
        note = _("Operators are compared only when both sides record them on the same kind of device.")
    elif len(operators) > _MOST_OPERATORS:
        note = _("These are the first {shown} of {total} types.").format(
            shown=_MOST_OPERATORS, total=len(operators)
        )
    title = _("Operators") if breakdown.kind else _("Operators, per call")
    columns = [name, *number_columns(_("Calls")), *rest]
    return Table(
        key, title, columns, [row(each) for each in operators[:_MOST_OPERATORS]], note, searchable=True
    )


def _findings_table(comparison: Comparison) -> Table:
    columns, changes = text_columns(_("Finding"), _("Result")), comparison.findings
    if changes is None:
        return Table(
            "findings", _("Findings"), columns, [], _("Not compared: only one side has device times.")
        )
    groups = (
        (changes.resolved, Cell(_("Resolved"), tone="better")),
        (changes.new, Cell(_("New"), tone="worse")),
        (changes.remaining, Cell(_("Still there"), tone="muted")),
        (changes.borderline, Cell(_("One side only, within noise"), tone="muted")),
    )
    rows = [
        [Cell(finding.title, detail=finding.evidence), state]
        for findings, state in groups
        for finding in findings
    ]
    note = "" if rows else _("Neither side raises an alarm.")
    if changes.new and changes.resolved:
        note = _("A finding can be new only because a larger cost is gone and it now stands out.")
    return Table("findings", _("Findings"), columns, rows, note)


def _differences_table(comparison: Comparison) -> Table:
    def row(difference: Difference) -> list[Cell]:
        values = [
            Cell(_("not set"), tone="muted") if value is None else Cell(value or _("set"))
            for value in (difference.before, difference.after)
        ]
        return [Cell(difference.name, detail=_(_GROUP_WORDS[difference.group])), *values]

    note = "" if comparison.differences else _("No launch flag or version differs.")
    if not comparison.flags_known:
        note = _("Launch flags are not recorded on both sides. A capture made over SSH has them.")
    columns = text_columns(_("Setting"), _("Before"), _("After"))
    return Table(
        "differences", _("Flags and versions that differ"), columns, [*map(row, comparison.differences)], note
    )


def _amount(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"
