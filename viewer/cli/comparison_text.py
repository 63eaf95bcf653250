"""A comparison in the terminal. It lists only what changed; the HTML report has every row."""

from rich.cells import cell_len

from viewer.analysis.compare.comparison import Comparison
from viewer.cli.console import printable, say
from viewer.present.cells import Cell, Table
from viewer.present.comparison_content import comparison_content
from viewer.support.i18n import _
from viewer.support.prose import labelled, shortened

_MOST_ROWS = 12
_LONGEST_NAME = 90


def print_comparison(comparison: Comparison) -> None:
    content = comparison_content(comparison)
    say(content.verdict)
    if content.source:
        say(content.source)
    say()
    for name, (label, makeup) in zip((_("Before"), _("After")), content.sides, strict=True):
        say(labelled(name, f"{label} ({makeup})"))
    if content.simulated:
        say(_("Simulated data"))
    print_table(content.figures, content.figures.rows, content.figures.title)
    if content.score:
        print_table(content.score, content.score.rows, content.score.title)
    if content.percentiles.rows:
        print_table(content.percentiles, content.percentiles.rows, content.percentiles.title)
    for breakdown in content.breakdowns:
        for table in breakdown.tables:
            if changed := [row for row in table.rows if row[-1].tone != "muted"]:
                print_table(table, changed, labelled(breakdown.title, table.title))
    for table in (content.findings, content.differences):
        print_table(table, table.rows, table.title)


def print_table(table: Table, rows: list[list[Cell]], title: str, most: int = _MOST_ROWS) -> None:
    say()
    say(title)
    lines = [[column.title for column in table.columns]] if rows else []
    for row in rows[:most]:
        lines.append([_text(cell, column.numeric) for cell, column in zip(row, table.columns, strict=True)])
    widths = [max(map(cell_len, texts)) for texts in zip(*lines, strict=True)]
    for line in lines:
        padded = [
            " " * (width - cell_len(text)) + text if column.numeric else text + " " * (width - cell_len(text))
            for text, width, column in zip(line, widths, table.columns, strict=True)
        ]
        say("  " + "  ".join(padded).rstrip())
    if len(rows) > most:
        say("  " + _("…and {count} more.").format(count=len(rows) - most))
    if table.note:
        say("  " + table.note)


def _text(cell: Cell, numeric: bool) -> str:
    """A relative difference is short enough to keep; spreads and evidence are not."""
    text = f"{cell.text} ({cell.detail})" if numeric and cell.detail and ":" not in cell.detail else cell.text
    return shortened(printable(text[: _LONGEST_NAME + 1]), _LONGEST_NAME)
