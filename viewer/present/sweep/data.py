"""A sweep for scripts. Its keys and columns are a promise: add, but never rename or remove."""

from dataclasses import asdict
from typing import Any

from viewer.analysis.sweep.answer import answer_of
from viewer.analysis.sweep.search import best_level
from viewer.analysis.sweep.slo import goodput, meets_slo
from viewer.model.latency import STATISTICS
from viewer.model.rows import Rows
from viewer.model.sweep import LATENCIES, Level, Sweep
from viewer.present.summary import finding_json
from viewer.support.units import SECOND

SCHEMA = 1


def sweep_json(sweep: Sweep) -> dict[str, Any]:
    answer = answer_of(sweep)
    return {
        "schema": SCHEMA,
        "label": sweep.label,
        "created": sweep.created,
        "server": asdict(sweep.server),
        "load": asdict(sweep.load),
        "slo": [{"name": objective.name, "limit_s": objective.limit_s} for objective in sweep.slo],
        "finished": sweep.finished,
        "interruption": sweep.interruption,
        "levels": [_level(sweep, level) for level in sweep.levels],
        "best": answer.best and _place(sweep, answer.best.load),
        "headline": answer.headline,
        "findings": [finding_json(finding) for finding in answer.findings],
        "captures": [
            {
                **_place(sweep, made.load),
                "folder": made.folder,
                "verdict": {"title": made.verdict, "finding": made.finding} if made.verdict else None,
            }
            for made in sweep.captures
        ],
        "warnings": answer.warnings,
    }


def levels_frame(sweep: Sweep) -> Rows:
    """A row for each level. `at_least` and `too_few` list the figures of that row which they apply to."""
    best = best_level(sweep.levels, sweep.slo)
    return Rows.of([_row(sweep, level, level is best) for level in sweep.levels])


def requests_frame(sweep: Sweep) -> Rows:
    """A row for each request, with times from the first of its level."""
    rows = [
        {
            **_place(sweep, level.load),
            "start_ns": request.sent_ns - level.requests[0].sent_ns,
            "ttft_ns": request.ttft_ns,
            "end_ns": request.ended_ns and request.ended_ns - level.requests[0].sent_ns,
            "prompt_tokens": request.prompt_tokens,
            "output_tokens": request.output_tokens,
            "outcome": request.outcome,
            "error": request.error,
        }
        for level in sweep.levels
        for request in level.requests
    ]
    return Rows.of(rows)


def _place(sweep: Sweep, load: float) -> dict[str, float | None]:
    return {"concurrency": None, "rate": load} if sweep.by_rate else {"concurrency": int(load)}


def _level(sweep: Sweep, level: Level) -> dict[str, Any]:
    return {
        **_place(sweep, level.load),
        "serving": asdict(level.serving),
        "meets_slo": meets_slo(level, sweep.slo),
        "goodput": goodput(level, sweep.slo),
        "engine": asdict(level.engine),
        "client_cpu_share": level.client_cpu_share,
        "interruption": level.interruption,
    }


def _row(sweep: Sweep, level: Level, is_best: bool) -> dict[str, Any]:
    serving, latencies = level.serving, {figure: level.latency(figure) for figure in LATENCIES}
    row: dict[str, Any] = {
        **_place(sweep, level.load),
        "best": is_best,
        "meets_slo": meets_slo(level, sweep.slo),
        "tokens_per_second": serving.tokens_per_second,
        "requests_per_second": serving.requests_per_second,
        "goodput": goodput(level, sweep.slo),
        "request_count": serving.request_count,
        "failed_count": serving.failed_count,
        "unfinished_count": serving.unfinished_count,
    }
    for figure, latency in latencies.items():
        for statistic in STATISTICS:
            seconds = latency.seconds(statistic) if latency else None
            row[f"{figure}_{statistic}_ns"] = None if seconds is None else round(seconds * SECOND)
    for mark in ("at_least", "too_few"):
        marked = (
            f"{figure}_{name}" for figure, latency in latencies.items() for name in getattr(latency, mark, ())
        )
        row[mark] = " ".join(marked)
    return {**row, **asdict(level.engine), "interruption": level.interruption}
