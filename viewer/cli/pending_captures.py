"""`ascend-viewer capture --pending`, `--stop`, `--collect` and `--forget`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from viewer.cli.console import say
from viewer.cli.server_options import ServerOptions
from viewer.cli.terminal import Terminal
from viewer.remote import recovery
from viewer.remote.fetch.collecting import collect_remedy
from viewer.remote.fetch.remainder import rest_remedy
from viewer.remote.profiling.switch import stop_remedy
from viewer.store.pending import PendingCapture, forget_pending, pending_captures
from viewer.support.errors import Cancelled, ViewerError
from viewer.support.i18n import _


def show() -> None:
    found = pending_captures()
    for pending in found:
        server = pending.record.server.url or pending.instances[0].server.title
        say(f"{pending.id}  {pending.record.created}  {server}  {pending.destination}")
        say(f"  {_next_step(pending)}")
    if not found:
        say(_("No capture is pending."))


def stop(identifier: str, reach: ServerOptions) -> None:
    pending = _find(identifier)
    if not pending.may_be_profiling:
        say(_("Its stop was already sent, and is not repeated."))
    else:
        with Terminal(reach, confirms_stop=True) as terminal:
            pending = recovery.stop_pending(pending, terminal, terminal.progress)
    say(_next_step(pending))


def collect(
    identifier: str,
    reach: ServerOptions,
    output: Path | None,
    ranks: tuple[int, ...] | None,
    min_free_bytes: int,
    *,
    summary: bool,
    tables_only: bool,
) -> None:
    pending = _find(identifier)
    # One --ssh cannot stand for several servers.
    corrections = replace(reach, ssh="") if len(pending.instances) > 1 else reach
    pending = recovery.redirect_pending(pending, corrections.applied_to)
    with Terminal(reach) as terminal, reminding(terminal):
        result = recovery.collect_pending(
            pending,
            terminal,
            terminal.progress,
            destination=output,
            ranks=ranks,
            min_free_bytes=min_free_bytes,
            tables_only=tables_only,
        )
        terminal.present(result, summary=summary)


def forget(identifier: str) -> None:
    forget_pending(_find(identifier))
    say(_("Dropped from the list. Its files are still on the server."))


def warn_of_stops_owed(terminal: Terminal) -> None:
    for pending in pending_captures():
        if pending.may_be_profiling:
            terminal.on_warning(f"{pending.record.server.url}: {_next_step(pending)}")


@contextmanager
def reminding(terminal: Terminal) -> Iterator[None]:
    """Tell of what a cancelled capture or pull leaves behind."""
    earlier = {pending.id for pending in pending_captures()}
    try:
        yield
    except Cancelled:
        for pending in pending_captures():
            if pending.id not in earlier or Path(pending.destination) == terminal.arrived_in:
                terminal.note(_next_step(pending))
        raise


def _next_step(pending: PendingCapture) -> str:
    if pending.may_be_profiling:
        return _("Profiling may be on. {remedy}").format(remedy=stop_remedy(pending.id))
    if pending.record.unfetched:
        text = _("{path} opens, but lacks files that are still on the server. {remedy}")
        return text.format(path=pending.destination, remedy=rest_remedy(pending.id))
    return _("Profiling is stopped. {remedy}").format(remedy=collect_remedy(pending.id))


def _find(identifier: str) -> PendingCapture:
    for pending in pending_captures():
        if pending.id == identifier:
            return pending
    raise ViewerError(
        identifier,
        _("No such capture is pending, or another window or command is working on it."),
        _("List them with: ascend-viewer capture --pending"),
    )
