"""Runs the chosen load for a bounded time: to warm up, unprofiled, or under the profiler."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from viewer.model.record import LoadRecord, MetricsSample, RequestRecord, ServingFigures
from viewer.remote.context import Context
from viewer.remote.load.bodies import Bodies
from viewer.remote.load.clock import now_ns
from viewer.remote.load.figures import figures_of_counters, figures_of_requests
from viewer.remote.load.sampler import Sampler
from viewer.remote.load.sender import Requests, Target
from viewer.remote.load.traffic import Command, Traffic
from viewer.remote.options import CaptureOptions, Load, LoadKind
from viewer.remote.server.instance import Instance
from viewer.remote.server.vllm import VllmClient
from viewer.remote.transport.background import TICK_SECONDS
from viewer.support.errors import ViewerError
from viewer.support.i18n import _

WARM_UP_TOKENS = 8
WARM_UP_SECONDS = 300.0  # a first request may compile


@dataclass(frozen=True)
class Measurement:
    start_ns: int
    end_ns: int
    figures: ServingFigures | None
    requests: tuple[RequestRecord, ...]
    metrics: tuple[MetricsSample, ...]
    capped: bool


def load_record(load: Load, count: int | None, delay: float | None = None) -> LoadRecord:
    """Of load that we send."""
    prompt, output = (None, None) if load.kind is LoadKind.BODIES else (load.prompt_tokens, load.max_tokens)
    concurrency = None if load.rate else load.concurrency
    return LoadRecord(load.kind.value, count, concurrency, prompt, output, delay, load.rate)


def proxy_target(behind: Instance, url: str) -> Target:
    proxy = replace(behind.server, url=url, model=behind.server.model or behind.model or "")
    client = VllmClient(proxy, behind.context)
    client.connect(behind.ssh)
    return client, client.model()


def require_answers(traffic: Traffic, subject: str, context: Context) -> None:
    """Load that only fails is no reason to go on burdening a shared server."""
    trouble = traffic.trouble()
    if trouble and all(exchange.error for exchange in traffic.exchanges):
        raise ViewerError(
            subject,
            f"{trouble} {traffic.last_words}".strip(),
            _("Make the load suit the model: its name, its lengths and its kind of input."),
        )
    if trouble:
        context.warn(trouble)


class LoadRunner:
    def __init__(self, options: CaptureOptions, context: Context) -> None:
        self._options = options
        self._load = load = options.load
        self._context = context
        self._bodies = Bodies(load) if load.kind.built_in else None
        self._count = load.requests or (
            self._bodies.default_count if self._bodies and not options.delay else None
        )
        self._targets: list[Target] = []
        self._clients: list[VllmClient] = []
        if load.kind is LoadKind.COMMAND and not load.command.strip():
            raise ViewerError(_("Load"), _("No command was given."), _("Give the command that sends load."))

    @property
    def warms_up(self) -> bool:
        return self._load.warm_up and self._load.kind.built_in

    @property
    def has_baseline(self) -> bool:
        # A command's second run may repeat its prompts, and so be served from the cache.
        if self._load.kind is LoadKind.COMMAND:
            return bool(self._load.baseline)
        return self._load.kind.built_in and self._load.baseline is not False

    def record(self) -> LoadRecord:
        load, delay = self._load, self._options.delay or None
        if not load.kind.built_in:
            return LoadRecord(load.kind.value, delay_s=delay)
        return load_record(load, self._count, delay)

    def aim(self, instances: Sequence[Instance]) -> None:
        """Find each server's model, and where requests are to go."""
        sends_directly = self._load.kind.built_in and not self._load.url
        for instance in instances:
            if instance.client:
                self._clients.append(instance.client)
                try:
                    instance.model = instance.client.model(ask=sends_directly)
                    self._targets.append((instance.client, instance.model))
                except ViewerError:
                    if sends_directly:
                        raise
        if self._load.kind.built_in and self._load.url:
            self._targets = [proxy_target(instances[0], self._load.url)]
        if self._bodies:
            self._bodies.settle(self._targets[0][0].has_route)

    def warm_up(self) -> None:
        assert self._bodies
        count = max(self._load.concurrency, len(self._targets))
        tokens = min(WARM_UP_TOKENS, self._load.max_tokens)
        traffic = Requests(self._targets, self._bodies, count, self._load.concurrency, tokens)
        try:
            traffic.start()
            self._wait(traffic, WARM_UP_SECONDS, _("Warming up"))
        finally:
            traffic.end()
        self._require_answers(traffic)

    def baseline(self) -> ServingFigures | None:
        traffic = self.new_traffic()
        try:
            self.lead_in(traffic)
            measurement = self.measure(traffic, _("Running the load without the profiler"))
        finally:
            traffic.end()
        self._require_answers(traffic)
        return measurement.figures

    def new_traffic(self) -> Traffic:
        if self._bodies:
            load = self._load
            return Requests(self._targets, self._bodies, self._count, load.concurrency, rate=load.rate)
        return Command(self._load.command) if self._load.kind is LoadKind.COMMAND else Traffic()

    def lead_in(self, traffic: Traffic) -> None:
        """With a delay, the load starts this long before it is measured."""
        if not self._options.delay:
            return
        traffic.start()
        self._wait(traffic, self._options.delay, _("Waiting for the load to steady"))
        if traffic.is_done():
            traffic.end()
            cause = traffic.trouble() or _("The load ended before the delay did, so nothing was profiled.")
            raise ViewerError(
                _("Load"),
                f"{cause} {traffic.last_words}".strip(),
                _("Shorten the delay, or send more load."),
            )

    def sample(self, traffic: Traffic) -> Sampler:
        return Sampler(self._clients, traffic.in_flight, self._context.observer)

    def measure(
        self, traffic: Traffic, text: str, must_end: Callable[[], bool] = lambda: False
    ) -> Measurement:
        """Returns when the load ends or at the time cap. The caller ends the traffic."""
        start_ns = now_ns()
        sampler = self.sample(traffic)
        try:
            if not self._options.delay:
                traffic.start()
            capped = self._wait(traffic, self._options.cap_seconds, text, must_end)
            end_ns = now_ns()
            if traffic.exchanges and traffic.is_done():
                end_ns = max(exchange.ended_ns or end_ns for exchange in traffic.exchanges)
            sampler.finish(patience=0.5)
        finally:
            sampler.finish()
        exchanges = [item for item in traffic.exchanges if (item.ended_ns or end_ns) >= start_ns]
        return Measurement(
            start_ns,
            end_ns,
            figures_of_requests(exchanges, start_ns, end_ns)
            if self._bodies
            else figures_of_counters(list(sampler.readings)),
            tuple(replace(item.record(), cut_short=item.ended_ns is None) for item in exchanges),
            tuple(sampler.samples),
            capped,
        )

    def _wait(
        self, traffic: Traffic, seconds: float, text: str, must_end: Callable[[], bool] = lambda: False
    ) -> bool:
        """Returns whether the time ran out."""
        began = time.monotonic()
        while not traffic.is_done() and not must_end():
            elapsed = time.monotonic() - began
            if elapsed >= seconds:
                return True
            self._context.progress.report(text, elapsed / seconds)
            self._context.progress.sleep(TICK_SECONDS / 2)
        return False

    def _require_answers(self, traffic: Traffic) -> None:
        require_answers(traffic, self._targets[0][0].url if self._bodies else _("Load"), self._context)
