"""Ranks from text files: a trace with or without its kernel table, or a table alone."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from viewer.model.rank import Rank, RankInfo
from viewer.readers.kernels.assembly import Assembly, from_both, from_table, task_rows
from viewer.readers.kernels.rows import KernelRows, read_kernel_rows
from viewer.readers.kernels.totals import read_operator_totals
from viewer.readers.sidecars import settings
from viewer.readers.source import FileKind, Format, RankSource, unused
from viewer.readers.timeline import Timeline
from viewer.readers.trace import read_trace
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_
from viewer.support.notice import Notice
from viewer.support.progress import Progress


def read_trace_rank(source: RankSource, progress: Progress) -> Rank:
    tables, frontends = source.files_of(FileKind.KERNELS), source.files_of(FileKind.FRONTEND_TRACE)
    # Arrow releases the interpreter, so the table is read while the trace is.
    aside = Progress(lambda _text, _share: progress.check())
    with ThreadPoolExecutor(1) as thread:
        pending = thread.submit(_optional_table, tables, source.device, aside)
        try:
            content = read_trace(source.traces, progress, frontend=frontends, device=source.device)
        except ViewerError as error:
            if not tables:
                raise
            rank = read_kernel_table_rank(source, progress)
            return replace(rank, notices=(unused(error), *rank.notices))
        table, table_notices = pending.result()
    if len(content.devices) > 1 and content.device != source.device:
        table, table_notices = _optional_table(tables, content.device, aside)
    timeline = Timeline(content.slices, content.tasks, content.queue)
    assembly, device = Assembly(timeline, task_rows(timeline, content.task_types)), content.device
    if table:
        assembly = from_both(timeline, assembly.rows, table)
        device = table.device if device is None else device
    info = RankInfo(source.format.value, content.device_kind or "NPU", device, cut_short=content.truncated)
    rank = assembly.rank(
        source, settings.described(info, content.metadata), (*content.notices, *table_notices)
    )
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
    paths: list[Path], device: int | None, progress: Progress
) -> tuple[KernelRows | None, tuple[Notice, ...]]:
    if not paths:
        return None, ()
    try:
        table = read_kernel_rows(paths, device, progress)
    except ViewerError as error:
        return None, (unused(error),)
    return table, table.notices
