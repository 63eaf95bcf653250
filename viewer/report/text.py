"""The summary as text for a terminal."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from viewer.analysis.findings import Finding, find
from viewer.analysis.idle.gaps import cause_totals
from viewer.analysis.operators.table import operator_table
from viewer.analysis.profile import Profile
from viewer.analysis.provenance import serving_facts
from viewer.analysis.ranks.comparison import rank_findings
from viewer.analysis.steps.phases import phase_table
from viewer.analysis.steps.statistics import step_statistics
from viewer.analysis.totals import headline, totals
from viewer.model.causes import Phase, StepKind
from viewer.support.i18n import _
from viewer.support.prose import wrap
from viewer.support.units import format_count, format_duration, format_share, not_recorded

_WIDTH = 100
_TOP = 8


def summary_text(label: str, profiles: Sequence[Profile]) -> str:
    simulated = any(profile.simulated for profile in profiles)
    lines = [_("{label} (simulated)").format(label=label) if simulated else label]
    if facts := serving_facts(profiles[0].record):
        lines += _table([_("Serving"), ""], facts, numbers=False)
    lines += _findings(_("Across ranks"), rank_findings(profiles))
    for profile in profiles:
        if len(profiles) > 1:
            lines += ["", "== " + _("Rank {rank}").format(rank=profile.rank.number) + " =="]
        lines += ["", headline(profile), *_findings(_("Findings"), find(profile)), *_figures(profile)]
    return "\n".join(lines)


def _findings(heading: str, findings: Sequence[Finding]) -> Iterator[str]:
    if findings:
        yield from ("", heading)
    for number, finding in enumerate(findings, 1):
        yield f"  {number}. {finding.title}"
        gain = finding.gain and _("Gain: {gain}").format(gain=finding.gain)
        for text in filter(
            None, (finding.evidence, gain, _("Remedy: {remedy}").format(remedy=finding.remedy))
        ):
            yield from (f"     {line}" for line in wrap(text, _WIDTH - 5))
        if finding.command:
            yield f"         {finding.command}"


def _figures(profile: Profile) -> Iterator[str]:
    split, causes = totals(profile), cause_totals(profile)
    if split and causes:
        parts = {
            _("Computing"): split.computing_ns,
            _("Exposed communication"): split.communication_exposed_ns,
            _("Idle"): split.idle_ns,
        }
        rows = [(name, format_duration(ns), format_share(ns / split.window_ns)) for name, ns in parts.items()]
        if split.serving_share not in (None, split.operator_share):
            rows.append((_("Operator share while serving"), "", format_share(split.serving_share)))
        yield from _table([_("Window"), format_duration(split.window_ns), ""], rows)
        rows = [
            (cause.label, format_duration(ns), format_share(ns / split.idle_ns))
            for cause, ns in sorted(causes.items(), key=lambda item: -item[1])
            if ns
        ]
        rows += [(cause.label, not_recorded(), "") for cause in profile.causes_not_recorded]
        yield from _table([_("Idle cause"), _("Time"), _("Share")], rows)
    yield from _table(
        [_("Steps"), _("Count"), _("Wall p50"), _("Wall p99"), _("Device p50"), _("Idle p50")],
        [
            (
                StepKind(row["kind"]).label,
                format_count(row["count"]),
                *(
                    format_duration(row[f"{key}_ns"])
                    for key in ("wall_p50", "wall_p99", "device_p50", "idle_p50")
                ),
            )
            for row in step_statistics(profile).to_dict("records")
        ],
    )
    yield from _table(
        [_("Phase (inferred)") if profile.phases_inferred else _("Phase"), _("Host time"), _("Idle")],
        [
            (Phase(row["phase"]).label, format_duration(row["host_ns"]), format_duration(row["idle_ns"]))
            for row in phase_table(profile).to_dict("records")
        ],
    )
    yield from _table(
        [
            _("Operator (inferred)") if profile.rank.info.types_inferred else _("Operator"),
            _("Count"),
            _("Time"),
            _("Share"),
        ],
        [
            (
                row["type"],
                format_count(row["count"]),
                format_duration(row["total_ns"]),
                format_share(row["share"]),
            )
            for row in operator_table(profile).head(_TOP).to_dict("records")
        ],
    )


def _table(heading: Sequence[str], rows: Sequence[Sequence[str]], numbers: bool = True) -> Iterator[str]:
    """Columns are padded by their width on screen, which is two cells for a Chinese character."""
    if not rows:
        return
    lines = [heading, *((f"  {row[0][: _WIDTH // 2]}", *row[1:]) for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    yield ""
    for line in lines:
        cells = [(cell, " " * (width - cell_len(cell))) for cell, width in zip(line, widths, strict=True)]
        yield "  ".join(
            padding + cell if numbers and column else cell + padding
            for column, (cell, padding) in enumerate(cells)
        ).rstrip()
