"""A load sweep as text, as one HTML file, and as files for scripts."""

import json
from pathlib import Path

from viewer.model.sweep import Sweep
from viewer.present.sweep.content import definitions, sweep_content
from viewer.present.sweep.curve import curve_of, usual_latency
from viewer.present.sweep.data import levels_frame, requests_frame, sweep_json
from viewer.report.anonymous import Anonymiser
from viewer.report.curves import drawn_curves
from viewer.report.destination import reaches
from viewer.report.page import render_within_limit
from viewer.report.spreadsheet import write_csv
from viewer.report.text import finding_lines, table_lines
from viewer.store.sweeps import SWEEP_NAME
from viewer.support.errors import ViewerError
from viewer.support.files import replacing
from viewer.support.i18n import _
from viewer.support.prose import labelled, wrap

_WIDTH = 100


def sweep_text(sweep: Sweep, folder: Path) -> str:
    content = sweep_content(sweep, folder)
    lines = [content.title]
    for table in content.tables:
        rows = [[cell.text for cell in row] for row in table.rows]
        lines += table_lines([column.title for column in table.columns], rows)
        lines += [f"  {line}" for line in wrap(table.note, _WIDTH - 2) if rows]
    lines += ["", content.answer.headline, *finding_lines(_("What limits the load"), content.answer.findings)]
    if content.captures:
        lines += ["", _("Captures")]
    for level, verdict, name in content.captures:
        lines += [f"  {labelled(level, verdict)}", f"    {folder / name}"]
    return "\n".join(lines)


def sweep_json_text(sweep: Sweep) -> str:
    return json.dumps(sweep_json(sweep), indent=2, allow_nan=False)


def write_sweep_report(
    sweep: Sweep, folder: Path, path: Path, *, anonymous: bool = False, markdown: bool = False
) -> list[str]:
    """JSON, CSV or plain text where `path` ends that way, and otherwise HTML. Returns what was removed."""
    _refuse_overwriting(sweep, folder, path)
    kind, anonymiser = ".md" if markdown else path.suffix.lower(), Anonymiser([])
    if anonymous:
        sweep, folder = anonymiser.sweep(sweep), Path()
    removed = anonymiser.removals.listed()
    if kind == ".csv":
        write_csv([levels_frame(sweep)], path)
        return removed
    if kind == ".json":
        content = sweep_json_text(sweep).encode()
    elif kind == ".md":
        content = f"```text\n{sweep_text(sweep, folder).replace('```', '')}\n```\n".encode(errors="replace")
    else:
        content = _page(sweep, folder, removed)
    with replacing(path) as temporary:
        temporary.write_bytes(content)
    return removed


def write_sweep_table(sweep: Sweep, folder: Path, path: Path, *, of_requests: bool) -> int:
    """Returns the number of rows."""
    _refuse_overwriting(sweep, folder, path)
    rows = requests_frame(sweep) if of_requests else levels_frame(sweep)
    write_csv([rows], path)
    return len(rows)


def _refuse_overwriting(sweep: Sweep, folder: Path, path: Path) -> None:
    kept = [folder / name for name in (SWEEP_NAME, *(made.folder for made in sweep.captures))]
    if any(reaches(path, each) for each in kept):
        raise ViewerError(path, _("This belongs to the sweep being read."), _("Choose another file."))


def _page(sweep: Sweep, folder: Path, removed: list[str]) -> bytes:
    content = sweep_content(sweep, folder)
    curves = [curve_of(sweep, *latency) for latency in _charted(sweep)]
    context = {
        "title": content.title,
        "simulated": False,
        "removed": removed,
        "headline": content.answer.headline,
        "findings": content.answer.findings,
        "warnings": content.answer.warnings,
        "tables": content.tables,
        "captures": content.captures,
        "facts": content.facts,
        "charts": [drawn_curves([curve]) for curve in curves if curve.points],
        "definitions": definitions(),
    }
    return render_within_limit("sweep.html", lambda detail: context)


def _charted(sweep: Sweep) -> list[tuple[str, str]]:
    first = usual_latency(sweep)
    others = [(each.figure, each.statistic) for each in sweep.slo] + [("tpot", "p50"), ("ttft", "p50")]
    return [first, next(other for other in others if other[0] != first[0])]
