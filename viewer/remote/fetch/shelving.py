"""Enters a pulled capture in the library, with its headline figures."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

from viewer import api
from viewer.analysis.totals import totals
from viewer.model.record import CaptureRecord
from viewer.remote.context import Context
from viewer.store.library import LibraryEntry, add_to_library
from viewer.support.errors import ViewerError
from viewer.support.text import readable


def shelve(folder: Path, record: CaptureRecord, context: Context, *, read: bool = True) -> None:
    """Reading the first rank also fills the cache. The files are safe by now, so a failure only warns."""
    figures = record.unprofiled or record.profiled
    entry = LibraryEntry(
        path=str(folder.resolve()),
        label=readable(record.label or folder.resolve().name),
        model=record.server.model,
        created=record.created,
        server=record.server.ssh_host or record.server.url,
        rank_count=len(record.outputs),
        tokens_per_second=figures.tokens_per_second if figures else None,
    )
    try:
        add_to_library(entry)
        if not read:
            return
        with closing(api.open_capture(folder, context.progress)) as capture:
            profile = capture.load(0, context.progress)
        entry = replace(entry, simulated=profile.simulated)
        if found := totals(profile, None):
            entry = replace(entry, window_ns=found.window_ns, operator_share=found.operator_share)
        add_to_library(entry)
    except ViewerError as error:
        context.warn_of(error)
