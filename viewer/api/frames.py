"""Our tables as DataFrames. Nothing else imports pandas, and this does so only when one is asked for."""

from typing import TYPE_CHECKING, Any

from viewer.model.rows import Rows
from viewer.model.texts import Texts

if TYPE_CHECKING:
    import pandas as pd


def table_frame(name: str, rows: Rows) -> "pd.DataFrame":
    """One of the registry's tables, with the index and the types that scripts have been promised."""
    frame = data_frame(rows)
    if name == "slices":
        return frame.rename_axis("slice")
    return frame.astype({"name": object}) if name == "idle_functions" else frame


def data_frame(rows: Rows) -> "pd.DataFrame":
    """A copy, under the rows' numbers."""
    import pandas as pd

    columns: dict[str, Any] = {}
    for name, values in rows.columns.items():
        if isinstance(values, Texts):
            columns[name] = pd.Categorical.from_codes(values.codes, pd.Index(values.names, dtype=str))
        else:
            columns[name] = pd.array(values, dtype=str) if values.dtype == object else values
    numbers, in_order = pd.Index(rows.numbers.copy()), pd.RangeIndex(len(rows))
    return pd.DataFrame(columns, in_order if numbers.equals(in_order) else numbers, copy=True)
