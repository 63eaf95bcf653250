"""The tables that are read, with the names that their columns have had."""

import re
import unicodedata
from enum import Enum, auto
from typing import NamedTuple

from viewer.readers.source import FileKind


class Content(Enum):
    TEXT = auto()
    NUMBER = auto()
    DURATION = auto()  # read as nanoseconds
    INSTANT = auto()  # nanoseconds too, but too large to pass through a float
    SIZE = auto()  # read as bytes
    COUNTER = auto()  # a hardware counter, in the unit that its name gives


class Column(NamedTuple):
    content: Content
    titles: tuple[str, ...]  # the first is the current one; letter case, spaces and units do not count
    required: bool = False  # a row without it is of no use
    unit: str = ""  # assumed where the title has none
    writes_unit: bool = True  # whether the vendor's title states it


class Title(NamedTuple):
    words: tuple[str, ...]
    unit: str

    @property
    def key(self) -> str:
        return "".join(self.words)


UNIT_SCALES = {
    Content.DURATION: {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9},
    Content.INSTANT: {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9},
    Content.SIZE: {"b": 1, "byte": 1, "kb": 2**10, "mb": 2**20, "gb": 2**30},
}

_DEVICE = Column(Content.NUMBER, ("Device_id",))
_DEVICE_NAME = Column(Content.TEXT, ("Device Type",))

SCHEMAS: dict[FileKind, dict[str, Column]] = {
    FileKind.KERNELS: {
        "name": Column(Content.TEXT, ("Name", "Op Name"), required=True),
        "start_ns": Column(Content.INSTANT, ("Start Time", "Task Start Time"), required=True),
        "duration_ns": Column(Content.DURATION, ("Duration", "Task Duration"), required=True, unit="us"),
        "type": Column(Content.TEXT, ("Type", "OP Type")),
        "core": Column(Content.TEXT, ("Accelerator Core", "Task Type")),
        "input_shapes": Column(Content.TEXT, ("Input Shapes",)),
        "input_types": Column(Content.TEXT, ("Input Data Types",)),
        "input_formats": Column(Content.TEXT, ("Input Formats",)),
        "output_shapes": Column(Content.TEXT, ("Output Shapes",)),
        "output_types": Column(Content.TEXT, ("Output Data Types",)),
        "output_formats": Column(Content.TEXT, ("Output Formats",)),
        "stream": Column(Content.NUMBER, ("Stream ID",)),
        "model": Column(Content.NUMBER, ("Model ID",)),
        "device": _DEVICE,
        "block_num": Column(Content.COUNTER, ("Block Num", "Block Dim")),
        "mix_block_num": Column(Content.COUNTER, ("Mix Block Num", "Mix Block Dim")),
    },
    FileKind.OPERATOR_TOTALS: {
        "type": Column(Content.TEXT, ("OP Type",), required=True),
        "count": Column(Content.NUMBER, ("Count",), required=True),
        "total_ns": Column(Content.DURATION, ("Total Time",), required=True, unit="us"),
        "core": Column(Content.TEXT, ("Core Type",)),
        "min_ns": Column(Content.DURATION, ("Min Time",), unit="us"),
        "max_ns": Column(Content.DURATION, ("Max Time",), unit="us"),
        "device": _DEVICE,
    },
    FileKind.STEP_TOTALS: {
        "computing_ns": Column(Content.DURATION, ("Computing",), required=True, unit="us", writes_unit=False),
        "free_ns": Column(Content.DURATION, ("Free",), required=True, unit="us", writes_unit=False),
        "device": _DEVICE,
    },
    FileKind.MEMORY_RECORD: {
        "component": Column(Content.TEXT, ("Component",), required=True),
        "time_ns": Column(Content.INSTANT, ("Timestamp",), required=True),
        "allocated": Column(Content.SIZE, ("Total Allocated",), unit="mb"),
        "reserved": Column(Content.SIZE, ("Total Reserved",), required=True, unit="mb"),
        "device_name": _DEVICE_NAME,
    },
    FileKind.ALLOCATIONS: {
        "name": Column(Content.TEXT, ("Name",)),
        "size_bytes": Column(Content.SIZE, ("Size",), unit="kb"),
        "allocated_ns": Column(Content.INSTANT, ("Allocation Time",)),
        "released_ns": Column(Content.INSTANT, ("Release Time",)),
        "device_name": _DEVICE_NAME,
    },
}
# Columns that may have empty cells, but without which the file is another of the vendor's tables.
_DISTINGUISHING = {
    FileKind.MEMORY_RECORD: ("allocated",),
    FileKind.ALLOCATIONS: ("size_bytes", "allocated_ns"),
}
_SPELT_BY_PRODUCER = ("name", "start_ns", "duration_ns", "type", "core")

_UNIT = re.compile(r"(?:[(\[]\s*([^()\[\]]*?)\s*[)\]]|[\s_/-](ns|us|ms|kb|mb|gb))[\s_]*$")
_COUNTER = re.compile(r"(aic|aiv|aicore|mac|vec|scalar|mte\d|fixpipe|cube|icache|total|memory)_\w+")


def parse_title(text: str) -> Title:
    text = unicodedata.normalize("NFKC", text[:200]).lower().replace("μ", "u").strip()
    unit = _UNIT.search(text)
    words = re.findall(r"[^\W_]+", text[: unit.start()] if unit else text)
    return Title(tuple(words), (unit[1] or unit[2] or "") if unit else "")


def locate_columns(kind: FileKind, header: list[Title]) -> dict[str, int]:
    """The position of each of the table's columns that the header has."""
    return {name: positions[0] for name, positions in candidate_columns(kind, header).items()}


def candidate_columns(kind: FileKind, header: list[Title]) -> dict[str, list[int]]:
    """A column that a user added gives way to the vendor's. Several are left where the titles cannot tell."""
    keys = [title.key for title in header]
    # torch_npu and msprof each write one of the two spellings throughout.
    pairs = [_KEYS[kind][name] for name in _SPELT_BY_PRODUCER] if kind == FileKind.KERNELS else []
    spelling = int(sum((second in keys) - (first in keys) for first, second in pairs) > 0)
    found: dict[str, list[int]] = {}
    for name, wanted in _KEYS[kind].items():
        usual = wanted[spelling if name in _SPELT_BY_PRODUCER else 0]
        likeness = {
            at: (_unit_likeness(SCHEMAS[kind][name], header[at].unit), key == usual)
            for at, key in enumerate(keys)
            if key in wanted
        }
        if likeness:
            best = max(likeness.values())
            found[name] = [at for at, score in likeness.items() if score == best]
    return found


def _unit_likeness(column: Column, unit: str) -> int:
    """Highest for the unit that the vendor writes, lowest for one that is not known."""
    if column.content == Content.INSTANT and unit in ("us", ""):
        return 3 if unit else 2  # early releases wrote none
    if unit == (column.unit if column.writes_unit else ""):
        return 3
    return int(not unit or unit in UNIT_SCALES.get(column.content, ()))


def missing_columns(kind: FileKind, header: list[Title]) -> list[str]:
    found = locate_columns(kind, header)
    return [
        column.titles[0]
        for name, column in SCHEMAS[kind].items()
        if name not in found and (column.required or name in _DISTINGUISHING.get(kind, ()))
    ]


def counter_name(title: Title) -> str | None:
    """The vendor's spelling of a hardware counter's column; None for any other column."""
    name = "_".join(title.words)
    if not _COUNTER.fullmatch(name):
        return None
    return f"{name}({title.unit})" if title.unit else name


_KEYS = {
    kind: {name: [parse_title(title).key for title in column.titles] for name, column in schema.items()}
    for kind, schema in SCHEMAS.items()
}
