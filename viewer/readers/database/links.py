"""The links between device tasks, CANN calls, the task queue and framework operators."""

import numpy as np

from viewer.model.arrays import NONE, Int32s, Int64s, counting_from, positions, search_from, take
from viewer.model.groups import Groups, last_up_to
from viewer.model.rows import Rows
from viewer.model.slices import Slices
from viewer.model.tasks import QueueLinks, Tasks
from viewer.readers.database.host import QUEUE
from viewer.readers.task_roles import shared_by_replays


def resolve_connections(framework: Rows, connections: Rows) -> Rows:
    """A framework row holds a key to its connection ids, of which it may have several."""
    keys, links = framework["connectionId"], connections.only("id", "connectionId").sorted_by("id")
    first = links["id"].searchsorted(keys)
    count = search_from(links["id"], keys, first, "right") - first
    # Keys are unique to a row. Where damage has repeated one, the join must not multiply.
    count = np.where(Groups(keys).place > 0, np.minimum(count, 1), count)
    row = np.repeat(np.arange(len(keys)), count)
    return framework[row].assign(connectionId=links["connectionId"][counting_from(first, count)])


def link_tasks(tasks: Rows, calls: Rows, framework: Rows, slices: Slices, slice_of: Int32s) -> Tasks:
    index = slice_of[tasks["event"]]
    order = np.argsort(slices.start[index], kind="stable")
    index, role = index[order], tasks["role"].astype(np.int8)[order]
    connection = tasks["connectionId"][order]
    unusable = shared_by_replays(connection, role) | (connection < 0)
    call = np.where(unusable, NONE, positions(calls["connectionId"], connection))
    mark = take(calls["startNs"], call)
    operator = _operators(framework, connection, np.where(call == NONE, slices.start[index], mark))
    return Tasks(
        index,
        role,
        take(slice_of, take(calls["event"], call)),
        mark,
        take(calls["thread"], call),
        take(slice_of, np.where(unusable, NONE, operator)),
    )


def link_queue(framework: Rows, slice_of: Int32s) -> QueueLinks:
    entries = framework.having(type=QUEUE).sorted_by("startNs")
    enqueues, dequeues = entries[entries["is_enqueue"]], entries[~entries["is_enqueue"]]
    partner = positions(dequeues["connectionId"], enqueues["connectionId"])
    paired = partner != NONE
    return QueueLinks(
        slice_of[enqueues["event"][paired]],
        slice_of[dequeues["event"][partner[paired]]],
    )


def _operators(framework: Rows, connection: Int64s, launched: Int64s) -> Int64s:
    """Older releases reuse CANN's ids for autograd's links, so take the last claim before the launch."""
    claims = framework[framework["type"] != QUEUE]
    return take(claims["event"], last_up_to(claims["connectionId"], claims["startNs"], connection, launched))
