"""Writing a file whole or not at all."""

import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from viewer.support.errors import ViewerError
from viewer.support.i18n import _


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` once it is written."""
    temporary = path.parent / f".{uuid.uuid4().hex[:12]}.tmp"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        _replace(temporary, path)
    except OSError as error:
        raise ViewerError(
            path,
            _("The file could not be written: {reason}.").format(reason=error.strerror or error),
            _("Choose a file in a folder that you can write to and that has free space."),
        ) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _replace(source: Path, target: Path) -> None:
    """Windows refuses while anyone, such as a virus scanner, has either file open. That soon passes."""
    for _attempt in range(10 if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.05)
    source.replace(target)
