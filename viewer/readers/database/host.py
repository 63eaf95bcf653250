"""The host's events in the database: framework operators, Python frames, the task queue and CANN calls."""

import numpy as np
import pandas as pd

from viewer.model.slices import Lane, LaneKind
from viewer.readers.csv.cells import categories_of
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


def add_framework(database: Database, events: EventList) -> pd.DataFrame:
    """Returns the operators and queue entries that carry a link, with their `event` numbers."""
    rows = _timed(database, events, "PYTORCH_API", "connectionId", "name", "type")
    name = database.texts(rows["name"].to_numpy())
    if "type" not in database.columns("PYTORCH_API"):
        is_queue = name.categories.str.startswith(("Enqueue", "Dequeue"))
        rows["type"] = np.where(np.asarray(is_queue)[name.codes], QUEUE, OPERATOR)
    kinds = (LaneKind.FRAMEWORK, LaneKind.QUEUE, LaneKind.PYTHON)
    kind = np.select([rows["type"] == QUEUE, rows["type"] == PYTHON], [1, 2])
    lane = events.lanes_for(kind << 32 | rows["thread"].to_numpy(), lambda key: _lane(kinds[key >> 32], key))
    rows["event"] = events.add(rows, lane, name, Origin.PYTORCH_API)
    rows["is_enqueue"] = np.asarray(name.categories.str.startswith("Enqueue"))[name.codes]
    return rows.loc[rows["connectionId"] >= 0, ["event", "startNs", "connectionId", "type", "is_enqueue"]]


def add_runtime(database: Database, events: EventList) -> pd.DataFrame:
    """Returns the calls with their `event` numbers. Names get the prefix that the text export gives them."""
    rows = _timed(database, events, "CANN_API", "connectionId", "name", "type")
    name = database.texts(rows["name"].to_numpy())
    level, levels = pd.factorize(rows["type"].to_numpy())
    codes, pairs = pd.factorize(level * len(name.categories) + name.codes)
    texts = name.categories.tolist()
    prefixed = [
        _PREFIX_OF_LEVEL.get(int(levels[pair // len(texts)]), "") + texts[pair % len(texts)]
        for pair in pairs.tolist()
    ]
    lane = events.lanes_for(rows["thread"].to_numpy(), lambda key: _lane(LaneKind.RUNTIME, key))
    rows["event"] = events.add(rows, lane, categories_of(prefixed, codes), Origin.CANN_API)
    return rows[["event", "startNs", "connectionId", "thread"]]


def add_collections(database: Database, events: EventList) -> None:
    rows = _timed(database, events, "GC_RECORD")
    lane = events.lanes_for(rows["thread"].to_numpy(), lambda key: _lane(LaneKind.GC, key))
    events.add(rows, lane, categories_of(["GC"], np.zeros(len(rows), np.int8)), Origin.GC_RECORD)


def add_marks(database: Database, events: EventList) -> None:
    """The ranges that a program marks with mstx. Marks without an end are instants, which no view shows."""
    rows = database.numbers("MSTX_EVENTS", "startNs", "endNs", "globalTid", "message")
    rows = events.tame(rows[rows["endNs"] >= 0])
    lane = events.lanes_for(
        rows["globalTid"].to_numpy() & _THREAD_BITS, lambda key: _lane(LaneKind.OTHER, key)
    )
    events.add(rows, lane, database.texts(rows["message"].to_numpy()), Origin.MSTX_EVENTS)


def _timed(database: Database, events: EventList, table: str, *columns: str) -> pd.DataFrame:
    rows = database.numbers(table, "startNs", "endNs", "globalTid", *columns)
    rows["thread"] = rows.pop("globalTid").to_numpy() & _THREAD_BITS
    return events.tame(rows)


def _lane(kind: LaneKind, key: int) -> Lane:
    return Lane(kind, f"Thread {key & _THREAD_BITS}", key & _THREAD_BITS)
