"""Temporary files and folders that a kill cannot leave behind for good.

Each has a lock beside it, which the system frees when its process ends. So a later run can tell what is
abandoned from what is still being written.
"""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_PREFIX = ".ascend-viewer-"
# The second is what filelock raises on a file system without locks.
_NOT_LOCKED = (OSError, NotImplementedError)


@contextmanager
def scratch_path(folder: Path) -> Iterator[Path]:
    """An unused name in an existing folder. Whatever has that name at the end is removed."""
    from filelock import FileLock  # late, as it imports asyncio

    remove_abandoned(folder)
    path = folder / f"{_PREFIX}{uuid.uuid4().hex[:12]}.tmp"
    with ExitStack() as stack:
        stack.callback(_remove, path.with_suffix(".lock"))
        with suppress(*_NOT_LOCKED):
            stack.enter_context(FileLock(path.with_suffix(".lock"), timeout=0))
        stack.callback(_remove, path)
        yield path


def remove_abandoned(folder: Path) -> None:
    with suppress(OSError):
        for path in list(folder.glob(f"{_PREFIX}*.tmp")):
            from filelock import FileLock

            with suppress(*_NOT_LOCKED):
                with FileLock(path.with_suffix(".lock"), timeout=0):
                    _remove(path)
                _remove(path.with_suffix(".lock"))


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
