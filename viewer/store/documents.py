"""Versioned JSON files, the form of everything that users store."""

import json
from pathlib import Path
from typing import TypeVar

import msgspec

from viewer.support.errors import ViewerError
from viewer.support.files import replacing
from viewer.support.i18n import _

T = TypeVar("T")


def write_document(path: Path, content: object, version: int) -> None:
    """Write a dataclass with its format's version."""
    document = {"version": version, **msgspec.to_builtins(content)}
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(document, indent=1, ensure_ascii=False), encoding="utf-8")


def read_document(path: Path, kind: type[T], version: int) -> T | None:
    """Read a dataclass back; None when there is no file. A file that cannot be read is left as it is."""
    try:
        document = json.loads(path.read_bytes())
        if document["version"] > version:
            raise ViewerError(
                path, _("A newer release wrote this file."), _("Update Ascend Trace Viewer to read it.")
            )
        return msgspec.convert(document, kind)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, LookupError, TypeError, RecursionError, msgspec.ValidationError) as error:
        raise ViewerError(
            path,
            _("The file is damaged or unreadable ({reason}).").format(reason=error),
            _("Restore it from a backup, or move it away to go on without it."),
        ) from error
