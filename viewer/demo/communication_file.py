"""Writes communication.json: each collective's waiting, transfer and bandwidth."""

import json
from contextlib import ExitStack
from pathlib import Path

from viewer.demo.tasks import Task

_GROUP = "5862276093215481503"


class CommunicationFile:
    def __init__(self, folder: Path, files: ExitStack) -> None:
        self._file = files.enter_context((folder / "communication.json").open("w", encoding="utf-8"))
        self._file.write('{"step": {"p2p": {}, "collective": {')
        self._separator = ""

    def add(self, name: str, task: Task, start: int, end: int) -> None:
        elapsed_ms, transit_ms, megabytes = (end - start) / 1e6, task.ns / 1e6, task.bytes / 1e6
        wait_ms = (end - start - task.ns) / 1e6
        times = {
            "Start Timestamp(us)": start / 1000,
            "Elapse Time(ms)": elapsed_ms,
            "Transit Time(ms)": transit_ms,
            "Wait Time(ms)": wait_ms,
            "Synchronization Time(ms)": wait_ms,
            "Idle Time(ms)": 0,
            "Wait Time Ratio": round(wait_ms / elapsed_ms, 4),
            "Synchronization Time Ratio": round(wait_ms / elapsed_ms, 4),
        }
        transfer = {
            "Transit Size(MB)": megabytes,
            "Transit Time(ms)": transit_ms,
            "Bandwidth(GB/s)": round(megabytes / transit_ms, 4),
            "Large Packet Ratio": 0,
            "Size Distribution": {str(megabytes): [1, transit_ms]},
        }
        # SDMA is the sum of the links inside a server, of which HCCS is the only one in use.
        entry = {
            "Communication Time Info": times,
            "Communication Bandwidth Info": {"HCCS": transfer, "SDMA": transfer},
        }
        self._file.write(f'{self._separator}"{name}@{_GROUP}": {json.dumps(entry)}')
        self._separator = ", "

    def finish(self) -> None:
        self._file.write("}}}")
