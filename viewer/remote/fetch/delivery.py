"""From output on servers to a capture on this machine: analyse, pull, record, and add to the library."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from viewer.model.record import CaptureRecord
from viewer.remote.context import Context
from viewer.remote.fetch.analysing import analyse_missing, needs_analysis
from viewer.remote.fetch.outputs import Output
from viewer.remote.fetch.shelving import shelve
from viewer.remote.fetch.staging import StagedPull, plan
from viewer.remote.fetch.transfer import safe_name
from viewer.remote.observer import Stage
from viewer.remote.options import MIN_FREE_BYTES
from viewer.remote.server.instance import Instance
from viewer.store.records import RECORD_NAME
from viewer.support.errors import Cancelled, ViewerError
from viewer.support.i18n import _

_CAPTURE_PATTERNS = ("*_ascend_pt", "*.pt.trace.json*", "ASCEND_PROFILER_OUTPUT", "trace_view.json")


@dataclass(frozen=True)
class Delivery:
    destination: Path
    record: CaptureRecord
    all_files: bool = False
    min_free_bytes: int = MIN_FREE_BYTES
    tables_only: bool = False
    tables_first: bool = True  # False where the output will not stay, so that no rest could be fetched


def require_free_destination(destination: Path, own: Sequence[Output] = ()) -> None:
    """It must be writable and hold no capture but `own`, or an old one could pass for the new."""
    try:
        destination.mkdir(parents=True, exist_ok=True)
        (destination / ".write-test").touch()
        (destination / ".write-test").unlink()
    except OSError as error:
        raise ViewerError(
            destination,
            _("The folder cannot be written: {reason}.").format(reason=error.strerror),
            _("Choose a folder that you can write to."),
        ) from error
    names = tuple(safe_name(output.short_name) for output in own)
    found = [path.name for pattern in _CAPTURE_PATTERNS for path in destination.glob(pattern)]
    if any(not name.endswith(names) for name in found) or (
        not found and (destination / RECORD_NAME).exists()
    ):
        raise ViewerError(
            destination, _("This folder already holds another capture."), _("Choose a new or empty folder.")
        )


def deliver(
    sources: Sequence[tuple[Instance, Sequence[Output]]], delivery: Delivery, context: Context
) -> tuple[CaptureRecord, bool]:
    """Returns the record as saved, and whether nothing failed. Fails only when no rank came as asked."""
    failures: list[ViewerError] = []
    usable: list[tuple[Instance, Output]] = []
    earlier_warnings = len(context.warnings)
    analyses = any(needs_analysis(output) for _instance, outputs in sources for output in outputs)
    with context.stage(Stage.ANALYSE) if analyses else context.naming(Stage.FIND):
        for instance, outputs in sources:
            try:
                analysed = analyse_missing(instance, outputs, delivery.min_free_bytes)
                usable += [(instance, output) for output in analysed.usable]
                failures += analysed.failures
            except ViewerError as error:
                failures.append(error)
        if not usable:
            raise failures[0]

    with context.stage(Stage.PULL):
        ranks = plan(usable, everything=delivery.all_files, tables_first=delivery.tables_first)
        pull = StagedPull(ranks, delivery.destination, delivery.record, context, earlier_warnings)
        try:
            pull.run(tables_only=delivery.tables_only)
        except (Cancelled, ViewerError):
            if pull.landed:
                shelve(delivery.destination, pull.record, context, read=False)
            raise
        failures += pull.failures
        for failure in failures:
            context.warn_of(failure)
        pull.write_record()

    with context.stage(Stage.OPEN):
        shelve(delivery.destination, pull.record, context)
    return pull.record, not failures
