"""op_statistic.csv: the operators where there are no kernel rows, and a check where there are."""

from pathlib import Path

import numpy as np

from viewer.model.arrays import NONE
from viewer.model.rank import COMMUNICATION_CORE, summed_totals
from viewer.model.rows import Rows
from viewer.readers.csv.table import read_table
from viewer.readers.source import FileKind
from viewer.readers.text_files import damaged
from viewer.support.i18n import N_, _
from viewer.support.notice import Notice
from viewer.support.progress import Progress

_SUM_ROWS = ("", "total", "totals", "sum", "grand total", "合计", "总计")


def read_operator_totals(
    path: Path, device: int | None, progress: Progress
) -> tuple[Rows, tuple[Notice, ...]]:
    table = read_table(path, FileKind.OPERATOR_TOTALS, progress)
    frame = table.frame
    if device is not None:
        frame = frame[np.isin(frame["device"], (device, NONE))]
    frame = frame[frame.texts("type").where(lambda name: name.lower() not in _SUM_ROWS)]
    if (table.frame["type"] == "").all():
        raise damaged(path, _("no row names an operator type"))
    for name in ("min_ns", "max_ns"):
        if (frame[name] == NONE).any():
            frame = frame.assign(**{name: np.where(frame[name] == NONE, np.nan, frame[name])})
    # Graph-mode releases write a row for each model.
    return summed_totals(frame, "type", "core"), table.notices


def coverage_notices(path: Path, totals: Rows, kernels: Rows) -> list[Notice]:
    counted, listed = int(totals["count"].sum()), int((kernels.texts("core") != COMMUNICATION_CORE).sum())
    if counted <= listed:
        return []
    text = N_(
        "{file} counts {counted:,} kernels, but only {listed:,} are listed one by one. "
        "All figures here are for the listed kernels. Open {file} itself for the totals of the whole run."
    )
    return [Notice(text, file=path.name, counted=counted, listed=listed)]
