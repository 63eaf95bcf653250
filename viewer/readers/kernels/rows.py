"""Reading kernel_details.csv and op_summary*.csv."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewer.model.arrays import NONE, Int8s
from viewer.model.rows import Rows
from viewer.model.slices import Lane, LaneKind, build_slices
from viewer.model.tasks import TaskRole
from viewer.readers.csv.precision import are_coarse, were_rounded
from viewer.readers.csv.table import read_table
from viewer.readers.kernels.frame import is_operator
from viewer.readers.source import FileKind
from viewer.readers.task_roles import task_role
from viewer.readers.timeline import Timeline, plausible
from viewer.support.i18n import N_
from viewer.support.notice import Notice
from viewer.support.progress import Progress

_COLLECTIVE_CORES = ("HCCL", "COMMUNICATION")


@dataclass(frozen=True)
class KernelRows:
    """`frame` has the table's columns, `role`, and `collective`. Twins of collectives are still in it."""

    file: str
    frame: Rows
    rounded: bool  # the start times are of no use
    coarse: bool  # they are good to about a microsecond
    skipped: int
    notices: tuple[Notice, ...]

    @property
    def device(self) -> int | None:
        devices = np.unique(self.frame["device"])
        return int(devices[0]) if len(devices) == 1 and devices[0] != NONE else None


def without_twins(frame: Rows) -> Rows:
    chosen = is_operator(frame["role"], frame.texts("core"))
    return frame if chosen.all() else frame[chosen]


def read_kernel_rows(paths: list[Path], device: int | None, progress: Progress) -> KernelRows:
    share = 1 / len(paths)
    tables = [
        read_table(path, FileKind.KERNELS, progress.part(number * share, (number + 1) * share))
        for number, path in enumerate(paths)
    ]
    frame = Rows.stacked([table.frame for table in tables])
    if device is not None:
        frame = frame[frame["device"] == device]
    notices = [notice for table in tables for notice in table.notices]
    start = frame["start_ns"]
    rounded = were_rounded(start, tables[0].layout)
    sane = plausible(start * (not rounded), start * (not rounded) + frame["duration_ns"])
    if wild := int((~sane).sum()):
        text = N_("Rows of {file} left out for a time far from all others: {count:,}.")
        notices.append(Notice(text, file=paths[0].name, count=wild))
        frame = frame[sane]
    role = _roles(frame)
    return KernelRows(
        paths[0].name,
        frame.assign(role=role, collective=role == TaskRole.COMMUNICATION),
        rounded,
        are_coarse(start, tables[0].layout),
        sum(table.skipped for table in tables) + wild,
        tuple(notices),
    )


def timeline_of(frame: Rows, lane_suffix: str = "") -> tuple[Timeline, Rows]:
    """A lane for each stream and one for the collectives, and the rows with their slices."""
    streams, lane = np.unique(frame["stream"], return_inverse=True)
    lanes = [
        Lane(LaneKind.DEVICE, ("Kernels" if stream == NONE else f"Stream {stream}") + lane_suffix, stream)
        for stream in streams.tolist()
    ]
    lanes.append(Lane(LaneKind.COMMUNICATION, "Communication" + lane_suffix))
    start = frame["start_ns"]
    columns = {
        "lane": np.where(frame["collective"], len(streams), lane),
        "start": start,
        "end": start + frame["duration_ns"],
        "name": frame.texts("name").codes.astype(np.int32),
        "origin": np.full(len(frame), NONE, np.int64),
    }
    slices, position = build_slices(lanes, columns, frame.texts("name").names)
    return Timeline.unlinked(slices, position, frame["role"]), frame.assign(slice=position)


def _roles(frame: Rows) -> Int8s:
    names = frame.texts("name")
    whole = names.where(lambda name: name.startswith("hcom_"))
    twin = names.where(lambda name: task_role(name) == TaskRole.COMMUNICATION_PART, among=~whole)
    collective = whole | frame.texts("core").where(lambda core: core.upper() in _COLLECTIVE_CORES)
    roles = np.select([twin, collective], [TaskRole.COMMUNICATION_PART, TaskRole.COMMUNICATION])
    return roles.astype(np.int8)
