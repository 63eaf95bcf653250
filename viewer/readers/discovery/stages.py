"""How far each profiler folder got: collected, stopped, analysed."""

import re
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from viewer.readers.discovery import folders
from viewer.readers.discovery.contents import Contents
from viewer.readers.source import FORMAT_OF, FileKind
from viewer.readers.text_files import read_tail
from viewer.support.i18n import N_, _
from viewer.support.notice import Notice

_LOG_TAIL_BYTES = 1 << 18
_LOGS_READ = 50
_ERROR_LINE = re.compile(r"^.{0,80}\[ERROR\].*$", re.MULTILINE)


class Stage(Enum):
    """Each has its cause, its remedy, and the notice for a run that opens without the folder."""

    EMPTY = (
        N_("The profiler made this folder but wrote no data into it."),
        N_("Check the server's log and free disk space, then capture again while requests are running."),
        N_("{folder} is left out: it holds no data."),
    )
    NOT_STOPPED = (
        N_("The capture was never stopped: it has raw data but no readable profiler_info.json."),
        N_(
            "If the server is still profiling, send POST /stop_profile once and wait for it to answer. "
            "If the server has exited since, capture again, without Python stacks if it crashed at the stop."
        ),
        N_("{folder} is left out: its capture was never stopped."),
    )
    NOT_ANALYSED = (
        N_("The capture is raw data that was never analysed."),
        N_(
            "Analyse it on a machine with CANN and torch_npu: "
            "python -c \"from torch_npu.profiler.profiler import analyse; analyse('FOLDER')\""
        ),
        N_("{folder} is left out: it is raw data. Open it by itself to have it analysed."),
    )
    NOT_EXPORTED = (
        N_("This is raw data from msprof that was never exported."),
        N_("Export it on a machine with CANN: msprof --export=on --output=FOLDER"),
        N_("{folder} is left out: it is raw data. Export it with msprof --export=on."),
    )
    ANALYSIS_FAILED = (
        N_("The analysis failed or is still running: its output is missing or incomplete."),
        N_(
            "If it is not running, read the capture's logs folder. Then source CANN's set_env.sh, "
            "check that msprof is on the PATH, and run torch_npu's analyse() on the folder again."
        ),
        N_("{folder} is left out: its analysis failed. Open it by itself for the cause."),
    )

    def __init__(self, cause: str, remedy: str, notice: str) -> None:
        self.cause, self.remedy, self.notice = cause, remedy, notice


_PARTIAL = N_(
    "The analysis of {folder} failed or is still running, so its output is incomplete. "
    "Read its logs folder, and run torch_npu's analyse() on it again."
)


@dataclass(frozen=True)
class Unready:
    folder: Path
    stage: Stage
    can_be_analysed: bool = False
    opens: bool = False  # there is a part to show

    @property
    def cause(self) -> str:
        cause = _(self.stage.cause)
        if self.stage == Stage.ANALYSIS_FAILED and (line := _logged_error(self.folder)):
            return _("{cause} Its log says: {line}").format(cause=cause, line=line)
        return cause

    @property
    def remedy(self) -> str:
        return _(self.stage.remedy)

    @property
    def notice(self) -> Notice:
        return Notice(_PARTIAL if self.opens else self.stage.notice, folder=self.folder.name)


def unready_captures(contents: Contents) -> list[Unready]:
    """msprof's folder inside a worker's is judged as part of it."""
    captures = set(contents.captures)
    inner = {folder for folder in captures if folders.is_msprof(folder) and folder.parent in captures}
    usable = [home for home, files in contents.files.items() if any(file.kind in FORMAT_OF for file in files)]
    opening = {folder for home in usable for folder in (home, *home.parents)}
    judged = (_unready(contents, folder, folder in opening) for folder in sorted(captures - inner))
    return list(filter(None, judged))


def _unready(contents: Contents, folder: Path, opens: bool) -> Unready | None:
    if folders.is_msprof(folder):
        stage = Stage.NOT_EXPORTED if any(folder.iterdir()) else Stage.EMPTY
        return None if opens else Unready(folder, stage)
    own = contents.files.get(folder, [])
    kinds = {file.kind for file in own}
    has_raw = any(any(raw.glob("*")) for raw in (folder / folders.FRAMEWORK, *folder.glob("PROF_*")))
    if opens:
        cut = [file.is_cut for file in own if file.kind == FileKind.ASCEND_TRACE]
        # A trace cut short beside its kernel table was cut in copying; the reader says so.
        failed = cut and all(cut) and not kinds & {FileKind.DATABASE, FileKind.KERNELS}
        return Unready(folder, Stage.ANALYSIS_FAILED, has_raw, opens) if failed else None
    if (folder / folders.OUTPUT).is_dir() or _logged_error(folder):
        return Unready(folder, Stage.ANALYSIS_FAILED, has_raw)
    if has_raw and FileKind.SETTINGS in kinds:
        return Unready(folder, Stage.NOT_ANALYSED, has_raw)
    return Unready(folder, Stage.NOT_STOPPED if has_raw else Stage.EMPTY)


def _logged_error(folder: Path) -> str:
    """The first error in the analysis's logs, which is usually the cause of the later ones."""
    logs = sorted([*folder.glob("logs/*.log"), *folder.glob("PROF_*/mindstudio_profiler_log/*.log")])
    for log in filter(Path.is_file, logs[:_LOGS_READ]):
        with suppress(OSError):
            if match := _ERROR_LINE.search(read_tail(log, _LOG_TAIL_BYTES).decode(errors="replace")):
                return match[0].strip()[:300]
    return ""
