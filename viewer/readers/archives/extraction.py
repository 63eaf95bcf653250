"""Unpacking within limits."""

import errno
import io
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import cast

from viewer.readers.archives import members
from viewer.readers.archives.members import DAMAGE, Index, Member
from viewer.readers.archives.shelf import Outcome, shelved
from viewer.readers.archives.tars import tar_index
from viewer.readers.archives.zips import zip_index
from viewer.readers.text_files import is_gzip
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_, _
from viewer.support.notice import Notice
from viewer.support.progress import Progress
from viewer.support.units import format_size

MAX_MEMBERS = 200_000
MAX_MEMBER_DEPTH = 64
MAX_BYTES = 2 * 10**12
# Traces shrink 10 to 30 times. Small archives may expand by any factor.
MAX_EXPANSION = 200
ANY_EXPANSION_BYTES = 256 * 10**6
_SPARE_DISK_BYTES = 100 * 10**6
_BLOCK_BYTES = 1 << 16  # a cut loses the block that it falls in
_MOST_NAMED = 3

_Lister = Callable[[io.BufferedReader, int], Index]


def is_archive(path: Path) -> bool:
    return members.container_of(path) is not None


class Allowance:
    """The bytes and entries that a file may expand to, together with any archives inside it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.limit = min(MAX_BYTES, max(ANY_EXPANSION_BYTES, MAX_EXPANSION * path.stat().st_size))
        self.used = 0
        self.entries = 0

    def exceeded(self, cause: str) -> ViewerError:
        return ViewerError(self.path, cause, _("If you trust it, unpack it yourself and open the result."))


def unpack(
    archive: Path, allowance: Allowance, progress: Progress
) -> tuple[Path, list[Notice], list[Notice]]:
    """The folder with the archive's content, word of what damage has lost, and other notices."""
    lister = zip_index if members.container_of(archive) == "zip" else tar_index
    folder, outcome = shelved([archive], _Extraction(archive, lister, allowance, progress).fill)
    allowance.used += outcome.size
    allowance.entries += outcome.entries
    losses, notices = [], []
    if outcome.ends_after:
        text = N_("{file} is cut short or damaged. Whatever followed {entry} in it is lost.")
        losses.append(Notice(text, file=archive.name, entry=outcome.ends_after))
    if outcome.damaged:
        text = N_("Files in {file} that are cut short or damaged: {count:,}, such as {entries}.")
        named = ", ".join(outcome.damaged[:_MOST_NAMED])
        losses.append(Notice(text, file=archive.name, count=len(outcome.damaged), entries=named))
    if outcome.index_lost and not losses:
        text = N_("{file} is cut short or damaged, but only its index is lost. All its files are whole.")
        notices.append(Notice(text, file=archive.name))
    if outcome.refused:
        text = N_("Entries of {file} left out as links, or for paths that lead outside it: {count:,}.")
        notices.append(Notice(text, file=archive.name, count=outcome.refused))
    return folder, losses, notices


def uncompressed(path: Path, progress: Progress) -> tuple[Path, bool]:
    """The file itself or, of a gzip file, a copy of its content; and whether that is all of it."""
    if not is_gzip(path):
        return path, True
    folder, outcome = shelved([path], _Extraction(path, members.only_member, Allowance(path), progress).fill)
    return folder / members.ONLY_MEMBER, not outcome.damaged


class _Extraction:
    def __init__(self, archive: Path, lister: _Lister, allowance: Allowance, progress: Progress) -> None:
        self._archive = archive
        self._lister = lister
        self._progress = progress
        self._size = max(archive.stat().st_size, 1)
        self._allowance = allowance
        self._written = 0
        self._refused = 0
        self._entries = 0
        self._index_lost = False
        self._damaged: list[str] = []
        self._ends_after: str | None = None

    def fill(self, folder: Path) -> Outcome:
        self._room = shutil.disk_usage(folder).free - _SPARE_DISK_BYTES
        with self._archive.open("rb") as self._file:
            for member in self._members():
                self._extract(member, folder)
        if (self._damaged or self._ends_after is not None) and not self._written:
            raise _beyond_repair(self._archive)
        return Outcome(
            self._refused,
            self._written,
            self._entries,
            tuple(self._damaged),
            self._ends_after,
            self._index_lost,
        )

    def _members(self) -> Iterator[Member]:
        most, last = MAX_MEMBERS - self._allowance.entries, ""
        try:
            index = self._lister(self._file, most)
            self._index_lost = index.rebuilt
            self._check_allowance(index.size)
            if index.entry_count > most:
                raise members.TooMany
            for self._entries, member in enumerate(index.members, 1):
                if self._entries > most:
                    raise members.TooMany
                last = member.name
                yield member
        except members.TooMany:
            cause = _("It has more than {limit:,} entries.").format(limit=MAX_MEMBERS)
            raise self._allowance.exceeded(cause) from None
        except members.Encrypted:
            raise ViewerError(
                self._archive,
                _("The archive needs a password."),
                _("Unpack it yourself and open the folder."),
            ) from None
        except DAMAGE:
            self._ends_after = last

    def _extract(self, member: Member, folder: Path) -> None:
        self._check_size(self._written + member.size)
        parts = members.safe_parts(member.name)
        if member.name.endswith("/"):
            return
        if not parts or len(parts) > MAX_MEMBER_DEPTH or member.open is None:
            self._refused += 1
            return
        target = folder.joinpath(*parts)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            output = target.open("wb")
        except OSError as error:
            if error.errno not in (errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG):
                raise
            self._refused += 1
            return
        with output:
            for block in self._blocks(member):
                self._written += len(block)
                self._check_size(self._written)
                output.write(block)

    def _blocks(self, member: Member) -> Iterator[bytes]:
        assert member.open is not None
        text = _("Unpacking {file}").format(file=self._archive.name)
        try:
            content = cast(io.BufferedIOBase, member.open())
            while block := content.read1(_BLOCK_BYTES):
                self._progress.report(text, min(self._file.tell() / self._size, 1))
                yield block
        except DAMAGE:
            self._damaged.append(member.name)

    def _check_size(self, size: int) -> None:
        self._progress.check()
        self._check_allowance(size)
        if size > self._room:
            raise OSError(errno.ENOSPC, _("the disk is full"))

    def _check_allowance(self, size: int) -> None:
        if self._allowance.used + size > self._allowance.limit:
            cause = _("It expands to more than {limit}, the limit for a file of its size.")
            raise self._allowance.exceeded(cause.format(limit=format_size(self._allowance.limit)))


def _beyond_repair(path: Path) -> ViewerError:
    return ViewerError(
        path,
        _("The file is cut short or damaged, or its kind of compression is not supported."),
        _("Copy it again from where it was made, or unpack it yourself and open the result."),
    )
