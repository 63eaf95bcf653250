"""Percentiles in which requests that failed or never finished still count."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from viewer.model.record import CaptureRecord, Latency, RequestRecord
from viewer.support.units import SECOND

PERCENTILES = {"p50": 50, "p90": 90, "p95": 95, "p99": 99}
STATISTICS = ("mean", *PERCENTILES)


def requests_needed(statistic: str) -> int:
    """With fewer, no request lies beyond the percentile."""
    return round(100 / (100 - PERCENTILES.get(statistic, 0)))


def latency_of(
    measured_ns: Sequence[float], unfinished_ns: Sequence[float] = (), failed_ns: Sequence[float] = ()
) -> Latency | None:
    """An unfinished request counts with the time that it had waited, and a failed one as the slowest."""
    if not len(measured_ns) and not len(unfinished_ns):
        return None
    slowest = max(*measured_ns, *unfinished_ns, *failed_ns, 0)
    unknown = len(unfinished_ns) + len(failed_ns)
    least = np.array([*measured_ns, *unfinished_ns, *[slowest] * len(failed_ns)]) / SECOND
    most = np.array([*measured_ns, *[2 * slowest + SECOND] * unknown]) / SECOND
    low, high = (_statistics(seconds) for seconds in (least, most))
    return Latency(
        mean_s=low["mean"],
        p50_s=low["p50"],
        p90_s=low["p90"],
        p95_s=low["p95"],
        p99_s=low["p99"],
        count=len(least),
        at_least=[name for name in STATISTICS if high[name] > low[name]],
        too_few=[name for name in PERCENTILES if len(least) < requests_needed(name)],
    )


def request_latencies(
    requests: Sequence[RequestRecord], start_ns: int, end_ns: int
) -> tuple[Latency | None, Latency | None]:
    """Time to first token and end to end, of the requests sent between the two times.

    One sent earlier also waited for the profiler to start. So only its wait from `start_ns` on counts, as a
    lower bound, and only if it got no first token or waited longer for it than any other.
    """
    first_token: dict[str, list[int]] = {"ok": [], "unfinished": [], "failed": []}
    end_to_end: dict[str, list[int]] = {"ok": [], "unfinished": [], "failed": []}
    for request in requests:
        outcome, sent = request.outcome, request.sent_ns
        ended = request.ended_ns or end_ns
        waited = max((min(ended, end_ns) if outcome == "unfinished" else ended) - max(sent, start_ns), 0)
        if sent >= start_ns:
            end_to_end[outcome].append(waited)
        if request.first_token_ns is None and outcome != "ok":
            first_token[outcome].append(waited)
        elif request.first_token_ns is not None and sent >= start_ns:
            first_token["ok"].append(request.first_token_ns - sent)
    longest = max(first_token["ok"], default=0)
    earlier = (r.first_token_ns - start_ns for r in requests if r.first_token_ns and r.sent_ns < start_ns)
    first_token["unfinished"] += [wait for wait in earlier if wait > longest]
    in_one_piece = end_to_end["ok"] and not any(request.first_token_ns for request in requests)
    return None if in_one_piece else latency_of(*first_token.values()), latency_of(*end_to_end.values())


def recounted(record: CaptureRecord) -> CaptureRecord:
    """Early records hold their unfinished and failed requests, but left them out of the figures."""
    figures, start_ns = record.profiled, record.profile_started_ns
    outcomes = [request.outcome for request in record.requests]
    if not figures or figures.unfinished_count is not None or set(outcomes) <= {"ok"}:
        return record
    if figures.source != "load":  # the figures are not those of these requests
        return record
    start_ns = start_ns or min(request.sent_ns for request in record.requests)
    last_ns = max(request.ended_ns or request.sent_ns for request in record.requests)
    end_ns = start_ns + round(figures.duration_s * SECOND) if figures.duration_s else last_ns
    first_token, end_to_end = request_latencies(record.requests, start_ns, end_ns)
    figures = replace(
        figures,
        time_to_first_token=first_token,
        end_to_end=end_to_end,
        unfinished_count=outcomes.count("unfinished"),
    )
    return replace(record, profiled=figures)


def _statistics(seconds: np.ndarray) -> dict[str, float]:
    values = [seconds.mean(), *np.percentile(seconds, list(PERCENTILES.values()))]
    return dict(zip(STATISTICS, map(float, values), strict=True))
