"""Reading a rank, whichever format it is in."""

from dataclasses import replace

from viewer.model.arrays import NONE
from viewer.model.rank import Rank
from viewer.model.slices import LaneKind
from viewer.readers import companions, text_ranks
from viewer.readers.database.arguments import read_row_args
from viewer.readers.database.rank import read_database_rank
from viewer.readers.source import FileKind, Format, RankSource
from viewer.readers.text_files import unreadable
from viewer.readers.trace import read_event_args
from viewer.support.progress import Progress

_READERS = {
    Format.ASCEND_TEXT: text_ranks.read_trace_rank,
    Format.MSPROF_TEXT: text_ranks.read_trace_rank,
    Format.PYTORCH_TRACE: text_ranks.read_trace_rank,
    Format.ASCEND_DATABASE: read_database_rank,
    Format.KERNEL_TABLE: text_ranks.read_kernel_table_rank,
    Format.OPERATOR_TABLE: text_ranks.read_operator_table_rank,
}


def read_rank(source: RankSource, progress: Progress) -> Rank:
    try:
        rank = _READERS[source.format](source, progress.part(0, 0.97))
        rank = companions.completed(rank, source, progress.part(0.97, 1))
    except OSError as error:
        raise unreadable(source.path, error) from error
    return replace(rank, notices=tuple(dict.fromkeys([*source.notices, *rank.notices])))


def read_args(source: RankSource, rank: Rank, index: int) -> dict[str, object]:
    """The arguments recorded with a slice, read from the file on demand."""
    origin = int(rank.slices.origin[index])
    if origin == NONE:
        return {}
    frontends = source.files_of(FileKind.FRONTEND_TRACE)
    try:
        if traces := source.traces:
            return read_event_args(traces, origin, frontend=frontends)
        if rank.slices.lane_of(index).kind == LaneKind.FRONTEND:
            return read_event_args(frontends, origin)
        return read_row_args(source.files[0], origin)
    except OSError as error:
        raise unreadable(source.path, error) from error
