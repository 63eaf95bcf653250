"""One slice's arguments, read back from its row under the names that the text export uses."""

from pathlib import Path
from typing import Any

from viewer.readers.csv.cells import clean_text
from viewer.readers.database.connection import open_database
from viewer.readers.database.events import Origin
from viewer.readers.database.tables import Database
from viewer.support.progress import Progress

_NUMBERS = {
    "modelId": "Model Id",
    "streamId": "Stream Id",
    "taskId": "Task Id",
    "sequenceNumber": "Sequence number",
    "fwdThreadId": "Fwd thread id",
    "count": "count",
    "size": "size(Byte)",
    "srcRank": "src rank",
    "dstRank": "dst rank",
}
_TEXTS = {
    "taskType": "Task Type",
    "inputShapes": "Input Dims",
    "inputDtypes": "Input type",
    "algType": "alg_type",
}
_ENUMS = {"dataType": ("data_type", "ENUM_HCCL_DATA_TYPE"), "linkType": ("link type", "ENUM_HCCL_LINK_TYPE")}


def read_row_args(path: Path, origin: int) -> dict[str, object]:
    rowid, code = divmod(origin, len(Origin))
    table = Origin(code)
    with open_database(path, Progress()) as database:
        row = _first(database, table.name, "rowid", rowid)
        if table == Origin.TASK:
            row = _first(database, "COMMUNICATION_TASK_INFO", "globalTaskId", row.get("globalTaskId")) | row
        args: dict[str, object] = {title: _text(database, row.get(name)) for name, title in _TEXTS.items()}
        args |= {title: row.get(name) for name, title in _NUMBERS.items()}
        for name, (title, enum) in _ENUMS.items():
            args[title] = _first(database, enum, "id", row.get(name)).get("name")
        if table != Origin.PYTORCH_API:
            args["connection_id"] = row.get("connectionId")
        frames = database.rows_where("PYTORCH_CALLCHAINS", "id", row.get("callchainId"))
        args["Call stack"] = ";\r\n".join(_text(database, frame.get("stack")) for frame in frames)
    return {
        title: value for title, value in args.items() if isinstance(value, str | int | float) and value != ""
    }


def _first(database: Database, table: str, column: str, value: object) -> dict[str, Any]:
    return next(iter(database.rows_where(table, column, value)), {})


def _text(database: Database, string_id: object) -> str:
    return clean_text(str(_first(database, "STRING_IDS", "id", string_id).get("value") or ""))
