"""Why a path does not open, or opens only in part, and what to do next."""

from pathlib import Path

from viewer.readers.search.runs import runs_in
from viewer.readers.search.scan import Scan, scan_path
from viewer.readers.search.stages import CaptureState, Stage, capture_states
from viewer.readers.source import Run, unused
from viewer.readers.text_files import unreadable
from viewer.support.check import Check, Status
from viewer.support.errors import ViewerError
from viewer.support.i18n import _, ngettext
from viewer.support.progress import Progress
from viewer.support.prose import join_sentences


class RawCaptureError(ViewerError):
    """`folders` hold raw data that torch_npu's `analyse()` can turn into something to open."""

    def __init__(self, subject: object, cause: str, remedy: str, folders: tuple[Path, ...] = ()) -> None:
        super().__init__(subject, cause, remedy)
        self.folders = folders


def diagnose(path: Path, progress: Progress | None = None) -> list[Check]:
    """What can be told without reading the ranks. If no check has failed, the path has something to open."""
    progress = progress or Progress()
    try:
        scan = scan_path(path, progress)
        runs, states = runs_in(scan, progress), capture_states(scan)
    except (ViewerError, OSError) as failure:
        error = unreadable(path, failure) if isinstance(failure, OSError) else failure
        return [Check(_("Profile data"), Status.FAILED, error.cause, error.remedy)]
    status = Status.WARNING if runs else Status.FAILED
    checks = [Check(run.label, Status.OK, _contents(run)) for run in runs]
    checks += [
        Check(state.folder.name, status, state.cause, state.remedy)
        for state in states
        if state.stage != Stage.ANALYSED
    ]
    faults = [fault for faults in scan.faults.values() for fault in faults]
    checks += [Check(Path(fault.subject).name, status, fault.cause, fault.remedy) for fault in faults]
    if not checks:
        error = explain_nothing_found(path, scan, states)
        checks.append(Check(_("Profile data"), Status.FAILED, error.cause, error.remedy))
    told = set(map(unused, faults))
    for run in runs:
        notices = dict.fromkeys([*run.notices, *(notice for rank in run.ranks for notice in rank.notices)])
        checks += [Check(run.label, Status.WARNING, str(notice)) for notice in notices if notice not in told]
    return checks


def explain_nothing_found(path: Path, scan: Scan, states: list[CaptureState]) -> ViewerError:
    unready = [state for state in states if state.stage != Stage.ANALYSED]
    raw = [s for s in unready if s.has_raw_data and s.stage in (Stage.NOT_ANALYSED, Stage.ANALYSIS_FAILED)]
    faults = [fault for faults in scan.faults.values() for fault in faults]
    if raw:
        return RawCaptureError(path, raw[0].cause, raw[0].remedy, tuple(state.folder for state in raw))
    if faults and all(state.stage != Stage.NOT_STOPPED for state in unready):
        return ViewerError(scan.shown(Path(faults[0].subject)), faults[0].cause, faults[0].remedy)
    if unready:
        return ViewerError(scan.shown(unready[0].folder), unready[0].cause, unready[0].remedy)
    if scan.chosen is not None:
        return ViewerError(
            path,
            _("This file belongs to a capture, but holds no kernels or timeline itself."),
            _("Open the capture's whole folder, or its trace_view.json or kernel_details.csv."),
        )
    if scan.entry_count == 0 and not scan.notices:
        return ViewerError(
            path,
            _("The folder is empty: the profiler has written nothing here."),
            _(
                "Check that this is the server's profile directory, inside the container if it runs in one. "
                "Then send POST /start_profile, some requests, and POST /stop_profile."
            ),
        )
    return ViewerError(
        path,
        join_sentences([_("No capture was found here."), *map(str, scan.notices)]),
        _("Open a *_ascend_pt or PROF_* folder, or its trace_view.json or kernel_details.csv."),
    )


def _contents(run: Run) -> str:
    formats = ", ".join(dict.fromkeys(rank.format.label for rank in run.ranks))
    text = ngettext("{count} rank: {formats}.", "{count} ranks: {formats}.", len(run.ranks))
    return text.format(count=len(run.ranks), formats=formats)
