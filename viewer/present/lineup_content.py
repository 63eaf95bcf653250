"""Several runs side by side as words, one table and one chart."""

from dataclasses import dataclass, replace

from viewer.analysis.compare.figure import FIGURES, PERCENTILE_FIGURES, Figure, Outcome, Unit, format_relative
from viewer.analysis.compare.lineup import Lineup, OptionRow, Standing
from viewer.analysis.compare.options import shortened
from viewer.analysis.compare.ranking import Ranking
from viewer.analysis.compare.serving import unanswered
from viewer.analysis.compare.settings import Group
from viewer.analysis.compare.speculation import speculation_note
from viewer.analysis.sweep.slo import objective_text
from viewer.analysis.sweep.wording import level_text, load_text
from viewer.model.causes import ExecutionMode, StepKind
from viewer.model.sweep import LATENCIES, Level, Sweep
from viewer.present.cells import Cell, Column, Segment, Table, missing_cell
from viewer.present.comparison_content import Bar
from viewer.present.sweep.curve import Curve, curve_of
from viewer.support.i18n import _
from viewer.support.palette import RUN_COLOURS
from viewer.support.prose import join_sentences, labelled
from viewer.support.units import format_count, not_recorded

_LONGEST_TITLE = 26
_TONES = {Outcome.BETTER: "better", Outcome.WORSE: "worse"}


@dataclass(frozen=True)
class LineupChart:
    """Curves where a sweep takes part, and otherwise bars."""

    key: str  # of the figure
    title: str
    bars: list[Bar]
    curves: list[Curve]


def lineup_title(count: int) -> str:
    return _("{count} runs side by side").format(count=count)


def lineup_table(lineup: Lineup, ranking: Ranking) -> Table:
    """A column for each run."""
    columns = [Column("")]
    for place in range(len(lineup.runs)):
        columns.append(Column(shortened(lineup.name(place), _LONGEST_TITLE), True, lineup.name(place)))
    rows = [_option_row(row, len(lineup.runs)) for row in lineup.options]
    modes = [run.entrant.mode for run in lineup.runs]
    if len(set(modes) - {ExecutionMode.UNKNOWN}) > 1:
        cells = [missing_cell() if mode is ExecutionMode.UNKNOWN else Cell(mode.label) for mode in modes]
        rows.append([Cell(_("Execution mode of decode")), *cells])
    loads = [_load_cell(run) for run in lineup.runs]
    if _has_sweep(lineup) or len(set(loads)) > 1:
        rows.append([Cell(_("Best level") if _has_sweep(lineup) else _("Load")), *loads])
    for key in _shown_figures(lineup, ranking):
        cells = [_figure_cell(run, each[key]) for run, each in zip(lineup.runs, lineup.figures, strict=True)]
        rows.append([Cell(FIGURES[key].label), *cells])
    lost = [sum(map(unanswered, run.serving.runs)) if run.serving.runs else None for run in lineup.runs]
    if any(lost):
        cells = [missing_cell() if count is None else Cell(format_count(count), count) for count in lost]
        rows.append([Cell(_("Failed or unfinished requests")), *cells])
    stalls = [run.entrant.stalls for run in lineup.runs]
    if any(each and each.count for each in stalls):
        rows.append([Cell(_("Stalls")), *(Cell(each.text) if each else missing_cell() for each in stalls)])
    return Table("runs", _("Options that differ, and figures"), columns, rows, _note(lineup), sortable=False)


def lineup_charts(lineup: Lineup, ranking: Ranking) -> list[LineupChart]:
    """One for each figure that can be drawn; the one to show comes first."""
    if not _has_sweep(lineup):
        keys = sorted(_shown_figures(lineup, ranking), key=lambda key: key != ranking.key)
        return [LineupChart(key, FIGURES[key].label, _bars(lineup, key), []) for key in keys]
    wanted = [each.name for each in lineup.slo] + ["e2e_p50"]
    keys = list(dict.fromkeys(wanted + [key for key in PERCENTILE_FIGURES if not key.endswith("p95")]))
    charts = [
        LineupChart(key, FIGURES[key.removesuffix("_mean")].label, [], _curves(lineup, key)) for key in keys
    ]
    return [chart for chart in charts if chart.curves]


def _has_sweep(lineup: Lineup) -> bool:
    return any(run.entrant.sweep for run in lineup.runs)


def _shown_figures(lineup: Lineup, ranking: Ranking) -> list[str]:
    recorded = [key for key in FIGURES if any(run.value(key) is not None for run in lineup.runs)]
    hidden = {"serving_share", *(key for key in PERCENTILE_FIGURES if key.endswith("p95"))}
    hidden |= {
        key for key in LATENCIES if all(run.value(f"{key}_p50") or not run.value(key) for run in lineup.runs)
    }
    hidden |= {"request_throughput"} if "throughput" in recorded else set()
    if all(run.entrant.traces.work[StepKind.DECODE].tokens in (1, None) for run in lineup.runs):
        hidden.add("decode_token")
    hidden -= {ranking.key, *(each.name.removesuffix("_mean") for each in lineup.slo)}
    order = [key.partition("_p")[0] if key in PERCENTILE_FIGURES else key for key in FIGURES]
    by_name = dict(zip(FIGURES, order, strict=True))
    return sorted((key for key in recorded if key not in hidden), key=lambda key: order.index(by_name[key]))


def _option_row(row: OptionRow, count: int) -> list[Cell]:
    def cell(place: int) -> Cell:
        if place not in row.values:
            return missing_cell()
        value = row.values[place]
        return Cell(_("not set"), tone="muted") if value is None else Cell(shortened(value) or _("set"))

    return [Cell(row.name), *map(cell, range(count))]


def _load_cell(run: Standing) -> Cell:
    if run.entrant.sweep:
        return Cell(level_text(run.level)) if run.level else Cell(_("none meets the SLO"), tone="worse")
    level = _as_level(run)
    return Cell(load_text(level.load, bool(level.rate))) if level.load else missing_cell()


def _figure_cell(run: Standing, figure: Figure) -> Cell:
    estimate, relative = figure.change.after, figure.change.relative
    if estimate is None:
        return Cell("–", tone="muted") if run.misses_slo else missing_cell()
    details = [format_relative(relative)] if figure.change.is_real and relative is not None else []
    details += [_("too few requests")] if estimate.too_few else []
    text = figure.unit.show_estimate(estimate)
    return Cell(text, estimate.value, ", ".join(details), _TONES.get(figure.outcome, ""))


def _note(lineup: Lineup) -> str:
    notes = [_("A difference from #1 is given where it is more than noise.")]
    if sources := dict.fromkeys(run.serving.source.label for run in lineup.runs if run.serving.source):
        notes.append(_("Serving figures come from {sources}.").format(sources=" / ".join(sources)))
    if lineup.slo:
        notes.append(_("The SLO is {slo}.").format(slo=", ".join(map(objective_text, lineup.slo))))
    if not all(Group.FLAG in run.entrant.set_up.settings for run in lineup.runs):
        notes.append(_("Launch options are not recorded for every run. One made over SSH has them."))
    elif not lineup.options:
        notes.append(_("No launch flag or version differs."))
    for place, run in enumerate(lineup.runs):
        if note := speculation_note(run.entrant.traces.work[StepKind.DECODE]):
            notes.append(labelled(f"#{place + 1}", note))
    return join_sentences(notes)


def _bars(lineup: Lineup, key: str) -> list[Bar]:
    values = [run.value(key) for run in lineup.runs]
    full = 1 if FIGURES[key].unit is Unit.SHARE else max(value or 0 for value in values) or 1
    return [
        Bar(
            shortened(lineup.name(place), _LONGEST_TITLE),
            not_recorded() if value is None else figures[key].unit.show_estimate(figures[key].change.after),
            [Segment(lineup.name(place), value / full, _colour(place))] if value else [],
        )
        for place, (value, figures) in enumerate(zip(values, lineup.figures, strict=True))
    ]


def _curves(lineup: Lineup, key: str) -> list[Curve]:
    """A capture is a curve of one point."""
    figure, _underscore, statistic = key.partition("_")
    curves = [
        replace(
            curve_of(run.entrant.sweep or Sweep(slo=lineup.slo, levels=(_as_level(run),)), figure, statistic),
            name=shortened(lineup.name(place), _LONGEST_TITLE),
            colour=_colour(place),
        )
        for place, run in enumerate(lineup.runs)
    ]
    return [curve for curve in curves if curve.points]


def _as_level(run: Standing) -> Level:
    load = run.entrant.set_up.record.load if run.entrant.set_up.record else None
    level = Level(load.concurrency, load.rate) if load else Level()
    return replace(level, serving=run.serving.runs[0]) if run.serving.runs else level


def _colour(place: int) -> str:
    return RUN_COLOURS[place % len(RUN_COLOURS)]
