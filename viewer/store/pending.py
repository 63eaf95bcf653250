"""Captures that were begun and not collected. Written before each start, so that it outlives a crash."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from viewer.model.record import CaptureRecord
from viewer.store.documents import read_document, write_document
from viewer.store.folders import data_folder
from viewer.store.servers import Server
from viewer.support.errors import ViewerError
from viewer.support.i18n import _

_VERSION = 1


class Profiling(StrEnum):
    NOT_STARTED = "not_started"
    MAY_BE_ON = "may_be_on"  # a start was sent and no stop
    STOP_SENT = "stop_sent"  # never to be sent again, though no answer came
    STOPPED = "stopped"


@dataclass(frozen=True)
class PendingInstance:
    server: Server
    state: Profiling = Profiling.NOT_STARTED
    profile_dir: str = ""
    server_started: float | None = None  # seconds since the epoch; it changes with a restart
    restarted: float | None = None  # the new start time, once a restart has been seen
    earlier_outputs: tuple[str, ...] = ()  # in the profile directory before the start
    outputs: tuple[str, ...] | None = None  # this capture's, once they are known


@dataclass(frozen=True)
class PendingCapture:
    id: str
    destination: str
    instances: tuple[PendingInstance, ...]
    record: CaptureRecord = field(default_factory=CaptureRecord)
    ranks: tuple[int, ...] = ()  # those wanted; empty for all
    all_files: bool = False
    tables_only: bool = False  # until they have come; the next collecting fetches the rest

    @property
    def may_be_profiling(self) -> bool:
        return any(instance.state is Profiling.MAY_BE_ON for instance in self.instances)


class Journal:
    """Holds one pending capture for this process, and writes each change through. Thread-safe."""

    def __init__(self, pending: PendingCapture) -> None:
        self.pending = pending
        self._path = _path(pending.id)
        self._owner = _lock(self._path)
        self._changing = threading.Lock()
        self._finished = False

    def __enter__(self) -> Self:
        try:
            self._owner.acquire(blocking=False)
        except Timeout:
            raise ViewerError(
                self.pending.id,
                _("Another window or command is working on this capture."),
                _("Wait for it to finish."),
            ) from None
        except OSError as error:
            raise ViewerError(
                self._path.parent,
                _("The file could not be written: {reason}.").format(reason=error.strerror),
                _("Make this folder writable, or set ASCEND_VIEWER_DATA_DIR to one that is."),
            ) from error
        # Another process may have sent the stop since the caller read the list.
        self.pending = read_document(self._path, PendingCapture, _VERSION) or self.pending
        return self

    def __exit__(self, *exception: object) -> None:
        if all(instance.state is Profiling.NOT_STARTED for instance in self.pending.instances):
            self.finish()
        self._owner.release()
        if self._finished:
            with suppress(OSError):
                Path(self._owner.lock_file).unlink()

    @property
    def on_disk(self) -> bool:
        return self._path.exists()

    def update(self, **changes: Any) -> None:
        self._change(lambda pending: replace(pending, **changes))

    def update_instance(self, index: int, **changes: Any) -> None:
        def change(pending: PendingCapture) -> PendingCapture:
            instances = list(pending.instances)
            instances[index] = replace(instances[index], **changes)
            return replace(pending, instances=tuple(instances))

        self._change(change)

    def finish(self) -> None:
        with self._changing:
            self._finished = True
            self._path.unlink(missing_ok=True)

    def _change(self, change: Callable[[PendingCapture], PendingCapture]) -> None:
        with self._changing:
            self.pending = change(self.pending)
            if not self._finished:
                write_document(self._path, self.pending, _VERSION)


def pending_captures() -> list[PendingCapture]:
    """Oldest first, without those that a running program is working on."""
    found = []
    for path in _folder().glob("*.json"):
        # One damaged file must not hide a server that is still being profiled.
        with suppress(OSError, ViewerError), _lock(path).acquire(blocking=False):
            if pending := read_document(path, PendingCapture, _VERSION):
                found.append(pending)
    return sorted(found, key=lambda pending: pending.record.created)


def forget_pending(pending: PendingCapture) -> None:
    with Journal(pending) as journal:
        journal.finish()


def _folder() -> Path:
    return data_folder() / "pending"


def _path(identifier: str) -> Path:
    return _folder() / f"{identifier}.json"


def _lock(path: Path) -> FileLock:
    return FileLock(path.with_suffix(".lock"), thread_local=False)
