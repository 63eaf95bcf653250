"""Serving figures for one stretch of time, from our own requests or else from the server's counters."""

from collections.abc import Sequence

from viewer.model.latency import latency_of, request_latencies
from viewer.model.record import Latency, ServingFigures
from viewer.remote.load.exchange import Exchange
from viewer.remote.server.metrics import Reading
from viewer.support.units import SECOND


def figures_of_requests(exchanges: Sequence[Exchange], start_ns: int, end_ns: int) -> ServingFigures:
    """Only what happened between the two times counts, since steady load runs on either side of a profile."""
    exchanges = [
        item for item in exchanges if item.sent_ns <= end_ns and (item.ended_ns or end_ns) >= start_ns
    ]
    records = [item.record() for item in exchanges]
    outcomes = [record.outcome for record in records]
    first_token, end_to_end = request_latencies(records, start_ns, end_ns)
    prefilled = [item for item in exchanges if item.arrivals and start_ns <= item.arrivals[0][0] <= end_ns]
    outputs, paces = [], []
    for exchange in exchanges:
        tokens, pace = _output_between(exchange, start_ns, end_ns)
        outputs.append(tokens)
        paces += [pace] if pace else []
    # Answers that come in one piece, such as embeddings, have nothing but their counts.
    whole = [item for item in exchanges if item.complete and not item.arrivals]
    output_tokens = _total(outputs + [item.output_tokens or None for item in whole])
    duration = (end_ns - start_ns) / SECOND
    return ServingFigures(
        duration_s=duration,
        request_count=len(exchanges),
        failed_count=sum(bool(item.error) for item in exchanges),
        prompt_tokens=_total([item.prompt_tokens for item in prefilled + whole]),
        output_tokens=output_tokens,
        tokens_per_second=output_tokens / duration if output_tokens is not None and duration else None,
        time_to_first_token=first_token,
        time_per_token=latency_of(paces),
        end_to_end=end_to_end,
        unfinished_count=outcomes.count("unfinished"),
        requests_per_second=outcomes.count("ok") / duration if duration else None,
    )


def figures_of_counters(readings: Sequence[tuple[int, Reading]]) -> ServingFigures | None:
    """Means only: the server's histogram buckets are too coarse for percentiles."""
    if len(readings) < 2:
        return None
    (start_ns, first), (end_ns, last) = readings[0], readings[-1]
    grown = {name: last.figures[name] - first.figures[name] for name in first.figures.keys() & last.figures}
    if end_ns <= start_ns or grown.get("generation_tokens", -1) < 0:
        return None

    def count(name: str) -> int | None:
        return round(grown[name]) if name in grown else None

    def mean(name: str) -> Latency | None:
        events = grown.get(f"{name}_count")
        return Latency(grown[f"{name}_sum"] / events) if events and f"{name}_sum" in grown else None

    duration = (end_ns - start_ns) / SECOND
    return ServingFigures(
        source="metrics",
        duration_s=duration,
        request_count=count("finished"),
        prompt_tokens=count("prompt_tokens"),
        output_tokens=count("generation_tokens"),
        tokens_per_second=grown["generation_tokens"] / duration,
        time_to_first_token=mean("time_to_first_token"),
        time_per_token=mean("time_per_token"),
        end_to_end=mean("end_to_end"),
        requests_per_second=grown["finished"] / duration if "finished" in grown else None,
    )


def profiler_overhead(profiled: ServingFigures | None, unprofiled: ServingFigures | None) -> float | None:
    if profiled and unprofiled and profiled.time_per_token and unprofiled.time_per_token:
        plain = unprofiled.time_per_token.mean_s
        return profiled.time_per_token.mean_s / plain - 1 if plain else None
    return None


def _output_between(exchange: Exchange, start_ns: int, end_ns: int) -> tuple[int | None, float | None]:
    """Tokens, and nanoseconds a token after the first."""
    arrivals = list(exchange.arrivals)
    inside = [arrival for arrival in arrivals if start_ns <= arrival[0] <= end_ns]
    if not inside:
        return 0, None
    (first_ns, first), (last_ns, last) = inside[0], inside[-1]
    before = next((count for time_ns, count in reversed(arrivals) if time_ns < start_ns), 0)
    if first is None or last is None or before is None:
        # Only the final count is known, which serves only a request that lies wholly inside.
        if len(inside) < len(arrivals) or not exchange.complete or exchange.output_tokens is None:
            return None, None
        before, first, last = 0, 1, exchange.output_tokens
    return last - before, (last_ns - first_ns) / (last - first) if last > first else None


def _total(counts: list[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))
