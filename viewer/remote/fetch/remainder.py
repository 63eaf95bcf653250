"""A capture that lacks some of its files stays pending, so that the rest can be fetched later."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from viewer.remote.fetch.outputs import RemoteRun
from viewer.remote.fetch.transfer import safe_name
from viewer.remote.server.instance import Instance
from viewer.store.pending import Journal, PendingCapture, Profiling, pending_captures
from viewer.store.records import read_record
from viewer.support.errors import ViewerError
from viewer.support.i18n import _


def rest_remedy(pending_id: str) -> str:
    return _("Fetch the rest from the library in the window, or run: {command}").format(
        command=f"ascend-viewer capture --collect {pending_id}"
    )


@contextmanager
def noting_the_rest(journal: Journal, run: RemoteRun) -> Iterator[None]:
    """However the block ends, the pending capture then asks for every file that its folder lacks."""
    try:
        yield
    finally:
        with suppress(ViewerError):  # it must not hide why the block ended
            _note(journal, run)


def after_pull(wanted: PendingCapture, instance: Instance, run: RemoteRun) -> str | None:
    """The ID of what is now pending. Where none can be stored, pulling again still fetches the rest."""
    with suppress(ViewerError):
        record = read_record(Path(wanted.destination))
        # An earlier pull, or the capture itself, may have left this folder pending.
        earlier = [
            p for p in pending_captures() if p.destination == wanted.destination and p.record.unfetched
        ]
        if record is None or not (earlier or record.unfetched):
            return None
        if not earlier:
            names = tuple(output.name for output in run.outputs)
            entry = replace(instance.for_later(), state=Profiling.STOPPED, outputs=names)
            earlier = [replace(wanted, id=uuid.uuid4().hex[:8], instances=(entry,))]
        with Journal(earlier[0]) as journal:
            if record.unfetched:
                _note(journal, run)
                return journal.pending.id
            journal.finish()
    return None


def _note(journal: Journal, run: RemoteRun) -> None:
    pending = journal.pending
    record = read_record(Path(pending.destination))
    unfetched = record.unfetched if record else ()
    lacking = {
        rank
        for rank, output in zip(run.ranks, run.outputs, strict=True)
        if any(name.endswith(safe_name(output.short_name)) for name in unfetched)
    }
    journal.update(
        record=replace(pending.record, unfetched=unfetched),
        ranks=pending.ranks and tuple(sorted({*pending.ranks, *lacking})),
        tables_only=pending.tables_only and record is None,
    )
