"""The serving record that is saved beside a capture."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from viewer.model.latency import recounted
from viewer.model.record import CaptureRecord, ServerRecord
from viewer.releases.launch import reread_flags
from viewer.releases.version import Release
from viewer.store.documents import read_document, write_document
from viewer.support.i18n import _
from viewer.support.text import readable

RECORD_NAME = "capture_record.json"
RECORD_VERSION = 1

# From a trace file up through ASCEND_PROFILER_OUTPUT, the rank's folder and an instance's folder.
_LEVELS_ABOVE = 4
_MOST_KEYS_NAMED = 8


def write_record(folder: Path, record: CaptureRecord) -> None:
    write_document(folder / RECORD_NAME, record, RECORD_VERSION)


def read_record(folder: Path) -> CaptureRecord | None:
    dropped: list[str] = []
    record = read_document(folder / RECORD_NAME, CaptureRecord, RECORD_VERSION, dropped, hand_edited=True)
    record = record and _with_readable_text(record)
    if record and dropped:
        text = _("Figures in {file} that are not usable numbers count as not recorded: {keys}.")
        warning = text.format(file=RECORD_NAME, keys=", ".join([*dict.fromkeys(dropped)][:_MOST_KEYS_NAMED]))
        record = replace(record, warnings=(*record.warnings, warning))
    return record and replace(
        record,
        server=_reread(record.server),
        other_servers=tuple(map(_reread, record.other_servers)),
    )


def find_record(source: Path) -> CaptureRecord | None:
    """The record of the capture that `source`, a rank's folder or one of its files, belongs to."""
    source = source.resolve()
    for folder in [source, *source.parents][: _LEVELS_ABOVE + 1]:
        if (folder / RECORD_NAME).is_file():
            record = read_record(folder)
            # A stray record higher up must not lend its figures to another capture.
            if record and any(source.is_relative_to(folder / output) for output in record.outputs):
                return recounted(record)
    return None


def _reread(server: ServerRecord) -> ServerRecord:
    return replace(server, flags=server.flags and reread_flags(server.flags, Release(server.versions)))


def _with_readable_text(record: CaptureRecord) -> CaptureRecord:
    """A label, or a path in the server's launch line, may hold bytes that are not UTF-8."""
    with suppress(UnicodeEncodeError):
        msgspec.json.encode(record)
        return record
    shown = msgspec.convert(_readable_within(msgspec.to_builtins(record)), CaptureRecord)
    return replace(shown, outputs=record.outputs)


def _readable_within(value: object) -> object:
    if isinstance(value, dict):
        return {_readable_within(key): _readable_within(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_readable_within, value))
    return readable(value) if isinstance(value, str) else value
