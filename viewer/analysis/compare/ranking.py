"""Which of several runs is best, and whether each keeps the thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from viewer.analysis.compare.figure import FIGURES, SERVING_KEYS, Outcome, format_relative
from viewer.analysis.compare.lineup import Lineup, Standing
from viewer.analysis.compare.options import change_text, listed_changes
from viewer.analysis.compare.serving import Source, lengths_differing
from viewer.analysis.compare.stalls import stalls_differ
from viewer.analysis.compare.thresholds import Judgement, Threshold, judge
from viewer.analysis.compare.verdict import leading_keys
from viewer.analysis.sweep.slo import MOST_FAILED
from viewer.analysis.sweep.wording import level_text
from viewer.model.causes import StepKind
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.prose import join_sentences, labelled


@dataclass(frozen=True)
class Ranking:
    key: str | None  # the figure that decides
    best: int | None  # None where no run stands out
    verdict: str


def rank_runs(lineup: Lineup) -> Ranking:
    passing = [place for place in range(len(lineup.runs)) if _qualifies(lineup, place)]
    left_out = ", ".join(lineup.name(place) for place in range(len(lineup.runs)) if place not in passing)
    aside = left_out and _("Left out for failed requests or a missed SLO: {runs}.").format(runs=left_out)
    alike = _with_one_load(lineup, passing)
    if odd := ", ".join(lineup.name(place) for place in passing if place not in alike):
        aside = join_sentences([aside, _("Left out for a different load: {runs}.").format(runs=odd)])
    passing, key = alike, _deciding_figure(lineup, alike)
    if key is None:
        return Ranking(None, None, join_sentences([_no_verdict(lineup, passing), aside]))
    runs, sign = lineup.runs, -1 if lineup.figures[0][key].higher_is_better else 1
    best, *others = sorted(passing, key=lambda place: sign * (runs[place].value(key) or 0))
    close = [place for place in others if runs[best].against(runs[place])[key].outcome is not Outcome.BETTER]
    if others and close == others:
        text = _("No run stands out: “{figure}” differs only within noise.").format(figure=FIGURES[key].label)
        return Ranking(key, None, join_sentences([text, aside]))
    tied = close and _("Within noise of it: {runs}.").format(runs=", ".join(map(lineup.name, close)))
    return Ranking(
        key, best, join_sentences([_best(lineup, best, key), _changes(lineup, best), tied or "", aside])
    )


def judge_runs(lineup: Lineup, thresholds: Sequence[Threshold]) -> list[Judgement]:
    """Each run after the first is judged as the second side of a comparison with the first."""
    return [
        _judged(lineup, place, threshold) for threshold in thresholds for place in range(1, len(lineup.runs))
    ]


def _judged(lineup: Lineup, place: int, threshold: Threshold) -> Judgement:
    if lineup.runs[place].misses_slo:
        judged = Judgement(threshold, True, _("No level meets the SLO."))
    else:
        try:
            judged = judge(threshold, lineup.figures[place])
        except ViewerError as error:
            first = lineup.runs[place].value(threshold.key) is not None
            cause = _("{run} does not record “{figure}”.").format(
                run=lineup.name(0 if first else place), figure=FIGURES[threshold.key].label
            )
            remedy = _("Set the threshold on a figure that the table shows for every run.")
            raise ViewerError(error.subject, cause, remedy) from error
    return replace(judged, message=labelled(lineup.name(place), judged.message), run=place)


def _qualifies(lineup: Lineup, place: int) -> bool:
    """Requests that fail are quick, and must not win."""
    run = lineup.runs[place]
    failing = any(
        (each.failed_count or 0) > MOST_FAILED * (each.request_count or 0) for each in run.serving.runs
    )
    return not run.misses_slo and not failing


def _with_one_load(lineup: Lineup, places: list[int]) -> list[int]:
    """The largest group whose prompts and answers are as long; all, if no two are alike."""
    serving = [run.serving for run in lineup.runs]
    groups = (
        [other for other in places if not lengths_differing(serving[one], serving[other])] for one in places
    )
    largest = max(groups, key=len, default=[])
    return largest if len(largest) > 1 else places


def _deciding_figure(lineup: Lineup, places: list[int]) -> str | None:
    """The first that all these runs record for the same work."""
    runs = [lineup.runs[place] for place in places]
    if not runs:
        return None
    figures = [run.against(runs[0]) for run in runs]
    keys = leading_keys(all(run.value("throughput") for run in runs))
    if any(run.entrant.traces.work[StepKind.DECODE].acceptance_unknown for run in runs):
        keys = [key for key in keys if key in SERVING_KEYS]
    elif _one_stall_decides(runs):
        keys.sort(key=lambda key: key in SERVING_KEYS)
    return next(
        (
            key
            for key in keys
            if all(each[key].judged and each[key].change.difference is not None for each in figures)
        ),
        None,
    )


def _one_stall_decides(runs: list[Standing]) -> bool:
    stalls = [each for run in runs if (each := run.entrant.stalls) and run.serving.source is Source.PROFILED]
    return any(one.is_one_off and stalls_differ(one, other) for one in stalls for other in stalls)


def _no_verdict(lineup: Lineup, places: list[int]) -> str:
    if not places:
        return _("No verdict.")
    if any(lineup.runs[place].entrant.traces.work[StepKind.DECODE].acceptance_unknown for place in places):
        return _(
            "No verdict: with speculative decoding, speed rests on the accepted tokens, "
            "and they are not recorded."
        )
    return _("No verdict: the runs have no figure in common that can be compared.")


def _best(lineup: Lineup, place: int, key: str) -> str:
    figure, level = lineup.figures[place][key], lineup.runs[place].level
    value = figure.unit.show_estimate(figure.change.after)
    values = {"run": lineup.name(place), "figure": figure.title, "value": value}
    if level:
        values["run"] = _("{run} at {level}").format(run=values["run"], level=level_text(level))
    if place and figure.change.relative is not None:
        text = _("The best is {run}. {figure} is {value}, {relative} against #1.")
        return text.format(relative=format_relative(figure.change.relative), **values)
    return _("The best is {run}. {figure} is {value}.").format(**values)


def _changes(lineup: Lineup, place: int) -> str:
    rows = [row for row in lineup.options if {0, place} <= row.values.keys()]
    return listed_changes(
        [
            change_text(row.name, row.values[0], row.values[place])
            for row in rows
            if row.values[0] != row.values[place]
        ]
    )
