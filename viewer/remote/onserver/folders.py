"""Lists and reads profiler output. Nothing here changes a file."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import stat
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

OUTPUT = "ASCEND_PROFILER_OUTPUT"
_TRACE_FILE = re.compile(r"\.pt\.trace\.json(\.gz)?$")
_DEPTH = 3


def describe_folder(path: str) -> dict[str, Any]:
    """vLLM makes the directory at the first start, so a missing one is judged by its nearest parent."""
    folder = Path(path).expanduser().absolute()
    nearest = next(parent for parent in (folder, *folder.parents) if os.access(parent, os.F_OK))
    return {
        "path": str(folder),
        "identity": f"{nearest.stat().st_dev}:{nearest.stat().st_ino}",
        "exists": nearest == folder and folder.is_dir(),
        "has_parent": folder.parent.is_dir(),
        "readable": nearest.is_dir() and os.access(nearest, os.R_OK | os.X_OK),
        "writable": os.access(nearest, os.W_OK),
        "free_bytes": shutil.disk_usage(nearest).free,
    }


def list_outputs(path: str, skip: list[str]) -> list[dict[str, Any]]:
    """Rank folders and trace files at or under `path`, named relative to it, except those in `skip`."""
    root, skipped, outputs = Path(path), set(skip), []
    for found in _find(root, _DEPTH):
        name = found.relative_to(root).as_posix()
        if name not in skipped:
            with suppress(OSError, UnicodeError):
                outputs.append(describe_output(str(found), name.encode().decode()))
    return outputs


def describe_output(path: str, name: str) -> dict[str, Any]:
    output = Path(path)
    is_folder = output.is_dir()
    files = _files_under(output) if is_folder else {"": output.stat()}
    times = [status.st_mtime for status in files.values()] or [output.stat().st_mtime]
    info = next(
        (_read_json(output / file) for file in files if re.match(r"profiler_info.*json$", file)), None
    )
    return {
        "name": name,
        "path": str(output),
        "is_folder": is_folder,
        "readable": os.access(output, os.R_OK),
        "size": sum(status.st_size for status in files.values()),
        "began": min(times),
        "quiet_seconds": time.time() - max(times),
        "finished": info is not None or not is_folder,
        "rank_id": str(info.get("rank_id", "")) if info else "",
        "has_raw": any(file.startswith(("FRAMEWORK/", "PROF_")) for file in files),
        "has_parsed_folder": is_folder and os.access(output / OUTPUT, os.F_OK),
        "trace_closed": is_folder and _ends_with_bracket(output / OUTPUT / "trace_view.json"),
        "files": [
            {"name": file, "size": status.st_size, "modified_ns": status.st_mtime_ns}
            for file, status in sorted(files.items())
            if file.rpartition("/")[0] in ("", OUTPUT)
        ],
    }


def read_chunk(path: str, offset: int, length: int, level: int) -> bytes:
    with Path(path).open("rb") as file:
        file.seek(offset)
        return zlib.compress(file.read(length), level)


def checksum(path: str) -> str:
    digest = hashlib.sha256()
    with Path(path).open("rb") as file:
        for block in iter(lambda: file.read(1 << 20), b""):
            digest.update(block)
    return digest.hexdigest()


def _find(path: Path, depth: int) -> list[Path]:
    with suppress(OSError):
        if not path.is_dir():
            return [path] if _TRACE_FILE.search(path.name) else []
        if path.name.endswith("_ascend_pt") or (path / OUTPUT).is_dir() or (path / "FRAMEWORK").is_dir():
            return [path]
        children = [child for child in sorted(path.iterdir()) if not child.is_symlink()] if depth else []
        return [found for child in children for found in _find(child, depth - 1)]
    return []


def _files_under(folder: Path) -> dict[str, os.stat_result]:
    """Regular files only: a link could lead out of the capture."""
    files = {}
    for parent, _folders, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                status = path.lstat()
                if stat.S_ISREG(status.st_mode):
                    files[path.relative_to(folder).as_posix()] = status
    return files


def _read_json(path: Path) -> dict[str, Any] | None:
    with suppress(OSError, ValueError):
        content = json.loads(path.read_bytes())
        if isinstance(content, dict):
            return content
    return None


def _ends_with_bracket(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 64))
        return file.read().rstrip().endswith(b"]")
    return False
