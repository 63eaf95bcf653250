"""What discovery finds and the readers take: runs, and the files of each rank."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from viewer.support.errors import ViewerError
from viewer.support.i18n import N_, _
from viewer.support.notice import Notice


class FileKind(StrEnum):
    """What a file holds, going by its content."""

    ASCEND_TRACE = "ascend_trace"
    PYTORCH_TRACE = "pytorch_trace"
    FRONTEND_TRACE = "frontend_trace"
    DATABASE = "database"
    DATABASE_LOG = "database_log"  # changes that SQLite has not yet merged into the database
    ANALYSIS_DATABASE = "analysis_database"
    KERNELS = "kernels"
    OPERATOR_TOTALS = "operator_totals"
    STEP_TOTALS = "step_totals"
    MEMORY_RECORD = "memory_record"
    ALLOCATIONS = "allocations"
    COMMUNICATION = "communication"
    SETTINGS = "settings"
    METADATA = "metadata"


class Format(StrEnum):
    ASCEND_TEXT = "ascend_text"
    ASCEND_DATABASE = "ascend_database"
    MSPROF_TEXT = "msprof_text"
    KERNEL_TABLE = "kernel_table"
    OPERATOR_TABLE = "operator_table"
    PYTORCH_TRACE = "pytorch_trace"

    @property
    def label(self) -> str:
        return _(_FORMAT_LABELS[self])


_FORMAT_LABELS = {
    Format.ASCEND_TEXT: N_("Ascend text export"),
    Format.ASCEND_DATABASE: N_("Ascend SQLite export"),
    Format.MSPROF_TEXT: N_("msprof text export"),
    Format.KERNEL_TABLE: N_("Kernel table (CSV)"),
    Format.OPERATOR_TABLE: N_("Operator totals (CSV)"),
    Format.PYTORCH_TRACE: N_("PyTorch trace"),
}
# The kinds of file that a rank can be read from.
FORMAT_OF = {
    FileKind.ASCEND_TRACE: Format.ASCEND_TEXT,
    FileKind.DATABASE: Format.ASCEND_DATABASE,
    FileKind.KERNELS: Format.KERNEL_TABLE,
    FileKind.OPERATOR_TOTALS: Format.OPERATOR_TABLE,
    FileKind.PYTORCH_TRACE: Format.PYTORCH_TRACE,
    FileKind.FRONTEND_TRACE: Format.PYTORCH_TRACE,
}
_TRANSFERS = (FileKind.COMMUNICATION, FileKind.ANALYSIS_DATABASE)
_TABLES = (FileKind.OPERATOR_TOTALS, FileKind.STEP_TOTALS, FileKind.MEMORY_RECORD, FileKind.ALLOCATIONS)
# The vendor's exports of one process, best first, each with the files that are read beside it.
# A file of any other kind in FORMAT_OF is a process by itself.
COMPANIONS: dict[FileKind, tuple[FileKind, ...]] = {
    FileKind.ASCEND_TRACE: (FileKind.KERNELS, *_TABLES, *_TRANSFERS),
    FileKind.DATABASE: _TRANSFERS,
    FileKind.KERNELS: (*_TABLES, *_TRANSFERS),
    FileKind.OPERATOR_TOTALS: (),
}


@dataclass(frozen=True)
class RankSource:
    number: int | None
    label: str
    path: Path  # the rank's folder, or its one file
    format: Format
    files: tuple[Path, ...]  # all that the result depends on
    kinds: tuple[FileKind, ...]  # of each file
    device: int | None = None  # set where the files hold several devices
    notices: tuple[Notice, ...] = ()

    @property
    def traces(self) -> list[Path]:
        return self.files_of(FileKind.ASCEND_TRACE, FileKind.PYTORCH_TRACE)

    def files_of(self, *kinds: FileKind) -> list[Path]:
        return [file for file, kind in zip(self.files, self.kinds, strict=True) if kind in kinds]

    def file_of(self, kind: FileKind) -> Path | None:
        return next(iter(self.files_of(kind)), None)


@dataclass(frozen=True)
class Run:
    """Ranks that were profiled together, in rank order."""

    label: str
    path: Path
    ranks: tuple[RankSource, ...]
    notices: tuple[Notice, ...] = ()


def unused(fault: ViewerError) -> Notice:
    """The notice for a file that a capture opens without."""
    return Notice(N_("{file} is not used. {cause}"), file=Path(fault.subject).name, cause=fault.cause)
