"""The devices whose tasks share one process's files."""

from contextlib import suppress

from viewer.readers.csv.table import read_table
from viewer.readers.database.connection import open_database
from viewer.readers.search.candidates import Candidate
from viewer.readers.search.folders import is_device, is_msprof
from viewer.readers.source import FileKind, Format
from viewer.support.errors import ViewerError
from viewer.support.progress import Progress

MAX_DEVICES = 1024
# Smallest first: one of them is enough to tell.
_TABLES = (FileKind.STEP_TOTALS, FileKind.OPERATOR_TOTALS, FileKind.KERNELS)


def devices_of(candidate: Candidate, progress: Progress) -> list[int]:
    """Empty where the files do not say. What is wrong with a file is reported when the rank is read."""
    main = candidate.files[0]
    found: set[object] = set()
    with suppress(ViewerError, OSError):
        if main.kind == FileKind.DATABASE:
            with open_database(main.path, progress) as database:
                rows = database.rows("NPU_INFO", "id", limit=2)
                if len(rows) != 1:
                    rows = database.rows("TASK", "deviceId", distinct=True, limit=MAX_DEVICES)
            found = {device for (device,) in rows}
        else:
            found = _in_tables(candidate, progress) or _in_folder_names(candidate)
    return sorted(device for device in found if isinstance(device, int) and 0 <= device < MAX_DEVICES)


def _in_tables(candidate: Candidate, progress: Progress) -> set[object]:
    main = candidate.files[0].kind
    # A worker nearly always has one device, which is not worth reading its largest table for.
    has_own_trace = candidate.format == Format.ASCEND_TEXT
    for kind in _TABLES[:-1] if has_own_trace else _TABLES:
        found: set[object] = set()
        for file in candidate.files:
            if file.kind == kind and file.names_devices:
                with suppress(ViewerError):
                    frame = read_table(file.path, kind, progress, only=["device"]).frame
                    found.update(frame["device"].unique().tolist())
        # A table without a trace may be an excerpt, with fewer devices than its neighbours tell of.
        if len(found) == 1 or (found and main in (kind, FileKind.ASCEND_TRACE)):
            return found
    return set()


def _in_folder_names(candidate: Candidate) -> set[object]:
    path = candidate.path
    folders = list(path.iterdir()) if is_msprof(path) and path.is_dir() else [path]
    return {int(folder.name.removeprefix("device_")) for folder in folders if is_device(folder)}
