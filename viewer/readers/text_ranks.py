"""Ranks from text files: a trace with or without its kernel table, or a table alone."""

from dataclasses import replace
from pathlib import Path

from viewer.model.rank import Rank, RankInfo
from viewer.readers import settings
from viewer.readers.kernels.assembly import Assembly, from_both, from_table, task_rows
from viewer.readers.kernels.rows import KernelRows, read_kernel_rows
from viewer.readers.kernels.totals import read_operator_totals
from viewer.readers.source import FileKind, Format, RankSource, unused
from viewer.readers.timeline import Timeline
from viewer.readers.trace import read_trace
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_
from viewer.support.notice import Notice
from viewer.support.progress import Progress


def read_trace_rank(source: RankSource, progress: Progress) -> Rank:
    tables, frontends = source.files_of(FileKind.KERNELS), source.files_of(FileKind.FRONTEND_TRACE)
    share = 0.92 if tables else 1
    try:
        content = read_trace(source.traces, progress.part(0, share), frontend=frontends, device=source.device)
    except ViewerError as error:
        if not tables:
            raise
        rank = read_kernel_table_rank(source, progress)
        return replace(rank, notices=(unused(error), *rank.notices))
    timeline = Timeline(content.slices, content.tasks, content.queue)
    assembly = Assembly(timeline, task_rows(timeline, content.task_types))
    notices, device = list(content.notices), content.device
    kept_device = content.device if len(content.devices) > 1 else source.device
    if table := _optional_table(tables, kept_device, notices, progress.part(share, 1)):
        assembly = from_both(timeline, assembly.rows, table)
        device = table.device if device is None else device
    info = RankInfo(source.format.value, content.device_kind or "NPU", device, cut_short=content.truncated)
    rank = assembly.rank(source, settings.described(info, content.metadata), notices)
    return replace(
        rank,
        slice_count=content.slice_count,
        skipped_events=content.skipped_events,
        counters=content.counters,
    )


def read_kernel_table_rank(source: RankSource, progress: Progress) -> Rank:
    table = read_kernel_rows(source.files_of(FileKind.KERNELS), source.device, progress)
    info = RankInfo(Format.KERNEL_TABLE.value, device=table.device)
    return replace(from_table(table).rank(source, info, table.notices), skipped_events=table.skipped)


def read_operator_table_rank(source: RankSource, progress: Progress) -> Rank:
    totals, notices = read_operator_totals(source.files[0], source.device, progress)
    text = N_(
        "{file} holds only the totals of each operator type. "
        "For the timeline and idle time, open the whole capture or its kernel_details.csv."
    )
    timeline = Timeline.empty()
    rank = Assembly(timeline, task_rows(timeline)).rank(
        source,
        RankInfo(source.format.value, device=source.device),
        [Notice(text, file=source.files[0].name), *notices],
    )
    return replace(rank, operator_totals=totals)


def _optional_table(
    paths: list[Path], device: int | None, notices: list[Notice], progress: Progress
) -> KernelRows | None:
    if not paths:
        return None
    try:
        table = read_kernel_rows(paths, device, progress)
    except ViewerError as error:
        notices.append(unused(error))
        return None
    notices += table.notices
    return table
