"""The HTML report on several runs side by side."""

from pathlib import Path

from viewer.analysis.compare.lineup import Lineup, line_up
from viewer.analysis.compare.ranking import rank_runs
from viewer.present.lineup_content import lineup_charts, lineup_table, lineup_title
from viewer.report.anonymous import Anonymiser
from viewer.report.curves import drawn_curves
from viewer.report.page import render_within_limit
from viewer.report.wording import comparison_definitions
from viewer.support.files import replacing


def write_lineup(lineup: Lineup, path: Path, *, anonymous: bool = False) -> list[str]:
    """Returns what was removed."""
    anonymiser = Anonymiser([])
    if anonymous:
        lineup = line_up([anonymiser.entrant(run.entrant) for run in lineup.runs])
    removed = anonymiser.removals.listed()
    ranking = rank_runs(lineup)
    chart = next(iter(lineup_charts(lineup, ranking)), None)
    context = {
        "title": lineup_title(len(lineup.runs)),
        "simulated": lineup.simulated,
        "removed": removed,
        "verdict": ranking.verdict,
        "warnings": lineup.warnings,
        "notices": lineup.notices,
        "table": lineup_table(lineup, ranking),
        "chart": chart,
        "curves": drawn_curves(chart.curves) if chart and chart.curves else None,
        "definitions": comparison_definitions()[:1],
    }
    page = render_within_limit("lineup.html", lambda detail: context)
    with replacing(path) as temporary:
        temporary.write_bytes(page)
    return removed
