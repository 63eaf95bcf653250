"""The kernel table in its final form, whichever format its rows came from."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from viewer.model.arrays import NONE, Bools, Int8s, Int32s
from viewer.model.rank import COMMUNICATION_CORE, KERNEL_TEXT_COLUMNS
from viewer.model.slices import Slices
from viewer.model.tasks import TaskRole
from viewer.readers.csv.cells import categories_of
from viewer.readers.kernels.naming import collective_type, function_name, type_from_name

# Tasks are typed as the scheduler sees them; kernel tables name the core.
_CORE_OF_TASK_TYPE = {
    "KERNEL_AICORE": "AI_CORE",
    "KERNEL_AIVEC": "AI_VECTOR_CORE",
    "KERNEL_AICPU": "AI_CPU",
    "KERNEL_MIX_AIC": "MIX_AIC",
    "KERNEL_MIX_AIV": "MIX_AIV",
    "HCCL": COMMUNICATION_CORE,
}
_NO_MODEL = 2**32 - 1


def finished(rows: pd.DataFrame, on_gpu: bool = False) -> tuple[pd.DataFrame, bool]:
    """The rows sorted, with types and cores filled in, and whether any type was inferred from a name.

    `rows` needs slice, start_ns, duration_ns, name and `collective`, and may have any other kernel column.
    """
    if not rows["start_ns"].is_monotonic_increasing:
        rows = rows.sort_values("start_ns", kind="stable")
    rows = rows.reset_index(drop=True)
    collective = rows["collective"].to_numpy()
    texts = {name: _text_column(rows, name) for name in KERNEL_TEXT_COLUMNS}
    untyped = (texts["type"] == "") & ~collective
    texts["type"] = _overlaid(
        texts["type"], untyped, texts["name"], function_name if on_gpu else type_from_name
    )
    texts["type"] = _overlaid(texts["type"], collective, texts["name"], collective_type)
    core = _overlaid(
        texts["core"], ~collective, texts["core"], lambda text: _CORE_OF_TASK_TYPE.get(text, text)
    )
    texts["core"] = _overlaid(core, collective, core, lambda _text: COMMUNICATION_CORE)
    columns: dict[Any, Any] = {
        "slice": rows["slice"].to_numpy(np.int32),
        "start_ns": rows["start_ns"].to_numpy(np.int64),
        "duration_ns": rows["duration_ns"].to_numpy(np.int64),
        **{name: _tidied(column) for name, column in texts.items()},
        **{name: rows[name] for name in rows if rows[name].dtype == np.float32 and rows[name].notna().any()},
    }
    if "model" in rows and (rows["model"] >= 0).any():
        columns["in_graph"] = rows["model"].between(0, _NO_MODEL, inclusive="left").to_numpy()
    return pd.DataFrame(columns, copy=False), bool(untyped.any())


def is_operator(role: Int8s, core: pd.Categorical) -> Bools:
    """Whether each row belongs in the kernel table, which holds what op_statistic.csv counts.

    That leaves out the twins of collectives, but not the AI CPU kernels that drive them, although the vendor
    counts neither as computing.
    """
    drivers: Bools = (role == TaskRole.COMMUNICATION_PART) & (core == "AI_CPU")
    return drivers | np.isin(role, (TaskRole.COMPUTE, TaskRole.COMMUNICATION))


def rows_of_slices(slices: Slices, indexes: Int32s, collective: Bools) -> pd.DataFrame:
    used, codes = np.unique(slices.name[indexes], return_inverse=True)
    return pd.DataFrame(
        {
            "slice": indexes,
            "start_ns": slices.start[indexes],
            "duration_ns": slices.end[indexes] - slices.start[indexes],
            "name": categories_of([slices.names[name] for name in used.tolist()], codes),
            "collective": collective,
        }
    )


def stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Like `pd.concat`, but text stays categorical, and reads "" where a table lacks the column."""
    if len(tables) == 1:
        return tables[0]
    texts = {str(name) for table in tables for name in table.select_dtypes("category")}
    whole = pd.concat(
        [table.drop(columns=list(texts), errors="ignore") for table in tables], ignore_index=True
    )
    for name in texts:
        columns: list[Any] = [_text_column(table, name) for table in tables]
        whole[name] = pd.api.types.union_categoricals(columns)
    return whole


def _text_column(rows: pd.DataFrame, name: str) -> pd.Categorical:
    if name in rows:
        return pd.Categorical(rows[name])
    return categories_of([], np.full(len(rows), NONE, np.int8))


def _overlaid(
    column: pd.Categorical, where: Bools, source: pd.Categorical, convert: Callable[[str], str]
) -> pd.Categorical:
    """`convert(source)` in the chosen rows and `column` in the rest; each distinct text is converted once."""
    if not where.any():
        return column
    used, inverse = np.unique(source.codes[where], return_inverse=True)
    codes = column.codes.astype(np.int32)
    codes[where] = len(column.categories) + inverse
    return categories_of(
        [*column.categories.tolist(), *map(convert, source.categories[used].tolist())], codes
    )


def _tidied(column: pd.Categorical) -> pd.Categorical:
    """Only the texts in use, in alphabetical order, which is the order that a categorical sorts in."""
    used = np.flatnonzero(np.bincount(column.codes, minlength=1))
    return column.set_categories(column.categories[used].sort_values())
