"""op_statistic.csv: the operators where there are no kernel rows, and a check where there are."""

from pathlib import Path

import pandas as pd

from viewer.model.arrays import NONE
from viewer.model.rank import COMMUNICATION_CORE
from viewer.readers.csv.table import read_table
from viewer.readers.source import FileKind
from viewer.readers.text_files import damaged
from viewer.support.i18n import N_, _
from viewer.support.notice import Notice
from viewer.support.progress import Progress

_SUM_ROWS = ("", "total", "totals", "sum", "grand total", "合计", "总计")


def read_operator_totals(
    path: Path, device: int | None, progress: Progress
) -> tuple[pd.DataFrame, tuple[Notice, ...]]:
    table = read_table(path, FileKind.OPERATOR_TOTALS, progress)
    frame = table.frame
    if device is not None:
        frame = frame[frame["device"].isin((device, NONE))]
    frame = frame.loc[[name.lower() not in _SUM_ROWS for name in frame["type"].tolist()]]
    if (table.frame["type"] == "").all():
        raise damaged(path, _("no row names an operator type"))
    for name in ("min_ns", "max_ns"):
        if (frame[name] == NONE).any():
            frame = frame.assign(**{name: frame[name].where(frame[name] != NONE)})
    # Graph-mode releases write a row for each model.
    groups = frame.groupby(["type", "core"], observed=True, as_index=False)
    totals = groups.agg({"count": "sum", "total_ns": "sum", "min_ns": "min", "max_ns": "max"})
    return totals.sort_values("total_ns", ascending=False, kind="stable", ignore_index=True), table.notices


def coverage_notices(path: Path, totals: pd.DataFrame, kernels: pd.DataFrame) -> list[Notice]:
    counted, listed = int(totals["count"].sum()), int((kernels["core"] != COMMUNICATION_CORE).sum())
    if counted <= listed:
        return []
    text = N_(
        "{file} counts {counted:,} kernels, but only {listed:,} are listed one by one. "
        "All figures here are for the listed kernels. Open {file} itself for the totals of the whole run."
    )
    return [Notice(text, file=path.name, counted=counted, listed=listed)]
