"""What a capture lacks because its pull was stopped early, or is still going on."""

from collections.abc import Sequence
from dataclasses import replace

from viewer.analysis.ranks.advice import format_ranks
from viewer.model.record import CaptureRecord
from viewer.readers.source import Format, RankSource
from viewer.support.i18n import N_
from viewer.support.notice import Notice

_TABLES_ALONE = N_(
    "The verdict is provisional. These ranks' traces are still on the server: {ranks}. Their tables show "
    "the kernels, but not what the host did. Fetch the rest from the library, or pull again into this folder."
)
_NOT_HERE = N_(
    "The verdict is provisional. Ranks that have not been pulled yet: {absent} of {count}. "
    "Fetch the rest from the library, or pull again into this folder."
)


def with_what_it_lacks(
    record: CaptureRecord, sources: Sequence[RankSource]
) -> tuple[CaptureRecord, list[Notice]]:
    """Goes by the files that are open, so a trace that was copied in by hand counts."""
    tables = {
        source: name
        for source in sources
        for name in record.unfetched
        if source.format is Format.KERNEL_TABLE and name in source.path.parts
    }
    absent = [name for name in record.unfetched if name not in record.outputs]
    notices = []
    if tables:
        numbers = sorted({source.number for source in tables if source.number is not None})
        labels = ", ".join(source.label for source in tables)
        ranks = format_ranks(numbers) if len(numbers) == len(tables) else labels
        notices.append(Notice(_TABLES_ALONE, ranks=ranks))
    if absent:
        notices.append(Notice(_NOT_HERE, count=len(record.outputs) + len(absent), absent=len(absent)))
    return replace(record, unfetched=tuple(sorted({*tables.values(), *absent}))), notices
