"""What keeps the server busy during a profile: our requests, the user's command, or other people."""

import itertools
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial

from viewer.remote.load.bodies import Bodies
from viewer.remote.load.exchange import Exchange
from viewer.remote.server.vllm import VllmClient
from viewer.remote.transport.background import in_background
from viewer.remote.transport.pipes import APART, decoded
from viewer.support.i18n import _

Target = tuple[VllmClient, str]  # with its model's name

MOST_OPEN = 2048
_TOO_MANY_FAILURES, _RECENT = 3, 20


class Traffic:
    """Other people's, which we only watch. Each kind runs once."""

    def __init__(self) -> None:
        self.exchanges: list[Exchange] = []
        self.last_words = ""  # of a command that failed

    def start(self) -> None:
        pass

    def end(self) -> None:
        """Cut whatever is still running."""

    def is_done(self) -> bool:
        return False

    def in_flight(self) -> int | None:
        return None

    def trouble(self) -> str | None:
        return None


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
        self._clients: list[Future[None]] = []
        self._open: set[Exchange] = set()
        self._last_ended_ns = 0
        self._lock = threading.Lock()
        self._closed = threading.Event()  # to new requests

    def start(self) -> None:
        allow_sockets(MOST_OPEN if self._rate else self._concurrency)
        if self._rate:
            self._clients = [in_background(self._arrive)]
        else:
            self._clients = [in_background(self._send_in_turn) for _client in range(self._concurrency)]

    def stop_sending(self) -> None:
        """Those that are open may finish."""
        self._closed.set()

    def end(self) -> None:
        with self._lock:
            self._closed.set()
            for exchange in self._open:
                exchange.cut()

    def is_done(self) -> bool:
        return all(client.done() and client.result() is None for client in self._clients)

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

    def _send_in_turn(self) -> None:
        for number in self._numbers:
            if self._closed.is_set():
                return
            self._send(number)

    def _arrive(self) -> None:
        assert self._rate
        began, sending = time.monotonic(), []
        for number, due in enumerate(_arrival_times(self._rate, self._count)):
            if self._closed.wait(max(began + due - time.monotonic(), 0)):
                break
            if self.in_flight() >= MOST_OPEN:
                self.overflowed = True
                break
            sending.append(in_background(partial(self._send, number)))
        for request in sending:
            request.result()

    def _send(self, number: int) -> None:
        client, model = self._targets[number % len(self._targets)]
        route, body = self._bodies.make(number, model, self._max_tokens)
        with self._lock:
            if self._closed.is_set():
                return
            exchange = Exchange()
            self.exchanges.append(exchange)
            self._open.add(exchange)
        exchange.run(client, route, body)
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


class Command(Traffic):
    def __init__(self, line: str) -> None:
        super().__init__()
        self._line = line
        self._process: subprocess.Popen[bytes] | None = None
        self._trouble: str | None = None

    def start(self) -> None:
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `end`)
        self._process = subprocess.Popen(
            self._line,
            shell=True,  # the user's own line
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=subprocess.STDOUT,
            **APART,
        )

    def end(self) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        with self._output as output:
            if status := process.poll():
                output.seek(max(0, output.seek(0, os.SEEK_END) - 2000))
                self.last_words = decoded(output.read()).strip()[-300:]
                self._trouble = _("The load command ended with status {status}.").format(status=status)
            elif status is None:
                _end_tree(process)

    def is_done(self) -> bool:
        return self._process is None or self._process.poll() is not None

    def trouble(self) -> str | None:
        return self._trouble


def _end_tree(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run(
            ["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True, check=False, **APART
        )
    else:
        with suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(2)
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
