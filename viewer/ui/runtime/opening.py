"""From a path to a first rank. This runs off the UI thread, and so do its slow imports."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from viewer.present.places import index_of_named_rank
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.ui.runtime.garbage import spare_from_collection

if TYPE_CHECKING:
    from viewer.analysis.profile import Profile
    from viewer.api import Capture
    from viewer.model.sweep import Sweep
    from viewer.readers.source import Run

Launch = tuple[str, str]  # the launch line and the release that the user gave
Locator = Callable[[Progress], Path]


@dataclass(frozen=True)
class Opened:
    capture: Capture
    profile: Profile
    index: int
    missed: ViewerError | None = None  # why this is not the rank that was asked for


@dataclass(frozen=True)
class OpenedSweep:
    sweep: Sweep
    folder: Path


def locate_demo(progress: Progress) -> Path:
    progress.report(_("Preparing the simulated capture"))
    from viewer.demo import demo_capture

    return demo_capture(progress)


def open_located(
    locate: Locator,
    progress: Progress,
    run: str | None = None,
    rank: str | None = None,
    launch: Launch = ("", ""),
) -> Opened | OpenedSweep | list[Run]:
    """The capture or sweep at a path, or the runs there if the user must choose."""
    path = locate(progress)
    progress.report(_("Looking for profiles"))
    _import_libraries()
    from viewer import api
    from viewer.store.sweeps import read_sweep, sweep_folder

    if folder := sweep_folder(path):
        return OpenedSweep(read_sweep(folder, *launch), folder)
    if run is not None:
        return _open_rank(
            api.open_capture(path, progress, run=run, launch_line=launch[0], release=launch[1]),
            rank,
            progress,
        )
    runs = api.find_runs(path, progress)
    return open_run(runs[0], progress, rank, launch) if len(runs) == 1 else runs


def open_run(run: Run, progress: Progress, rank: str | None = None, launch: Launch = ("", "")) -> Opened:
    from viewer import api

    return _open_rank(
        api.open_capture(run, progress, launch_line=launch[0], release=launch[1]), rank, progress
    )


def _open_rank(capture: Capture, rank: str | None, progress: Progress) -> Opened:
    try:
        opened = _first_readable(capture, progress) if rank is None else _named(capture, rank, progress)
        progress.check()
    except BaseException:
        capture.close()
        raise
    return opened


@cache
def _import_libraries() -> None:
    import_module("viewer.api")
    spare_from_collection()


def _named(capture: Capture, rank: str, progress: Progress) -> Opened:
    try:
        index = index_of_named_rank(
            [(each.number, each.label) for each in capture.sources], rank, capture.label
        )
        return Opened(capture, capture.load(index, progress), index)
    except ViewerError as error:
        return replace(_first_readable(capture, progress), missed=error)


def _first_readable(capture: Capture, progress: Progress) -> Opened:
    errors = []
    for index in range(len(capture.sources)):
        try:
            return Opened(capture, capture.load(index, progress), index)
        except ViewerError as error:
            errors.append(error)
    raise errors[0]
