"""Summaries to paste into an issue or a chat."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from viewer import __version__
from viewer.analysis.profile import Profile
from viewer.analysis.totals import headline
from viewer.model.arrays import Span
from viewer.present.cells import Cell, Table, facts_table
from viewer.present.environment import environment_table
from viewer.present.figures import total_figures
from viewer.present.overview import serving_table, verdict_text
from viewer.present.parts import main_parts_table
from viewer.present.shown import further_tables, shown
from viewer.report.markers import markers_table
from viewer.report.page import shortened
from viewer.report.subject import Subject, subject_of
from viewer.support.files import replacing
from viewer.support.i18n import _
from viewer.support.notice import Notice
from viewer.support.prose import join_sentences

_TOP_ROWS = 5
_ESCAPED = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?!\d)")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
# A joiner that takes no room keeps a site from making a link or a mention of the text.
_LINKED = re.compile(r"(?<=@)(?=\w)|(?<=:)(?=//)|(?<=www)(?=\.)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def summary_markdown(
    profiles: Sequence[Profile],
    span: Span | None = None,
    anonymous: bool = False,
    *,
    notices: Sequence[Notice] = (),
    first: int = 0,
) -> str:
    """About `profiles[first]`, with a table of all ranks."""
    return _summary(subject_of(profiles, span, first, notices, anonymous))


def write_summary(subject: Subject, path: Path) -> None:
    with replacing(path) as temporary:
        temporary.write_text(_summary(subject), encoding="utf-8", errors="replace")


def _summary(subject: Subject) -> str:
    scope, first = subject.scope, subject.scope.first
    profile, span = scope.profiles[first], scope.spans[first]

    def text(words: str) -> str:
        return as_markdown(shortened(words))

    marks = [
        _("Simulated data") if profile.simulated else "",
        scope.labels[first] if len(scope.profiles) > 1 else "",
        scope.range_text(),
    ]
    figures = [
        (tile.title, f"{tile.text} ({tile.detail})" if tile.detail else tile.text)
        for tile in total_figures(profile, span)
    ]
    blocks = [
        "## " + text(_("Profile summary")),
        text(" · ".join(filter(None, marks))),
        f"**{text(verdict_text(scope))}**",
        text(headline(profile, span)),
    ]
    blocks.append(_table(facts_table("", "", figures)))
    if findings := scope.judgement(first).findings:
        blocks.append(f"### {text(_('Findings'))}")
    for number, finding in enumerate(findings, 1):
        gain = finding.gain and _("Gain: {gain}").format(gain=finding.gain)
        blocks.append(f"**{number}\\. {text(finding.title)}**")
        blocks.append(text(join_sentences([finding.evidence, gain, finding.remedy])))
        if finding.command:
            blocks.append(_code(finding.command))
    if (line := scope.launch).text:
        blocks += [f"### {text(_('New launch line'))}", _code(line.text), _code("\n".join(line.differences))]
    blocks += map(text, (line.gain, *line.notes))
    tables = [
        markers_table(subject.markers, profile.origin_ns),
        serving_table(profile, span),
        shown("idle_causes", [profile], span),
        shown("step_times", [profile], span),
        main_parts_table(profile, span),
        shown("operators", [profile], span, _TOP_ROWS),
        *further_tables([profile], span, _TOP_ROWS, per_capture=False, brief=True),
        scope.ranks_table(),
        *further_tables(scope.profiles, scope.spans[0], _TOP_ROWS, per_capture=True, brief=True),
        environment_table(profile),
    ]
    blocks += _sections(shortened([table for table in tables if table and table.rows]))
    for title, items in ((_("Warnings"), subject.warnings), (_("What was removed"), subject.removed)):
        if items:
            blocks += [f"### {text(title)}", "\n".join(f"- {text(item)}" for item in items)]
    blocks.append(text(_("Written by Ascend Trace Viewer {version}.").format(version=__version__)))
    return "\n\n".join(filter(None, blocks)) + "\n"


def as_markdown(text: str) -> str:
    """On one line, and with nothing in it that Markdown or HTML would act on."""
    line = " ".join("".join(char if char.isprintable() else " " for char in text).split())
    escaped = _LIST_NUMBER.sub(r"\1\\\2", _ESCAPED.sub(r"\\\g<0>", line))
    return _LINKED.sub("\u2060", escaped).translate(_ENTITIES)


def _sections(tables: Iterable[Table]) -> Iterator[str]:
    for table in tables:
        yield from (f"### {as_markdown(table.title)}", _table(table), as_markdown(table.note))


def _table(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def content(cell: Cell) -> str:
        return as_markdown(f"{cell.text} ({cell.detail})" if cell.detail else cell.text)

    header = [as_markdown(column.title) for column in table.columns] or ["", ""]
    rule = ["---:" if column.numeric else "---" for column in table.columns] or ["---", "---"]
    return "\n".join([line(header), line(rule), *(line(map(content, row)) for row in table.rows)])


def _code(command: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", command))])
    return f"{fence}\n{command}\n{fence}"
