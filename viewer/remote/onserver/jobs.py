"""Analyses that outlive the connection, and the workspace for raw captures sent from elsewhere.

An analysis holds a lock on its log for as long as it runs, so any later connection can find it.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import stat
import subprocess
import tempfile
import zlib
from pathlib import Path
from typing import IO, Any

from viewer.remote.onserver.toolkit import Surroundings

_WORKSPACE_PREFIX = "ascend-viewer-upload-"
_LOG_TAIL = 20_000


def start_analysis(path: str, python: str, script: str, pid: int | None) -> None:
    with _log_path(path).open("ab") as log:
        if not _lock(log):
            return
        log.truncate(0)
        surroundings = Surroundings(pid)
        folder = Path(path)
        if surroundings.owner is None:
            surroundings.owner = folder.stat()
        elif os.geteuid() == 0 and _is_workspace(folder.parent):
            for entry in (folder.parent, *folder.parent.rglob("*")):
                os.lchown(entry, surroundings.owner.st_uid, surroundings.owner.st_gid)
        surroundings.run(
            ["sh", "-c", '"$@" &', "sh", python, "-u", "-c", script, path],
            stdout=log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )


def analysis_status(path: str) -> dict[str, Any]:
    if os.name != "posix" or not _log_path(path).exists():
        return {"running": False, "log": "", "log_path": ""}
    log_path = _log_path(path)
    with log_path.open("rb+") as log:
        running = not _lock(log)
        log.seek(max(0, log_path.stat().st_size - _LOG_TAIL))
        return {"running": running, "log": log.read().decode(errors="replace"), "log_path": str(log_path)}


def discard_log(path: str) -> None:
    log_path = _log_path(path)
    if log_path.exists():
        log_path.unlink()


def make_workspace() -> str:
    return tempfile.mkdtemp(prefix=_WORKSPACE_PREFIX)


def write_chunk(workspace: str, name: str, offset: int, data: bytes) -> None:
    root = _checked_workspace(workspace)
    path = (root / name).resolve()
    if root not in path.parents:
        raise ValueError(f"{name} is outside the workspace")
    # Older releases of analyse() refuse folders that others can write to.
    for folder in reversed(path.relative_to(root).parents):
        (root / folder).mkdir(mode=0o750, exist_ok=True)
    with path.open("ab") as file:
        file.truncate(offset)
        file.write(zlib.decompress(data))


def remove_workspace(workspace: str) -> None:
    shutil.rmtree(_checked_workspace(workspace), ignore_errors=True)


def _is_workspace(path: Path) -> bool:
    path = path.resolve()
    return path.name.startswith(_WORKSPACE_PREFIX) and path.parent == Path(tempfile.gettempdir()).resolve()


def _checked_workspace(workspace: str) -> Path:
    if not _is_workspace(Path(workspace)):
        raise ValueError(f"{workspace} is not a workspace")
    return Path(workspace).resolve()


def _log_path(path: str) -> Path:
    folder = Path(tempfile.gettempdir(), f"ascend-viewer-{os.geteuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.geteuid() or not stat.S_ISDIR(status.st_mode):
        raise PermissionError(f"{folder} belongs to another user")
    return folder / (hashlib.sha256(os.fsencode(Path(path).resolve())).hexdigest()[:16] + ".log")


def _lock(file: IO[bytes]) -> bool:
    import fcntl  # Windows has none, and imports this module only to name its functions

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
