"""The links between device tasks, CANN calls, the task queue and framework operators."""

import numpy as np
import pandas as pd

from viewer.model.arrays import NONE, Int32s, Int64s, take
from viewer.model.slices import Slices
from viewer.model.tasks import QueueLinks, Tasks
from viewer.readers.database.device import positions
from viewer.readers.database.host import QUEUE
from viewer.readers.task_roles import shared_by_replays


def resolve_connections(framework: pd.DataFrame, connections: pd.DataFrame) -> pd.DataFrame:
    """A framework row holds a key to its connection ids, of which it may have several."""
    rows, links = framework.rename(columns={"connectionId": "id"}), connections[["id", "connectionId"]]
    # Keys are unique to a row. Where damage has repeated one, the join must not multiply.
    repeated = rows["id"].duplicated()
    return pd.concat(
        [rows[~repeated].merge(links, on="id"), rows[repeated].merge(links.drop_duplicates("id"), on="id")]
    )


def link_tasks(
    tasks: pd.DataFrame, calls: pd.DataFrame, framework: pd.DataFrame, slices: Slices, slice_of: Int32s
) -> Tasks:
    index = slice_of[tasks["event"].to_numpy()]
    order = np.argsort(slices.start[index], kind="stable")
    index, role = index[order], tasks["role"].to_numpy(np.int8)[order]
    connection = tasks["connectionId"].to_numpy()[order]
    unusable = shared_by_replays(connection, role) | (connection < 0)
    call = np.where(unusable, NONE, positions(calls["connectionId"].to_numpy(), connection))
    mark = take(calls["startNs"].to_numpy(), call)
    operator = _operators(framework, connection, np.where(call == NONE, slices.start[index], mark))
    return Tasks(
        index,
        role,
        take(slice_of, take(calls["event"].to_numpy(), call)),
        mark,
        take(calls["thread"].to_numpy(), call),
        take(slice_of, np.where(unusable, NONE, operator)),
    )


def link_queue(framework: pd.DataFrame, slice_of: Int32s) -> QueueLinks:
    entries = framework[framework["type"] == QUEUE].sort_values("startNs", kind="stable")
    enqueues, dequeues = entries[entries["is_enqueue"]], entries[~entries["is_enqueue"]]
    partner = positions(dequeues["connectionId"].to_numpy(), enqueues["connectionId"].to_numpy())
    paired = partner != NONE
    return QueueLinks(
        slice_of[enqueues["event"].to_numpy()[paired]],
        slice_of[dequeues["event"].to_numpy()[partner[paired]]],
    )


def _operators(framework: pd.DataFrame, connection: Int64s, launched: Int64s) -> Int64s:
    """Older releases reuse CANN's ids for autograd's links, so take the last claim before the launch."""
    claims = framework.loc[framework["type"] != QUEUE, ["startNs", "connectionId", "event"]]
    wanted = pd.DataFrame({"startNs": launched, "connectionId": connection}).sort_values("startNs")
    found = pd.merge_asof(wanted, claims.sort_values("startNs"), on="startNs", by="connectionId")
    event = np.empty(len(connection), np.int64)
    event[wanted.index] = found["event"].fillna(NONE).to_numpy(np.int64)
    return event
