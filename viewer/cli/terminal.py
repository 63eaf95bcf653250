"""Runs a remote workflow in a terminal: stages and progress on standard error, questions, and Ctrl+C."""

import getpass
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from rich.cells import set_cell_size

from viewer.api import open_capture
from viewer.cli.console import printable, say, warn
from viewer.cli.server_options import ServerOptions
from viewer.cli.summary_text import print_summary
from viewer.model.record import MetricsSample
from viewer.releases.pasting import GivenLaunch
from viewer.remote.fetch.remainder import rest_remedy
from viewer.remote.observer import Arrival, Controls, Observer, Secret, SecretRequest, Stage
from viewer.remote.options import CaptureResult
from viewer.support.errors import Cancelled
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.prose import join_sentences

_ENDING_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
_LOG_EVERY_SECONDS = 15.0
_REDRAW_SECONDS = 0.1


class Terminal(Observer):
    """While entered, a signal cancels the workflow in place of ending the program, so the stop goes out."""

    def __init__(self, options: ServerOptions, *, confirms_stop: bool = False) -> None:
        self.progress = Progress(self._show)
        self.controls = Controls()
        self.arrived_in: Path | None = None
        self._options = options
        self.given_launch().check()
        self._confirms_stop = confirms_stop
        self._is_live = sys.stderr.isatty()
        self._asking = False
        self._load = ""
        self._shown_at = time.monotonic()
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (getattr(signal, name) for name in _ENDING_SIGNALS if hasattr(signal, name)):
                if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:  # respect nohup
                    self._handlers[number] = signal.signal(number, self._interrupt)
        return self

    def __exit__(self, *exception: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        self.clear()

    def on_stage(self, stage: Stage) -> None:
        self._load = ""
        self.note(f"{stage.title}…")
        if stage is Stage.READY:
            self.note(_("Press Enter to start profiling, and Enter again to stop."))
            threading.Thread(target=self._read_presses, daemon=True).start()

    def on_warning(self, text: str) -> None:
        self.clear()
        with suppress(OSError):
            warn(text)

    def on_arrival(self, arrival: Arrival) -> None:
        self.arrived_in = arrival.path.absolute()
        if arrival.verdict:
            self.note(_("Verdict: {verdict}").format(verdict=arrival.verdict))
        self.note("  " + join_sentences([arrival.text, arrival.outlook]))
        if arrival.verdict:
            self.note("  " + _("Ctrl+C stops here and keeps what has come. You can fetch the rest later."))

    def on_metrics(self, sample: MetricsSample) -> None:
        if sample.running is not None and sample.waiting is not None:
            text = _("{running:g} running, {waiting:g} waiting")
            self._load = text.format(running=sample.running, waiting=sample.waiting)

    def confirm_host_key(self, host: str, algorithm: str, fingerprint: str) -> bool:
        question = _("The host key of {host} is unknown: {algorithm} {fingerprint}. Trust it?")
        return fingerprint in (self._options.host_key or ()) or self._confirm(
            question.format(host=host, algorithm=algorithm, fingerprint=fingerprint)
        )

    def given_api_key(self) -> Secret | None:
        return Secret(self._options.api_key, self._options.remember) if self._options.api_key else None

    def ask_secret(self, request: SecretRequest) -> Secret | None:
        if request.retry and can_ask():
            self.note(_("That was not accepted."))
        value = self._ask(lambda: getpass.getpass(printable(request.prompt).rstrip(":") + ": "))
        return Secret(value, self._options.remember) if value else None

    def given_launch(self) -> GivenLaunch:
        return GivenLaunch(self._options.launch_line, self._options.release)

    def confirm_stop(self, server: str) -> bool:
        question = _("A start of ours may have left profiling on at {server}. Send the stop?")
        return self._confirms_stop or self._confirm(question.format(server=server))

    def note(self, text: str) -> None:
        self.clear()
        self._write(printable(text) + "\n")
        self._shown_at = time.monotonic()

    def clear(self) -> None:
        self._draw("")

    def present(self, result: CaptureResult, *, summary: bool) -> None:
        assert result.path
        self.clear()
        if summary:
            given = self.given_launch()
            with open_capture(
                result.path, self.progress, launch_line=given.line, release=given.release
            ) as capture:
                profiles = capture.load_all(self.progress)
                self.clear()
                print_summary(capture, profiles)
        say(_("The capture is in {path}").format(path=result.path))
        if result.record.unfetched and result.pending_id:
            say(rest_remedy(result.pending_id))

    def _interrupt(self, number: int, frame: object) -> None:
        # Not here: the interrupted code may hold the lock that cancelling takes, with the profiler on.
        threading.Thread(target=self.progress.cancel, daemon=True).start()
        if self._asking:
            raise Cancelled

    def _confirm(self, question: str) -> bool:
        def ask() -> str:
            self._write(printable(question) + " [y/N] ")
            return input()

        return self._ask(ask).strip().lower() in ("y", "yes")

    def _ask(self, ask: Callable[[], str]) -> str:
        if not can_ask():
            return ""
        self.clear()
        self._asking = True
        try:
            return ask()
        except EOFError:
            return ""
        finally:
            self._asking = False

    def _read_presses(self) -> None:
        # Not sys.stdin: a thread blocked on its buffer would hang the program's exit.
        for button in (self.controls.start, self.controls.stop):
            # With standard input closed, its number may be one of our sockets.
            while (key := os.read(0, 1) if sys.stdin else b"") not in (b"\n", b""):
                pass
            if key or button is self.controls.start:  # with no input, the time cap ends it
                button.set()

    def _show(self, text: str, fraction: float | None) -> None:
        if time.monotonic() - self._shown_at < (_REDRAW_SECONDS if self._is_live else _LOG_EVERY_SECONDS):
            return
        line = "  ".join(filter(None, ["" if fraction is None else f"{fraction:4.0%}", text, self._load]))
        if self._is_live:
            self._draw(f"  {line}")
            self._shown_at = time.monotonic()
        else:
            self.note(f"  {line}")

    def _draw(self, line: str) -> None:
        if self._is_live:
            self._write("\r" + set_cell_size(printable(line), shutil.get_terminal_size().columns - 1) + "\r")

    @staticmethod
    def _write(text: str) -> None:
        with suppress(OSError):  # a closed terminal must not end the capture half-way
            sys.stderr.write(text)
            sys.stderr.flush()


def can_ask() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty()
