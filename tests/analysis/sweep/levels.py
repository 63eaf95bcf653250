"""Levels of a sweep whose figures can be worked out on paper."""

from dataclasses import replace

from viewer.model.latency import latency_of
from viewer.model.record import MetricsSample, RequestRecord, ServerRecord, ServingFigures
from viewer.model.sweep import EngineFigures, Level, Sweep
from viewer.support.units import MS, SECOND

TOKENS = 11


def level(concurrency, slots=10**6, *, ttft_ms=10, token_ms=10, gauges=True, kv=0.001, prompt=10, **engine):
    """Clients in turn on a server with so many slots. Four rounds of requests, each of eleven tokens."""
    running = min(concurrency, slots)
    service = round((ttft_ms + (TOKENS - 1) * token_ms) * MS)
    count = 4 * concurrency * running if slots < concurrency <= 32 else 4 * concurrency
    ends = [(number // running + 1) * service for number in range(count)]
    requests = tuple(
        RequestRecord(
            SECOND + (ends[number - concurrency] if number >= concurrency else 0),
            SECOND + end - service + round(ttft_ms * MS),
            SECOND + end,
            prompt,
            TOKENS,
        )
        for number, end in enumerate(ends)
    )
    sample = MetricsSample(0, concurrency, running, concurrency - running, kv * running)
    figures = EngineFigures(running, sample.waiting, sample.waiting, kv * running, 0)
    return Level(
        concurrency=concurrency,
        serving=ServingFigures(
            duration_s=ends[-1] / SECOND,
            request_count=count,
            failed_count=0,
            unfinished_count=0,
            prompt_tokens=prompt * count,
            output_tokens=TOKENS * count,
            tokens_per_second=TOKENS * running * SECOND / service,
            requests_per_second=running * SECOND / service,
            time_to_first_token=latency_of([request.ttft_ns for request in requests]),
            time_per_token=latency_of([request.time_per_token_ns for request in requests]),
            end_to_end=latency_of([request.end_to_end_ns for request in requests]),
        ),
        engine=replace(figures, **engine) if gauges else EngineFigures(),
        typical_gap_s=token_ms / 1000,
        client_cpu_share=0.05,
        requests=requests,
        metrics=(sample,) * 5 if gauges else (),
    )


def sweep_of(*levels, slo=(), flags=None):
    return Sweep(server=ServerRecord("http://host:8000", flags=flags), slo=slo, levels=levels, finished=True)
