"""The requests that we send ourselves. One thread runs them all, on an event loop."""

import asyncio
import itertools
import random
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress

from viewer.remote.load.bodies import Bodies
from viewer.remote.load.channel import Channel, Content, encoded
from viewer.remote.load.exchange import Exchange
from viewer.remote.load.traffic import Traffic
from viewer.remote.server.vllm import VllmClient
from viewer.remote.transport.background import in_background
from viewer.support.i18n import _

Target = tuple[VllmClient, str]  # with its model's name

MOST_OPEN = 2048
_TOO_MANY_FAILURES, _RECENT = 3, 20
_POLL_SECONDS = 0.02
_HANG_UP_SECONDS = 2.0


class Requests(Traffic):
    """Clients that each send their next request when the last is answered; or, with a `rate`, arrivals."""

    def __init__(
        self,
        targets: Sequence[Target],
        bodies: Bodies,
        count: int | None,
        concurrency: int,
        max_tokens: int | None = None,
        *,
        rate: float | None = None,
        gives_up: bool = False,
    ) -> None:
        """Without a `count`, they go on until ended. `max_tokens` shortens every request.

        With `gives_up`, and always without a `count`, no more are sent once several have failed.
        """
        super().__init__()
        self.gave_up = False
        self.overflowed = False  # so many were open that no more could be sent
        self._targets = targets
        self._bodies = bodies
        self._count = count
        self._numbers = itertools.islice(itertools.count(), count)
        self._concurrency = concurrency
        self._max_tokens = max_tokens
        self._rate = rate
        self._gives_up = gives_up or count is None
        self._recent_failures: deque[bool] = deque(maxlen=_RECENT)
        self._running: Future[None] | None = None
        self._channels: list[Channel] = []
        self._open: set[Exchange] = set()
        self._last_ended_ns = 0
        self._lock = threading.Lock()
        self._turn = asyncio.Lock()
        self._closed = threading.Event()  # to new requests
        self._ended = False

    def start(self) -> None:
        allow_sockets(MOST_OPEN if self._rate else self._concurrency)
        self._running = in_background(lambda: asyncio.run(self._run()))

    def stop_sending(self) -> None:
        """Those that are open may finish."""
        self._closed.set()

    def end(self) -> None:
        """vLLM aborts a request whose client has gone."""
        with self._lock:
            self._closed.set()
            for exchange in self._open:
                exchange.cut()
            self._ended = True
        if self._running:
            wait([self._running], _HANG_UP_SECONDS)

    def is_done(self) -> bool:
        return self._running is None or (self._running.done() and self._running.result() is None)

    def in_flight(self) -> int:
        return len(self._open)

    def last_news_ns(self) -> int | None:
        """When an open request last got output or, if all still wait, when one was last answered."""
        with self._lock:
            if not self._open:
                return None
            heard = [exchange.arrivals[-1][0] for exchange in self._open if exchange.arrivals]
            return max(min(exchange.sent_ns for exchange in self._open), self._last_ended_ns, *heard)

    def trouble(self) -> str | None:
        errors = [exchange.error for exchange in self.exchanges if exchange.error]
        if not errors:
            return None
        return _("{failed} of {count} requests failed. The first error: {error}").format(
            failed=len(errors), count=len(self.exchanges), error=errors[0]
        )

    async def _run(self) -> None:
        self._channels = [Channel(client.way) for client, _model in self._targets]
        sending = asyncio.create_task(self._send_all())
        try:
            while not (sending.done() or self._ended):
                await asyncio.wait([sending], timeout=_POLL_SECONDS)
            sending.cancel()
            with suppress(asyncio.CancelledError):
                await sending
        finally:
            for channel in self._channels:
                await channel.close()

    async def _send_all(self) -> None:
        async with asyncio.TaskGroup() as group:
            if self._rate:
                await self._arrive(self._rate, group)
            else:
                for _client in range(self._concurrency):
                    group.create_task(self._send_in_turn())

    async def _send_in_turn(self) -> None:
        for number in self._numbers:
            if self._closed.is_set():
                return
            await self._send(number)

    async def _arrive(self, rate: float, group: asyncio.TaskGroup) -> None:
        began = time.monotonic()
        for number, due in enumerate(_arrival_times(rate, self._count)):
            await asyncio.sleep(began + due - time.monotonic())
            self.overflowed = self.in_flight() >= MOST_OPEN
            if self.overflowed or self._closed.is_set():
                return
            group.create_task(self._send(number))

    def _content(self, number: int, model: str) -> tuple[str, Content]:
        route, body = self._bodies.make(number, model, self._max_tokens)
        return route, encoded(body)

    async def _send(self, number: int) -> None:
        place = number % len(self._targets)
        model = self._targets[place][1]
        if self._bodies.has_media:  # making them would hold up every other stream
            route, content = await asyncio.to_thread(self._content, number, model)
        else:
            route, content = self._content(number, model)
        # Many answers end at one step. Their successors go one by one, so that tokens are timed between.
        async with self._turn:
            await asyncio.sleep(0)
        with self._lock:
            if self._closed.is_set():
                return
            exchange = Exchange()
            self.exchanges.append(exchange)
            self._open.add(exchange)
        try:
            await exchange.run(self._channels[place], route, content)
        finally:
            self._note_end(exchange)

    def _note_end(self, exchange: Exchange) -> None:
        with self._lock:
            self._open.discard(exchange)
            self._last_ended_ns = exchange.ended_ns or 0
            self._recent_failures.append(bool(exchange.error))
            if self._gives_up and sum(self._recent_failures) >= _TOO_MANY_FAILURES:
                self.gave_up = True
                self._closed.set()


def _arrival_times(rate: float, count: int | None) -> Iterable[float]:
    """A Poisson process, in seconds. It is the same at each run, and a `count` has exactly the rate."""
    draw = random.Random(0).expovariate
    times = itertools.accumulate((draw(rate) for _gap in itertools.count()), initial=0.0)
    if count is None:
        return times
    drawn = list(itertools.islice(times, count))
    return [moment * (count - 1) / rate / (drawn[-1] or 1) for moment in drawn]


def allow_sockets(count: int) -> None:
    """macOS lets a program open only 256 files, unless it asks for more."""
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= allowed < (wanted := 2 * count + 256):
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted if most < 0 else min(wanted, most), most))
