"""`ascend-viewer compare` of more than two captures, or of sweeps."""

import json
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from viewer.analysis.compare.entrant import Entrant
from viewer.analysis.compare.lineup import line_up
from viewer.analysis.compare.ranking import judge_runs, rank_runs
from viewer.analysis.compare.thresholds import Judgement, Threshold
from viewer.api import Capture
from viewer.cli.comparison_text import print_table
from viewer.cli.console import beside, progress_bar, say, warn
from viewer.cli.report import say_removed
from viewer.present.cells import Table
from viewer.present.lineup_content import lineup_table
from viewer.present.lineup_json import lineup_json
from viewer.report.destination import refuse_inside
from viewer.report.lineup_html import write_lineup
from viewer.report.sides import capture_entrant, sweep_entrant, sweep_files
from viewer.store.sweeps import sweep_folder
from viewer.support.i18n import _
from viewer.support.progress import Progress

Opener = Callable[[Path, Progress], Capture]

_RUNS_ACROSS = 4


def compare_runs(
    inputs: Sequence[tuple[Path, Opener]],
    rank: int | None,
    thresholds: Sequence[Threshold],
    output: Path | None,
    *,
    anonymous: bool,
    as_json: bool,
) -> list[Judgement]:
    """Each input is a path, and what opens it if it is a capture."""
    with progress_bar() as progress:
        parts = (
            progress.part(place / len(inputs), (place + 1) / len(inputs)) for place in range(len(inputs))
        )
        lineup = line_up(
            [_entrant(*each, rank, output, part) for each, part in zip(inputs, parts, strict=True)]
        )
    ranking = rank_runs(lineup)
    removed = write_lineup(lineup, output, anonymous=anonymous) if output else []
    if not as_json:
        with beside(output):
            say(ranking.verdict)
            if lineup.simulated:
                say(_("Simulated data"))
            _print_in_parts(lineup_table(lineup, ranking))
            if output:
                say_removed(removed)
                say(_("Wrote {file}.").format(file=output))
    judgements = judge_runs(lineup, thresholds)
    if as_json:
        print(json.dumps(lineup_json(lineup, ranking, judgements), indent=2))
    for warning in [*lineup.warnings, *lineup.notices]:
        warn(warning)
    return judgements


def _entrant(
    path: Path, opener: Opener, rank: int | None, output: Path | None, progress: Progress
) -> Entrant:
    if folder := sweep_folder(path):
        entrant = sweep_entrant(folder)
        if output:
            refuse_inside(output, others=sweep_files(folder, entrant))
        return entrant
    with closing(opener(path, progress)) as capture:
        if output:
            refuse_inside(output, capture)
        return capture_entrant(capture, rank, progress)


def _print_in_parts(table: Table) -> None:
    """A terminal has room for a few runs across."""
    for first in range(1, len(table.columns), _RUNS_ACROSS):
        shown = slice(first, first + _RUNS_ACROSS)
        note = table.note if shown.stop >= len(table.columns) else ""
        part = replace(table, columns=[table.columns[0], *table.columns[shown]], note=note)
        print_table(part, [[row[0], *row[shown]] for row in table.rows], table.title, len(table.rows))
