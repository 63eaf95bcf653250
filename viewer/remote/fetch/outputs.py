"""The profiler's output on a server: what state each rank is in, and which ranks belong together."""

import fnmatch
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum
from pathlib import PurePosixPath, PureWindowsPath
from typing import NamedTuple

from viewer.remote.onserver import folders
from viewer.remote.onserver.folders import OUTPUT
from viewer.remote.transport.host import Host
from viewer.support.i18n import N_, _

_FOLDER_NAME = re.compile(r"(?P<worker>.*)_(?P<pid>\d+)_(?P<stamp>\d{17})_ascend_pt")
_FILE_STAMP = re.compile(r"\.(\d{13,19})\.pt\.trace")
_RANK = re.compile(r"(?:^|[_-])rank[_-]?(\d+)")
_SAME_RUN_SECONDS = 30

_INFO_FILES = ("profiler_info*.json", "profiler_metadata.json")
_SMALL_TABLES = ("kernel_details.csv", "op_statistic.csv", "step_trace_time.csv", "communication.json")
_TEXT_FILES = ("trace_view.json", *_SMALL_TABLES, "memory_record.csv", "operator_memory.csv")
_DATABASE = "ascend_pytorch_profiler*.db"


class State(Enum):
    COLLECTING = N_("still recording, or never stopped")
    RAW = N_("not analysed")
    INCOMPLETE = N_("partly analysed")
    READY = N_("ready")

    @property
    def title(self) -> str:
        return _(self.value)


@dataclass(frozen=True)
class RemoteFile:
    name: str  # within the rank's folder; empty when the output is itself a file
    size: int
    modified_ns: int


class Portions(NamedTuple):
    """A rank's files, in the order in which they answer."""

    first: list[RemoteFile]  # the least that opens with every kernel; without a kernel table, that is all
    tables: list[RemoteFile]  # the other small ones
    rest: list[RemoteFile]


@dataclass(frozen=True)
class Output:
    """One rank's folder, or one trace file."""

    name: str  # relative to the profile directory
    path: str
    is_folder: bool
    readable: bool
    size: int  # on the server, raw data included
    began: float  # by the server's clock
    quiet_seconds: float
    finished: bool
    rank_id: str
    has_raw: bool
    has_parsed_folder: bool
    trace_closed: bool
    files: tuple[RemoteFile, ...]

    @property
    def short_name(self) -> str:
        # A directory that is itself the output has the name "."; only then can the path be a Windows one.
        return PurePosixPath(self.name).name or PureWindowsPath(self.path).name

    @property
    def rank(self) -> int | None:
        if self.rank_id.isdecimal():
            return int(self.rank_id)
        match = _RANK.search(self.short_name)
        return int(match[1]) if match else None

    @property
    def pid(self) -> int | None:
        match = _FOLDER_NAME.fullmatch(self.short_name)
        return int(match["pid"]) if match else None

    @property
    def is_frontend(self) -> bool:
        """The API server's own trace: no device, and often empty."""
        return not self.is_folder and ".async_llm." in self.short_name

    @property
    def state(self) -> State:
        """From the files alone: analyse.done is written after a failure too."""
        if not self.is_folder:
            return State.READY if self.size else State.COLLECTING
        if self.has("trace_view.json"):
            if self.trace_closed and self.has("kernel_details.csv"):
                return State.READY
        elif self.has(_DATABASE) and not self.has("trace_view_temp.json"):
            return State.READY
        if self.has_parsed_folder:
            return State.INCOMPLETE
        return State.RAW if self.finished else State.COLLECTING

    @property
    def is_usable(self) -> bool:
        """Whether what is there opens, even if some of it is missing."""
        only_tables = self.has("kernel_details.csv") and not self.has_raw
        return self.state is State.READY or self.trace_closed or only_tables

    @property
    def pull_size(self) -> int | None:
        """Before compression. None until it is analysed."""
        return sum(file.size for file in self.needed_files()) if self.is_usable else None

    def has(self, pattern: str) -> bool:
        return any(fnmatch.fnmatchcase(file.name, f"{OUTPUT}/{pattern}") for file in self.files)

    def needed_files(self, *, everything: bool = False) -> list[RemoteFile]:
        if everything or not self.is_folder:
            return list(self.files)
        parsed = (
            *_TEXT_FILES,
            *(() if self.trace_closed else (_DATABASE, f"{_DATABASE}-wal", "analysis.db")),
        )
        return self._files_like(parsed)

    def in_portions(self, *, everything: bool) -> Portions:
        files = self.needed_files(everything=everything)
        if not (self.has("kernel_details.csv") and (self.has("trace_view.json") or self.has(_DATABASE))):
            return Portions(files, [], [])
        first, tables = self._files_like(["kernel_details.csv"]), self._files_like(_SMALL_TABLES)
        return Portions(
            first,
            [file for file in tables if file not in first],
            [file for file in files if file not in tables],
        )

    def _files_like(self, parsed: Sequence[str]) -> list[RemoteFile]:
        patterns = (*_INFO_FILES, *(f"{OUTPUT}/{name}" for name in parsed))
        return [file for file in self.files if any(fnmatch.fnmatchcase(file.name, name) for name in patterns)]


@dataclass(frozen=True)
class RemoteRun:
    """The ranks of one start and stop, in rank order."""

    outputs: tuple[Output, ...]

    @property
    def name(self) -> str:
        """The start time in the folders' names, where they have one."""
        first = min(self.outputs, key=_started)
        match = _FOLDER_NAME.fullmatch(first.short_name)
        parent = PurePosixPath(first.name).parent
        return (parent / (match["stamp"] if match else first.short_name)).as_posix()

    @property
    def created(self) -> datetime:
        return datetime.fromtimestamp(min(output.began for output in self.outputs), UTC).astimezone()

    @property
    def ranks(self) -> list[int]:
        """A rank that records no number goes by its place."""
        return [place if output.rank is None else output.rank for place, output in enumerate(self.outputs)]

    def select(self, ranks: Sequence[int]) -> list[Output]:
        return [
            output
            for rank, output in zip(self.ranks, self.outputs, strict=True)
            if not ranks or rank in ranks
        ]


def list_outputs(host: Host, directory: str, skip: Iterable[str] = ()) -> list[Output]:
    found = host.call(folders.list_outputs, list[Output], path=directory, skip=list(skip))
    return [output for output in found if not output.is_frontend]


def in_rank_order(outputs: Iterable[Output]) -> tuple[Output, ...]:
    return tuple(sorted(outputs, key=lambda output: (output.rank is None, output.rank, output.name)))


def first_of_each_worker(outputs: Sequence[Output]) -> list[Output]:
    """A worker's later folder belongs to a later profile."""
    return [
        output
        for output in outputs
        if not any(
            output.pid
            and other.pid == output.pid
            and _same_worker(output, other)
            and _started(other) < _started(output)
            for other in outputs
        )
    ]


def group_runs(outputs: Iterable[Output]) -> list[RemoteRun]:
    """Oldest first. Ranks start together, and a worker that comes again begins another run."""
    runs: list[list[Output]] = []
    for output in sorted(outputs, key=lambda output: (_parent(output), _started(output))):
        run = runs[-1] if runs else []
        if (
            run
            and _parent(output) == _parent(run[0])
            and _started(output) - _started(run[0]) <= _SAME_RUN_SECONDS
            and not any(_same_worker(output, other) for other in run)
        ):
            run.append(output)
        else:
            runs.append([output])
    return sorted((RemoteRun(in_rank_order(run)) for run in runs), key=lambda run: run.created)


def _parent(output: Output) -> str:
    return output.name.rpartition("/")[0]


def _same_worker(one: Output, other: Output) -> bool:
    if one.pid is None or other.pid is None:
        return one.rank == other.rank
    workers = (_FOLDER_NAME.sub(r"\g<worker>_\g<pid>", output.short_name) for output in (one, other))
    return len(set(workers)) == 1


def _started(output: Output) -> float:
    """For comparing ranks only: the zone of the time in a name differs by release."""
    if match := _FOLDER_NAME.fullmatch(output.short_name):
        try:
            return datetime.strptime(match["stamp"], "%Y%m%d%H%M%S%f").replace(tzinfo=UTC).timestamp()
        except ValueError:
            pass
    elif match := _FILE_STAMP.search(output.short_name):
        return float(f"{match[1][:10]}.{match[1][10:]}")
    return output.began
