"""Writing a file whole or not at all, and leaving whatever is at its path what it was."""

import errno
import os
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.scratch import scratch_path

STANDARD_OUTPUT = Path("-")
_MOST_LINKS = 40


@contextmanager
def replacing(path: Path, *, read_meanwhile: bool = False) -> Iterator[Path]:
    """Yield a temporary path whose content goes to `path` once it is written.

    Links are followed, and a file keeps its mode and owner. A pipe, a device or STANDARD_OUTPUT is written
    through. So is a file with hard links, unless it may be `read_meanwhile` and must change in one step.
    """
    try:
        old = _status(path)
        target = Path(os.path.realpath(path))
        is_stream = _descriptor(path) is not None or (old is not None and not stat.S_ISREG(old.st_mode))
        if old is None and not is_stream:
            target.parent.mkdir(parents=True, exist_ok=True)
        elif not is_stream and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        through = is_stream or (old is not None and not os.access(target.parent, os.W_OK))
        with scratch_path(Path(tempfile.gettempdir()) if through else target.parent) as temporary:
            temporary.touch(0o600 if old or through else 0o666, exist_ok=False)
            yield temporary
            if through or (old and old.st_nlink > 1 and not read_meanwhile):
                _write_through(temporary, path)
            elif old is None:
                _rename(temporary, target)
            elif not _take_place(temporary, target, old):
                _write_through(temporary, path)
    except OSError as error:
        if isinstance(error, BrokenPipeError) and is_standard_output(path):
            raise  # as after `| head`, which is no failure to explain
        raise unwritable(path, error) from error


def is_standard_output(path: Path | None) -> bool:
    return path is not None and _descriptor(path) == 1


def unwritable(path: Path, error: OSError) -> ViewerError:
    return ViewerError(
        path,
        _("The file could not be written: {reason}.").format(reason=error.strerror or error),
        _("Choose a file in a folder that you can write to and that has free space."),
    )


def _status(path: Path) -> os.stat_result | None:
    try:
        return None if path == STANDARD_OUTPUT else path.stat()
    except FileNotFoundError:
        return None


def _descriptor(path: Path) -> int | None:
    """The open file that a name like /dev/stdout stands for. Opening it again would undo the shell's >>."""
    if path == STANDARD_OUTPUT:
        return 1
    with suppress(OSError):
        for _link in range(_MOST_LINKS):
            if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
                return int(path.name)
            path = path.parent / path.readlink()
    return None


def _write_through(source: Path, path: Path) -> None:
    descriptor = _descriptor(path)
    with source.open("rb") as content:
        if descriptor == 1 and hasattr(sys.stdout, "buffer"):
            sys.stdout.flush()
            shutil.copyfileobj(content, sys.stdout.buffer)
            sys.stdout.buffer.flush()
            return
        with path.open("wb") if descriptor is None else open(descriptor, "wb", closefd=False) as output:
            shutil.copyfileobj(content, output)


def _take_place(source: Path, target: Path, old: os.stat_result) -> bool:
    """False where a new file cannot pass for the old: another user's, or one mounted into a container."""
    try:
        new = source.stat()
        if sys.platform != "win32" and (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
            os.chown(source, old.st_uid, old.st_gid)
        shutil.copystat(target, source)  # with its access control list
        os.utime(source)
        _rename(source, target)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EIO):
            raise
        return False
    return True


def _rename(source: Path, target: Path) -> None:
    """Windows refuses while anyone, such as a virus scanner, has either file open. That soon passes."""
    for _attempt in range(10 if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.05)
    source.replace(target)


def allow_open_files(more: int) -> None:
    """Raise this process's limit, which on macOS is only 256, as far as the system lets it."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if soft != resource.RLIM_INFINITY:
            with suppress(ValueError, OSError):
                wanted = soft + more if hard == resource.RLIM_INFINITY else min(soft + more, hard)
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
