"""Telling what a file holds from its first and last bytes."""

import codecs
import re
import sqlite3
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from viewer.readers.csv.cells import proven_decimal_mark, to_instants
from viewer.readers.csv.layout import (
    HEADER_LINES,
    HEADER_WORDS,
    LONGEST_HEADER,
    Layout,
    columns_lacking,
    find_layout,
)
from viewer.readers.database.connection import MAGIC, open_database
from viewer.readers.database.losses import nothing_intact
from viewer.readers.source import FORMAT_OF, FileKind, Format
from viewer.readers.text_files import END_BYTES, is_gzip, read_head, read_json_object, read_tail
from viewer.support.arrow import texts_to_arrow
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.units import format_size

_SETTINGS_NAME = re.compile(r"profiler_(info(_\d+)?|(metadata))\.json(\.gz)?", re.IGNORECASE)
_ASCEND_NAME = re.compile(r"trace_view|msprof", re.IGNORECASE)
_DATABASE_NAME = re.compile(r"ascend_pytorch_profiler|msprof|analysis", re.IGNORECASE)
_ASCEND_MARK = re.compile(r'"ts"\s*:\s*"|Ascend Hardware|"Task Type"')
_FIRST_TIME = re.compile(r'"ts"\s*:\s*"?([1-9]\d{0,15})')
_BASE_TIME = re.compile(r'"baseTimeNanoseconds"\s*:\s*(\d{1,19})')
_DISTRIBUTED = re.compile(r'"distributedInfo"\s*:\s*\{([^\[}]{0,1000})')
_DEVICE_EVENTS = re.compile(
    "async_npu|HostToDevice|Task Type|Overlap Analysis|Ascend Hardware|Not Overlapped"
)
_EPOCH_SIZE_NS = 10**18
_OTHER_PACKAGINGS = {b"Rar!": "RAR", b"7z\xbc\xaf": "7-Zip", b"\x28\xb5\x2f\xfd": "Zstandard"}
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".ods")
MAX_DEVICES = 1024
_SEARCHED_FOR_A_HEADER = 1 << 20


class Holdings(NamedTuple):
    """What an export holds, in the order in which that decides between two exports."""

    kernels: bool = False
    whole_timeline: bool = False
    framework_events: bool = False


@dataclass(frozen=True, eq=False)
class Recognised:
    path: Path
    kind: FileKind
    moment: int | None = None  # some time within the capture, in nanoseconds since the epoch
    facts: dict[str, Any] = field(default_factory=dict)  # in the shape of profiler_info.json
    names_devices: bool = False  # a table with a column of device ids
    devices: tuple[int, ...] = ()  # of a database
    holds: Holdings = field(default_factory=Holdings)
    is_cut: bool = False  # a trace without its closing bracket

    @property
    def format(self) -> Format:
        from_msprof = self.kind == FileKind.ASCEND_TRACE and self.path.name.startswith("msprof")
        return Format.MSPROF_TEXT if from_msprof else FORMAT_OF[self.kind]


def recognise(path: Path, progress: Progress) -> Recognised | None:
    """None for a file of no use. Raises ViewerError for a database or settings file that is damaged."""
    if named := _SETTINGS_NAME.fullmatch(path.name):
        return Recognised(
            path, FileKind.METADATA if named[3] else FileKind.SETTINGS, None, read_json_object(path)
        )
    head = read_head(path)
    if head.startswith(MAGIC):
        return _database(path, progress)
    text = _marks(head)
    may_be_json = text.lstrip()[:1] in ("[", "{") or _ASCEND_NAME.match(path.name)
    if may_be_json and (found := _trace(path, text)):
        return found
    if '"Communication Time Info"' in text and "{" in text:
        return Recognised(path, FileKind.COMMUNICATION)
    if HEADER_WORDS.search(text) and (layout := find_layout(head)):
        return Recognised(
            path, layout.kind, _first_start(layout), names_devices=bool(layout.sample_of("device"))
        )
    return None


def why_unrecognised(path: Path) -> ViewerError:
    head = read_head(path)
    text = _marks(head).strip()
    remedy = _("Copy it again from where it was made, or analyse the raw capture again.")
    packaging = next((name for magic, name in _OTHER_PACKAGINGS.items() if head.startswith(magic)), None)
    if not head.removeprefix(codecs.BOM_UTF8).strip(b"\0\xff\xfe \t\r\n"):
        cause = _("The file is empty, or cut short before any content.")
    elif packaging:
        cause = _("{packaging} archives are not supported.").format(packaging=packaging)
        remedy = _("Unpack it yourself and open the result, or pack it as .zip or .tar.gz.")
    elif head.startswith(_OLD_WORKBOOK) or path.suffix.lower() in WORKBOOK_SUFFIXES:
        cause = _("This is a spreadsheet workbook, not a CSV file.")
        remedy = _("Open the CSV file that it was made from, or save the sheet as CSV.")
    elif text.startswith("version https://git-lfs"):
        cause, remedy = _("This is a Git LFS pointer, not the file itself."), _("Run `git lfs pull`.")
    elif late := late_header(path):
        return late
    elif text.startswith(("[", "{")):
        cause = _("This JSON file does not begin with any trace events.")
        remedy = _("Open a trace_view.json, an msprof_*.json or a *.pt.trace.json.")
    elif lacking := columns_lacking(head):
        cause = _("The table lacks these columns: {columns}.").format(columns=", ".join(lacking))
        remedy = _("Open kernel_details.csv, op_summary*.csv or op_statistic.csv with its header unchanged.")
    else:
        cause = _("This is not a trace, a profiler database, a kernel table or an archive.")
        remedy = _("Open a *_ascend_pt or PROF_* folder, or its trace_view.json or kernel_details.csv.")
    return ViewerError(path, cause, remedy)


def late_header(path: Path) -> ViewerError | None:
    """For a table that would be recognised but for the limits on its header."""
    head = read_head(path, _SEARCHED_FOR_A_HEADER)
    layout = find_layout(head, within_limits=False) if HEADER_WORDS.search(_marks(head)) else None
    if layout is None:
        return None
    cause = _(
        "The table's header, on line {line:,}, is past a limit: it must lie within the first {lines} lines "
        "and {size}, and have fewer than {length:,} characters."
    ).format(
        line=layout.header_line + 1, lines=HEADER_LINES, size=format_size(END_BYTES), length=LONGEST_HEADER
    )
    return ViewerError(path, cause, _("Delete the lines above the header, or the columns that were added."))


def _marks(data: bytes) -> str:
    """The ASCII characters, which read the same in every encoding and are enough to tell formats apart."""
    return data.replace(b"\0", b"").decode("ascii", "ignore")


def _trace(path: Path, text: str) -> Recognised | None:
    from_pytorch = '"schemaVersion"' in text and '"deviceProperties"' in text
    if from_pytorch or '"traceEvents"' in text or ('"ph"' in text and ('"ts"' in text or '"pid"' in text)):
        first, base = _FIRST_TIME.search(text), _BASE_TIME.search(text)
        moment = int(first[1]) * 1000 + (int(base[1]) if base else 0) if first else None
        from_ascend = _ASCEND_NAME.match(path.name) or _ASCEND_MARK.search(text) or text.lstrip()[:1] == "["
        if from_ascend and not from_pytorch and ".pt.trace" not in path.name:
            return _ascend_trace(path, text, moment)
        section = _DISTRIBUTED.search(text)
        facts = {"distributedInfo": dict(re.findall(r'"(\w+)"\s*:\s*(\d+)', section[1]))} if section else {}
        # vLLM's workers always have a process group, and its API server never has.
        frontend = "async_llm" in path.name or ('"vllm_version"' in text and not section)
        return Recognised(
            path, FileKind.FRONTEND_TRACE if frontend else FileKind.PYTORCH_TRACE, moment, facts
        )
    return None


def _ascend_trace(path: Path, head: str, moment: int | None) -> Recognised:
    """The device's events come last. A compressed trace is taken to be complete, for speed."""
    has_kernels, is_cut = True, False
    if not is_gzip(path):
        tail = _marks(read_tail(path)).rstrip()
        has_kernels = bool(_DEVICE_EVENTS.search(tail))
        is_cut = not tail.endswith("}" if head.lstrip().startswith("{") else "]")
    holds = Holdings(has_kernels, has_kernels and not is_cut, not path.name.startswith("msprof"))
    return Recognised(path, FileKind.ASCEND_TRACE, moment, holds=holds, is_cut=is_cut)


def _database(path: Path, progress: Progress) -> Recognised | None:
    # A copy, to merge a log or trim a cut, is not made of other programs' files that lie around.
    with open_database(path, progress, may_copy=bool(_DATABASE_NAME.match(path.name))) as database:
        if database.has("StepTraceTime") or database.has("CommAnalyzerTime"):
            return Recognised(path, FileKind.ANALYSIS_DATABASE)
        if not database.has("STRING_IDS") or not any(map(database.has, ("TASK", "PYTORCH_API", "CANN_API"))):
            if database.is_cut or database.lost:
                raise nothing_intact(path)
            return None
        facts = database.facts()
        starts = database.rows("SESSION_TIME_INFO", "startTimeNs", limit=1)
        holds, devices = Holdings(), []
        with suppress(sqlite3.Error):  # reported when the rank is read
            tasks, calls = (
                database.is_intact(name) and bool(database.rows(name, "startNs", limit=1))
                for name in ("TASK", "PYTORCH_API")
            )
            holds = Holdings(tasks and database.is_intact("STRING_IDS"), tasks and not database.is_cut, calls)
            devices = database.rows("NPU_INFO", "id", limit=2)
            if len(devices) != 1:
                devices = database.rows("TASK", "deviceId", distinct=True, limit=MAX_DEVICES)
    moment = starts[0][0] if starts and isinstance(starts[0][0], int) else None
    numbers = tuple(device for (device,) in devices if isinstance(device, int))
    return Recognised(path, FileKind.DATABASE, moment, facts, devices=numbers, holds=holds)


def _first_start(layout: Layout) -> int | None:
    sample = layout.sample_of("start_ns")[:9]
    with suppress(IndexError):
        starts = to_instants(texts_to_arrow(sample), proven_decimal_mark(sample) or ".", 1000)
        middle = int(sorted(starts)[len(starts) // 2])
        # A spreadsheet's 1.7803E+15 is hours off.
        if middle >= _EPOCH_SIZE_NS and middle % 10**9:
            return middle
    return None
