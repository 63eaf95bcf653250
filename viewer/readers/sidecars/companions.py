"""What the small files beside a rank's main one add to it. A fault in one of them is only a notice."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from viewer.model.rank import COMMUNICATION_CORE, Rank
from viewer.model.slices import LaneKind
from viewer.readers.csv.table import read_table
from viewer.readers.kernels.totals import coverage_notices, read_operator_totals
from viewer.readers.sidecars import memory, settings, transfers
from viewer.readers.source import FileKind, Format, RankSource, unused
from viewer.readers.text_files import read_json_object, unreadable
from viewer.readers.timeline import Timeline, side_by_side
from viewer.readers.trace import read_trace
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_
from viewer.support.notice import Notice
from viewer.support.progress import Progress
from viewer.support.units import format_duration


def completed(rank: Rank, source: RankSource, progress: Progress) -> Rank:
    for kind, add in _ADDERS.items():
        if path := source.file_of(kind):
            try:
                rank = add(rank, path, source, progress)
            except (ViewerError, OSError) as error:
                rank = _noted(rank, unused(unreadable(path, error) if isinstance(error, OSError) else error))
    return rank


def _noted(rank: Rank, *notices: Notice) -> Rank:
    return replace(rank, notices=(*rank.notices, *notices))


def _settings(rank: Rank, path: Path, source: RankSource, progress: Progress) -> Rank:
    return replace(rank, info=settings.described(rank.info, read_json_object(path)))


def _operator_totals(rank: Rank, path: Path, source: RankSource, progress: Progress) -> Rank:
    if source.format == Format.OPERATOR_TABLE:
        return rank
    totals, notices = read_operator_totals(path, source.device, progress)
    if rank.kernels.empty:
        return _noted(replace(rank, operator_totals=totals), *notices)
    return _noted(rank, *coverage_notices(path, totals, rank.kernels))


def _step_totals(rank: Rank, path: Path, source: RankSource, progress: Progress) -> Rank:
    """Level0 has no op_statistic.csv to show that a kernel table is only an excerpt."""
    if source.format != Format.KERNEL_TABLE or source.file_of(FileKind.OPERATOR_TOTALS):
        return rank
    steps = read_table(path, FileKind.STEP_TOTALS, progress).frame
    if source.device is not None:
        steps = steps[steps["device"] == source.device]
    whole = int(steps["computing_ns"].sum())
    listed = int(rank.kernels["duration_ns"][rank.kernels.texts("core") != COMMUNICATION_CORE].sum())
    if whole <= 1.01 * listed:
        return rank
    text = N_(
        "{file} counts {whole} of computing, but the listed kernels take only {listed}. "
        "All figures here are for the listed kernels."
    )
    return _noted(
        rank, Notice(text, file=path.name, whole=format_duration(whole), listed=format_duration(listed))
    )


def _memory_record(rank: Rank, path: Path, source: RankSource, progress: Progress) -> Rank:
    rows, notices = memory.read_memory_table(path, FileKind.MEMORY_RECORD, source.device, progress)
    curves = memory.memory_counters(rows)
    others = [counter for counter in rank.counters if not curves or counter.group != memory.GROUP]
    return _noted(replace(rank, counters=(*curves, *others)), *notices)


def _allocations(rank: Rank, path: Path, source: RankSource, progress: Progress) -> Rank:
    rows, notices = memory.read_memory_table(path, FileKind.ALLOCATIONS, source.device, progress)
    return _noted(replace(rank, allocations=memory.allocation_table(rows)), *notices)


def _communication(rank: Rank, path: Path, source: RankSource, progress: Progress) -> Rank:
    return replace(rank, transfers=transfers.read_communication_json(path))


def _analysis_database(rank: Rank, path: Path, source: RankSource, progress: Progress) -> Rank:
    if rank.transfers is not None:
        return rank
    return replace(rank, transfers=transfers.read_analysis_database(path, progress))


def _frontend(rank: Rank, path: Path, source: RankSource, progress: Progress) -> Rank:
    """A trace is read together with its frontends; the other formats get their lanes here."""
    if source.traces or not len(rank.slices):
        return rank
    content = read_trace(source.files_of(FileKind.FRONTEND_TRACE), progress)
    lanes = tuple(replace(lane, kind=LaneKind.FRONTEND) for lane in content.slices.lanes)
    nothing = Timeline.empty()
    added = Timeline(replace(content.slices, lanes=lanes), nothing.tasks, nothing.queue)
    timeline, moved, _placed = side_by_side(Timeline(rank.slices, rank.tasks, rank.queue), added)
    rank = replace(rank, slices=timeline.slices, tasks=timeline.tasks, queue=timeline.queue)
    return _noted(
        replace(rank, kernels=rank.kernels.assign(slice=moved[rank.kernels["slice"]])), *content.notices
    )


_ADDERS: dict[FileKind, Callable[[Rank, Path, RankSource, Progress], Rank]] = {
    FileKind.SETTINGS: _settings,
    FileKind.METADATA: _settings,
    FileKind.OPERATOR_TOTALS: _operator_totals,
    FileKind.STEP_TOTALS: _step_totals,
    FileKind.MEMORY_RECORD: _memory_record,
    FileKind.ALLOCATIONS: _allocations,
    FileKind.COMMUNICATION: _communication,
    FileKind.ANALYSIS_DATABASE: _analysis_database,
    FileKind.FRONTEND_TRACE: _frontend,
}
