"""Finding the runs under a path."""

from dataclasses import replace
from pathlib import Path

from viewer.readers.diagnosis import explain_nothing_found
from viewer.readers.search.runs import runs_in
from viewer.readers.search.scan import Scan, scan_path
from viewer.readers.search.stages import CaptureState, Stage, capture_states
from viewer.readers.source import RankSource, Run, unused
from viewer.readers.text_files import unreadable
from viewer.support.i18n import N_
from viewer.support.notice import Notice
from viewer.support.progress import Progress

__all__ = ["RankSource", "Run", "find_runs"]

_MOST_LEFT_OUT_NAMED = 8


def find_runs(path: Path, progress: Progress) -> list[Run]:
    """At least one run; otherwise a ViewerError says why there is none. Only the heads of traces are read."""
    scan = scan_path(path, progress)
    try:
        runs, states = runs_in(scan, progress), capture_states(scan)
        if not runs:
            raise explain_nothing_found(path, scan, states)
    except OSError as error:
        raise unreadable(path, error) from error
    unready = [state for state in states if state.stage != Stage.ANALYSED]
    runs = [
        replace(run, notices=(*run.notices, *_left_out(scan, run, unready, len(runs) == 1))) for run in runs
    ]
    return [replace(runs[0], path=path.absolute())] if len(runs) == 1 else runs


def _left_out(scan: Scan, run: Run, unready: list[CaptureState], only_run: bool) -> list[Notice]:
    """What lies beside the run's ranks and could not be opened."""
    own = {rank.path for rank in run.ranks}
    around = {path.parent for path in own}
    notices = [
        state.notice
        for state in unready
        if (state.folder in own if state.opens else only_run or state.folder.parent in around)
    ]
    if scan.chosen is None:
        told = {notice for rank in run.ranks for notice in rank.notices}
        explained = {state.folder for state in unready}
        homes = [home for home in scan.faults if (only_run or home in around) and home not in explained]
        faults = (unused(fault) for home in homes for fault in scan.faults[home])
        notices += [notice for notice in faults if notice not in told]
    if (more := len(notices) - _MOST_LEFT_OUT_NAMED) > 0:
        text = N_("Further folders and files left out: {count:,}. The doctor command lists them.")
        return [*notices[:_MOST_LEFT_OUT_NAMED], Notice(text, count=more)]
    return notices
