"""Whether requests had to queue at a level, and how many the server took at once meanwhile."""

from statistics import median

import numpy as np

from viewer.model.record import MetricsSample
from viewer.model.sweep import Level
from viewer.support.units import SECOND

_STEADY_SHARE = 0.6
_GROWING_BACKLOG = 0.1  # seconds of latency gained in each second


def busy_samples(level: Level) -> list[MetricsSample]:
    """The readings under the level's full load, without those of its first and last moments."""
    loaded = [sample for sample in level.metrics if sample.in_flight and sample.running is not None]
    usual = median(sample.in_flight or 0 for sample in loaded) if loaded else 0
    return [sample for sample in loaded if (sample.in_flight or 0) >= usual]


def queued_samples(level: Level) -> list[MetricsSample]:
    return [sample for sample in level.metrics if sample.in_flight and sample.waiting and sample.running]


def has_standing_queue(level: Level) -> bool:
    busy = busy_samples(level)
    return bool(busy) and 2 * sum(bool(sample.waiting) for sample in busy) >= len(busy)


def running_limit(level: Level) -> int | None:
    """The number of running requests that the engine never passed while others waited, if there is one."""
    running = [sample.running or 0 for sample in queued_samples(level)]
    peak = level.engine.running_peak or 0
    # A finished request is replaced only at the next step, so a large batch is seldom quite full.
    at_peak = sum(count >= 0.95 * peak for count in running)
    return round(peak) if running and at_peak >= _STEADY_SHARE * len(running) else None


def streaming_limit(level: Level) -> int | None:
    """The same as the client saw it: for most of the time this many got tokens, and the others none."""
    times = [
        (r.sent_ns, r.first_token_ns, r.ended_ns) for r in level.requests if r.first_token_ns and r.ended_ns
    ]
    if not times:
        return None
    moments = np.array(times, np.int64).T.ravel()
    order = np.argsort(moments, kind="stable")
    waiting, streaming = (
        np.repeat(change, len(times))[order].cumsum()[:-1] for change in ([1, -1, 0], [0, 1, -1])
    )
    lengths = np.diff(moments[order])
    held = np.bincount(streaming.clip(0), lengths * (waiting > 0))
    count = int(held.argmax())
    beyond = lengths[streaming > count].sum()
    is_limit = held[count] >= 0.4 * lengths.sum() and beyond <= 0.1 * lengths.sum()
    return count if count and is_limit else None


def slots(level: Level) -> int | None:
    """How many requests the server takes at once, if this level shows it."""
    if has_standing_queue(level):
        return running_limit(level)
    # A brief level has few readings, and they may have missed its queue.
    return streaming_limit(level) if queued_samples(level) or not busy_samples(level) else None


def mean_open(level: Level) -> float | None:
    """How many requests were really open while more were being sent. None if that was too brief to tell."""
    times = np.array([(r.sent_ns, r.ended_ns or r.sent_ns) for r in level.requests], np.int64).reshape(-1, 2)
    if len(times) <= level.load or (window := int(np.ptp(times[:, 0]))) < SECOND:
        return None
    return float(np.diff(times.clip(max=times[:, 0].max())).sum() / window)


def falls_behind(level: Level) -> bool:
    """Requests arrived faster than they were answered, so latency would grow for as long as the run."""
    times = [(r.sent_ns, r.ttft_ns or r.end_to_end_ns or 0) for r in level.requests]
    third = len(times) // 3
    if not level.rate or third < 2:
        return False
    since_first = np.array(times, np.int64) - (times[0][0], 0)
    elapsed, grown = np.median(since_first[-third:], axis=0) - np.median(since_first[:third], axis=0)
    return bool(grown > _GROWING_BACKLOG * elapsed)
