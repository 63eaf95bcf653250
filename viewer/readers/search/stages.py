"""How far each profiler folder got: collected, stopped, analysed."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from viewer.readers.search import folders
from viewer.readers.search.choice import is_whole
from viewer.readers.search.scan import MAIN_KINDS, Scan
from viewer.readers.source import FileKind
from viewer.support.i18n import N_, _
from viewer.support.notice import Notice

_LOG_TAIL_BYTES = 1 << 18
_LOGS_READ = 50
_ERROR_LINE = re.compile(r"^.{0,80}\[ERROR\].*$", re.MULTILINE)


class Stage(Enum):
    EMPTY = auto()
    NOT_STOPPED = auto()
    NOT_ANALYSED = auto()
    NOT_EXPORTED = auto()  # raw data from msprof, without torch_npu
    ANALYSIS_FAILED = auto()
    ANALYSED = auto()


_ANALYSE = N_(
    "Analyse it on a machine with CANN and torch_npu: "
    "python -c \"from torch_npu.profiler.profiler import analyse; analyse('FOLDER')\""
)
_EXPLANATIONS = {
    Stage.EMPTY: (
        N_("The profiler made this folder but wrote no data into it."),
        N_("Check the server's log and free disk space, then capture again while requests are running."),
    ),
    Stage.NOT_STOPPED: (
        N_("The capture was never stopped: it has raw data but no readable profiler_info.json."),
        N_(
            "If the server is still profiling, send POST /stop_profile once and wait for it to answer. "
            "If the server has exited since, capture again, without Python stacks if it crashed at the stop."
        ),
    ),
    Stage.NOT_ANALYSED: (N_("The capture is raw data that was never analysed."), _ANALYSE),
    Stage.NOT_EXPORTED: (
        N_("This is raw data from msprof that was never exported."),
        N_("Export it on a machine with CANN: msprof --export=on --output=FOLDER"),
    ),
    Stage.ANALYSIS_FAILED: (
        N_("The analysis failed or is still running: its output is missing or incomplete."),
        N_(
            "If it is not running, read the capture's logs folder. Then source CANN's set_env.sh, "
            "check that msprof is on the PATH, and run torch_npu's analyse() on the folder again."
        ),
    ),
}
_NOTICES = {
    Stage.EMPTY: N_("{folder} is left out: it holds no data."),
    Stage.NOT_STOPPED: N_("{folder} is left out: its capture was never stopped."),
    Stage.NOT_ANALYSED: N_("{folder} is left out: it is raw data. Open it by itself to have it analysed."),
    Stage.NOT_EXPORTED: N_("{folder} is left out: it is raw data. Export it with msprof --export=on."),
    Stage.ANALYSIS_FAILED: N_("{folder} is left out: its analysis failed. Open it by itself for the cause."),
}
_PARTIAL = N_(
    "The analysis of {folder} failed or is still running, so its output is incomplete. "
    "Read its logs folder, and run torch_npu's analyse() on it again."
)


@dataclass(frozen=True)
class CaptureState:
    folder: Path
    stage: Stage
    opens: bool  # there is something to show, if only a part
    has_raw_data: bool

    @property
    def cause(self) -> str:
        cause = _(_EXPLANATIONS[self.stage][0])
        if self.stage == Stage.ANALYSIS_FAILED and (line := _logged_error(self.folder)):
            return _("{cause} Its log says: {line}").format(cause=cause, line=line)
        return cause

    @property
    def remedy(self) -> str:
        return _(_EXPLANATIONS[self.stage][1])

    @property
    def notice(self) -> Notice:
        return Notice(_PARTIAL if self.opens else _NOTICES[self.stage], folder=self.folder.name)


def capture_states(scan: Scan) -> list[CaptureState]:
    """msprof's folder inside a worker's is judged as part of it."""
    captures = set(scan.captures)
    inner = {folder for folder in captures if folders.is_msprof(folder) and folder.parent in captures}
    usable = [home for home, files in scan.files.items() if any(file.kind in MAIN_KINDS for file in files)]
    opening = {folder for home in usable for folder in (home, *home.parents)}
    return [_state(scan, folder, folder in opening) for folder in sorted(captures - inner)]


def _state(scan: Scan, folder: Path, opens: bool) -> CaptureState:
    own = scan.files.get(folder, [])
    if folders.is_msprof(folder):
        has_raw = any(folder.iterdir())
        stage = Stage.ANALYSED if opens else Stage.NOT_EXPORTED if has_raw else Stage.EMPTY
        return CaptureState(folder, stage, opens, has_raw)
    has_raw = any(any(raw.glob("*")) for raw in (folder / folders.FRAMEWORK, *folder.glob("PROF_*")))
    was_begun = (folder / folders.OUTPUT).is_dir() or bool(_logged_error(folder))
    if opens:
        traces = [file.path for file in own if file.kind == FileKind.ASCEND_TRACE]
        only_text = traces and not any(file.kind in (FileKind.DATABASE, FileKind.KERNELS) for file in own)
        # A trace cut short beside its kernel table was cut in copying; the reader says so.
        stage = Stage.ANALYSIS_FAILED if only_text and not any(map(is_whole, traces)) else Stage.ANALYSED
    elif was_begun:
        stage = Stage.ANALYSIS_FAILED
    elif not has_raw:
        stage = Stage.EMPTY
    else:
        stage = (
            Stage.NOT_ANALYSED if any(file.kind == FileKind.SETTINGS for file in own) else Stage.NOT_STOPPED
        )
    return CaptureState(folder, stage, opens, has_raw)


def _logged_error(folder: Path) -> str:
    """The first error in the analysis's logs, which is usually the cause of the later ones."""
    logs = sorted([*folder.glob("logs/*.log"), *folder.glob("PROF_*/mindstudio_profiler_log/*.log")])
    for log in filter(Path.is_file, logs[:_LOGS_READ]):
        with suppress(OSError), log.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES, 0))
            if match := _ERROR_LINE.search(file.read().decode(errors="replace")):
                return match[0].strip()[:300]
    return ""
