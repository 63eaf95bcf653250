"""A program on the server, as a `remote.transport.pipes.Pipe`."""

from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, Protocol, TypeVar

import asyncssh

from viewer.remote.transport.pipes import LinkLost

T = TypeVar("T")


class _Runner(Protocol):
    def __call__(self, work: Coroutine[Any, Any, T]) -> T: ...


class SshPipe:
    def __init__(self, run: _Runner, process: asyncssh.SSHClientProcess[bytes]) -> None:
        self._run = run
        self._process = process

    def write(self, data: bytes) -> None:
        async def write() -> None:
            self._process.stdin.write(data)
            await self._process.stdin.drain()

        self._run(write())

    def read_line(self) -> bytes:
        async def read_line() -> bytes:
            # asyncssh hands over a part when a line is longer than its window.
            parts = [await self._process.stdout.readline()]
            while parts[-1] and not parts[-1].endswith(b"\n"):
                parts.append(await self._process.stdout.readline())
            return b"".join(parts)

        return self._run(read_line())

    def read(self, size: int) -> bytes:
        return self._run(self._process.stdout.readexactly(size))

    def complaint(self) -> str | None:
        async def finish() -> str | None:
            done = await self._process.wait(timeout=10)
            errors = done.stderr if isinstance(done.stderr, bytes) else b""
            return None if done.returncode is None else errors.decode(errors="replace")

        return self._run(finish())

    def close(self) -> None:
        async def close() -> None:
            self._process.close()

        with suppress(LinkLost):
            self._run(close())
