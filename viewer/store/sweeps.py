"""A load sweep, which is saved in a folder together with its captures."""

from dataclasses import replace
from pathlib import Path

from viewer.model.sweep import Sweep
from viewer.releases.pasting import GivenLaunch
from viewer.store.documents import read_document, write_document
from viewer.support.errors import ViewerError
from viewer.support.i18n import _

SWEEP_NAME = "sweep_record.json"
SWEEP_VERSION = 1


def sweep_folder(path: Path) -> Path | None:
    """The folder, if `path` is a sweep's folder or its record."""
    folder = path.parent if path.name == SWEEP_NAME else path
    try:
        return folder if (folder / SWEEP_NAME).is_file() else None
    except OSError:
        return None


def write_sweep(folder: Path, sweep: Sweep) -> None:
    write_document(folder / SWEEP_NAME, sweep, SWEEP_VERSION)


def read_sweep(path: Path, launch_line: str = "", release: str = "") -> Sweep:
    """The last two take the place of what it records about its server."""
    folder = sweep_folder(path)
    if folder and (sweep := read_document(folder / SWEEP_NAME, Sweep, SWEEP_VERSION)):
        return replace(sweep, server=GivenLaunch(launch_line, release).onto(sweep.server))
    raise ViewerError(
        path,
        _("This is not a sweep: it holds no {name}.").format(name=SWEEP_NAME),
        _("Choose the folder that a sweep was saved in."),
    )
