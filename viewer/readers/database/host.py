"""The host's events in the database: framework operators, Python frames, the task queue and CANN calls."""

import numpy as np

from viewer.model.groups import factorise
from viewer.model.rows import Rows
from viewer.model.slices import Lane, LaneKind
from viewer.model.texts import Texts
from viewer.readers.database.events import EventList, Origin
from viewer.readers.database.tables import Database

OPERATOR, QUEUE, PYTHON = 50001, 50002, 50003
_PREFIX_OF_LEVEL = {
    5000: "Runtime@",
    5500: "Communication@",
    10000: "Node@",
    15000: "Model@",
    20000: "AscendCL@",
}
_THREAD_BITS = 2**32 - 1


def add_framework(database: Database, events: EventList) -> Rows:
    """Returns the operators and queue entries that carry a link, with their `event` numbers."""
    rows = _timed(database, events, "PYTORCH_API", "connectionId", "name", "type")
    name = database.texts(rows["name"])
    if "type" not in database.columns("PYTORCH_API"):
        is_queue = name.where(lambda text: text.startswith(("Enqueue", "Dequeue")))
        rows = rows.assign(type=np.where(is_queue, QUEUE, OPERATOR))
    kinds = (LaneKind.FRAMEWORK, LaneKind.QUEUE, LaneKind.PYTHON)
    kind = np.select([rows["type"] == QUEUE, rows["type"] == PYTHON], [1, 2])
    lane = events.lanes_for(kind << 32 | rows["thread"], lambda key: _lane(kinds[key >> 32], key))
    rows = rows.assign(event=events.add(rows, lane, name, Origin.PYTORCH_API), name=name)
    linked = rows.only("event", "startNs", "connectionId", "type", "name")[rows["connectionId"] >= 0]
    return linked.assign(is_enqueue=linked.texts("name").where(lambda text: text.startswith("Enqueue")))


def add_runtime(database: Database, events: EventList) -> Rows:
    """Returns the calls with their `event` numbers. Names get the prefix that the text export gives them."""
    rows = _timed(database, events, "CANN_API", "connectionId", "name", "type")
    name = database.texts(rows["name"])
    level, levels = factorise(rows["type"])
    codes, pairs = factorise(level * len(name.names) + name.codes)
    texts = name.names
    prefixed = [
        _PREFIX_OF_LEVEL.get(int(levels[pair // len(texts)]), "") + texts[pair % len(texts)]
        for pair in pairs.tolist()
    ]
    lane = events.lanes_for(rows["thread"], lambda key: _lane(LaneKind.RUNTIME, key))
    event = events.add(rows, lane, Texts.picked(prefixed, codes), Origin.CANN_API)
    return rows.only("startNs", "connectionId", "thread").assign(event=event)


def add_collections(database: Database, events: EventList) -> None:
    rows = _timed(database, events, "GC_RECORD")
    lane = events.lanes_for(rows["thread"], lambda key: _lane(LaneKind.GC, key))
    events.add(rows, lane, Texts.picked(["GC"], np.zeros(len(rows), np.int8)), Origin.GC_RECORD)


def add_marks(database: Database, events: EventList) -> None:
    """The ranges that a program marks with mstx. Marks without an end are instants, which no view shows."""
    rows = database.numbers("MSTX_EVENTS", "startNs", "endNs", "globalTid", "message")
    rows = events.tame(rows[rows["endNs"] >= 0])
    lane = events.lanes_for(rows["globalTid"] & _THREAD_BITS, lambda key: _lane(LaneKind.OTHER, key))
    events.add(rows, lane, database.texts(rows["message"]), Origin.MSTX_EVENTS)


def _timed(database: Database, events: EventList, table: str, *columns: str) -> Rows:
    rows = database.numbers(table, "startNs", "endNs", "globalTid", *columns)
    return events.tame(rows.assign(thread=rows["globalTid"] & _THREAD_BITS).without("globalTid"))


def _lane(kind: LaneKind, key: int) -> Lane:
    return Lane(kind, f"Thread {key & _THREAD_BITS}", key & _THREAD_BITS)
