"""The summary as text for a terminal."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from viewer.analysis.findings import Finding
from viewer.analysis.profile import Profile
from viewer.analysis.provenance import serving_facts
from viewer.analysis.totals import headline, totals
from viewer.analysis.verdict import Accounts, Diagnosis
from viewer.present.cells import Table
from viewer.present.labels import rank_labels
from viewer.present.launch_line import NewLine, how_to_give_the_line, new_line
from viewer.present.overview import verdict_text
from viewer.present.parts import main_parts_table
from viewer.present.shown import as_cells, further_tables, shown
from viewer.present.tables.ranks import ranks_sheet
from viewer.support.i18n import _
from viewer.support.prose import LONGEST_NAME, LONGEST_TEXT, join_sentences, shortened, wrap
from viewer.support.units import format_duration, format_share

MOST_RANKS_IN_FULL = 4

_WIDTH = 100
_TOP = 8
_RANK_COLUMNS = ("name", "computing_ns", "communication_exposed_ns", "wait_ns", "idle_ns", "caused_wait_ns")


def summary_text(label: str, profiles: Sequence[Profile], *, all_ranks: bool = False) -> str:
    label = shortened(label, LONGEST_NAME)
    simulated = any(profile.simulated for profile in profiles)
    lines = [_("{label} (simulated)").format(label=label) if simulated else label]
    diagnosis = Diagnosis(profiles)
    lines += ["", *wrap(_("Verdict: {verdict}").format(verdict=verdict_text(diagnosis)), _WIDTH)]
    lines += _launch_lines(new_line(diagnosis))
    if facts := serving_facts(profiles[0].record):
        lines += table_lines([_("Serving"), ""], facts, numbers=False)
    lines += finding_lines(_("Across ranks"), diagnosis.across_ranks)
    if diagnosis.ranks:
        sheet = ranks_sheet(profiles, diagnosis.ranks)
        lines += _cells(as_cells("ranks", _("Ranks"), sheet, only=_RANK_COLUMNS))
    for table in further_tables(profiles, None, _TOP, per_capture=True, brief=True):
        lines += _cells(table)
    names, note = dict(enumerate(rank_labels(profiles))), ""
    if len(profiles) > MOST_RANKS_IN_FULL and not all_ranks:
        names, note = _telling_ranks(diagnosis, names)
    for name, own in zip(names.values(), diagnosis.of_each(_rank_lines, [*names]), strict=True):
        lines += ["", f"== {shortened(name, _WIDTH)} ==", *own] if len(profiles) > 1 else own
    return "\n".join([*lines, "", *wrap(note, _WIDTH)] if note else lines)


def _telling_ranks(diagnosis: Diagnosis, names: dict[int, str]) -> tuple[dict[int, str], str]:
    """The headings of the ranks to print in full, and what there is to say of the others."""
    typical, differing = diagnosis.unlike_ranks()
    in_full, further = differing[: MOST_RANKS_IN_FULL - 1], sorted(differing[MOST_RANKS_IN_FULL - 1 :])
    headings = {index: _("{rank}, which differs").format(rank=names[index]) for index in in_full}
    headings[typical] = _("{rank}, which is typical").format(rank=names[typical])
    alike = len(names) - len(differing) - 1
    listed = _(", ").join(names[index] for index in further)
    note = [
        _("Ranks that are like the typical one: {count}.").format(count=alike) if alike else "",
        _("These differ too: {ranks}.").format(ranks=listed) if further else "",
        _("To print every rank, run summary with --all-ranks."),
    ]
    return headings, join_sentences(note)


def _rank_lines(profile: Profile, accounts: Accounts, findings: list[Finding]) -> list[str]:
    lines = ["", *wrap(headline(profile), _WIDTH), *finding_lines(_("Findings"), findings)]
    return [*lines, *_figures(profile, accounts)]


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


def _figures(profile: Profile, accounts: Accounts) -> Iterator[str]:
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
    longest = LONGEST_NAME if numbers else LONGEST_TEXT
    lines = [
        heading,
        *(
            [f"  {shortened(first, _WIDTH // 2)}", *(shortened(cell, longest) for cell in rest)]
            for first, *rest in rows
        ),
    ]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    yield ""
    for line in lines:
        cells = [(cell, " " * (width - cell_len(cell))) for cell, width in zip(line, widths, strict=True)]
        yield "  ".join(
            padding + cell if numbers and column else cell + padding
            for column, (cell, padding) in enumerate(cells)
        ).rstrip()
