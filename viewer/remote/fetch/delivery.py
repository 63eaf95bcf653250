"""From output on servers to a capture on this machine: analyse, pull, record, and add to the library."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from viewer.model.record import CaptureRecord
from viewer.remote.context import Context
from viewer.remote.fetch.analysing import analyse_missing, needs_analysis
from viewer.remote.fetch.outputs import Output
from viewer.remote.fetch.shelving import shelve
from viewer.remote.fetch.transfer import Download, safe_name
from viewer.remote.observer import Stage
from viewer.remote.options import MIN_FREE_BYTES
from viewer.remote.server.instance import Instance
from viewer.store.records import RECORD_NAME, read_record, write_record
from viewer.support.errors import ViewerError
from viewer.support.i18n import _

_CAPTURE_PATTERNS = ("*_ascend_pt", "*.pt.trace.json*", "ASCEND_PROFILER_OUTPUT", "trace_view.json")


@dataclass(frozen=True)
class Delivery:
    destination: Path
    record: CaptureRecord
    all_files: bool = False
    min_free_bytes: int = MIN_FREE_BYTES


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
    """Returns the record as saved, and whether every rank came. Fails only when none did."""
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
        names = _pull(usable, delivery, failures, context)
        if not names:
            raise failures[-1]
        for failure in failures:
            context.warn_of(failure)
        earlier = read_record(delivery.destination)
        # A pull that adds ranks knows nothing of the run; a second try at collecting knows it all.
        base = earlier if earlier and delivery.record.load is None else delivery.record
        record = replace(
            base,
            label=delivery.record.label or base.label,
            outputs=tuple(sorted({*names, *(earlier.outputs if earlier else ())})),
            warnings=tuple(dict.fromkeys((*base.warnings, *context.warnings[earlier_warnings:]))),
        )
        write_record(delivery.destination, record)

    with context.stage(Stage.OPEN):
        shelve(delivery.destination, record, context)
    return record, not failures


def _pull(
    usable: list[tuple[Instance, Output]], delivery: Delivery, failures: list[ViewerError], context: Context
) -> list[str]:
    outputs = [output for _instance, output in usable]
    download = Download(delivery.destination, outputs, context, everything=delivery.all_files)
    names: list[str] = []
    for position, (instance, output) in enumerate(usable):
        name = safe_name(output.short_name)
        if name in names:  # containers on two nodes can give their workers the same name
            name = f"{position}_{name}"
        try:
            download.fetch(instance.host, output, name)
            names.append(name)
        except ViewerError as error:
            failures.append(error)
    return names
