"""Reading kernel_details.csv and op_summary*.csv."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from viewer.model.arrays import NONE, Int8s
from viewer.model.slices import Lane, LaneKind, build_slices
from viewer.model.tasks import TaskRole
from viewer.readers.csv.precision import are_coarse, were_rounded
from viewer.readers.csv.table import read_table
from viewer.readers.kernels.frame import is_operator, stacked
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
    frame: pd.DataFrame
    rounded: bool  # the start times are of no use
    coarse: bool  # they are good to about a microsecond
    skipped: int
    notices: tuple[Notice, ...]

    @property
    def device(self) -> int | None:
        devices = self.frame["device"].unique()
        return int(devices[0]) if len(devices) == 1 and devices[0] != NONE else None


def without_twins(frame: pd.DataFrame) -> pd.DataFrame:
    chosen = is_operator(frame["role"].to_numpy(), pd.Categorical(frame["core"]))
    return frame if chosen.all() else frame[chosen]


def read_kernel_rows(paths: list[Path], device: int | None, progress: Progress) -> KernelRows:
    share = 1 / len(paths)
    tables = [
        read_table(path, FileKind.KERNELS, progress.part(number * share, (number + 1) * share))
        for number, path in enumerate(paths)
    ]
    frame = stacked([table.frame for table in tables])
    if device is not None:
        frame = frame[frame["device"] == device]
    notices = [notice for table in tables for notice in table.notices]
    start = frame["start_ns"].to_numpy()
    rounded = were_rounded(start, tables[0].layout)
    sane = plausible(start * (not rounded), start * (not rounded) + frame["duration_ns"].to_numpy())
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


def timeline_of(frame: pd.DataFrame, lane_suffix: str = "") -> tuple[Timeline, pd.DataFrame]:
    """A lane for each stream and one for the collectives, and the rows with their slices."""
    streams, lane = np.unique(frame["stream"].to_numpy(), return_inverse=True)
    lanes = [
        Lane(LaneKind.DEVICE, ("Kernels" if stream == NONE else f"Stream {stream}") + lane_suffix, stream)
        for stream in streams.tolist()
    ]
    lanes.append(Lane(LaneKind.COMMUNICATION, "Communication" + lane_suffix))
    start = frame["start_ns"].to_numpy()
    slices, position = build_slices(
        lanes,
        np.where(frame["collective"], len(streams), lane),
        start,
        start + frame["duration_ns"].to_numpy(),
        frame["name"].cat.codes.to_numpy().astype(np.int32),
        np.full(len(frame), NONE, np.int64),
        frame["name"].cat.categories.tolist(),
    )
    return Timeline.unlinked(slices, position, frame["role"].to_numpy()), frame.assign(slice=position)


def _roles(frame: pd.DataFrame) -> Int8s:
    names = frame["name"].cat.categories
    codes = frame["name"].cat.codes.to_numpy()
    whole = np.asarray(names.str.startswith("hcom_"), bool)
    twin = np.zeros(len(names), bool)
    twin[~whole] = [task_role(name) == TaskRole.COMMUNICATION_PART for name in names[~whole].tolist()]
    cores = [core for core in frame["core"].cat.categories if core.upper() in _COLLECTIVE_CORES]
    collective = whole[codes] | frame["core"].isin(cores).to_numpy()
    roles = np.select([twin[codes], collective], [TaskRole.COMMUNICATION_PART, TaskRole.COMMUNICATION])
    return roles.astype(np.int8)
