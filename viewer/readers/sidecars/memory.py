"""Memory curves and allocations, recorded with `profile_memory`."""

from pathlib import Path

import numpy as np

from viewer.model.arrays import NONE
from viewer.model.rank import Counter
from viewer.model.rows import Rows
from viewer.readers.csv.precision import were_rounded
from viewer.readers.csv.table import read_table
from viewer.readers.source import FileKind
from viewer.readers.text_files import damaged
from viewer.readers.timeline import plausible
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.notice import Notice
from viewer.support.progress import Progress

GROUP = "Memory"
# The fullest account first: PyTorch's allocator with the graph engine's, each alone, the process's reserve.
_COMPONENTS = ("PTA+GE", "PTA", "GE", "APP")


def memory_counters(record: Rows) -> tuple[Counter, ...]:
    """The curves, from rows of component, time_ns, and allocated and reserved bytes (NONE if not given)."""
    present = record.texts("component").distinct()
    component = next((name for name in _COMPONENTS if name in present), None)
    rows = record.having(component=component).sorted_by("time_ns")
    rows = rows[plausible(rows["time_ns"], rows["time_ns"])]
    curves = {name: rows[rows[name.lower()] >= 0] for name in ("Allocated", "Reserved")}
    return tuple(
        Counter(GROUP, name, "B", curve["time_ns"], curve[name.lower()].astype(np.float64))
        for name, curve in curves.items()
        if len(curve)
    )


def allocation_table(rows: Rows) -> Rows | None:
    """Blocks that were allocated before the capture began have no time and are left out."""
    rows = rows.only("name", "size_bytes", "allocated_ns", "released_ns")
    rows = rows[(rows["allocated_ns"] > 0) & (rows["size_bytes"] >= 0)]
    rows = rows[plausible(rows["allocated_ns"], rows["allocated_ns"])]
    released = rows["released_ns"]
    rows = rows.assign(released_ns=np.where(released >= rows["allocated_ns"], released, NONE))
    return rows.sorted_by("allocated_ns") if len(rows) else None


def read_memory_table(
    path: Path, kind: FileKind, device: int | None, progress: Progress
) -> tuple[Rows, tuple[Notice, ...]]:
    """The device's rows of memory_record.csv or operator_memory.csv."""
    table = read_table(path, kind, progress)
    rows = table.frame
    times = rows["time_ns" if kind == FileKind.MEMORY_RECORD else "allocated_ns"]
    if were_rounded(times[times > 0], table.layout):
        raise ViewerError(
            path, _("Its times were rounded, as a spreadsheet does on saving."), _("Use the original file.")
        )
    if kind == FileKind.MEMORY_RECORD and not rows.texts("component").isin(_COMPONENTS).any():
        raise damaged(path, _("no row names a known component"))
    names = rows.texts("device_name").names
    others = [name for name in names if name.upper().startswith("CPU")]
    if device is not None:
        others += [name for name in names if ":" in name and name.rpartition(":")[2] != str(device)]
    return rows[~rows.texts("device_name").isin(others)], table.notices
