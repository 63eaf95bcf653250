"""Picks up pending captures: the stop that is still owed, and output left to collect later."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from viewer.releases.routes import START_PROFILE
from viewer.remote.context import Context
from viewer.remote.fetch.collecting import collect_outputs, pointing_to
from viewer.remote.observer import Observer, Stage
from viewer.remote.options import MIN_FREE_BYTES, CaptureOptions, CaptureResult
from viewer.remote.profiling.switch import Stops, Switch, stop_remedy
from viewer.remote.server.address import parse_address
from viewer.remote.server.instance import Instance
from viewer.remote.transport.background import TICK_SECONDS
from viewer.store.pending import Journal, PendingCapture, Profiling, pending_captures
from viewer.store.servers import Server, storable
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress

_ANSWER_TICKS = 200  # an error usually comes at once; a slow answer is left to collecting


def stop_pending(
    pending: PendingCapture, observer: Observer | None = None, progress: Progress | None = None
) -> PendingCapture:
    """Ask `observer.confirm_stop` for each server that may still be profiling, and send those stops.

    One that has restarted since is neither asked about nor stopped. Returns the capture as it now stands.
    """
    context = Context(observer, progress)
    with context.stage(Stage.STOP), _held(pending) as journal:
        failures = []
        for index, entry in enumerate(journal.pending.instances):
            if entry.state is Profiling.MAY_BE_ON:
                try:
                    with Instance(entry.server, context) as instance:
                        instance.log_in()
                        instance.reach()
                        _offer_stop(instance, journal, index)
                except ViewerError as error:  # the other servers still get theirs
                    failures.append(error)
        if failures:
            raise failures[0]
        return journal.pending


def redirect_pending(pending: PendingCapture, change: Callable[[Server], Server]) -> PendingCapture:
    """Correct how its servers are reached, as when the container or the Python was missing."""
    with _held(pending) as journal:
        for index, entry in enumerate(journal.pending.instances):
            journal.update_instance(index, server=storable(change(entry.server)))
        return journal.pending


def collect_pending(
    pending: PendingCapture,
    observer: Observer | None = None,
    progress: Progress | None = None,
    *,
    destination: Path | None = None,
    ranks: Sequence[int] | None = None,
    min_free_bytes: int = MIN_FREE_BYTES,
    tables_only: bool = False,
) -> CaptureResult:
    """Finish a capture that was stopped. It sends no stop, and works even if the server has gone."""
    context = Context(observer, progress)
    with ExitStack() as stack:
        with context.stage(Stage.CHECK):
            journal = stack.enter_context(_held(pending))
            if journal.pending.may_be_profiling:
                raise _may_be_on(journal.pending)
            journal.update(
                destination=str(destination.absolute()) if destination else pending.destination,
                ranks=pending.ranks if ranks is None else tuple(ranks),
                tables_only=tables_only or journal.pending.tables_only,
            )
            instances = []
            for entry in journal.pending.instances:
                instances.append(instance := stack.enter_context(Instance(entry.server, context)))
                instance.log_in()
                instance.discover(entry.server_started)
        with pointing_to(journal):
            return collect_outputs(instances, journal, min_free_bytes, context, just_stopped=False)


def offer_stops(instances: Sequence[Instance], journal: Journal) -> bool:
    """Right after a start in doubt. Returns whether there was one, and it is now settled."""
    doubtful = [
        index for index, entry in enumerate(journal.pending.instances) if entry.state is Profiling.MAY_BE_ON
    ]
    for index in doubtful:
        with suppress(ViewerError):  # it stays pending, as the failure on its way up says
            _offer_stop(instances[index], journal, index)
    return bool(doubtful) and not journal.pending.may_be_profiling


def settle_earlier_starts(instance: Instance) -> None:
    """Before a new start, deal with one of ours that never had its stop."""
    for pending in pending_captures():
        for index, entry in enumerate(pending.instances):
            if entry.state is Profiling.MAY_BE_ON and (
                parse_address(entry.server.url).base,
                entry.server.ssh,
            ) == (instance.title, instance.server.ssh):
                with _held(pending) as journal:
                    if not _offer_stop(instance, journal, index):
                        raise _may_be_on(pending)


def _offer_stop(instance: Instance, journal: Journal, index: int) -> bool:
    assert instance.client
    context, switch = instance.context, Switch(instance, journal, index)
    if switch.has_restarted():
        context.warn(_("{server} has restarted, which ended the profile.").format(server=instance.title))
        return True
    if not context.observer.confirm_stop(instance.title):
        return False
    instance.client.authorise(START_PROFILE)  # a gateway may guard the profile routes too
    stops = Stops([switch], CaptureOptions.stop_timeout)
    stops.see_off(context)
    with suppress(ViewerError):
        journal.update(record=replace(journal.pending.record, profile_stopped_ns=stops.sent_ns))
    for _tick in range(_ANSWER_TICKS):
        if stops.wait(TICK_SECONDS) or context.progress.cancelled:
            break
    stops.conclude(context)
    return True


def _held(pending: PendingCapture) -> Journal:
    journal = Journal(pending)
    if not journal.on_disk:
        raise ViewerError(
            pending.id, _("This capture is no longer pending."), _("Look for it in the library.")
        )
    return journal


def _may_be_on(pending: PendingCapture) -> ViewerError:
    return ViewerError(
        pending.record.server.url,
        _("A capture begun at {time} never sent its stop, so profiling may be on.").format(
            time=pending.record.created
        ),
        stop_remedy(pending.id)
        + "\n"
        + _("If it has been stopped some other way, run: {command}").format(
            command=f"ascend-viewer capture --forget {pending.id}"
        ),
    )
