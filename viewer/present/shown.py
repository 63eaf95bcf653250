"""Tables of the registry as cells, for the reports and the terminal."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE, Span
from viewer.present import cells
from viewer.present.cells import Cell, Table, missing_cell, text_cell
from viewer.present.sheet import Column, Kind, Sheet
from viewer.present.tables import TABLES, fill
from viewer.support.i18n import _
from viewer.support.prose import join_sentences
from viewer.support.units import format_count

_ROWS_WITHOUT_FILTER = 12


def shown(
    name: str,
    profiles: Sequence[Profile],
    span: Span | None = None,
    limit: int | None = None,
    only: Collection[str] = (),
    **options: str,
) -> Table:
    """`fill`'s table, cut to `limit` rows, with the columns `only` or else the visible ones."""
    return as_cells(name, _(TABLES[name].title), fill(name, profiles, span, **options), limit, only)


def further_tables(
    profiles: Sequence[Profile], span: Span | None, limit: int, *, per_capture: bool, brief: bool = False
) -> list[Table]:
    """Those that no renderer places by hand, if they have rows."""
    names = [
        name
        for name, entry in TABLES.items()
        if not entry.placed and entry.per_capture == per_capture and (entry.brief or not brief)
    ]
    return [table for name in names if (table := shown(name, profiles, span, limit)).rows]


def as_cells(
    key: str, title: str, sheet: Sheet, limit: int | None = None, only: Collection[str] = ()
) -> Table:
    columns = [each for each in sheet.telling_columns if (each.key in only if only else each.visible)]
    records = [] if sheet.missing else sheet.rows[:limit].records()
    rows = [[_cell(column, record, sheet.origin_ns) for column in columns] for record in records]
    notes = [*sheet.notes]
    if len(rows) < len(sheet.rows):
        cut = _("These are the first {shown} of {total} rows.")
        notes.append(cut.format(shown=format_count(len(rows)), total=format_count(len(sheet.rows))))
    note = sheet.missing or (join_sentences(notes) if rows else sheet.empty)
    titles = [cells.Column(column.title, column.numeric, column.tooltip) for column in columns]
    return Table(key, title, titles, rows, note, searchable=len(rows) > _ROWS_WITHOUT_FILTER)


def _cell(column: Column, record: dict[str, Any], origin_ns: int) -> Cell:
    value = record[column.key]
    if column.kind is Kind.TEXT:
        cell = text_cell(column.text(value))
        detail = _("inferred") if record.get(column.inferred_by) else ""
        return replace(cell, colour=(column.colours or {}).get(value, ""), detail=detail)
    if math.isnan(value) or (value == NONE and column.kind not in (Kind.NUMBER, Kind.SHARE)):
        return missing_cell()
    if column.kind is Kind.FLAG:
        return text_cell(column.text(value))
    value -= column.zero(origin_ns)
    cell = Cell(column.text(value), int(value) if value % 1 == 0 else round(float(value), 6))
    if column.kind is Kind.SHARE:
        return replace(cell, bar=cell.value)
    if column.key == "start_ns" and (end := record.get("end_ns") or NONE) > 0:
        return replace(cell, span=Span(int(value), int(end) - origin_ns))
    return cell
