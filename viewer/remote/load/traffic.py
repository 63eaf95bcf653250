"""What keeps the server busy during a profile: our requests, the user's command, or other people."""

import itertools
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress

from viewer.remote.load.bodies import Bodies
from viewer.remote.load.exchange import Exchange
from viewer.remote.server.vllm import VllmClient
from viewer.remote.transport.background import in_background
from viewer.remote.transport.pipes import APART, decoded
from viewer.support.i18n import _

Target = tuple[VllmClient, str]  # with its model's name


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
    def __init__(
        self,
        targets: Sequence[Target],
        bodies: Bodies,
        count: int | None,
        concurrency: int,
        max_tokens: int | None = None,
    ) -> None:
        """Without a `count`, they go on until ended. `max_tokens` shortens every request."""
        super().__init__()
        self._targets = targets
        self._bodies = bodies
        self._numbers = itertools.islice(itertools.count(), count)
        self._endless = count is None
        self._concurrency = concurrency
        self._max_tokens = max_tokens
        self._clients: list[Future[None]] = []
        self._lock = threading.Lock()
        self._ended = False

    def start(self) -> None:
        self._clients = [in_background(self._send) for _client in range(self._concurrency)]

    def end(self) -> None:
        with self._lock:
            self._ended = True
            for exchange in self.exchanges:
                exchange.cut()

    def is_done(self) -> bool:
        return all(client.done() and client.result() is None for client in self._clients)

    def in_flight(self) -> int:
        return sum(exchange.ended_ns is None for exchange in self.exchanges)

    def trouble(self) -> str | None:
        errors = [exchange.error for exchange in self.exchanges if exchange.error]
        if not errors:
            return None
        return _("{failed} of {count} requests failed. The first error: {error}").format(
            failed=len(errors), count=len(self.exchanges), error=errors[0]
        )

    def _send(self) -> None:
        for number in self._numbers:
            client, model = self._targets[number % len(self._targets)]
            route, body = self._bodies.make(number, model)
            if self._max_tokens:
                limit = "max_completion_tokens" if "max_completion_tokens" in body else "max_tokens"
                body[limit] = self._max_tokens
                body.pop("min_tokens", None)
            with self._lock:
                if self._ended:
                    return
                exchange = Exchange()
                self.exchanges.append(exchange)
            exchange.run(client, route, body)
            if exchange.error and self._endless:  # do not hammer a failing server
                return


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
