"""Tables fit for a spreadsheet: no internal indexes, and no -1 for "unknown"."""

from collections.abc import Sequence

import pandas as pd

from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE
from viewer.present.labels import rank_labels
from viewer.present.sheet import Kind, Sheet
from viewer.present.tables import entry_of, fill
from viewer.support.i18n import _, in_english, language
from viewer.support.prose import labelled

_RATIO_DECIMALS = 6


def export_table(
    profiles: Sequence[Profile], name: str, **options: str | None
) -> tuple[pd.DataFrame | None, list[str]]:
    """Every rank together, or None if no rank can fill the table; and what the reader should know."""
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
            rows.insert(1, "source", group[0].rank.source)
        parts.append(rows)
        remarks += worded.notes
    if not parts:
        return None, remarks or [_("None of its ranks could be read.")]
    filled = [part for part in parts if len(part)] or parts[:1]
    return pd.concat(filled, ignore_index=True), list(dict.fromkeys(remarks))


def csv_rows(sheet: Sheet, profiles: Sequence[Profile] = (), per_capture: bool = False) -> pd.DataFrame:
    """The sheet's columns in the order of its rows, with the rank and a mark on simulated data.

    Excel keeps 15 digits, so moments count from the sheet's origin instead of the epoch.
    """
    columns = {column.key: column for column in sheet.columns}
    rows = pd.DataFrame(index=pd.RangeIndex(len(sheet.rows)))
    if profiles and not per_capture:
        rows["rank"] = pd.Series(profiles[0].rank.number, rows.index, dtype="Int64")
    for column in (columns[key] for key in sheet.rows.columns if key in columns):
        values = sheet.rows[column.key].set_axis(rows.index)
        if column.kind in (Kind.NUMBER, Kind.SHARE):
            values = values.astype(float).round(_RATIO_DECIMALS)
        elif column.numeric:
            values = pd.to_numeric(values).round().astype("Int64")
            values = values.mask(values == NONE) - column.zero(sheet.origin_ns)
        rows[column.csv_name or column.key] = values
    return rows.assign(simulated=True) if any(profile.simulated for profile in profiles) else rows
