"""Finding the runs under a path, in one pass. Each step reads only what the steps before it made.

1. `listing` walks the folders, `recognition` tells what each file holds, and `contents` keeps the result.
2. `processes` gathers the files of each process, and chooses the fullest of its exports.
3. `grouping` joins the processes that were profiled together, and `runs` names and orders them.
4. `stages` and `diagnosis` explain whatever did not open.
"""

import os
from dataclasses import replace
from pathlib import Path

from viewer.readers.archives.shelf import remove_abandoned_drafts
from viewer.readers.discovery.contents import Contents
from viewer.readers.discovery.diagnosis import RawCaptureError, Survey
from viewer.readers.discovery.grouping import group_processes
from viewer.readers.discovery.processes import find_processes
from viewer.readers.discovery.runs import make_runs
from viewer.readers.discovery.stages import unready_captures
from viewer.readers.source import Run
from viewer.readers.text_files import reading
from viewer.support.check import Check, Status
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress

__all__ = ["RawCaptureError", "diagnose", "find_runs"]


def find_runs(path: Path, progress: Progress) -> list[Run]:
    """At least one run; otherwise a ViewerError says why there is none. No trace is read whole."""
    survey = _survey(path, progress)
    if not survey.runs:
        raise survey.why_nothing_opens()
    runs = [replace(run, notices=(*run.notices, *survey.left_out(run))) for run in survey.runs]
    return [replace(runs[0], path=path.absolute())] if len(runs) == 1 else runs


def diagnose(path: Path, progress: Progress | None = None) -> list[Check]:
    """What can be told without reading the ranks. If no check has failed, the path has something to open."""
    try:
        return _survey(path, progress or Progress()).checks()
    except ViewerError as error:
        return [Check(_("Profile data"), Status.FAILED, error.cause, error.remedy)]


def _survey(path: Path, progress: Progress) -> Survey:
    path = Path(os.path.abspath(path))  # noqa: PTH100 - resolving links would rename what the user chose
    remove_abandoned_drafts()
    with reading(path):
        contents = Contents(path, progress)
        groups = group_processes(find_processes(contents), contents.records)
        return Survey(contents, make_runs(contents, groups), unready_captures(contents))
