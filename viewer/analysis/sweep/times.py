"""Where the time of a level's mean request went."""

from dataclasses import dataclass

from viewer.analysis.sweep import queues
from viewer.model.record import Latency
from viewer.model.sweep import Level

BUSY_CORE = 0.85


@dataclass(frozen=True)
class Times:
    """Where the mean request's time went, in seconds. The first three make up its time to first token."""

    outside: float = 0.0  # of the engine
    queue: float = 0.0
    prefill: float = 0.0
    decode: float = 0.0
    interrupted: float = 0.0  # the part of decoding beyond its usual pace


def mean_of(latency: Latency | None) -> float:
    return latency.mean_s if latency else 0.0


def times_of(level: Level) -> Times:
    serving, engine = level.serving, level.engine
    whole = mean_of(serving.end_to_end)
    first, pace = mean_of(serving.time_to_first_token) or whole, mean_of(serving.time_per_token)
    decoding = whole - first
    usual = decoding * min((level.typical_gap_s or pace) / pace, 1) if pace else decoding
    if engine.queue_s is not None and engine.prefill_s is not None:
        queue, outside = engine.queue_s, first - engine.queue_s - engine.prefill_s
    elif busy := queues.busy_samples(level):  # by Little's law, from the gauges
        sent = sum(sample.in_flight or 0 for sample in busy)
        queue = whole * sum(sample.waiting or 0 for sample in busy) / sent
        outside = whole * (1 - sum(sample.running or 0 for sample in busy) / sent) - queue
    else:
        queue = outside = 0.0
    # The engine takes in new requests only between steps, so a step or two of waiting is its doing.
    if (engine.frontend_cpu_share or 0) < BUSY_CORE and outside < 2 * max(engine.prefill_s or 0, pace):
        outside = 0.0
    return Times(outside, queue, max(first - queue - outside, 0), usual, decoding - usual)
