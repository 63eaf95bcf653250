"""Tables fit for a spreadsheet: no internal indexes, and no -1 for "unknown"."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE
from viewer.model.rows import Rows
from viewer.present.labels import rank_labels
from viewer.present.sheet import Column, Kind, Sheet
from viewer.present.tables import entry_of, fill
from viewer.support.i18n import _, in_english, language
from viewer.support.prose import labelled

_RATIO_DECIMALS = 6


def export_table(
    profiles: Sequence[Profile], name: str, **options: str | None
) -> tuple[list[Rows], list[str]]:
    """The rows of each rank that can fill the table, and what the reader should know."""
    whole = entry_of(name).per_capture
    groups = [profiles] if whole else [[profile] for profile in profiles]
    numbers = [profile.rank.number for profile in profiles]
    ambiguous = len(groups) > 1 and (None in numbers or len(set(numbers)) < len(numbers))
    parts, remarks = [], []
    for group, label in zip(groups, rank_labels(profiles), strict=False):
        with in_english():
            sheet = fill(name, group, None, **options)
        # The cells are for scripts, but the remarks are for the user.
        worded = sheet if language() == "en" else fill(name, group, None, **options)
        if worded.missing:
            remarks.append(labelled(label, worded.missing) if len(groups) > 1 else worded.missing)
            continue
        rows = csv_rows(sheet, group, whole)
        if ambiguous:
            rows = rows.assign(source=group[0].rank.source).only("rank", "source", *rows)
        parts.append(rows)
        remarks += worded.notes
    if not parts:
        return [], remarks or [_("None of its ranks could be read.")]
    return [part for part in parts if len(part)] or parts[:1], list(dict.fromkeys(remarks))


def csv_rows(sheet: Sheet, profiles: Sequence[Profile] = (), per_capture: bool = False) -> Rows:
    """The sheet's columns in the order of its rows, with the rank and a mark on simulated data.

    Excel keeps 15 digits, so moments count from the sheet's origin instead of the epoch.
    """
    columns = {column.key: column for column in sheet.columns}
    cells: dict[str, object] = {"rank": profiles[0].rank.number} if profiles and not per_capture else {}
    for column in (columns[key] for key in sheet.rows if key in columns):
        values = sheet.rows.columns[column.key]
        if column.numeric:
            values = _numbers(sheet.rows[column.key], column, sheet.origin_ns)
        cells[column.csv_name or column.key] = values
    return Rows(cells | {"simulated": True} if any(profile.simulated for profile in profiles) else cells)


def _numbers(values: NDArray[Any], column: Column, origin_ns: int) -> NDArray[Any]:
    """Masked where they are not recorded."""
    if column.kind in (Kind.NUMBER, Kind.SHARE):
        return np.ma.masked_array(values.astype(float).round(_RATIO_DECIMALS), np.isnan(values))
    whole = np.where(np.isfinite(values), values.round(), NONE).astype(np.int64)
    return np.ma.masked_array(whole - column.zero(origin_ns), whole == NONE)
