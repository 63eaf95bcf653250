"""CSV files that open rightly in Excel."""

from pathlib import Path

import pandas as pd

from viewer.support.files import replacing

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """UTF-8 with a byte-order mark, without which Excel garbles Chinese."""
    with replacing(path) as temporary:
        spreadsheet_safe(table).to_csv(temporary, index=False, encoding="utf-8-sig", lineterminator="\r\n")


def spreadsheet_safe(table: pd.DataFrame) -> pd.DataFrame:
    safe = table.rename(columns=as_cell_text)
    for name in safe.columns:
        if not pd.api.types.is_numeric_dtype(safe[name]):
            safe[name] = safe[name].map(as_cell_text, na_action="ignore")
    return safe


def as_cell_text(value: object) -> str:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    text = str(value)
    return "'" + text if text.lstrip(" ").startswith(_FORMULA_START) else text
