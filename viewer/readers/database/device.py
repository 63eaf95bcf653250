"""The device's tasks and collectives in the database, and the kernel rows that describe them."""

from typing import Any

import numpy as np

from viewer.model.arrays import NONE, Int8s, Int64s, positions, take
from viewer.model.groups import factorise
from viewer.model.rows import Rows
from viewer.model.slices import Lane, LaneKind
from viewer.model.tasks import TaskRole
from viewer.readers.database.events import EventList, Origin
from viewer.readers.database.tables import Database
from viewer.readers.kernels.frame import is_operator
from viewer.readers.task_roles import task_role

_TEXT_COLUMNS = {
    "name": "name",
    "type": "opType",
    "core": "taskType",
    "input_shapes": "inputShapes",
    "input_types": "inputDataTypes",
    "input_formats": "inputFormats",
    "output_shapes": "outputShapes",
    "output_types": "outputDataTypes",
    "output_formats": "outputFormats",
}
_LINK_COLUMNS = ("event", "role", "connectionId")


def add_tasks(database: Database, events: EventList, device: int | None) -> tuple[Rows, Rows, Int64s]:
    """Returns each task's `event`, `role` and `connectionId`, the kernel rows with `event`, and their ids."""
    columns = (
        "startNs",
        "endNs",
        "deviceId",
        "connectionId",
        "globalTaskId",
        "taskType",
        "streamId",
        "modelId",
    )
    tasks = events.tame(_of_device(database.numbers("TASK", *columns), device))
    ids = tasks["globalTaskId"]
    blocks = _block_columns(database)
    computing = database.numbers(
        "COMPUTE_TASK_INFO", "globalTaskId", *_TEXT_COLUMNS.values(), *blocks.values()
    )
    parts = database.numbers("COMMUNICATION_TASK_INFO", "globalTaskId", "name", "taskType", "planeId", "opId")
    described, in_collective = (
        positions(computing["globalTaskId"], ids),
        positions(parts["globalTaskId"], ids),
    )

    type_id = tasks["taskType"]
    name_id = np.where(described != NONE, take(computing["name"], described), type_id)
    role = _roles(database, name_id, type_id)
    if len(computing):
        # The vendor counts as computing only the tasks that it has operator information for.
        role[(role == TaskRole.COMPUTE) & (described == NONE)] = TaskRole.BOOKKEEPING
    role[(in_collective != NONE) & (described == NONE)] = TaskRole.COMMUNICATION_PART
    lane = events.lanes_for(tasks["streamId"], lambda key: Lane(LaneKind.DEVICE, f"Stream {key}", key))
    tasks = tasks.assign(event=events.add(tasks, lane, database.texts(name_id), Origin.TASK), role=role)
    _add_planes(database, events, tasks[in_collective != NONE], parts[in_collective[in_collective != NONE]])

    is_kernel = is_operator(role, database.texts(take(computing["taskType"], described)))
    kernels, info = tasks[is_kernel], described[is_kernel]
    rows = _kernel_rows(kernels, collective=False)
    rows["model"] = kernels["modelId"]
    for name, column in _TEXT_COLUMNS.items():
        rows[name] = database.texts(name_id[is_kernel] if name == "name" else take(computing[column], info))
    for name, column in blocks.items():
        counts = take(computing[column], info)
        rows[name] = np.where(counts >= 0, counts, np.nan).astype(np.float32)
    return tasks.only(*_LINK_COLUMNS), Rows(rows), kernels["globalTaskId"]


def add_collectives(database: Database, events: EventList, device: int | None) -> tuple[Rows, Rows]:
    """As `add_tasks`, without the ids."""
    columns = ("startNs", "endNs", "deviceId", "connectionId", "opName", "groupName", "opId")
    whole = database.numbers("COMMUNICATION_OP", *columns)
    if device is not None and "deviceid" not in database.columns("COMMUNICATION_OP"):
        tasks = database.numbers("TASK", "connectionId", "deviceId")
        first_task = positions(tasks["connectionId"], whole["connectionId"])
        whole = whole.assign(deviceId=take(tasks["deviceId"], first_task))
    whole = events.tame(_of_device(whole, device))
    lane = events.lanes_for(
        whole["groupName"],
        lambda key: Lane(LaneKind.COMMUNICATION, f"Group {database.strings.get(key, key)} Communication"),
    )
    name = database.texts(whole["opName"])
    event = events.add(whole, lane, name, Origin.COMMUNICATION_OP)
    whole = whole.assign(event=event, role=np.int8(TaskRole.COMMUNICATION))
    return whole.only(*_LINK_COLUMNS), Rows({**_kernel_rows(whole, collective=True), "name": name})


def _of_device(rows: Rows, device: int | None) -> Rows:
    return rows if device is None or (rows["deviceId"] == device).all() else rows.having(deviceId=device)


def _kernel_rows(rows: Rows, collective: bool) -> dict[str, Any]:
    return {
        "event": rows["event"],
        "start_ns": rows["startNs"],
        "duration_ns": (rows["endNs"] - rows["startNs"]),
        "collective": np.full(len(rows), collective),
    }


def _block_columns(database: Database) -> dict[str, str]:
    """Where blockNum exists, blockDim is the id of a text."""
    if "blocknum" in database.columns("COMPUTE_TASK_INFO"):
        return {"block_num": "blockNum", "mix_block_num": "mixBlockNum"}
    return {"block_num": "blockDim", "mix_block_num": "mixBlockDim"}


def _roles(database: Database, name_id: Int64s, type_id: Int64s) -> Int8s:
    (name_code, names), (type_code, types) = factorise(name_id), factorise(type_id)
    codes, pairs = factorise(name_code * len(types) + type_code)
    text = database.strings.get
    named = zip(
        *(ids.tolist() for ids in (names[pairs // len(types)], types[pairs % len(types)])), strict=True
    )
    return np.array([task_role(text(name, ""), text(kind, "")) for name, kind in named], np.int8)[codes]


def _add_planes(database: Database, events: EventList, tasks: Rows, parts: Rows) -> None:
    lane = events.lanes_for(
        parts["planeId"], lambda key: Lane(LaneKind.COMMUNICATION_PLANE, f"Plane {key}", key)
    )
    # Level0 does not record what a sub-task did.
    known = database.texts(parts["taskType"]) != ""
    events.add(
        tasks, lane, database.texts(np.where(known, parts["taskType"], tasks["taskType"])), Origin.TASK
    )
