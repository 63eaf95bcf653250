"""Writes trace_view.json as torch_npu does: one line, the host's events, then CANN's, then the flows.

Events are formatted by hand because a gigabyte holds five million. No name needs escaping.
"""

import json
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from viewer.demo.scenario import Scenario
from viewer.demo.tasks import Role, Task

NO_MODEL = 4294967295
OVERLAP_LANES = ("Communication", "Communication(Not Overlapped)", "Computing", "Free")

_HOST_DEVICE = 31
_SORT_INDEXES = {
    "Python GC": 1,
    "CANN": 7,
    "Ascend Hardware": 13,
    "Communication": 28,
    "Overlap Analysis": 30,
}


def microseconds(ns: int) -> str:
    """An epoch time as the vendor writes it."""
    digits = str(ns)
    return f"{digits[:-3]}.{digits[-3:]}"


def _spool(folder: Path) -> IO[bytes]:
    """Holds a later part of the file until the earlier parts are complete."""
    return tempfile.TemporaryFile(dir=folder)


class TraceFile:
    def __init__(self, path: Path, scenario: Scenario, pid: int, device: int, files: ExitStack) -> None:
        self.slice_count = 0
        self.size = 0
        self.first_operator_ns = sys.maxsize
        self._pid, self._device = pid, device
        self._has_cann = scenario.level > 0
        self._names_enqueues = not scenario.v0
        self._pids = {
            name: pid << 10 | index << 5 | (_HOST_DEVICE if name in ("Python GC", "CANN") else device)
            for name, index in _SORT_INDEXES.items()
        } | {"Python": pid}
        self._cann, self._hardware = self._pids["CANN"], self._pids["Ascend Hardware"]
        self._lanes: dict[str, set[int]] = {name: set() for name in self._pids}
        self._host: list[str] = []
        self._vendor: list[str] = []
        self._flows: list[str] = []
        self._file = files.enter_context(path.open("wb"))
        self._spools = [files.enter_context(_spool(path.parent)) for _part in range(2)]
        self._file.write(b"[")

    def add_thread(self, tid: int, *, calls_cann: bool = True) -> None:
        self._lanes["Python"].add(tid)
        if calls_cann:
            self._lanes["CANN"].add(tid)

    def frame(self, name: str, tid: int, start: int, end: int, number: int, parent: int | str) -> None:
        module = f', "Python module id": {name.rpartition("_")[2]}' if name.startswith("nn.") else ""
        self.slice_count += 1
        self._host.append(
            f'{{"ph": "X", "name": "{name}", "pid": {self._pid}, "tid": {tid}, '
            f'"ts": "{microseconds(start)}", "dur": {(end - start) / 1000}, "cat": "python_function", '
            f'"args": {{"Python id": {number}, "Python parent id": {parent}{module}}}}}, '
        )

    def operator(self, name: str, tid: int, start: int, end: int) -> None:
        if start < self.first_operator_ns:
            self.first_operator_ns = start
        self._host_slice(name, tid, start, end, "cpu_op", '"Sequence number": -1, "Fwd thread id": 0')

    def queue(
        self, api: str, number: int, enqueue: tuple[int, int, int], dequeue: tuple[int, int, int]
    ) -> None:
        """Each end is a thread, a start and an end."""
        args = f'"correlation_id": {number}'
        self._host_slice(f"Enqueue@{api}" if self._names_enqueues else "Enqueue", *enqueue, "enqueue", args)
        self._host_slice(f"Dequeue@{api}", *dequeue, "dequeue", args)
        for phase, (tid, start, _end) in (("s", enqueue), ("f", dequeue)):
            self._host.append(
                f'{{"ph": "{phase}", "bp": "e", "name": "enqueue_to_dequeue", "id": {number}, '
                f'"pid": {self._pid}, "tid": {tid}, '
                f'"ts": "{microseconds(start)}", "cat": "async_task_queue"}}, '
            )

    def collection(self, start: int, end: int) -> None:
        self._lanes["Python GC"].add(self._pid)
        self.slice_count += 1
        self._host.append(
            f'{{"ph": "X", "name": "GC", "pid": {self._pids["Python GC"]}, "tid": {self._pid}, '
            f'"ts": "{microseconds(start)}", "dur": {(end - start) / 1000}, "cat": "GC", "args": {{}}}}, '
        )

    def call(self, api: str, tid: int, start: int, end: int, connection: int) -> None:
        if self._has_cann:
            mode = "ACL_NN" if api.startswith("aclnn") else "ACL_RTS" if api.startswith("aclrt") else "ACL_OP"
            args = f'"Thread Id": {tid}, "Mode": "{mode}", "level": "acl", "id": "{api}", "item_id": "0"'
            self._vendor_slice(
                f"AscendCL@{api}", self._cann, tid, start, end, f'{args}, "connection_id": {connection}'
            )

    def node_launch(self, kernel: str, tid: int, start: int, end: int, connection: int) -> None:
        if self._has_cann:
            args = f'"Thread Id": {tid}, "Mode": "launch", "level": "node", "id": "0", "item_id": "{kernel}"'
            self._vendor_slice(
                "Node@launch", self._cann, tid, start, end, f'{args}, "connection_id": {connection}'
            )

    def task(
        self, task: Task, stream: int, start: int, end: int, number: int, model: int, connection: int
    ) -> None:
        self._lanes["Ascend Hardware"].add(stream)
        name = "AivKernel" if task.role is Role.COLLECTIVE else task.name
        size = f', "size(B)": {task.bytes}, "operation": "{task.type}"' if task.role is Role.COPY else ""
        args = (
            f'"Model Id": {model}, "Task Type": "{task.core}", "Physic Stream Id": {stream}, '
            f'"Task Id": {number}, "Batch Id": 0, "Subtask Id": 4294967295, '
            f'"connection_id": {connection}{size}'
        )
        self._vendor_slice(name, self._hardware, stream, start, end, args)

    def collective(self, name: str, count: int, start: int, end: int, model: int, connection: int) -> None:
        self._lanes["Communication"].add(0)
        args = (
            f'"connection_id": {connection}, "model id": {model}, "data_type": "BFP16", '
            f'"alg_type": "MESH-RING", "count": {count}'
        )
        self._vendor_slice(name, self._pids["Communication"], 0, start, end, args)

    def overlap(self, lane: int, start: int, end: int) -> None:
        self._vendor_slice(OVERLAP_LANES[lane], self._pids["Overlap Analysis"], lane, start, end, "")

    def launch_flow_start(self, flow: int, tid: int, time: int) -> None:
        self._vendor.append(
            f'{{"name": "HostToDevice{flow}", "pid": {self._cann}, "tid": {tid}, "ph": "s", '
            f'"cat": "HostToDevice", "id": "{flow}", "ts": "{microseconds(time)}"}}, '
        )

    def launch_flow_end(self, flow: int, process: str, lane: int, time: int) -> None:
        self._vendor.append(
            f'{{"name": "HostToDevice{flow}", "pid": {self._pids[process]}, "tid": {lane}, "ph": "f", '
            f'"cat": "HostToDevice", "id": "{flow}", "ts": "{microseconds(time)}", "bp": "e"}}, '
        )

    def operator_flow(self, tid: int, operator_start: int, process: str, lane: int, time: int) -> None:
        self._flows.append(
            f'{{"ph": "s", "bp": "e", "name": "torch_to_npu", "id": {time}, "pid": {self._pid}, '
            f'"tid": {tid}, "ts": "{microseconds(operator_start)}", "cat": "async_npu"}}, '
            f'{{"ph": "f", "bp": "e", "name": "torch_to_npu", "id": {time}, "pid": {self._pids[process]}, '
            f'"tid": {lane}, "ts": "{microseconds(time)}", "cat": "async_npu"}}, '
        )

    def flush(self) -> None:
        for events, file in zip(
            (self._host, self._vendor, self._flows), (self._file, *self._spools), strict=True
        ):
            self.size += file.write("".join(events).encode("ascii"))
            events.clear()

    def finish(self) -> None:
        self._lanes["Overlap Analysis"].update(range(len(OVERLAP_LANES)))
        for process, lanes in self._lanes.items():
            if lanes:
                events = self._host if process.startswith("Python") else self._vendor
                events += self._metadata(process, sorted(lanes))
        self.flush()
        for spool in self._spools:
            spool.seek(0)
            shutil.copyfileobj(spool, self._file, 1 << 20)
            spool.close()
        self._file.seek(-len(", "), 1)
        self._file.write(b"]")
        self._file.truncate()

    def _metadata(self, process: str, lanes: list[int]) -> list[str]:
        entries: list[tuple[str, int, dict[str, object]]] = []
        if process != "CANN" or self._has_cann:
            label = "CPU" if process in ("Python", "Python GC", "CANN") else f"NPU {self._device}"
            entries += [
                ("process_name", 0, {"name": process}),
                ("process_labels", 0, {"labels": label}),
                ("process_sort_index", 0, {"sort_index": _SORT_INDEXES.get(process, 0)}),
            ]
        for lane in lanes:
            entries += [
                ("thread_name", lane, {"name": _lane_name(process, lane)}),
                ("thread_sort_index", lane, {"sort_index": lane}),
            ]
        return [
            json.dumps({"ph": "M", "name": name, "pid": self._pids[process], "tid": tid, "args": args}) + ", "
            for name, tid, args in entries
        ]

    def _host_slice(self, name: str, tid: int, start: int, end: int, category: str, args: str) -> None:
        self.slice_count += 1
        self._host.append(
            f'{{"ph": "X", "name": "{name}", "pid": {self._pid}, "tid": {tid}, '
            f'"ts": "{microseconds(start)}", "dur": {(end - start) / 1000}, "cat": "{category}", '
            f'"args": {{{args}}}}}, '
        )

    def _vendor_slice(self, name: str, pid: int, tid: int, start: int, end: int, args: str) -> None:
        self.slice_count += 1
        self._vendor.append(
            f'{{"name": "{name}", "pid": {pid}, "tid": {tid}, "ts": "{microseconds(start)}", '
            f'"dur": {(end - start) / 1000}, "ph": "X", "args": {{{args}}}}}, '
        )


def _lane_name(process: str, lane: int) -> str:
    if process == "Overlap Analysis":
        return OVERLAP_LANES[lane]
    if process == "Communication":
        return "Group group_name_3 Communication"
    return f"Stream {lane}" if process == "Ascend Hardware" else f"Thread {lane}"
