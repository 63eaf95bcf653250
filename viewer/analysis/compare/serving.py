"""Throughput and latency of the two sides, from attached results or else from the captures' records."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from statistics import NormalDist

from viewer.analysis.compare.breakdown import sizes_differ
from viewer.analysis.compare.figure import SERVING_KEYS, Figure
from viewer.analysis.compare.noise import Estimate, change, over_runs
from viewer.analysis.compare.side import Side
from viewer.model.record import Latency, ServingFigures
from viewer.support.i18n import N_, _
from viewer.support.units import SECOND


class Source(StrEnum):
    """Best first."""

    RESULT_FILE = "result_file"
    UNPROFILED = "unprofiled"
    PROFILED = "profiled"

    @property
    def label(self) -> str:
        return _(_SOURCE_LABELS[self])


_SOURCE_LABELS = {
    Source.RESULT_FILE: N_("the attached benchmark result"),
    Source.UNPROFILED: N_("the capture's run with the profiler off"),
    Source.PROFILED: N_("the capture's run under the profiler"),
}

_MOVED_BY_LENGTH = {"prompt_tokens": ("throughput", "ttft", "e2e"), "output_tokens": ("throughput", "e2e")}


@dataclass(frozen=True)
class Serving:
    source: Source | None
    runs: list[ServingFigures]


def serving_of(before: Side, after: Side) -> tuple[Serving, Serving]:
    """Attached results come first. Of the records' runs, a kind that both sides have is preferred."""
    first, second = _available(before), _available(after)
    common = [] if before.results or after.results else [source for source in first if source in second]

    def chosen(available: dict[Source, list[ServingFigures]]) -> Serving:
        source = next(iter(common or available), None)
        return Serving(source, available[source] if source else [])

    return chosen(first), chosen(second)


def serving_figures(before: Serving, after: Serving) -> list[Figure]:
    def estimate(side: Serving, key: str) -> Estimate | None:
        return over_runs([_estimates(run)[key] for run in side.runs])

    unjudged = {key for total in lengths_differing(before, after) for key in _MOVED_BY_LENGTH[total]}
    return [
        Figure(key, change(estimate(before, key), estimate(after, key)), key not in unjudged)
        for key in SERVING_KEYS
    ]


def lengths_differing(before: Serving, after: Serving) -> dict[str, tuple[float, float]]:
    """Of "prompt_tokens" and "output_tokens", those whose mean per request differs, with both means."""
    found = {}
    for total in _MOVED_BY_LENGTH:
        first, second = (_mean_length(side, total) for side in (before, after))
        if first and second and sizes_differ(first, second):
            found[total] = first, second
    return found


def _mean_length(side: Serving, total: str) -> float | None:
    runs = [run for run in side.runs if getattr(run, total) and _served(run) > 0]
    return sum(getattr(run, total) for run in runs) / sum(map(_served, runs)) if runs else None


def _served(run: ServingFigures) -> int:
    return (run.request_count or 0) - (run.failed_count or 0)


def _available(side: Side) -> dict[Source, list[ServingFigures]]:
    records = [profile.record for profile in side.profiles if profile.record]
    runs = {
        Source.RESULT_FILE: [result.unprofiled for result in side.results if result.unprofiled],
        Source.UNPROFILED: [record.unprofiled for record in records if record.unprofiled],
        Source.PROFILED: [record.profiled for record in records if record.profiled],
    }
    return {source: figures for source, figures in runs.items() if figures}


def _estimates(run: ServingFigures) -> dict[str, Estimate | None]:
    requests = _served(run)
    per_token = _latency(run.time_per_token, requests)
    throughput = None if run.tokens_per_second is None else Estimate(run.tokens_per_second)
    if throughput and per_token and per_token.value and per_token.error is not None:
        # A run has one throughput. It is as uncertain as the time per token that lies behind it.
        error = throughput.value * math.hypot(per_token.error / per_token.value, _pause_error(run, requests))
        throughput = replace(throughput, error=error, samples=requests)
    return {
        "throughput": throughput,
        "ttft": _latency(run.time_to_first_token, requests),
        "tpot": per_token,
        "e2e": _latency(run.end_to_end, requests),
    }


def _pause_error(run: ServingFigures, requests: int) -> float:
    """A run ends with a request and not with a pause, so a short one seems faster by up to one pause."""
    if not run.end_to_end or not run.duration_s:
        return 0.0
    paused = max(1 - run.end_to_end.mean_s * requests / run.duration_s, 0)
    return paused / (requests - 1) / 3


def _latency(latency: Latency | None, requests: int) -> Estimate | None:
    if latency is None:
        return None
    mean = latency.mean_s * SECOND
    if latency.p50_s is None or latency.p99_s is None or requests < 2:
        return Estimate(mean)
    p50, p99 = latency.p50_s * SECOND, latency.p99_s * SECOND
    # Among few requests p99 is merely the largest, which lies nearer to the middle.
    deviations = NormalDist().inv_cdf(min(0.99, (requests - 0.375) / (requests + 0.25)))
    error = abs(p99 - p50) / deviations / math.sqrt(requests)
    return Estimate(mean, error, requests, (p50, p99), percentiles=(50, 99))
