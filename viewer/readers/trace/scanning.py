"""Finding and decoding the events in a stretch of text.

A cut is guessed wherever `}, {"` stands, which may be inside a string. The guess is proved when the text
from the last sure cut up to it parses as a list.
"""

import re
from dataclasses import dataclass

import msgspec
import numpy as np

from viewer.readers.text_files import as_utf8
from viewer.readers.trace import compiled, limits
from viewer.readers.trace.blocks import Block
from viewer.readers.trace.columns import ColumnMaker
from viewer.readers.trace.events import decode_events, repaired
from viewer.readers.trace.origins import LONGEST_RUN, origin_of
from viewer.readers.trace.splitting import Splitter
from viewer.readers.trace.table import EventTable
from viewer.support.progress import Progress

_CUT = re.compile(rb'\}\s*,\s*(?=\{\s*")')
# Small enough for a run's objects to stay in the processor's cache.
RUN_BYTES = 400_000
_LAST_RUN_MARGIN = 4096


@dataclass(frozen=True)
class Scan:
    """The events of a block, and the unread text on either side of them."""

    head: bytes
    table: EventTable
    tail: bytes


def scan_block(job: tuple[Block, bool], progress: Progress) -> Scan | None:
    """Scan from the block's first likely cut. Whoever reads the block before it must prove that cut."""
    block, frontend = job
    try:
        text = block.read()
        cut = _CUT.search(text)
        if cut is None:
            return None
        table, tail = scan_text(text, origin_of(block.file, block.offset), frontend, progress, cut.end())
    except (limits.PastLimit, OSError):
        return None  # raised again when the block is read from a sure start, unless the guess was to blame
    return Scan(text[: cut.end()], table, tail)


def scan_text(
    text: bytes, origin: int, frontend: bool, progress: Progress, start: int = 0
) -> tuple[EventTable, bytes]:
    """The events from `start`, which lies between two, and the rest: half an event or the list's end."""
    maker = ColumnMaker(frontend)
    splitter = Splitter(text)
    splitter.position, is_compiled = start, compiled.in_use()
    try:
        while splitter.position < len(text):
            progress.check()
            if is_compiled and (scanned := compiled.scan(text, splitter.position)).stop > splitter.position:
                maker.add_scanned(scanned, origin, text)
                splitter.position = scanned.stop
                continue
            first = splitter.position
            cut = _CUT.search(text, max(first, min(first + RUN_BYTES, len(text) - _LAST_RUN_MARGIN)))
            if cut and _add_run(maker, text, first, cut.start() + 1, origin):
                splitter.position = cut.end()
                continue
            stop = min(cut.end() if cut else len(text), first + 2 * RUN_BYTES)
            _add_one_by_one(maker, splitter, stop, origin)
            if splitter.position < stop:
                break
    except RecursionError:
        raise limits.nested_too_deeply() from None
    maker.table.broken = splitter.broken
    return maker.table, text[splitter.position :]


def _add_run(maker: ColumnMaker, text: bytes, start: int, stop: int, origin: int) -> bool:
    if stop - start > 2 * RUN_BYTES:
        return False
    run = as_utf8(b"".join((b"[", memoryview(text)[start:stop], b"]")))
    try:
        events = decode_events(run)
    except (msgspec.DecodeError, UnicodeError):
        return False
    if len(events) > LONGEST_RUN:
        return False
    maker.add(events, origin + origin_of(0, start) + np.arange(len(events)), run)
    return True


def _add_one_by_one(maker: ColumnMaker, splitter: Splitter, stop: int, origin: int) -> None:
    texts, origins = [], []
    for offset, text in splitter.events_before(stop):
        if sound := repaired(text):
            texts.append(sound)
            origins.append(origin + origin_of(0, offset))
        else:
            maker.table.malformed += 1
    run = b"[%b]" % b",".join(texts)
    maker.add(decode_events(run), np.array(origins, np.int64), run)
