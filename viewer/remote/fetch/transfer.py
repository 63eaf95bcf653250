"""Downloads the files of ranks: compressed, resumable, verified, and visible only once whole."""

import hashlib
import re
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from viewer.remote.context import Context
from viewer.remote.fetch.outputs import Output, RemoteFile
from viewer.remote.fetch.pace import Pace
from viewer.remote.onserver import columns, folders
from viewer.remote.transport.host import Host
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.units import format_size

CHUNK_BYTES = 8 << 20
PARTIAL_FOLDER = ".partial"

_FIRST_CHUNK_BYTES = 1 << 20
_CHUNK_SECONDS = 2  # what a slow link carries in this time, so that progress shows and a stop loses little
# In bytes a second. On a faster link, packing a table by column takes longer than it saves.
_SLOW_LINK = 500_000
_TELLING_BYTES = 64_000  # a smaller answer measures the link's delay, and not its rate

_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]|^\.|[. ]$')
_DEVICE_NAME = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")


def safe_name(name: str) -> str:
    """One path component that means the same, and nothing more, on every system."""
    name = _UNSAFE.sub("_", name)
    return f"_{name}" if not name or _DEVICE_NAME.match(name) else name


def is_here(files: Sequence[RemoteFile], target: Path) -> bool:
    return all(_local_path(target, file).exists() for file in files)


class Download:
    """One pass over some ranks. `text` tells of its progress, with {done} and {total}."""

    def __init__(self, destination: Path, total: int, text: str, context: Context) -> None:
        self.pace = Pace(total)
        self._destination = destination
        self._partial = destination / PARTIAL_FOLDER
        self._text = text
        self._context = context
        self._link_is_slow = True

    def fetch(self, host: Host, output: Output, files: Sequence[RemoteFile], name: str) -> None:
        """Put these files of `output` at `name`, all or none. A failure leaves the parts for the next try."""
        done_after = self.pace.done + sum(file.size for file in files)
        target = self._destination / name
        try:
            self._partial.mkdir(parents=True, exist_ok=True)
            missing = [file for file in files if not self._is_there(host, output, file, target)]
            self._require_space(output, missing)
            parts = [self._fetch_file(host, output, file) for file in missing]
            whole = target if target.exists() else self._partial / _key(output.path)
            for file, part in zip(missing, parts, strict=True):
                path = _local_path(whole, file)
                path.parent.mkdir(parents=True, exist_ok=True)
                part.replace(path)
            if whole != target:
                whole.replace(target)
        except OSError as error:
            raise ViewerError(
                self._destination,
                _("The download could not be written: {reason}.").format(reason=error.strerror or error),
                _("Free some space or choose another folder. The capture is still on the server."),
            ) from error
        finally:
            self.pace.skip(done_after - self.pace.done)
            with suppress(OSError):
                self._partial.rmdir()

    def _is_there(self, host: Host, output: Output, file: RemoteFile, target: Path) -> bool:
        """An earlier pull may have brought it. A different file of that name is not ours to replace."""
        path = _local_path(target, file)
        if not path.exists():
            return False
        if not self._matches(host, output, file, path):
            raise ViewerError(
                path, _("A different file of this name is already there."), _("Choose an empty folder.")
            )
        self.pace.skip(file.size)
        return True

    def _require_space(self, output: Output, files: list[RemoteFile]) -> None:
        needed = sum(file.size - _size(self._part(output, file)) for file in files)
        free = shutil.disk_usage(self._partial).free
        if needed > free:
            raise ViewerError(
                self._destination,
                _("The download needs {needed}, and only {free} is free on this disk.").format(
                    needed=format_size(needed), free=format_size(free)
                ),
                _("Free some space or choose another folder. The capture is still on the server."),
            )

    def _fetch_file(self, host: Host, output: Output, file: RemoteFile) -> Path:
        part = self._part(output, file)
        for _attempt in range(2):
            self._fill(host, output, file, part)
            if self._matches(host, output, file, part):
                return part
            self.pace.skip(-_size(part))
            part.unlink()
        raise ViewerError(
            _remote_path(output, file),
            _("The copy differs from the file on the server, which may still be changing."),
            _("Wait until the server has finished writing it, then try again."),
        )

    def _fill(self, host: Host, output: Output, file: RemoteFile, part: Path) -> None:
        with part.open("ab") as sink:
            self.pace.skip(sink.tell())
            while (offset := sink.tell()) < file.size:
                self._context.progress.report(self.pace.described(self._text), self.pace.share)
                fitting = max(_FIRST_CHUNK_BYTES, int((self.pace.rate or 0) * _CHUNK_SECONDS))
                data = self._read(host, output, file, offset, min(CHUNK_BYTES, fitting, file.size - offset))
                if not data:
                    return  # the checksum tells
                sink.write(data)
                sink.flush()
                self.pace.advance(len(data))

    def _read(self, host: Host, output: Output, file: RemoteFile, offset: int, length: int) -> bytes:
        path, began = _remote_path(output, file), time.monotonic()
        level = 0 if host.is_local or output.name.endswith(".gz") else 3
        if level and self._link_is_slow and file.name.endswith(".csv"):
            packed = host.call(columns.read_table_chunk, bytes, path=path, offset=offset, length=length)
        else:
            packed = host.call(
                folders.read_chunk, bytes, path=path, offset=offset, length=length, level=level
            )
        if len(packed) >= _TELLING_BYTES:
            self._link_is_slow = len(packed) < _SLOW_LINK * (time.monotonic() - began)
        return columns.unpack(packed, length)

    @staticmethod
    def _matches(host: Host, output: Output, file: RemoteFile, path: Path) -> bool:
        return folders.checksum(str(path)) == host.call(
            folders.checksum, str, path=_remote_path(output, file)
        )

    def _part(self, output: Output, file: RemoteFile) -> Path:
        return self._partial / f"{_key(output.path, file)}.part"


def _remote_path(output: Output, file: RemoteFile) -> str:
    return f"{output.path}/{file.name}" if file.name else output.path


def _local_path(root: Path, file: RemoteFile) -> Path:
    return root.joinpath(*map(safe_name, file.name.split("/"))) if file.name else root


def _key(*identity: object) -> str:
    return hashlib.sha256(ascii(identity).encode()).hexdigest()[:20]


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
