"""Runs one level of a sweep, and watches the server meanwhile."""

import math
import time
from dataclasses import replace

import numpy as np

from viewer.analysis.sweep.wording import load_text
from viewer.model.sweep import EngineFigures, Interruption, Level
from viewer.remote.context import Context
from viewer.remote.load.bodies import Bodies
from viewer.remote.load.clock import now_ns
from viewer.remote.load.figures import figures_of_requests
from viewer.remote.load.runner import WARM_UP_SECONDS, WARM_UP_TOKENS, require_answers
from viewer.remote.load.sampler import Sampler
from viewer.remote.load.sender import MOST_OPEN, Requests, Target
from viewer.remote.server.metrics import Reading
from viewer.remote.server.vllm import VllmClient
from viewer.remote.sweep.options import LEVEL_SECONDS, SweepOptions
from viewer.remote.transport.background import TICK_SECONDS, in_background, result_of
from viewer.support.i18n import _
from viewer.support.units import SECOND

_LEAST_PATIENCE, _FIRST_PATIENCE = 20.0, 60.0
_TOO_MANY_FAILED = 0.1
# A reading of /metrics costs the API server some 17 ms (vLLM 0.32), so a level takes only the few it needs.
_SHORTEST_INTERVAL, _LONGEST_INTERVAL = 0.03, 2.0
_READING_SECONDS = 2.0


class LevelRunner:
    def __init__(
        self, options: SweepOptions, server: VllmClient, target: Target, bodies: Bodies, context: Context
    ) -> None:
        """`server` gives the metrics. Requests go to `target`, which may be a proxy before it."""
        self._options = options
        self._server = server
        self._targets = [target]
        self._bodies = bodies
        self._context = context
        self._slowest_s: float | None = None
        self._quickest_s = 0.0  # of the last run's requests
        readings = [self._read() for _reading in range(3)]
        self._started = readings[0].server_started
        self._is_one_server = len({reading.server_started for reading in readings} - {None}) <= 1
        if not self._is_one_server:
            context.warn(_("Several servers answer at this URL, so its /metrics are not used."))
        elif others := max(reading.figures.get("running", 0) for reading in readings):
            text = _("The server is running {count:g} requests of other people. They affect every figure.")
            context.warn(text.format(count=others))

    def warm_up(self) -> None:
        """A first request may compile for minutes, and shows whether the load suits the model at all."""
        traffic = Requests(self._targets, self._bodies, 1, 1, self._warm_up_tokens)
        try:
            traffic.start()
            self._watch(traffic, _("Warming up"), 1, self._options.patience or WARM_UP_SECONDS)
        finally:
            traffic.end()
        require_answers(traffic, self._targets[0][0].url, self._context)

    def run(self, load: float) -> Level:
        options, title = self._options, load_text(load, self._options.by_rate)
        level = Level(rate=load) if options.by_rate else Level(concurrency=int(load))
        if options.load.warm_up:  # each batch size may have kernels or a graph of its own
            clients = math.ceil(load)
            short = Requests(
                self._targets, self._bodies, clients, clients, self._warm_up_tokens, gives_up=True
            )
            warming = self._measure(level, short, _("Warming up {level}").format(level=title), clients)
            if warming.interruption:
                return warming
        self._bodies.forget_prefixes()
        count = options.requests_at(load)
        traffic = Requests(self._targets, self._bodies, count, int(load), rate=level.rate, gives_up=True)
        enough = None if options.load.requests or level.rate else max(2 * int(load), 4)
        level = self._measure(level, traffic, _("Running {level}").format(level=title), count, enough)
        if traffic.overflowed:
            text = _("At {level}, {count} requests were open, so no more were sent.")
            self._context.warn(text.format(level=title, count=MOST_OPEN))
        longest = max((request.end_to_end_ns or 0 for request in level.requests), default=0) / SECOND
        self._slowest_s = max(self._slowest_s or 0, longest)
        return level

    @property
    def _warm_up_tokens(self) -> int:
        return min(WARM_UP_TOKENS, self._options.load.max_tokens)

    @property
    def _patience(self) -> float:
        usual = _FIRST_PATIENCE if self._slowest_s is None else max(_LEAST_PATIENCE, 5 * self._slowest_s)
        return self._options.patience or usual

    def _read(self) -> Reading:
        return result_of(in_background(self._server.metrics), self._context.progress)

    def _measure(
        self, level: Level, traffic: Requests, text: str, count: int, enough: int | None = None
    ) -> Level:
        servers = [self._server] if self._is_one_server else []
        interval = min(max(self._quickest_s / 2, _SHORTEST_INTERVAL), _LONGEST_INTERVAL)
        sampler = Sampler(servers, traffic.in_flight, self._context.observer, (interval, _LONGEST_INTERVAL))
        try:
            sampler.await_first(_READING_SECONDS)
            began_ns, cpu_began = now_ns(), time.process_time()
            traffic.start()
            hung = self._watch(traffic, text, count, self._patience, enough)
            busy = (time.process_time() - cpu_began) * SECOND / max(now_ns() - began_ns, SECOND / 2)
            traffic.end()
            sampler.finish(_READING_SECONDS)
        finally:
            traffic.end()
            sampler.finish()
        exchanges, readings = traffic.exchanges, list(sampler.readings)
        serving = figures_of_requests(
            exchanges, exchanges[0].sent_ns, max(exchange.ended_ns or 0 for exchange in exchanges)
        )
        self._quickest_s = min((item.ended_ns or 0) - item.sent_ns for item in exchanges) / SECOND
        interruption = None
        if self._has_restarted(readings):
            interruption, readings = Interruption.RESTARTED, []
        elif hung:
            interruption = Interruption.HUNG
        elif traffic.gave_up or (serving.failed_count or 0) >= _TOO_MANY_FAILED * len(exchanges):
            interruption = Interruption.ERRORS
        return replace(
            level,
            serving=serving,
            engine=_engine_figures(readings, began_ns),
            typical_gap_s=_typical_gap_s(traffic),
            client_cpu_share=busy,
            interruption=interruption,
            requests=tuple(exchange.record() for exchange in exchanges),
            metrics=tuple(sampler.samples),
        )

    def _watch(
        self, traffic: Requests, text: str, count: int, patience: float, enough: int | None = None
    ) -> bool:
        """Returns whether the server fell silent. With `enough` sent, no more follow once time is up."""
        began = time.monotonic()
        while not traffic.is_done():
            sent, elapsed = len(traffic.exchanges), time.monotonic() - began
            if (news_ns := traffic.last_news_ns()) and now_ns() - news_ns > patience * SECOND:
                return True
            if enough and sent >= enough and elapsed > LEVEL_SECONDS:
                traffic.stop_sending()
            answered = sent - traffic.in_flight()
            by_time = min(elapsed / LEVEL_SECONDS, answered / enough, 0.95) if enough else 0
            self._context.progress.report(text, max(answered / count, by_time))
            self._context.progress.sleep(TICK_SECONDS)
        return False

    def _has_restarted(self, readings: list[tuple[int, Reading]]) -> bool:
        tokens = [reading.figures.get("generation_tokens", 0) for _time, reading in readings]
        starts = [reading.server_started for _time, reading in readings if reading.server_started]
        # The start is worked out from the boot time, which moves a little as the clock is set.
        is_new = any(abs(start - (self._started or start)) > 1 for start in starts)
        return is_new or tokens != sorted(tokens)


def _engine_figures(readings: list[tuple[int, Reading]], began_ns: int) -> EngineFigures:
    if len(readings) < 2:
        return EngineFigures()
    (first_ns, first), (last_ns, last) = readings[0], readings[-1]
    grown = {name: last.figures[name] - first.figures[name] for name in first.figures.keys() & last.figures}
    during = [(time_ns, reading.figures) for time_ns, reading in readings[:-1] if time_ns > began_ns]

    def peak(name: str) -> float | None:
        return max((figures[name] for _time, figures in during if name in figures), default=None)

    def ratio(part: str, whole: str) -> float | None:
        return grown[part] / grown[whole] if grown.get(whole) and part in grown else None

    waiting = [figures.get("waiting", 0) for _time, figures in during]
    # Readings come closer together at first, so each counts for the time since the one before.
    weights = np.diff([began_ns, *(time_ns for time_ns, _figures in during)])
    cpu_s = None if first.frontend_cpu_s is None else (last.frontend_cpu_s or 0) - first.frontend_cpu_s
    return EngineFigures(
        running_peak=peak("running"),
        waiting_mean=None if peak("waiting") is None else float(np.average(waiting, weights=weights)),
        waiting_peak=peak("waiting"),
        kv_cache_peak=peak("kv_cache_usage"),
        preemptions=round(grown["preemptions"]) if "preemptions" in grown else None,
        queue_s=ratio("queue_sum", "queue_count"),
        prefill_s=ratio("prefill_sum", "prefill_count"),
        prefix_cache_hit_share=ratio("prefix_cache_hits", "prefix_cache_queries"),
        frontend_cpu_share=None if cpu_s is None else cpu_s * SECOND / (last_ns - first_ns),
    )


def _typical_gap_s(traffic: Requests) -> float | None:
    """A chunk may hold several tokens, so the median gap between chunks is shared out among them."""
    streams = [exchange for exchange in traffic.exchanges if len(exchange.arrivals) > 1]
    if not streams:
        return None
    gaps = np.concatenate([np.diff([time_ns for time_ns, _count in item.arrivals]) for item in streams])
    tokens = sum(max(item.output_tokens or 0, len(item.arrivals)) - 1 for item in streams)
    return float(np.median(gaps)) * len(gaps) / tokens / SECOND
