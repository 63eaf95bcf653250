"""Which lane each track belongs on. Process ids differ by release, so processes are known by name."""

import re
from dataclasses import dataclass

import numpy as np

from viewer.model.arrays import NONE, Int32s
from viewer.model.slices import (
    OVERLAP_COMMUNICATION,
    OVERLAP_COMPUTING,
    OVERLAP_EXPOSED,
    OVERLAP_FREE,
    Lane,
    LaneKind,
)
from viewer.readers.task_roles import GPU_CATEGORIES
from viewer.readers.trace.events import Identifier
from viewer.readers.trace.table import Codes, EventTable, Track

_KIND_OF_CATEGORY = {
    "python_function": LaneKind.PYTHON,
    **dict.fromkeys(("cpu_op", "operator", "user_annotation"), LaneKind.FRAMEWORK),
    **dict.fromkeys(("enqueue", "dequeue"), LaneKind.QUEUE),
    **dict.fromkeys(("cuda_runtime", "cuda_driver", "runtime"), LaneKind.RUNTIME),
    **dict.fromkeys(GPU_CATEGORIES, LaneKind.DEVICE),
    "gc": LaneKind.GC,
}
_KIND_OF_PROCESS = {
    "python": LaneKind.FRAMEWORK,
    "python gc": LaneKind.GC,
    **dict.fromkeys(("cann", "ascendcl", "runtime", "ge"), LaneKind.RUNTIME),
    **dict.fromkeys(("ascend hardware", "task scheduler"), LaneKind.DEVICE),
    **dict.fromkeys(("hccl", "communication"), LaneKind.COMMUNICATION),
    "overlap analysis": LaneKind.OVERLAP,
}
_OVERLAP_NAMES = (OVERLAP_COMPUTING, OVERLAP_COMMUNICATION, OVERLAP_EXPOSED, OVERLAP_FREE)
_ON_DEVICE = (LaneKind.DEVICE, LaneKind.COMMUNICATION, LaneKind.COMMUNICATION_PLANE, LaneKind.OVERLAP)
_DEVICE_LABEL = re.compile(r"(?:NPU|GPU)\s*(\d{1,9})?")
_LAST_NUMBER = re.compile(r"(\d{1,18})\s*$")
_DEVICE_BITS_OF_PID = 31


@dataclass(frozen=True)
class LanePlan:
    lanes: list[Lane]
    devices: list[int | None]  # of each lane; None on the host
    of_track: Int32s  # NONE for a track without slices


class Processes:
    """What the metadata events say."""

    def __init__(self, table: EventTable) -> None:
        self._labels = table.labels

    def name(self, pid: Identifier, frontend: bool = False) -> str:
        return self._labels.get((frontend, pid, None, "process_name"), "")

    def thread_name(self, track: Track) -> str:
        return self._labels.get((track.frontend, track.pid, track.tid, "thread_name"), "")

    def numbered_device(self, pid: Identifier) -> int | None:
        label = self._device_label(pid)
        return int(label[1]) if label and label[1] else None

    def device(self, pid: Identifier, runs_tasks: bool = False) -> int | None:
        """Early releases label every device "NPU", but keep its number in the process id."""
        if (number := self.numbered_device(pid)) is not None:
            return number
        if runs_tasks or self._device_label(pid):
            return pid & _DEVICE_BITS_OF_PID if isinstance(pid, int) else 0
        return None

    def _device_label(self, pid: Identifier) -> re.Match[str] | None:
        return _DEVICE_LABEL.fullmatch(self._labels.get((False, pid, None, "process_labels"), ""))


def plan_lanes(table: EventTable, examples: dict[int, tuple[str, bool]]) -> LanePlan:
    """`examples` holds, for each track with slices, the name of one and whether the track has task types."""
    processes = Processes(table)
    tracks = list(table.tracks)
    kinds = {code: _kind(tracks[code], processes, *example) for code, example in examples.items()}
    task_processes = {tracks[code].pid for code, kind in kinds.items() if kind is LaneKind.DEVICE}
    numbers = Codes[tuple[object, ...]]()
    plan = LanePlan([], [], np.full(len(tracks), NONE, np.int32))
    for code, kind in kinds.items():
        track = tracks[code]
        # Frames and operators overlap without nesting, so they never share a lane.
        frames = track.category == "python_function"
        number = plan.of_track[code] = numbers[kind, track.pid, track.tid, frames]
        if number == len(plan.lanes):
            plan.lanes.append(
                Lane(kind, _lane_name(kind, track, processes, examples[code][0]), thread_of(track))
            )
            # With one device there is nothing to tell apart, and old process ids do not hold its number.
            by_pid = kind in _ON_DEVICE and (len(task_processes) > 1 or kind is LaneKind.DEVICE)
            on_host = kind not in _ON_DEVICE and kind is not LaneKind.OTHER
            plan.devices.append(None if on_host else processes.device(track.pid, by_pid))
    return plan


def thread_of(track: Track) -> int:
    if isinstance(track.tid, int):
        return track.tid if abs(track.tid) < 1 << 63 else NONE
    number = _LAST_NUMBER.search(track.tid or "")
    return int(number[1]) if number else NONE


def _kind(track: Track, processes: Processes, example: str, has_task_types: bool) -> LaneKind:
    if track.frontend:
        return LaneKind.FRONTEND
    if track.category in _KIND_OF_CATEGORY:
        return _KIND_OF_CATEGORY[track.category]
    process = processes.name(track.pid).lower()
    if track.category in ("gpu_user_annotation", "overhead", "trace"):
        return LaneKind.OTHER
    kind = _KIND_OF_PROCESS.get(process) if process else _kind_by_content(example, has_task_types)
    if kind is LaneKind.COMMUNICATION:
        thread = processes.thread_name(track).lower()
        whole = "communication" in thread if thread else example.startswith("hcom")
        return kind if whole else LaneKind.COMMUNICATION_PLANE
    return kind or LaneKind.OTHER


def _kind_by_content(example: str, has_task_types: bool) -> LaneKind | None:
    """Metadata stands in mid-file, so a cut can take the names of processes with it."""
    if has_task_types:
        return LaneKind.DEVICE
    if example in _OVERLAP_NAMES:
        return LaneKind.OVERLAP
    if example.startswith("hcom_"):
        return LaneKind.COMMUNICATION
    return LaneKind.RUNTIME if example.startswith(("AscendCL@", "Node@", "Runtime@")) else None


def _lane_name(kind: LaneKind, track: Track, processes: Processes, example: str) -> str:
    name = processes.thread_name(track)
    if not name and kind is LaneKind.OVERLAP:
        return example
    if not name:
        word = "Stream" if kind is LaneKind.DEVICE else "Thread"
        name = track.tid if isinstance(track.tid, str) and track.tid else f"{word} {track.tid or 0}"
    process = processes.name(track.pid, track.frontend)
    return f"{process}: {name}" if kind is LaneKind.OTHER and process else name
