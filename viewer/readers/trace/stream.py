"""Reading one file's events, block by block, over all cores."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from viewer.readers.text_files import reading
from viewer.readers.trace import compiled, limits
from viewer.readers.trace.blocks import Block, TraceFile
from viewer.readers.trace.envelope import read_closing, read_opening
from viewer.readers.trace.origins import origin_of
from viewer.readers.trace.scanning import Scan, scan_block, scan_text
from viewer.readers.trace.table import EventTable
from viewer.readers.trace.times import LATEST_NS
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.workers import core_count, map_in_threads, map_in_workers

BLOCK_BYTES = 8_000_000
# A worker takes as long to start as this much takes to parse.
BYTES_PER_WORKER = 24_000_000
# More would outrun the one process that joins their results, and each needs 60 MB.
_MOST_WORKERS = 8
# For each thread. Every seam costs milliseconds, but few blocks would leave a thread idle at the end.
_BLOCKS_WORTH_DOUBLING = 16


@dataclass(frozen=True)
class FileFacts:
    metadata: dict[str, Any]
    truncated: bool
    corrupt: bool  # its compression is damaged


def read_file(path: Path, number: int, frontend: bool, table: EventTable, progress: Progress) -> FileFacts:
    """Add the file's events to the table."""
    mark = table.mark()
    with explained(path):
        limits.check_file_count(number + 1)
        file = TraceFile(path, number)
        start, metadata = read_opening(file)
        rest = _read_events(file, start, frontend, table, progress)
        complete = rest.startswith(b"]")
        if complete:
            metadata |= read_closing(rest)
    if base_ns := _base_time(metadata):
        table.shift_since(mark, base_ns)
    return FileFacts(metadata, not complete, file.corrupt)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        with reading(path):
            yield
    except limits.PastLimit as error:
        raise error.about(path) from None


def _base_time(metadata: dict[str, Any]) -> int:
    """It is a whole number of seconds, so it stays exact even where a tool has saved it as a double."""
    try:
        base = int(metadata.get("baseTimeNanoseconds", 0))
    except (TypeError, ValueError, OverflowError):
        return 0
    return base if 0 <= base < LATEST_NS // 2 else 0


def _read_events(file: TraceFile, start: int, frontend: bool, table: EventTable, progress: Progress) -> bytes:
    """Returns the text after the last whole event."""
    stage = _("Reading {file}").format(file=file.path.name)
    progress.report(stage, 0)
    rest = b""
    with closing(_scanned_blocks(file, start, frontend)) as scans:
        for block, scan in scans:
            origin = origin_of(file.number, block.offset - len(rest))
            if scan:
                seam, unread = scan_text(rest + scan.head, origin, frontend, progress)
            if scan and not unread:
                table.extend(seam)
                events, rest = scan.table, scan.tail
            else:
                text = block.read()
                if not text.strip(b"\0"):
                    break  # a full disk or a broken download leaves zeros
                events, rest = scan_text(rest + text, origin, frontend, progress)
            table.extend(events)
            limits.check_event_size(len(rest))
            limits.check_broken_events(table.broken)
            progress.report(stage, block.share)
    return rest


def _scanned_blocks(
    file: TraceFile, start: int, frontend: bool
) -> Generator[tuple[Block, Scan | None], None, None]:
    in_threads = compiled.in_use()
    enough = file.likely_text_size // (BLOCK_BYTES if in_threads else BYTES_PER_WORKER)
    workers, spread = (
        min(core_count(), _MOST_WORKERS, enough),
        map_in_threads if in_threads else map_in_workers,
    )
    doubled = in_threads and enough > _BLOCKS_WORTH_DOUBLING * workers
    with closing(file.blocks(BLOCK_BYTES * (2 if doubled else 1), start)) as blocks:
        if workers < 2:
            yield from ((block, None) for block in blocks)
            return
        with closing(spread(scan_block, ((block, frontend) for block in blocks), workers)) as scans:
            yield from ((job[0], scan) for job, scan in scans)
