"""Choosing the most complete of the forms in which one process's profile was exported."""

import os
import re
from pathlib import Path

from viewer.readers.database.connection import open_database
from viewer.readers.search.families import Family
from viewer.readers.source import FileKind, Format
from viewer.readers.text_files import decode, is_gzip, read_head
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_
from viewer.support.notice import Notice
from viewer.support.progress import Progress

_TAIL_BYTES = 1 << 16
_DEVICE_EVENTS = re.compile(
    rb"async_npu|HostToDevice|Task Type|Overlap Analysis|Ascend Hardware|Not Overlapped"
)
_FORMAT_OF = {
    FileKind.ASCEND_TRACE: Format.ASCEND_TEXT,
    FileKind.PYTORCH_TRACE: Format.PYTORCH_TRACE,
    FileKind.FRONTEND_TRACE: Format.PYTORCH_TRACE,
    FileKind.DATABASE: Format.ASCEND_DATABASE,
    FileKind.KERNELS: Format.KERNEL_TABLE,
    FileKind.OPERATOR_TOTALS: Format.OPERATOR_TABLE,
}
_TEXT_CHOSEN = N_("Both a text export and a database are here. {text} is read, as {database} holds no more.")
_DATABASE_CHOSEN = N_(
    "Both a text export and a database are here. {database} is read, as it holds more than {text}."
)


def choose_kind(mains: dict[FileKind, Family], progress: Progress) -> tuple[FileKind, list[Notice]]:
    best = next(kind for kind in _FORMAT_OF if kind in mains)
    text_kind = next((kind for kind in (FileKind.ASCEND_TRACE, FileKind.KERNELS) if kind in mains), None)
    if text_kind is None or FileKind.DATABASE not in mains:
        return best, []
    text, database = mains[text_kind][-1].path, mains[FileKind.DATABASE][0].path
    has_table = FileKind.KERNELS in mains
    # On a tie the text wins: it has the vendor's Overlap Analysis lanes.
    as_text = _text_score(text, has_table) if text_kind == FileKind.ASCEND_TRACE else (True, False, False)
    use_text = as_text >= _database_score(database, progress)
    notice = Notice(_TEXT_CHOSEN if use_text else _DATABASE_CHOSEN, text=text.name, database=database.name)
    return text_kind if use_text else FileKind.DATABASE, [notice]


def format_of(kind: FileKind, path: Path) -> Format:
    return Format.MSPROF_TEXT if kind == FileKind.ASCEND_TRACE and _from_msprof(path) else _FORMAT_OF[kind]


def is_whole(trace: Path) -> bool:
    """Whether a trace has its closing bracket. A compressed one is taken to have it, for speed."""
    if is_gzip(trace):
        return True
    is_object = decode(read_head(trace, 256)).lstrip().startswith("{")
    return _tail(trace).endswith(b"}" if is_object else b"]")


def _from_msprof(path: Path) -> bool:
    return path.name.startswith("msprof")


def _tail(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        return file.read().replace(b"\0", b"").rstrip()


def _text_score(trace: Path, has_table: bool) -> tuple[bool, bool, bool]:
    """Whether it has the device's kernels, is whole, and has the framework's events."""
    traces_device = is_gzip(trace) or bool(_DEVICE_EVENTS.search(_tail(trace)))
    return has_table or traces_device, is_whole(trace) and traces_device, not _from_msprof(trace)


def _database_score(path: Path, progress: Progress) -> tuple[bool, bool, bool]:
    try:
        with open_database(path, progress) as database:
            tasks, framework = (
                bool(database.rows(name, "startNs", limit=1)) for name in ("TASK", "PYTORCH_API")
            )
    except ViewerError:
        return False, False, False
    return tasks, tasks, framework
