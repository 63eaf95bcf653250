"""A running program's standard input and output, here or over SSH."""

import locale
import subprocess
import tempfile
from contextlib import suppress
from typing import Any, Protocol

from viewer.support.errors import ViewerError
from viewer.support.i18n import _

# Keeps Ctrl+C from a child, since it is for us to handle, and opens no console window for it on Windows.
APART: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NO_WINDOW", 0),
}


def decoded(output: bytes) -> str:
    """What a program on this machine printed. On Chinese Windows that is GBK."""
    try:
        return output.decode()
    except UnicodeDecodeError:
        return output.decode(locale.getencoding(), errors="replace")


class LinkLost(ViewerError):
    """The connection failed in a way that trying again may cure."""


class Pipe(Protocol):
    def write(self, data: bytes) -> None: ...

    def read_line(self) -> bytes: ...

    def read(self, size: int) -> bytes: ...

    def complaint(self) -> str | None:
        """The standard error of a program that has ended; None if it was the link that failed."""

    def close(self) -> None: ...


class LocalPipe:
    def __init__(self, command: list[str]) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the pipe)
        try:
            self._process: subprocess.Popen[bytes] = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                **APART,
            )
        except OSError as error:
            self._errors.close()
            raise ViewerError(
                command[0],
                _("The program could not be started: {reason}.").format(reason=error.strerror),
                _("Install it on this machine, or give the SSH host that has it."),
            ) from error
        assert self._process.stdin
        assert self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout

    def write(self, data: bytes) -> None:
        with suppress(OSError):  # the read that follows tells
            self._input.write(data)
            self._input.flush()

    def read_line(self) -> bytes:
        return self._output.readline()

    def read(self, size: int) -> bytes:
        return self._output.read(size)

    def complaint(self) -> str | None:
        self._errors.seek(0)
        return decoded(self._errors.read())

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for stream in (self._input, self._output, self._errors):
            with suppress(OSError):
                stream.close()
