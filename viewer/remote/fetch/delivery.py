"""From output on servers to a capture on this machine: analyse, pull, record, and add to the library."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from viewer.model.record import CaptureRecord
from viewer.remote.context import Context
from viewer.remote.fetch.analysing import analyse_missing, needs_analysis
from viewer.remote.fetch.first_look import first_look
from viewer.remote.fetch.outputs import Output, RemoteFile
from viewer.remote.fetch.shelving import shelve
from viewer.remote.fetch.transfer import Download, is_here, safe_name
from viewer.remote.observer import Arrival, Stage
from viewer.remote.options import MIN_FREE_BYTES
from viewer.remote.server.instance import Instance
from viewer.store.records import RECORD_NAME, read_record, write_record
from viewer.support.errors import Cancelled, ViewerError
from viewer.support.i18n import _
from viewer.support.prose import join_sentences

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
        pull = _Pull(usable, delivery, context, earlier_warnings)
        try:
            pull.run()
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


@dataclass(frozen=True)
class _Rank:
    instance: Instance
    output: Output
    name: str  # in the destination
    first: list[RemoteFile]
    rest: list[RemoteFile]


class _Pull:
    """Every rank's tables, a verdict from them, the trace that it is about, and then the other traces.

    The record is written whenever files land, so the folder opens and knows what it lacks at any moment.
    """

    def __init__(
        self, usable: list[tuple[Instance, Output]], delivery: Delivery, context: Context, old_warnings: int
    ) -> None:
        self.failures: list[ViewerError] = []
        self.landed: list[_Rank] = []
        self.record = delivery.record
        self._delivery, self._context, self._old_warnings = delivery, context, old_warnings
        self._folder = delivery.destination
        self._earlier = read_record(self._folder)
        self._ranks = _planned(usable, delivery)
        self._lacking = {
            rank.name
            for rank in self._ranks
            if not is_here(rank.output.needed_files(), self._folder / rank.name)
        }

    def run(self) -> None:
        self._fetch_first_files()
        if not self.landed:
            raise self.failures[-1]
        ranks = [rank for rank in self.landed if rank.rest]
        if self._delivery.tables_only:
            return
        if any(rank.name in self._lacking for rank in ranks):
            look = first_look(self._folder, self._context)
            ranks.sort(key=lambda rank: not (look.scene and rank.name in look.scene.parts))
            text = _("The tables are here, and the capture opens. The traces follow.")
            if look.simulated:
                text = join_sentences(
                    [_("This capture is simulated: nothing in it was measured on hardware."), text]
                )
            self._context.observer.on_arrival(Arrival(self._folder, text, look.verdict))
        size = sum(file.size for rank in ranks for file in rank.rest)
        download = Download(self._folder, size, _("Pulling the traces: {done} of {total}."), self._context)
        for rank in ranks:
            self._fetch(download, rank, rank.rest)
        if self.failures and len(self._lacking) == len(self._ranks):
            raise self.failures[-1]

    def write_record(self) -> None:
        earlier, given = self._earlier or CaptureRecord(), self._delivery.record
        # A pull that adds ranks knows nothing of the run; a second try at collecting knows it all.
        base = earlier if self._earlier and given.load is None else given
        others = set(earlier.unfetched) - {rank.name for rank in self._ranks}
        self.record = replace(
            base,
            label=given.label or base.label,
            outputs=tuple(sorted({*(rank.name for rank in self.landed), *earlier.outputs})),
            unfetched=tuple(sorted(self._lacking | others)),
            warnings=tuple(dict.fromkeys((*base.warnings, *self._context.warnings[self._old_warnings :]))),
        )
        write_record(self._folder, self.record)

    def _fetch_first_files(self) -> None:
        if self._delivery.tables_only and not all(r.output.has("kernel_details.csv") for r in self._ranks):
            text = _("A rank without kernel_details.csv has no tables apart from its trace, and comes whole.")
            self._context.observer.on_warning(text)
        has_rest = any(rank.rest for rank in self._ranks)
        text = _("Pulling the tables: {done} of {total}.") if has_rest else _("Pulling {done} of {total}.")
        size = sum(file.size for rank in self._ranks for file in rank.first)
        download = Download(self._folder, size, text, self._context)
        for rank in self._ranks:
            self._fetch(download, rank, rank.first)

    def _fetch(self, download: Download, rank: _Rank, files: list[RemoteFile]) -> None:
        try:
            download.fetch(rank.instance.host, rank.output, files, rank.name)
        except ViewerError as error:
            self.failures.append(error)
            return
        if files is rank.first:
            self.landed.append(rank)
        is_news = rank.name in self._lacking and is_here(rank.output.needed_files(), self._folder / rank.name)
        if is_news:
            self._lacking.remove(rank.name)
        self.write_record()
        if is_news and self._lacking:
            count = len(self._ranks)
            text = _("Rank {rank} is here in full ({done} of {count}).").format(
                rank=rank.name if rank.output.rank is None else rank.output.rank,
                done=count - len(self._lacking),
                count=count,
            )
            text = join_sentences([text, download.pace.outlook()])
            self._context.observer.on_arrival(Arrival(self._folder, text))


def _planned(usable: list[tuple[Instance, Output]], delivery: Delivery) -> list[_Rank]:
    ranks: dict[str, _Rank] = {}
    for position, (instance, output) in enumerate(usable):
        name = safe_name(output.short_name)
        if name in ranks:  # containers on two nodes can give their workers the same name
            name = f"{position}_{name}"
        files = output.needed_files(everything=delivery.all_files)
        first = output.first_files() if delivery.tables_first else files
        ranks[name] = _Rank(instance, output, name, first, [file for file in files if file not in first])
    return list(ranks.values())
