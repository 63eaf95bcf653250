"""What keeps the server busy during a profile: our requests, the user's command, or other people."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress

from viewer.remote.load.exchange import Exchange
from viewer.remote.transport.pipes import APART, decoded
from viewer.support.i18n import _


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
