"""Downloads ranks: compressed, resumable, verified, and visible only once whole."""

import hashlib
import re
import shutil
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from viewer.remote.context import Context
from viewer.remote.fetch.outputs import Output, RemoteFile
from viewer.remote.onserver import folders
from viewer.remote.transport.host import Host
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.units import format_size

CHUNK_BYTES = 8 << 20
PARTIAL_FOLDER = ".partial"

_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]|^\.|[. ]$')
_DEVICE_NAME = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")


def safe_name(name: str) -> str:
    """One path component that means the same, and nothing more, on every system."""
    name = _UNSAFE.sub("_", name)
    return f"_{name}" if not name or _DEVICE_NAME.match(name) else name


class Download:
    def __init__(
        self, destination: Path, outputs: Sequence[Output], context: Context, *, everything: bool
    ) -> None:
        self._destination = destination
        self._partial = destination / PARTIAL_FOLDER
        self._context = context
        self._everything = everything
        self._total = sum(
            file.size for output in outputs for file in output.needed_files(everything=everything)
        )
        self._done = 0

    def fetch(self, host: Host, output: Output, name: str) -> None:
        """Put `output` at `name` in the destination. A failure leaves the parts for the next try."""
        files = output.needed_files(everything=self._everything)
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
        self._done += file.size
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
                self._done += file.size
                return part
            part.unlink()
        raise ViewerError(
            _remote_path(output, file),
            _("The copy differs from the file on the server, which may still be changing."),
            _("Wait until the server has finished writing it, then try again."),
        )

    def _fill(self, host: Host, output: Output, file: RemoteFile, part: Path) -> None:
        level = 0 if host.is_local or output.name.endswith(".gz") else 3
        with part.open("ab") as sink:
            while (offset := sink.tell()) < file.size:
                done = self._done + offset
                self._context.progress.report(
                    _("Pulling {done} of {total}").format(
                        done=format_size(done), total=format_size(self._total)
                    ),
                    min(1, done / self._total),
                )
                length = min(CHUNK_BYTES, file.size - offset)
                packed = host.call(
                    folders.read_chunk,
                    bytes,
                    path=_remote_path(output, file),
                    offset=offset,
                    length=length,
                    level=level,
                )
                try:
                    data = zlib.decompressobj().decompress(packed, length)
                except zlib.error:
                    data = b""
                if not data:
                    return  # the checksum tells
                sink.write(data)
                sink.flush()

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
