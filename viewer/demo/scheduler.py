"""The clients, and the engine's choice of what runs in each step."""

from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from viewer.demo.scenario import Scenario
from viewer.model.causes import ExecutionMode, StepKind
from viewer.model.record import MetricsSample, RequestRecord

_METRICS_INTERVAL_NS = 100_000_000
_REPLY_NS = 400_000  # from the engine to the client
_CACHE_TOKENS = 400_000
_ACCEPTANCE = 0.7  # of a drafted token


class Batch(NamedTuple):
    prefill_requests: int
    prefill_tokens: int
    decode_requests: int
    decode_tokens: int
    images: int
    mode: ExecutionMode
    padded_tokens: int

    @property
    def requests(self) -> int:
        return self.prefill_requests + self.decode_requests

    @property
    def tokens(self) -> int:
        return self.prefill_tokens + self.decode_tokens

    @property
    def sampled_rows(self) -> int:
        return self.prefill_requests + self.decode_tokens

    @property
    def kind(self) -> StepKind:
        return StepKind.PREFILL if self.prefill_requests else StepKind.DECODE


@dataclass
class _Request:
    client: int
    sent: int
    arrives: int  # at the engine
    wanted: int
    prefilled: int = 0
    generated: int = 0
    first_token: int | None = None
    last_token: int | None = None


class Scheduler:
    def __init__(self, scenario: Scenario, start: int) -> None:
        self.ended: list[RequestRecord] = []
        self.metrics: list[MetricsSample] = []
        self.planted_pause_ns = 0
        self._scenario = scenario
        self._random = Random(scenario.seed)
        self._waiting: list[_Request] = []
        self._running: list[_Request] = []
        self._scheduled: list[tuple[_Request, int]] = []  # with its prompt tokens in this step
        self._sent = self._prompt_tokens = self._output_tokens = 0
        self._next_sample = start
        for client in range(scenario.batch):
            self._send(client, start)

    @property
    def has_work(self) -> bool:
        return bool(self._waiting or self._running)

    def ready_at(self, now: int) -> int:
        """When there is next something to run."""
        return now if self._running else max(now, min(request.arrives for request in self._waiting))

    def schedule(self, now: int) -> Batch:
        self._sample_metrics(now)
        scenario, budget = self._scenario, self._scenario.max_num_batched_tokens
        width = 1 + scenario.draft_tokens
        arrived = [request for request in self._waiting if request.arrives <= now]
        admissible = arrived[: scenario.max_num_seqs - len(self._running)]
        self._scheduled = []
        # V0 never mixes prefill and decode.
        for request in admissible if scenario.v0 and admissible else [*self._running, *admissible]:
            if budget <= 0:
                break
            chunk = min(scenario.prompt_tokens - request.prefilled, budget)
            budget -= chunk or width
            self._scheduled.append((request, chunk))
            if not request.prefilled:
                self._waiting.remove(request)
                self._running.append(request)
        chunks = [chunk for _request, chunk in self._scheduled if chunk]
        decodes = len(self._scheduled) - len(chunks)
        images = sum(not request.prefilled for request, _chunk in self._scheduled) * scenario.images
        mode, padded = self._dispatch(sum(chunks) + decodes * width, bool(chunks))
        return Batch(len(chunks), sum(chunks), decodes, decodes * width, images, mode, padded)

    def complete(self, now: int) -> None:
        """The scheduled step's tokens have reached the engine."""
        self._sample_metrics(now)
        for request, chunk in self._scheduled:
            request.prefilled += chunk
            self._prompt_tokens += chunk
            if request.prefilled < self._scenario.prompt_tokens:
                continue
            tokens = min(1 if chunk else 1 + self._accepted_drafts(), request.wanted - request.generated)
            request.generated += tokens
            self._output_tokens += tokens
            request.last_token = now + _REPLY_NS
            request.first_token = request.first_token or request.last_token
            if request.generated == request.wanted:
                self._end(request)
                self._send_next(request.client, request.last_token)

    def stop(self, now: int) -> None:
        """Cut short what is still running, and read the metrics a last time."""
        for request in [request for request in self._running if request.generated]:
            self._end(request)
        self._running.clear()
        self._waiting.clear()
        self._next_sample = now + _REPLY_NS
        self._sample_metrics(self._next_sample + 1)

    def _dispatch(self, tokens: int, prefills: bool) -> tuple[ExecutionMode, int]:
        mode = self._scenario.mode
        fitting = [size for size in self._scenario.capture_sizes if size >= tokens]
        if mode is ExecutionMode.EAGER or not fitting or (prefills and mode is ExecutionMode.FULL_GRAPH):
            return ExecutionMode.EAGER, tokens
        return mode, min(fitting)

    def _accepted_drafts(self) -> int:
        accepted = 0
        while accepted < self._scenario.draft_tokens and self._random.random() < _ACCEPTANCE:
            accepted += 1
        return accepted

    def _send_next(self, client: int, now: int) -> None:
        scenario = self._scenario
        planted = scenario.planted_ns("waiting_for_work") * (scenario.steps + 1)
        if self._send(client, now + round(scenario.pause_ms * 1e6) + planted) and client == 0:
            self.planted_pause_ns += planted

    def _send(self, client: int, time: int) -> bool:
        scenario = self._scenario
        if self._sent >= scenario.requests and not scenario.size_mb:
            return False
        self._sent += 1
        wanted = 1 + scenario.steps + client * scenario.stagger
        self._waiting.append(_Request(client, time, time + round(scenario.frontend_ms * 1e6), wanted))
        return True

    def _end(self, request: _Request) -> None:
        self._running.remove(request)
        self.ended.append(
            RequestRecord(
                request.sent, request.first_token, request.last_token, request.prefilled, request.generated
            )
        )

    def _sample_metrics(self, until: int) -> None:
        while (time := self._next_sample) < until:
            self._next_sample += _METRICS_INTERVAL_NS
            self.metrics.append(
                MetricsSample(
                    time,
                    in_flight=len(self._running) + sum(request.sent <= time for request in self._waiting),
                    running=len(self._running),
                    waiting=sum(request.arrives <= time for request in self._waiting),
                    kv_cache_usage=sum(each.prefilled + each.generated for each in self._running)
                    / _CACHE_TOKENS,
                    prompt_tokens=self._prompt_tokens,
                    generation_tokens=self._output_tokens,
                    preemptions=0,
                    prefix_cache_hits=0,
                    prefix_cache_queries=self._prompt_tokens,
                )
            )
