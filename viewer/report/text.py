"""The summary as text for a terminal."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from viewer.analysis.findings import Finding
from viewer.analysis.profile import Profile
from viewer.analysis.provenance import serving_facts
from viewer.analysis.totals import headline, totals
from viewer.analysis.verdict import Diagnosis
from viewer.model.accounts import Account
from viewer.present.cells import Table
from viewer.present.labels import rank_labels
from viewer.present.launch_line import NewLine, how_to_give_the_line, new_line
from viewer.present.overview import verdict_text
from viewer.present.parts import main_parts_table
from viewer.present.shown import further_tables, shown
from viewer.support.i18n import _
from viewer.support.prose import wrap
from viewer.support.units import format_duration, format_share

_WIDTH = 100
_TOP = 8


def summary_text(label: str, profiles: Sequence[Profile]) -> str:
    simulated = any(profile.simulated for profile in profiles)
    lines = [_("{label} (simulated)").format(label=label) if simulated else label]
    diagnosis = Diagnosis(profiles)
    lines += ["", *wrap(_("Verdict: {verdict}").format(verdict=verdict_text(diagnosis)), _WIDTH)]
    lines += _launch_lines(new_line(diagnosis))
    if facts := serving_facts(profiles[0].record):
        lines += table_lines([_("Serving"), ""], facts, numbers=False)
    lines += finding_lines(_("Across ranks"), diagnosis.across_ranks)
    for table in further_tables(profiles, None, _TOP, per_capture=True, brief=True):
        lines += _cells(table)
    for index, (profile, name) in enumerate(zip(profiles, rank_labels(profiles), strict=True)):
        if len(profiles) > 1:
            lines += ["", f"== {name} =="]
        lines += [
            "",
            *wrap(headline(profile), _WIDTH),
            *finding_lines(_("Findings"), diagnosis.findings(index)),
        ]
        lines += _figures(profile, diagnosis.accounts(index))
    return "\n".join(lines)


def _launch_lines(line: NewLine) -> Iterator[str]:
    """The line itself is never wrapped, so that it can be copied."""
    if line.is_wanted:
        yield from wrap(how_to_give_the_line(), _WIDTH)
    if line.text:
        yield from ("", _("New launch line"), f"  {line.text}", "")
        yield from (f"  {change}" for change in line.differences)
    for text in (line.gain, *line.notes):
        yield from (f"  {part}" for part in wrap(text, _WIDTH - 2))


def finding_lines(heading: str, findings: Sequence[Finding]) -> Iterator[str]:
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


def _figures(profile: Profile, accounts: dict[Account, int] | None) -> Iterator[str]:
    if split := totals(profile):
        parts = {
            _("Computing"): split.computing_ns,
            _("Exposed communication"): split.communication_exposed_ns,
            _("Idle"): split.idle_ns,
        }
        rows = [(name, format_duration(ns), format_share(ns / split.window_ns)) for name, ns in parts.items()]
        if split.serving_share not in (None, split.operator_share):
            rows.append((_("Operator share while serving"), "", format_share(split.serving_share)))
        yield from table_lines([_("Window"), format_duration(split.window_ns), ""], rows)
    if split and accounts:
        rows = [
            (a.label, format_duration(ns), format_share(ns / split.window_ns))
            for a, ns in accounts.items()
            if ns
        ]
        yield from table_lines([_("Where the time went"), "", ""], rows)
    percentiles = ("kind", "count", "wall_p50_ns", "wall_p99_ns", "device_p50_ns", "idle_p50_ns")
    for table in (
        shown("idle_causes", [profile]),
        shown("step_times", [profile], only=percentiles),
        shown("phases", [profile], only=("phase", "host_ns", "idle_ns")),
        *filter(None, [main_parts_table(profile, None)]),
        shown("operators", [profile], limit=_TOP, only=("type", "count", "total_ns", "share")),
        *further_tables([profile], None, _TOP, per_capture=False, brief=True),
    ):
        yield from _cells(table)


def _cells(table: Table) -> Iterator[str]:
    """The table's title stands over its first column."""
    if table.rows:
        heading = [table.title, *(column.title for column in table.columns[1:])]
        yield from table_lines(heading, [[cell.text for cell in row] for row in table.rows])
        yield from (f"  {line}" for line in wrap(table.note, _WIDTH - 2) if line)


def table_lines(heading: Sequence[str], rows: Sequence[Sequence[str]], numbers: bool = True) -> Iterator[str]:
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
