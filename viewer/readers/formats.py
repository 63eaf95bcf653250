"""Reading a rank, whichever format it is in."""

from dataclasses import replace

from viewer.model.arrays import NONE
from viewer.model.rank import Rank
from viewer.model.slices import LaneKind
from viewer.readers import text_ranks
from viewer.readers.database.arguments import read_row_args
from viewer.readers.database.rank import read_database_rank
from viewer.readers.sidecars import companions
from viewer.readers.source import FileKind, Format, RankSource
from viewer.readers.text_files import reading
from viewer.readers.trace import read_event_args
from viewer.support.i18n import N_
from viewer.support.notice import Notice
from viewer.support.progress import Progress

_HOST_ONLY = N_("Device data is missing: this trace shows the host only, so idle time is not known.")
_NO_NPU_DATA = N_(
    "Device data is missing: no kernel was recorded, so idle time is not known. Profile with "
    "ProfilerActivity.NPU while the model is working, and check the capture's logs folder for errors."
)
_READERS = {
    Format.ASCEND_TEXT: text_ranks.read_trace_rank,
    Format.MSPROF_TEXT: text_ranks.read_trace_rank,
    Format.PYTORCH_TRACE: text_ranks.read_trace_rank,
    Format.ASCEND_DATABASE: read_database_rank,
    Format.KERNEL_TABLE: text_ranks.read_kernel_table_rank,
    Format.OPERATOR_TABLE: text_ranks.read_operator_table_rank,
}


def read_rank(source: RankSource, progress: Progress) -> Rank:
    with reading(source.path):
        rank = _READERS[source.format](source, progress.part(0, 0.97))
        rank = companions.completed(rank, source, progress.part(0.97, 1))
    notices = [*source.notices, *rank.notices]
    explained = source.format == Format.ASCEND_DATABASE and rank.info.cut_short
    if rank.kernels.empty and rank.operator_totals is None and not explained:
        notices.append(Notice(_HOST_ONLY if source.format == Format.PYTORCH_TRACE else _NO_NPU_DATA))
    return replace(rank, notices=tuple(dict.fromkeys(notices)))


def read_args(source: RankSource, rank: Rank, index: int) -> dict[str, object]:
    """The arguments recorded with a slice, read from the file on demand."""
    origin = int(rank.slices.origin[index])
    if origin == NONE:
        return {}
    frontends = source.files_of(FileKind.FRONTEND_TRACE)
    with reading(source.path):
        if traces := source.traces:
            return read_event_args(traces, origin, frontend=frontends)
        if rank.slices.lane_of(index).kind == LaneKind.FRONTEND:
            return read_event_args(frontends, origin)
        return read_row_args(source.files[0], origin)
