"""Why a path does not open, or opens only in part, and what to do next."""

from dataclasses import dataclass
from pathlib import Path

from viewer.readers.discovery.contents import Contents
from viewer.readers.discovery.stages import Stage, Unready
from viewer.readers.source import Run, unused
from viewer.support.check import Check, Status
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_, _, ngettext
from viewer.support.notice import Notice
from viewer.support.prose import join_sentences

_MOST_LEFT_OUT_NAMED = 8


class RawCaptureError(ViewerError):
    """`folders` hold raw data that torch_npu's `analyse()` can turn into something to open."""

    def __init__(self, subject: object, cause: str, remedy: str, folders: tuple[Path, ...] = ()) -> None:
        super().__init__(subject, cause, remedy)
        self.folders = folders


@dataclass(frozen=True)
class Survey:
    contents: Contents
    runs: list[Run]
    unready: list[Unready]

    @property
    def faults(self) -> list[ViewerError]:
        return [fault for faults in self.contents.faults.values() for fault in faults]

    def left_out(self, run: Run) -> list[Notice]:
        """What lies beside the run's ranks and could not be opened."""
        own, only_run = {rank.path for rank in run.ranks}, len(self.runs) == 1
        around = {path.parent for path in own}
        notices = [
            one.notice
            for one in self.unready
            if (one.folder in own if one.opens else only_run or one.folder.parent in around)
        ]
        told = {notice for rank in run.ranks for notice in rank.notices}
        explained = {one.folder for one in self.unready}
        for home, faults in self.contents.faults.items():
            if self.contents.chosen is None and (only_run or home in around) and home not in explained:
                notices += [notice for notice in map(unused, faults) if notice not in told]
        if (more := len(notices) - _MOST_LEFT_OUT_NAMED) > 0:
            text = N_("Further folders and files left out: {count:,}. The doctor command lists them.")
            return [*notices[:_MOST_LEFT_OUT_NAMED], Notice(text, count=more)]
        return notices

    def checks(self) -> list[Check]:
        status = Status.WARNING if self.runs else Status.FAILED
        checks = [Check(run.label, Status.OK, _described(run)) for run in self.runs]
        checks += [Check(one.folder.name, status, one.cause, one.remedy) for one in self.unready]
        checks += [Check(Path(one.subject).name, status, one.cause, one.remedy) for one in self.faults]
        if not checks:
            raise self.why_nothing_opens()
        told = set(map(unused, self.faults))
        for run in self.runs:
            notices = dict.fromkeys([*run.notices, *(one for rank in run.ranks for one in rank.notices)])
            checks += [Check(run.label, Status.WARNING, str(one)) for one in notices if one not in told]
        return checks

    def why_nothing_opens(self) -> ViewerError:
        contents, unready, faults = self.contents, self.unready, self.faults
        if contents.losses:
            cause = join_sentences([*map(str, contents.losses), _("What is left holds nothing to open.")])
            return ViewerError(contents.path, cause, _("Copy it again from where it was made."))
        if raw := [one for one in unready if one.can_be_analysed]:
            folders = tuple(one.folder for one in raw)
            return RawCaptureError(contents.path, raw[0].cause, raw[0].remedy, folders)
        if faults and all(one.stage != Stage.NOT_STOPPED for one in unready):
            return ViewerError(contents.shown(Path(faults[0].subject)), faults[0].cause, faults[0].remedy)
        if unready:
            return ViewerError(contents.shown(unready[0].folder), unready[0].cause, unready[0].remedy)
        if contents.chosen is not None:
            cause = _("This file belongs to a capture, but holds no kernels or timeline itself.")
            remedy = _("Open the capture's whole folder, or its trace_view.json or kernel_details.csv.")
        elif contents.entry_count == 0 and not contents.notices:
            cause = _("The folder is empty: the profiler has written nothing here.")
            remedy = _(
                "Check that this is the server's profile directory, inside the container if it runs in one. "
                "Then send POST /start_profile, some requests, and POST /stop_profile."
            )
        else:
            notices = map(str, dict.fromkeys(contents.notices))
            cause = join_sentences([_("No capture was found here."), *notices])
            remedy = _("Open a *_ascend_pt or PROF_* folder, or its trace_view.json or kernel_details.csv.")
        return ViewerError(contents.path, cause, remedy)


def _described(run: Run) -> str:
    formats = ", ".join(dict.fromkeys(rank.format.label for rank in run.ranks))
    text = ngettext("{count} rank: {formats}.", "{count} ranks: {formats}.", len(run.ranks))
    return text.format(count=len(run.ranks), formats=formats)
