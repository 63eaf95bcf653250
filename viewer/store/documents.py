"""Versioned JSON files, the form of everything that users store."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import pyjson5

from viewer.store.numbers import without_wild_numbers
from viewer.support.errors import ViewerError
from viewer.support.files import replacing, unwritable
from viewer.support.i18n import _
from viewer.support.text import decode

T = TypeVar("T")

LOCK_SECONDS = 30


def write_document(path: Path, content: object, version: int) -> None:
    """Write a dataclass with its format's version."""
    document = {"version": version, **without_wild_numbers(msgspec.to_builtins(content), type(content), [])}
    with replacing(path, read_meanwhile=True) as temporary:
        # The bytes of a path that is not UTF-8 become JSON's own escapes, and so read back as they were.
        temporary.write_text(json.dumps(document, indent=1, ensure_ascii=False), "utf-8", "backslashreplace")


def read_document(
    path: Path, kind: type[T], version: int, dropped: list[str] | None = None, *, hand_edited: bool = False
) -> T | None:
    """Read a dataclass back; None when there is no file. A file that cannot be read is left as it is.

    A number such as NaN reads as not recorded, and its key is added to `dropped`. Comments and trailing
    commas are for a file that is `hand_edited`: one that we write again would lose them.
    """
    try:
        document = _parsed(path.read_bytes(), hand_edited)
        if document["version"] > version:
            raise ViewerError(
                path, _("A newer release wrote this file."), _("Update Ascend Trace Viewer to read it.")
            )
        return msgspec.convert(without_wild_numbers(document, kind, [] if dropped is None else dropped), kind)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, LookupError, TypeError, RecursionError, msgspec.ValidationError) as error:
        raise ViewerError(
            path,
            _("The file is damaged or unreadable ({reason}).").format(reason=error),
            _("Restore it from a backup, or move it away to go on without it."),
        ) from error


def _parsed(data: bytes, hand_edited: bool) -> Any:
    try:
        return json.loads(data)
    except ValueError:
        if hand_edited:
            with suppress(pyjson5.Json5Exception):
                return pyjson5.decode(decode(data))
        raise


def change_document(path: Path, empty: T, version: int, change: Callable[[T], T]) -> T:
    """Store and return `change` of what is stored, or of `empty`. No other change can come in between."""
    with locked(path):
        changed = change(read_document(path, type(empty), version) or empty)
        write_document(path, changed, version)
    return changed


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other processes and threads from changing a file. Reading alone needs no lock."""
    from filelock import FileLock, Timeout  # late, as it imports asyncio

    with ExitStack() as stack:
        try:
            with suppress(NotImplementedError):  # a file system without locks
                stack.enter_context(FileLock(path.with_name(f".{path.name}.lock"), LOCK_SECONDS))
        except Timeout:
            raise ViewerError(
                path,
                _("Another window or command has kept this file locked for too long."),
                _("Let it finish or close it, then try again."),
            ) from None
        except OSError as error:
            raise unwritable(path, error) from error
        yield
