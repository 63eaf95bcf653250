"""A sweep's tables and facts, ready to show."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from viewer.analysis.sweep.answer import Answer, answer_of
from viewer.analysis.sweep.queues import falls_behind
from viewer.analysis.sweep.slo import goodput, has_failed, meets_slo, objective_text
from viewer.analysis.sweep.wording import load_text, request_text, seconds_text
from viewer.model.latency import requests_needed
from viewer.model.record import Latency
from viewer.model.sweep import LATENCIES, Level, Sweep
from viewer.present.cells import Cell, Column, Table, number_columns
from viewer.support.i18n import _
from viewer.support.prose import join_sentences
from viewer.support.text import readable
from viewer.support.units import format_share

SHOWN_PERCENTILES = ("p50", "p90", "p99")
_NOTHING = Cell("–", tone="muted")


@dataclass(frozen=True)
class SweepContent:
    title: str
    answer: Answer
    tables: list[Table]
    captures: list[tuple[str, str, str]]  # the level, its verdict and its folder
    facts: list[tuple[str, str]]


def sweep_title(sweep: Sweep, folder: Path) -> str:
    return readable(sweep.label or folder.resolve().name)


def sweep_content(sweep: Sweep, folder: Path) -> SweepContent:
    answer = answer_of(sweep)
    captures = [
        (load_text(made.load, sweep.by_rate), made.verdict or _("It could not be read."), made.folder)
        for made in sweep.captures
    ]
    tables = [_levels_table(sweep, answer.best), _latency_table(sweep)]
    return SweepContent(sweep_title(sweep, folder), answer, tables, captures, _facts(sweep))


def definitions() -> list[tuple[str, str]]:
    return [
        (_("Best level"), _("The lowest that meets the SLO and beyond which throughput does not grow.")),
        (_("Goodput"), _("Requests a second that were answered within every limit of the SLO.")),
        (_("Time to first token"), _("From sending a request to its first token (ttft).")),
        (_("Time per token"), _("From the first token to the last, for each token after the first (tpot).")),
        (_("End-to-end latency"), _("From sending a request to the end of its answer (e2e).")),
        (_("Waiting"), _("The mean number of requests in the engine's queue.")),
    ]


def _facts(sweep: Sweep) -> list[tuple[str, str]]:
    flags = (sweep.server.flags or {}).items()
    facts = [
        (_("Model"), sweep.server.model or ""),
        (_("Server"), sweep.server.url),
        (_("Started"), sweep.created.replace("T", " ")),
        (_("Each request"), request_text(sweep.load)),
        ("SLO", ", ".join(map(objective_text, sweep.slo))),
        (
            _("Launch options"),
            " ".join(f"{flag} {shlex.quote(value)}" if value else flag for flag, value in flags),
        ),
    ]
    return [(name, value) for name, value in facts if value]


def _load_column(sweep: Sweep) -> Column:
    return Column(_("Arrivals/s") if sweep.by_rate else _("Concurrency"))


def _load_cell(level: Level) -> Cell:
    return Cell(f"{level.load:g}", level.load)


def _number(value: float | None, form: str = "{:,.0f}") -> Cell:
    return _NOTHING if value is None else Cell(form.format(value), value)


def _levels_table(sweep: Sweep, best: Level | None) -> Table:
    titles = [_("Tokens/s"), _("Requests/s"), _("Goodput"), _("Sent"), _("Failed"), _("Unfinished")]
    titles += [_("Waiting"), _("KV use"), _("Preemptions")]
    rows = []
    for level in sweep.levels:
        serving, engine = level.serving, level.engine
        used = engine.kv_cache_peak
        rows.append(
            [
                _load_cell(level),
                _result_cell(sweep, level, best),
                _number(serving.tokens_per_second, "{:,.1f}"),
                _number(serving.requests_per_second, "{:,.2f}"),
                _number(goodput(level, sweep.slo), "{:,.2f}"),
                *map(_number, (serving.request_count, serving.failed_count, serving.unfinished_count)),
                _number(engine.waiting_mean, "{:,.1f}"),
                _NOTHING if used is None else Cell(format_share(used), used),
                _number(engine.preemptions),
            ]
        )
    unread = any(level.engine.preemptions is None for level in sweep.levels)
    note = (
        _("A dash means not recorded: the last three columns need the server's /metrics.") if unread else ""
    )
    columns = [_load_column(sweep), Column(_("Result")), *number_columns(*titles)]
    return Table("levels", _("Levels"), columns, rows, note)


def _result_cell(sweep: Sweep, level: Level, best: Level | None) -> Cell:
    meets = meets_slo(level, sweep.slo)
    if level is best:
        return Cell(_("Best"), tone="better")
    if has_failed(level):
        return Cell(_("Failed"), tone="worse")
    if meets is False:
        return Cell(_("Breaks the SLO"), tone="worse")
    if falls_behind(level):
        return Cell(_("Falls behind"), tone="worse")
    return Cell(_("Meets the SLO")) if meets and sweep.slo else _NOTHING


def _latency_table(sweep: Sweep) -> Table:
    shown = [(figure, statistic) for figure in LATENCIES for statistic in SHOWN_PERCENTILES]
    rows = [
        [_load_cell(level), *(_latency_cell(level.latency(figure), statistic) for figure, statistic in shown)]
        for level in sweep.levels
    ]
    marks = "".join(cell.text for row in rows for cell in row)
    notes = {
        "≥": _("≥ means at least, since some requests failed or did not finish."),
        "*": _("* means too few requests to tell: p90 needs {p90}, and p99 needs {p99}.").format(
            p90=requests_needed("p90"), p99=requests_needed("p99")
        ),
    }
    columns = number_columns(*(f"{figure.upper()} {statistic}" for figure, statistic in shown))
    note = join_sentences(
        [
            _("TTFT is the time to first token, TPOT the time per token, and E2E the whole request."),
            *(text for mark, text in notes.items() if mark in marks),
        ]
    )
    return Table("latency", _("Latency"), [_load_column(sweep), *columns], rows, note)


def _latency_cell(latency: Latency | None, statistic: str) -> Cell:
    seconds = latency.seconds(statistic) if latency else None
    if latency is None or seconds is None:
        return _NOTHING
    is_thin = statistic in latency.too_few
    text = "≥ " * (statistic in latency.at_least) + seconds_text(seconds) + "*" * is_thin
    return Cell(text, seconds, tone="muted" if is_thin else "")
