"""Turns one server's profiler on and off, under the rule that keeps the server alive.

A second stop, or a stop without a start, can crash vLLM. So a start of ours gets exactly one stop; a stop is
tried again only if it never connected; and a start that is in doubt gets its stop only when the user says so.
"""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait
from contextlib import suppress

from viewer.releases.routes import START_PROFILE, STOP_PROFILE
from viewer.remote.context import Context
from viewer.remote.load.clock import now_ns
from viewer.remote.server.advice import how_to_enable
from viewer.remote.server.instance import Instance
from viewer.remote.server.vllm import NoAnswer
from viewer.remote.transport import host
from viewer.remote.transport.background import TICK_SECONDS, in_background
from viewer.remote.transport.wire import Wire
from viewer.store.pending import Journal, Profiling
from viewer.support.errors import ViewerError
from viewer.support.i18n import _

_SAME_START_SECONDS = 2.0  # the boot time in /proc can shift by a second
_TURNED_AWAY = (401, 403, 407, 429)  # by a gateway: the profiler has not seen the stop
LAST_WAIT_SECONDS = 2.0  # for a stop that was just written to get out of this machine


class Switch:
    def __init__(self, instance: Instance, journal: Journal, index: int) -> None:
        assert instance.client
        self.instance = instance
        self.is_on = False  # for certain, and by us
        self.sent = threading.Event()  # the stop has been written
        self.failed = False  # the server answered the stop with an error, or not at all
        self._client = instance.client
        self._journal = journal
        self._index = index

    @property
    def state(self) -> Profiling:
        return self._journal.pending.instances[self._index].state

    def start(self, timeout: float) -> None:
        """Cannot be cancelled: only the answer tells whether a stop is owed."""
        # Unless this is on disk, a crash would leave the profiler on with nobody knowing.
        try:
            self._journal.update_instance(self._index, state=Profiling.MAY_BE_ON)
        except ViewerError:
            self._note(Profiling.NOT_STARTED)
            raise
        wire = Wire()
        try:
            reply = self._client.send("POST", START_PROFILE, wire, timeout)
        except NoAnswer as error:
            if not wire.never_connected:
                raise self._in_doubt(error.cause) from error
            self._note(Profiling.NOT_STARTED)
            raise
        if reply.is_success:
            self.is_on = True
            return
        if reply.status >= 500:  # some workers may have started; or an older release is already profiling
            raise self._in_doubt(reply.complaint)
        self._note(Profiling.NOT_STARTED)
        if reply.status == 409:
            raise ViewerError(
                self._client.url,
                _("Someone else is profiling this server (HTTP 409). Their profile was left running."),
                _("Wait until they have stopped it, then try again."),
            )
        raise ViewerError(
            self._client.url,
            _("The server refused to start profiling: {reason}").format(reason=reply.complaint),
            how_to_enable(self.instance.version)
            if reply.status == 404
            else _("Check the API key, and that any proxy passes POST /start_profile on."),
        )

    def stop(self, timeout: float) -> str | None:
        """Returns a warning, if any. Raises only when the stop could not be sent."""
        deadline = time.monotonic() + host.RECONNECT_SECONDS
        while True:
            wire = Wire(lambda: self._note(Profiling.STOP_SENT), self.sent.set)
            try:
                reply = self._client.send("POST", STOP_PROFILE, wire, timeout)
                break
            except NoAnswer as error:
                if not wire.never_connected:
                    self.failed = True
                    return _(
                        "The stop was sent to {server} but no answer came. It is not repeated, "
                        "because a second stop can crash the server."
                    ).format(server=self._client.url)
                self._await_server(deadline, error)
            if self.state is Profiling.STOPPED:
                return _("{server} has restarted, which ended the profile.").format(server=self._client.url)
        if reply.status in _TURNED_AWAY or reply.is_intercepted:
            self._note(Profiling.MAY_BE_ON)
            raise self._unsent(reply.complaint)
        if reply.status not in (502, 504):  # a proxy gave up waiting, while the server works on
            self._note(Profiling.STOPPED)
        if reply.is_success:
            return None
        self.failed = True
        return _(
            "{server} answered the stop with an error: {reason}. It is not repeated, "
            "because a second stop can crash the server."
        ).format(server=self._client.url, reason=reply.complaint.rstrip("."))

    def has_restarted(self) -> bool:
        started = self._client.metrics().server_started or self.instance.current_start()
        earlier = self._journal.pending.instances[self._index].server_started
        restarted = bool(earlier and started and abs(earlier - started) > _SAME_START_SECONDS)
        if restarted:
            self._note(Profiling.STOPPED, restarted=started)
        return restarted

    def _await_server(self, deadline: float, error: NoAnswer) -> None:
        """Wait until the server answers again, and see whether it is still the same one."""
        while time.monotonic() < deadline:
            time.sleep(host.RETRY_PAUSE_SECONDS)
            with suppress(NoAnswer):
                self._client.send("GET", "/health")
                self.has_restarted()
                return
        raise self._unsent(error.cause)

    def _unsent(self, reason: str) -> ViewerError:
        return ViewerError(
            self._client.url,
            _("The stop could not be sent, so profiling may still be on. {reason}").format(reason=reason),
            stop_remedy(self._journal.pending.id),
        )

    def _note(self, state: Profiling, **more: object) -> None:
        with suppress(ViewerError):  # a full disk here must not keep the stop from going out
            self._journal.update_instance(self._index, state=state, **more)

    def _in_doubt(self, reason: str) -> ViewerError:
        return ViewerError(
            self._client.url,
            _("The start was not confirmed, so profiling may be on. {reason}").format(reason=reason),
            stop_remedy(self._journal.pending.id),
        )


class Stops:
    """The stops of several servers, all sent at once."""

    def __init__(self, switches: Sequence[Switch], timeout: float) -> None:
        self._stops = [(switch, self._send(switch, timeout)) for switch in switches]
        self.count = len(switches)
        self.sent_ns = now_ns()

    def wait(self, seconds: float) -> bool:
        """Returns whether all have ended."""
        return not wait([stop for _switch, stop in self._stops], seconds).not_done

    def see_off(self, context: Context) -> None:
        """Wait, whatever happens, until each has left this machine or been given up."""
        while not all(stop.done() or switch.sent.is_set() for switch, stop in self._stops):
            with suppress(KeyboardInterrupt):
                if not self.wait(TICK_SECONDS * 10):
                    context.hold_on(
                        _("Sending the stop. If the server is out of reach, this is tried again.")
                    )
        self.wait(LAST_WAIT_SECONDS)

    def conclude(self, context: Context) -> None:
        """Pass on the warnings of those that have ended, and raise for a stop that was never sent."""
        ended = [stop for _switch, stop in self._stops if stop.done()]
        for stop in sorted(ended, key=lambda stop: stop.exception() is not None):
            if warning := stop.result():
                context.warn(warning)

    @staticmethod
    def _send(switch: Switch, timeout: float) -> Future[str | None]:
        switch.is_on = False
        return in_background(lambda: switch.stop(timeout))


def stop_remedy(pending_id: str) -> str:
    return _(
        "Unless someone else is profiling it, send the stop from the Capture window, or run: {command}"
    ).format(command=f"ascend-viewer capture --stop {pending_id}")
