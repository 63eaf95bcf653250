"""Grows a real database export by repeating it along the time axis."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

_ID_STRIDE = 100_000
_PAUSE_NS = 1_000_000
_TIMES = ("startNs", "endNs")
# The repeated tables, with the ids that each repeat needs its own of. As in a tiled text capture,
# the samples of memory and hardware and the call stacks are not repeated.
_IDS = {
    "PYTORCH_API": ("connectionId",),
    "CANN_API": ("connectionId",),
    "CONNECTION_IDS": ("id", "connectionId"),
    "TASK": ("connectionId", "globalTaskId"),
    "COMPUTE_TASK_INFO": ("globalTaskId",),
    "TASK_PMU_INFO": ("globalTaskId",),
    "COMMUNICATION_TASK_INFO": ("globalTaskId", "opId"),
    "COMMUNICATION_OP": ("connectionId", "opId"),
}
_TIMED = ("PYTORCH_API", "CANN_API", "TASK", "COMMUNICATION_OP")


def tile_database(source: Path, folder: Path, slice_count: float) -> None:
    """Copies the rank `source` to `folder`, with as many repeats as come nearest to `slice_count`."""
    original = next(source.rglob("ascend_pytorch_profiler*.db"))
    copy = folder / original.relative_to(source)
    copy.parent.mkdir(parents=True)
    for file in (original, *source.glob("profiler_*.json")):
        shutil.copyfile(file, folder / file.relative_to(source))
    with closing(sqlite3.connect(copy, isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        # A task of a collective is a slice on its stream, and another on its plane.
        slices = sum(_value(database, "count(*)", table) for table in (*_TIMED, "COMMUNICATION_TASK_INFO"))
        start = min(_value(database, "min(startNs + 0)", table) for table in _TIMED)
        end = max(_value(database, "max(endNs + 0)", table) for table in _TIMED)
        database.execute("CREATE TEMP TABLE tiles (tile INTEGER PRIMARY KEY)")
        database.executemany("INSERT INTO tiles VALUES (?)", zip(range(1, round(slice_count / slices))))
        for table, ids in _IDS.items():
            strides = dict.fromkeys(_TIMES, end - start + _PAUSE_NS) | dict.fromkeys(ids, _ID_STRIDE)
            _repeat(database, table, strides)


def _repeat(database: sqlite3.Connection, table: str, strides: dict[str, int]) -> None:
    names = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
    shifted = ", ".join(f"{name} + tile * {strides[name]}" if name in strides else name for name in names)
    database.executescript(
        f"CREATE TEMP TABLE once AS SELECT * FROM {table};"
        f"INSERT INTO {table} SELECT {shifted} FROM tiles CROSS JOIN once;"
        "DROP TABLE once"
    )


def _value(database: sqlite3.Connection, expression: str, table: str) -> int:
    return database.execute(f"SELECT {expression} FROM {table}").fetchone()[0]
