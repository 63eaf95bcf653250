"""Throughput and latency of the two sides, from attached results or else from the captures' records."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from statistics import NormalDist

from viewer.analysis.compare.figure import SERVING_KEYS, Figure
from viewer.analysis.compare.noise import Estimate, change, over_runs
from viewer.analysis.compare.work import sizes_differ
from viewer.analysis.sweep.slo import MOST_FAILED
from viewer.model.latency import PERCENTILES, requests_needed
from viewer.model.record import CaptureRecord, Latency, ServingFigures
from viewer.model.sweep import LATENCIES
from viewer.support.i18n import N_, _
from viewer.support.units import SECOND


class Source(StrEnum):
    """Best first."""

    RESULT_FILE = "result_file"
    SWEEP = "sweep"
    UNPROFILED = "unprofiled"
    PROFILED = "profiled"

    @property
    def label(self) -> str:
        return _(_SOURCE_LABELS[self])


_SOURCE_LABELS = {
    Source.RESULT_FILE: N_("the attached benchmark result"),
    Source.SWEEP: N_("the sweep's best level"),
    Source.UNPROFILED: N_("the capture's run with the profiler off"),
    Source.PROFILED: N_("the capture's run under the profiler"),
}

_MOVED_BY_LENGTH = {
    "prompt_tokens": ("throughput", "request_throughput", "ttft", "e2e"),
    "output_tokens": ("throughput", "request_throughput", "e2e"),
}


@dataclass(frozen=True)
class Serving:
    source: Source | None
    runs: list[ServingFigures]

    @cached_property
    def estimates(self) -> dict[str, Estimate | None]:
        found = [estimates_of(run) for run in self.runs]
        return {key: over_runs([run[key] for run in found]) for key in SERVING_KEYS}


Available = dict[Source, list[ServingFigures]]


def available_serving(records: Sequence[CaptureRecord], results: Sequence[CaptureRecord] = ()) -> Available:
    runs = {
        Source.RESULT_FILE: [result.unprofiled for result in results if result.unprofiled],
        Source.UNPROFILED: [record.unprofiled for record in records if record.unprofiled],
        Source.PROFILED: [record.profiled for record in records if record.profiled],
    }
    return {source: figures for source, figures in runs.items() if figures}


def choose_serving(sides: Sequence[Available]) -> list[Serving]:
    """Attached results come first. Of the records' runs, a kind that all sides have is preferred."""
    having = [side for side in sides if side]
    attached = any(Source.RESULT_FILE in side for side in sides)
    common = [] if attached else [source for source in Source if all(source in side for side in having)]
    sources = [next(iter(common or side)) if side else None for side in sides]
    return [Serving(each, side[each] if each else []) for side, each in zip(sides, sources, strict=True)]


def serving_figures(before: Serving, after: Serving) -> list[Figure]:
    unjudged = tuple(key for total in lengths_differing(before, after) for key in _MOVED_BY_LENGTH[total])
    return [
        Figure(key, change(before.estimates[key], after.estimates[key]), not key.startswith(unjudged))
        for key in SERVING_KEYS
    ]


def unanswered(run: ServingFigures) -> int:
    return (run.failed_count or 0) + (run.unfinished_count or 0)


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
    return (run.request_count or 0) - unanswered(run)


def estimates_of(run: ServingFigures) -> dict[str, Estimate | None]:
    requests = _served(run)
    found: dict[str, Estimate | None] = {}
    for key, field in LATENCIES.items():
        latency = _with_failures(getattr(run, field), run)
        found[key] = _mean(latency, requests)
        found |= {f"{key}_{name}": _percentile(latency, name, requests) for name in PERCENTILES}
    found["throughput"] = _throughput(run, run.tokens_per_second, found["tpot"])
    found["request_throughput"] = _throughput(run, run.requests_per_second, found["e2e"])
    return found


def _with_failures(latency: Latency | None, run: ServingFigures) -> Latency | None:
    """Benchmark tools leave failed requests out. Counted as the slowest, they would fill the tail."""
    if latency is None or latency.count is not None or not run.failed_count or not run.request_count:
        return latency
    failed = run.failed_count / run.request_count
    bounds = [name for name, percentile in PERCENTILES.items() if failed > 1 - percentile / 100]
    return replace(latency, at_least=bounds + ["mean"] * (failed > MOST_FAILED))


def _throughput(run: ServingFigures, value: float | None, behind: Estimate | None) -> Estimate | None:
    """A run has one throughput. It is as uncertain as the latency that lies behind it."""
    if value is None:
        return None
    if not behind or not behind.value or behind.error is None or (requests := _served(run)) < 2:
        return Estimate(value)
    return Estimate(
        value, value * math.hypot(behind.error / behind.value, _pause_error(run, requests)), requests
    )


def _pause_error(run: ServingFigures, requests: int) -> float:
    """A run ends with a request and not with a pause, so a short one seems faster by up to one pause."""
    if not run.end_to_end or not run.duration_s:
        return 0.0
    paused = max(1 - run.end_to_end.mean_s * requests / run.duration_s, 0)
    return paused / (requests - 1) / 3


def _mean(latency: Latency | None, requests: int) -> Estimate | None:
    if latency is None:
        return None
    mean, at_least = latency.mean_s * SECOND, "mean" in latency.at_least
    if latency.p50_s is None or latency.p99_s is None or requests < 2:
        return Estimate(mean, at_least=at_least)
    p50, p99 = latency.p50_s * SECOND, latency.p99_s * SECOND
    # Among few requests p99 is merely the largest, which lies nearer to the middle.
    deviations = NormalDist().inv_cdf(min(0.99, (requests - 0.375) / (requests + 0.25)))
    error = abs(p99 - p50) / deviations / math.sqrt(requests)
    return Estimate(mean, error, requests, (p50, p99), percentiles=(50, 99), at_least=at_least)


def _percentile(latency: Latency | None, name: str, requests: int) -> Estimate | None:
    """Its error is that of a quantile of an exponential tail, fitted to p50 and p99."""
    if latency is None or (seconds := latency.seconds(name)) is None:
        return None
    count, share, error = latency.count or requests, PERCENTILES[name] / 100, None
    if latency.p50_s is not None and latency.p99_s is not None and count > 1:
        scale = abs(latency.p99_s - latency.p50_s) * SECOND / math.log(min(count, 50))
        error = scale * math.sqrt(share / (1 - share) / count)
    too_few = 0 < count < requests_needed(name)
    return Estimate(
        seconds * SECOND, error, max(count, 1), at_least=name in latency.at_least, too_few=too_few
    )
