"""Several runs side by side. The first is the baseline, and a sweep stands for its best level."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from viewer.analysis.compare.entrant import Entrant
from viewer.analysis.compare.figure import SERVING_KEYS, Figure
from viewer.analysis.compare.options import differing_options
from viewer.analysis.compare.serving import Serving, Source, choose_serving, serving_figures
from viewer.analysis.compare.settings import (
    Group,
    length_mismatches,
    mismatches,
    request_warnings,
    source_mismatches,
)
from viewer.analysis.compare.trace_figures import trace_figures
from viewer.analysis.sweep.answer import answer_of
from viewer.analysis.sweep.search import best_level
from viewer.analysis.sweep.slo import objective_text
from viewer.model.sweep import Level, Objective
from viewer.support.i18n import _
from viewer.support.prose import labelled


@dataclass(frozen=True)
class Standing:
    """An entrant, with the figures that it is judged by."""

    entrant: Entrant
    serving: Serving
    level: Level | None  # a sweep's best

    def against(self, baseline: "Standing") -> dict[str, Figure]:
        figures = serving_figures(baseline.serving, self.serving)
        figures += trace_figures(baseline.entrant.traces, self.entrant.traces)
        return {figure.key: figure for figure in figures}

    @property
    def misses_slo(self) -> bool:
        return self.entrant.sweep is not None and self.level is None

    def value(self, key: str) -> float | None:
        estimate = (self.serving.estimates if key in SERVING_KEYS else self.entrant.traces.estimates)[key]
        return estimate.value if estimate else None


@dataclass(frozen=True)
class OptionRow:
    group: Group
    name: str
    values: dict[int, str | None]  # by the place of each run that recorded it; None where it is not set


@dataclass(frozen=True)
class Lineup:
    runs: list[Standing]
    figures: list[dict[str, Figure]]  # of each run, against the first
    options: list[OptionRow]  # those that differ
    slo: tuple[Objective, ...]
    warnings: list[str]  # what makes the comparison unfair
    notices: list[str]  # what the runs warn of by themselves

    @property
    def simulated(self) -> bool:
        return any(run.entrant.set_up.simulated for run in self.runs)

    def name(self, place: int) -> str:
        return _name(place, self.runs[place].entrant)


def line_up(entrants: Sequence[Entrant]) -> Lineup:
    """Every sweep is held to one SLO, the first that any of them has."""
    slos = [each.sweep.slo for each in entrants if each.sweep]
    slo = next(filter(None, slos), ())
    servings = choose_serving([each.serving for each in entrants])
    runs = [_standing(each, serving, slo) for each, serving in zip(entrants, servings, strict=True)]
    warnings = []
    for place, run in enumerate(runs):
        name = _name(place, run.entrant)
        pair = _("#1 (before) against {run} (after)").format(run=name)
        warnings += [labelled(pair, text) for text in _unlike(runs[0], run)]
        warnings += [labelled(name, text) for text in request_warnings(run.serving)]
    if len({frozenset(each) for each in slos}) > 1:
        text = _("The sweeps were run with different SLOs. All are judged by {slo}.")
        warnings.append(text.format(slo=", ".join(map(objective_text, slo))))
    return Lineup(
        runs, [run.against(runs[0]) for run in runs], _options(entrants), slo, warnings, _notices(runs)
    )


def _standing(entrant: Entrant, serving: Serving, slo: tuple[Objective, ...]) -> Standing:
    if entrant.sweep is None:
        return Standing(entrant, serving, None)
    level = best_level(entrant.sweep.levels, slo)
    serving = Serving(Source.SWEEP, [level.serving]) if level else Serving(None, [])
    return Standing(replace(entrant, sweep=replace(entrant.sweep, slo=slo)), serving, level)


def _unlike(first: Standing, run: Standing) -> list[str]:
    return [
        *mismatches(first.entrant.set_up, run.entrant.set_up),
        *length_mismatches(first.serving, run.serving),
        *source_mismatches(first.serving, run.serving),
    ]


def _options(entrants: Sequence[Entrant]) -> list[OptionRow]:
    """Only among the runs that recorded them: an option that was not discovered has not been removed."""
    rows = []
    for group in Group:
        settings = [each.set_up.settings for each in entrants]
        recorded = {place: each[group] for place, each in enumerate(settings) if group in each}
        for name, values in differing_options(list(recorded.values())).items():
            by_place = dict(zip(recorded, values, strict=True))
            if group is Group.VERSION:
                by_place = {place: value for place, value in by_place.items() if value is not None}
            if len(set(by_place.values())) > 1:
                rows.append(OptionRow(group, name, by_place))
    return rows


def _notices(runs: Sequence[Standing]) -> list[str]:
    each = [
        answer_of(run.entrant.sweep).warnings if run.entrant.sweep else [*map(str, run.entrant.notices)]
        for run in runs
    ]
    return list(
        dict.fromkeys(
            text
            if all(text in other for other in each)
            else labelled(_name(place, runs[place].entrant), text)
            for place, texts in enumerate(each)
            for text in texts
        )
    )


def _name(place: int, entrant: Entrant) -> str:
    return f"#{place + 1} {entrant.label}"
