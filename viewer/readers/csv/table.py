"""Reading one of the vendor's tables, in nanoseconds and bytes."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from viewer.model.arrays import NONE, Bools
from viewer.model.rows import Rows
from viewer.model.texts import Texts
from viewer.readers.archives import uncompressed
from viewer.readers.csv import cells
from viewer.readers.csv.batches import Batch, Irregular, irregular_batches, regular_batches
from viewer.readers.csv.columns import SCHEMAS, UNIT_SCALES, Column, Content, candidate_columns, counter_name
from viewer.readers.csv.faults import Faults
from viewer.readers.csv.layout import Layout, find_layout
from viewer.readers.source import FileKind
from viewer.readers.text_files import damaged, read_head
from viewer.support.arrow import from_arrow, to_arrow
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_, _
from viewer.support.notice import Notice
from viewer.support.progress import Progress

MAX_ROWS = 100_000_000
_LARGEST_AMOUNT = 1e15  # nanoseconds (eleven days) or bytes; sums of anything larger could overflow


@dataclass(frozen=True)
class Table:
    """Every column of the schema is there, with "", NONE or NaN where the file lacks it; counters are not."""

    frame: Rows
    layout: Layout
    skipped: int  # rows that could not be read
    notices: tuple[Notice, ...]


@dataclass(frozen=True)
class _Field:
    column: Column
    position: int
    scale: int
    mark: str
    rivals: tuple["_Field", ...] = ()  # columns with as good a claim, which must then say the same

    def convert(self, text: pa.Array) -> Any:
        match self.column.content:
            case Content.TEXT:
                return text.dictionary_encode()
            case Content.INSTANT:
                return cells.to_instants(text, self.mark, self.scale)
            case Content.COUNTER if text.type == pa.float32():
                return from_arrow(text, np.nan)
            case Content.COUNTER:
                return np.clip(cells.to_floats(text, self.mark), -1e38, 1e38).astype(np.float32)
        values = cells.to_floats(text, self.mark)
        usable = (values >= 0) & (values < _LARGEST_AMOUNT / self.scale)
        return np.rint(np.where(usable, values, 0) * self.scale).astype(np.int64) - ~usable


def read_table(path: Path, kind: FileKind, progress: Progress, only: Collection[str] | None = None) -> Table:
    plain, is_whole = uncompressed(path, progress)
    layout = find_layout(read_head(plain))
    if layout is None or layout.kind != kind:
        raise damaged(path, _("its header row is missing"))
    fields = {name: field for name, field in _fields(path, layout).items() if only is None or name in only}
    read = [one for field in fields.values() for one in (field, *field.rivals)]
    positions = sorted({one.position for one in read})
    floats = {one.position for one in read if one.column.content == Content.COUNTER and one.mark == "."}
    try:
        table = _collect(path, layout, fields, regular_batches(plain, layout, positions, floats), progress)
    except Irregular:
        table = _collect(path, layout, fields, irregular_batches(plain, layout, positions), progress)
    if is_whole:
        return table
    cut = Notice(N_("{file} is cut short or damaged. Its last rows are lost."), file=path.name)
    return replace(table, notices=(cut, *table.notices))


def _fields(path: Path, layout: Layout) -> dict[str, _Field]:
    schema = SCHEMAS[layout.kind]
    found = {name: (schema[name], at) for name, at in candidate_columns(layout.kind, layout.titles).items()}
    if layout.kind == FileKind.KERNELS:
        for position, title in enumerate(layout.titles):
            if name := counter_name(title):
                found.setdefault(name, (Column(Content.COUNTER, (name,)), []))[1].append(position)
    rows = layout.sample()
    samples = {
        at: [row[at] for row in rows if at < len(row)]
        for column, positions in found.values()
        if column.content != Content.TEXT
        for at in positions
    }
    marks = {position: cells.proven_decimal_mark(sample) for position, sample in samples.items()}
    proven = [mark for mark in marks.values() if mark]
    usual = max(".,", key=proven.count) if proven else _assumed_mark(path, list(samples.values()))
    fields = {}
    for name, (column, positions) in found.items():
        first, *rivals = (
            _Field(column, at, _scale(path, layout, column, at, samples.get(at, [])), marks.get(at) or usual)
            for at in positions
        )
        fields[name] = replace(first, rivals=tuple(rivals))
    return fields


def _assumed_mark(path: Path, samples: list[list[str]]) -> str:
    doubtful = next((cell for sample in samples for cell in sample if "," in cell), None)
    if doubtful is not None:
        raise ViewerError(
            path,
            _('In "{value}" the comma may mark either decimals or thousands.').format(value=doubtful[:40]),
            _("Open the original file, or save this one with decimal points and no thousands separators."),
        )
    return "."


def _scale(path: Path, layout: Layout, column: Column, position: int, sample: list[str]) -> int:
    scales = UNIT_SCALES.get(column.content)
    if scales is None:
        return 1
    unit = layout.titles[position].unit or column.unit or _unit_of_instants(sample)
    if unit not in scales:
        raise ViewerError(
            path,
            _('The column "{title}" has a unit that is not known.').format(title=layout.cells[position][:80]),
            _("Open the original file, or give the unit as one of: {units}.").format(units=", ".join(scales)),
        )
    return scales[unit]


def _unit_of_instants(sample: list[str]) -> str:
    """Early releases wrote whole nanoseconds and no unit. Microseconds since the epoch have 16 digits."""
    whole = [cell.strip() for cell in sample if cell.strip()]
    return "ns" if all(cell.isdigit() and len(cell) != 16 for cell in whole) else "us"


def _collect(
    path: Path, layout: Layout, fields: dict[str, _Field], batches: Iterator[Batch], progress: Progress
) -> Table:
    parts: dict[str, list[Any]] = {name: [] for name in fields}
    faults, kept = Faults(path, layout), 0
    for batch in batches:
        progress.report(_("Reading {file}").format(file=path.name), batch.share_read)
        values = {name: field.convert(batch.columns[field.position]) for name, field in fields.items()}
        for name, field in fields.items():
            _require_agreement(path, layout, batch, field, values[name])
        good = _usable_rows(batch, fields, values, faults)
        all_good = good.all()
        for name, column in values.items():
            if not all_good:
                column = column.filter(to_arrow(good)) if isinstance(column, pa.Array) else column[good]
            parts[name].append(column)
        kept += int(good.sum())
        if kept + faults.rows > MAX_ROWS:
            raise ViewerError(
                path,
                _("The table has more than the limit of {limit:,} rows.").format(limit=MAX_ROWS),
                _("Profile a shorter stretch of time."),
            )
    # Arrow would keep its buffers for itself, where the trace's columns need the room.
    pa.default_memory_pool().release_unused()
    if not kept:
        raise faults.no_rows()
    return Table(_frame(layout, fields, parts, kept), layout, faults.rows, faults.notices())


def _require_agreement(path: Path, layout: Layout, batch: Batch, field: _Field, values: Any) -> None:
    for rival in field.rivals:
        other = rival.convert(batch.columns[rival.position])
        if other.equals(values) if isinstance(other, pa.Array) else np.array_equal(other, values, True):
            continue
        first, second = (
            f'{one.position + 1} ("{layout.cells[one.position].strip()[:80]}")' for one in (field, rival)
        )
        cause = _("Columns {first} and {second} differ, and either could be the profiler's own.")
        raise ViewerError(
            path, cause.format(first=first, second=second), _("Delete or rename the one that was added.")
        )


def _usable_rows(batch: Batch, fields: dict[str, _Field], values: dict[str, Any], faults: Faults) -> Bools:
    faults.rows += batch.broken_rows
    good = np.ones(len(next(iter(batch.columns.values()))), bool)
    numbers = [
        name for name, field in fields.items() if field.column.content not in (Content.TEXT, Content.COUNTER)
    ]
    for name in sorted(numbers, key=lambda name: not fields[name].column.required):
        lost = good & (values[name] == NONE)
        if fields[name].column.required:
            faults.rows_lost(batch, fields[name].position, lost)
            good &= ~lost
        else:
            faults.cells_lost(batch, fields[name].position, lost)
    return good


def _frame(layout: Layout, fields: dict[str, _Field], parts: dict[str, list[Any]], count: int) -> Rows:
    columns: dict[str, Any] = {}
    for name, column in SCHEMAS[layout.kind].items():
        if column.content == Content.TEXT:
            columns[name] = Texts.blank(count)
        elif column.content != Content.COUNTER:
            columns[name] = np.full(count, NONE, np.int64)
    for name, field in fields.items():
        join = cells.to_texts if field.column.content == Content.TEXT else np.concatenate
        columns[name] = join(parts.pop(name))
    return Rows(columns)
