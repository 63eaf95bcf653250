"""Telling what a file holds from its first bytes."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from viewer.readers.csv.cells import proven_decimal_mark, to_instants
from viewer.readers.csv.layout import Layout, columns_lacking, find_layout
from viewer.readers.csv.table import HEAD_BYTES
from viewer.readers.database.connection import MAGIC, open_database
from viewer.readers.source import FileKind
from viewer.readers.text_files import decode, read_head, read_json_object
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress

_TABLE_WORDS = re.compile(r"duration|total|computing|allocation", re.IGNORECASE)
_SETTINGS_NAME = re.compile(r"profiler_(info(_\d+)?|(metadata))\.json(\.gz)?", re.IGNORECASE)
_ASCEND_NAME = re.compile(r"trace_view|msprof", re.IGNORECASE)
_DATABASE_NAME = re.compile(r"ascend_pytorch_profiler|msprof|analysis", re.IGNORECASE)
_ASCEND_MARK = re.compile(r'"ts"\s*:\s*"|Ascend Hardware|"Task Type"')
_FIRST_TIME = re.compile(r'"ts"\s*:\s*"?([1-9]\d{0,15})')
_BASE_TIME = re.compile(r'"baseTimeNanoseconds"\s*:\s*(\d{1,19})')
_DISTRIBUTED = re.compile(r'"distributedInfo"\s*:\s*\{([^\[}]{0,1000})')
_EPOCH_SIZE_NS = 10**18
_OTHER_PACKAGINGS = {b"Rar!": "RAR", b"7z\xbc\xaf": "7-Zip", b"\x28\xb5\x2f\xfd": "Zstandard"}
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".ods")


@dataclass(frozen=True)
class Recognised:
    path: Path
    kind: FileKind
    moment: int | None = None  # some time within the capture, in nanoseconds since the epoch
    facts: dict[str, Any] = field(default_factory=dict)  # in the shape of profiler_info.json
    names_devices: bool = False  # a table with a column of device ids


def recognise(path: Path, progress: Progress) -> Recognised | None:
    """None for a file of no use. Raises ViewerError for a database or settings file that is damaged."""
    if named := _SETTINGS_NAME.fullmatch(path.name):
        return Recognised(
            path, FileKind.METADATA if named[3] else FileKind.SETTINGS, None, read_json_object(path)
        )
    head = read_head(path, HEAD_BYTES)
    if head.startswith(MAGIC):
        return _database(path, progress)
    text = decode(head)
    may_be_json = text.lstrip()[:1] in ("[", "{") or _ASCEND_NAME.match(path.name)
    if may_be_json and (found := _trace(path, text)):
        return found
    if '"Communication Time Info"' in text and "{" in text:
        return Recognised(path, FileKind.COMMUNICATION)
    if _TABLE_WORDS.search(text) and (layout := find_layout(text)):
        return Recognised(
            path, layout.kind, _first_start(layout), names_devices=bool(layout.sample_of("device"))
        )
    return None


def why_unrecognised(path: Path) -> ViewerError:
    head = read_head(path, HEAD_BYTES)
    text = decode(head).strip("\0 \t\r\n")
    remedy = _("Copy it again from where it was made, or analyse the raw capture again.")
    packaging = next((name for magic, name in _OTHER_PACKAGINGS.items() if head.startswith(magic)), None)
    if not text:
        cause = _("The file is empty, or cut short before any content.")
    elif packaging:
        cause = _("{packaging} archives are not supported.").format(packaging=packaging)
        remedy = _("Unpack it yourself and open the result, or pack it as .zip or .tar.gz.")
    elif head.startswith(_OLD_WORKBOOK) or path.suffix.lower() in WORKBOOK_SUFFIXES:
        cause = _("This is a spreadsheet workbook, not a CSV file.")
        remedy = _("Open the CSV file that it was made from, or save the sheet as CSV.")
    elif text.startswith("version https://git-lfs"):
        cause, remedy = _("This is a Git LFS pointer, not the file itself."), _("Run `git lfs pull`.")
    elif text[0] in "[{":
        cause = _("This JSON file does not begin with any trace events.")
        remedy = _("Open a trace_view.json, an msprof_*.json or a *.pt.trace.json.")
    elif lacking := columns_lacking(text):
        cause = _("The table lacks these columns: {columns}.").format(columns=", ".join(lacking))
        remedy = _("Open kernel_details.csv, op_summary*.csv or op_statistic.csv with its header unchanged.")
    else:
        cause = _("This is not a trace, a profiler database, a kernel table or an archive.")
        remedy = _("Open a *_ascend_pt or PROF_* folder, or its trace_view.json or kernel_details.csv.")
    return ViewerError(path, cause, remedy)


def _trace(path: Path, text: str) -> Recognised | None:
    from_pytorch = '"schemaVersion"' in text and '"deviceProperties"' in text
    if from_pytorch or '"traceEvents"' in text or ('"ph"' in text and ('"ts"' in text or '"pid"' in text)):
        first, base = _FIRST_TIME.search(text), _BASE_TIME.search(text)
        moment = int(first[1]) * 1000 + (int(base[1]) if base else 0) if first else None
        from_ascend = _ASCEND_NAME.match(path.name) or _ASCEND_MARK.search(text) or text.lstrip()[:1] == "["
        if from_ascend and not from_pytorch and ".pt.trace" not in path.name:
            return Recognised(path, FileKind.ASCEND_TRACE, moment)
        section = _DISTRIBUTED.search(text)
        facts = {"distributedInfo": dict(re.findall(r'"(\w+)"\s*:\s*(\d+)', section[1]))} if section else {}
        # vLLM's workers always have a process group, and its API server never has.
        frontend = "async_llm" in path.name or ('"vllm_version"' in text and not section)
        return Recognised(
            path, FileKind.FRONTEND_TRACE if frontend else FileKind.PYTORCH_TRACE, moment, facts
        )
    return None


def _database(path: Path, progress: Progress) -> Recognised | None:
    # Merging a log means copying the database, which is not for other programs' files that lie around.
    with open_database(path, progress, with_log=bool(_DATABASE_NAME.match(path.name))) as database:
        if database.has("StepTraceTime") or database.has("CommAnalyzerTime"):
            return Recognised(path, FileKind.ANALYSIS_DATABASE)
        if not database.has("STRING_IDS") or not any(map(database.has, ("TASK", "PYTORCH_API", "CANN_API"))):
            return None
        facts = database.facts()
        starts = database.rows("SESSION_TIME_INFO", "startTimeNs", limit=1)
    moment = starts[0][0] if starts and isinstance(starts[0][0], int) else None
    return Recognised(path, FileKind.DATABASE, moment, facts)


def _first_start(layout: Layout) -> int | None:
    sample = layout.sample_of("start_ns")[:9]
    with suppress(IndexError):
        starts = to_instants(pa.array(sample, pa.string()), proven_decimal_mark(sample) or ".", 1000)
        middle = int(sorted(starts)[len(starts) // 2])
        # A spreadsheet's 1.7803E+15 is hours off.
        if middle >= _EPOCH_SIZE_NS and middle % 10**9:
            return middle
    return None
