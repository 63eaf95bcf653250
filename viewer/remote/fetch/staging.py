"""Pulls what answers first: the kernel tables, the other tables, the trace that matters, then the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from viewer.model.record import CaptureRecord
from viewer.remote.context import Context
from viewer.remote.fetch.first_look import first_look
from viewer.remote.fetch.outputs import Output, Portions, RemoteFile
from viewer.remote.fetch.transfer import Download, is_here, safe_name
from viewer.remote.observer import Arrival
from viewer.remote.server.instance import Instance
from viewer.store.records import read_record, write_record
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.prose import join_sentences


@dataclass(frozen=True)
class PlannedRank:
    instance: Instance
    output: Output
    name: str  # in the destination
    files: Portions


def plan(
    usable: Sequence[tuple[Instance, Output]], *, everything: bool, tables_first: bool
) -> list[PlannedRank]:
    ranks: dict[str, PlannedRank] = {}
    for position, (instance, output) in enumerate(usable):
        name = safe_name(output.short_name)
        if name in ranks:  # containers on two nodes can give their workers the same name
            name = f"{position}_{name}"
        at_once = Portions(output.needed_files(everything=everything), [], [])
        files = output.in_portions(everything=everything) if tables_first else at_once
        ranks[name] = PlannedRank(instance, output, name, files)
    return list(ranks.values())


class StagedPull:
    """The record is written whenever files land, so the folder always opens and knows what it lacks."""

    def __init__(
        self,
        ranks: list[PlannedRank],
        folder: Path,
        record: CaptureRecord,
        context: Context,
        old_warnings: int,
    ) -> None:
        """The context's first `old_warnings` are in `record` already, if they belong there."""
        self.failures: list[ViewerError] = []
        self.landed: set[str] = set()
        self.record = self._given = record
        self._ranks, self._folder, self._context, self._old_warnings = ranks, folder, context, old_warnings
        self._earlier = read_record(folder)
        self._lacking = {rank.name for rank in ranks if not self._is_whole(rank)}

    def run(self, *, tables_only: bool) -> None:
        """Fails only if no rank came as it was asked for."""
        if tables_only and not all(rank.output.has("kernel_details.csv") for rank in self._ranks):
            text = _("A rank without kernel_details.csv has no tables apart from its trace, and comes whole.")
            self._context.observer.on_warning(text)
        has_rest = any(rank.files.rest for rank in self._ranks)
        text = _("Pulling the tables: {done} of {total}.") if has_rest else _("Pulling {done} of {total}.")
        ranks = self._fetch([(rank, rank.files.first) for rank in self._ranks], text)
        if not tables_only and any(rank.name in self._lacking for rank in ranks):
            scene = self._give_verdict()
            ranks.sort(key=lambda rank: not (scene and rank.name in scene.parts))
        ranks = self._fetch([(rank, rank.files.tables) for rank in ranks], text)
        if not tables_only:
            text = _("Pulling the traces: {done} of {total}.")
            self._fetch([(rank, rank.files.rest) for rank in ranks], text)

    def write_record(self) -> None:
        earlier, given = self._earlier or CaptureRecord(), self._given
        # A pull that adds ranks knows nothing of the run; a second try at collecting knows it all.
        base = earlier if self._earlier and given.load is None else given
        others = set(earlier.unfetched) - {rank.name for rank in self._ranks}
        self.record = replace(
            base,
            label=given.label or base.label,
            outputs=tuple(sorted({*self.landed, *earlier.outputs})),
            unfetched=tuple(sorted(self._lacking | others)),
            warnings=tuple(dict.fromkeys((*base.warnings, *self._context.warnings[self._old_warnings :]))),
        )
        write_record(self._folder, self.record)

    def _give_verdict(self) -> Path | None:
        """Returns the folder of the rank that it is about."""
        look = first_look(self._folder, self._context)
        simulated = _("This capture is simulated: nothing in it was measured on hardware.") * look.simulated
        text = join_sentences(
            [simulated, _("The tables are here, and the capture opens. The traces follow.")]
        )
        self._context.observer.on_arrival(Arrival(self._folder, text, look.verdict))
        return look.scene

    def _fetch(self, wanted: list[tuple[PlannedRank, list[RemoteFile]]], text: str) -> list[PlannedRank]:
        """Returns the ranks whose files came."""
        size = sum(file.size for _rank, files in wanted for file in files)
        download, came = Download(self._folder, size, text, self._context), []
        for rank, files in wanted:
            try:
                download.fetch(rank.instance.host, rank.output, files, rank.name)
            except ViewerError as error:
                self.failures.append(error)
                continue
            came.append(rank)
            self._note_landing(rank, download.pace.outlook())
        if not came:
            raise self.failures[-1]
        return came

    def _note_landing(self, rank: PlannedRank, outlook: str) -> None:
        is_completed = rank.name in self._lacking and self._is_whole(rank)
        if is_completed:
            self._lacking.remove(rank.name)
        if is_completed or rank.name not in self.landed:
            self.landed.add(rank.name)
            self.write_record()
        if is_completed and self._lacking:
            text = _("Rank {rank} is here in full ({done} of {count}).").format(
                rank=rank.name if rank.output.rank is None else rank.output.rank,
                done=len(self._ranks) - len(self._lacking),
                count=len(self._ranks),
            )
            self._context.observer.on_arrival(Arrival(self._folder, text, outlook=outlook))

    def _is_whole(self, rank: PlannedRank) -> bool:
        return is_here(rank.output.needed_files(), self._folder / rank.name)
