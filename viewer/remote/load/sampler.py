"""Reads /metrics while load runs."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from dataclasses import replace

from viewer.model.record import MetricsSample
from viewer.remote.load.clock import now_ns
from viewer.remote.observer import Observer
from viewer.remote.server.metrics import Reading
from viewer.remote.server.vllm import VllmClient
from viewer.remote.transport.background import in_background

_INTERVAL_SECONDS = 0.5
_SAMPLED = (
    "running",
    "waiting",
    "kv_cache_usage",
    "prompt_tokens",
    "generation_tokens",
    "preemptions",
    "prefix_cache_hits",
    "prefix_cache_queries",
    "spec_drafts",
    "spec_draft_tokens",
    "spec_accepted_tokens",
)


class Sampler:
    """Starts at once. Several servers are summed, as the requests in flight are."""

    def __init__(
        self,
        clients: Sequence[VllmClient],
        in_flight: Callable[[], int | None],
        observer: Observer,
        intervals: tuple[float, float] = (_INTERVAL_SECONDS, _INTERVAL_SECONDS),
    ) -> None:
        """The time between readings grows from the first of `intervals` to the second."""
        self.samples: list[MetricsSample] = []
        self.readings: list[tuple[int, Reading]] = []
        self._clients = clients
        self._in_flight = in_flight
        self._observer = observer
        self._ending = threading.Event()
        self._has_read = threading.Event()
        self._interval, self._longest_interval = intervals
        self._running = in_background(self._run)

    def await_first(self, patience: float) -> None:
        self._has_read.wait(patience)

    def finish(self, patience: float = 0.0) -> None:
        """End after one more reading, waiting for it at most `patience` seconds."""
        self._ending.set()
        wait([self._running], patience)

    def _run(self) -> None:
        self._sample()
        self._has_read.set()
        while not self._ending.wait(self._interval):
            self._sample()
            self._interval = min(self._interval * 1.3, self._longest_interval)
        self._sample()

    def _sample(self) -> None:
        before, began = self._in_flight(), now_ns()
        readings = [client.metrics() for client in self._clients]
        after, now = self._in_flight(), (began + now_ns()) // 2
        figures = {
            name: sum(reading.figures[name] for reading in readings)
            / (len(readings) if name == "kv_cache_usage" else 1)
            for name in _SAMPLED
            if readings and all(name in reading.figures for reading in readings)
        }
        # The lower count: a request that opened or closed meanwhile must not look stuck in the frontend.
        in_flight = None if before is None or after is None else min(before, after)
        if len(readings) == 1 and figures:
            self.readings.append((now, readings[0]))
        engines = [
            replace(engine, engine=f"{number}:{engine.engine}") if number > 1 else engine
            for number, reading in enumerate(readings, 1)
            for engine in reading.engines
        ]
        if figures or in_flight is not None:
            self.samples.append(MetricsSample(now, in_flight, engines=engines, **figures))
            self._observer.on_metrics(self.samples[-1])
