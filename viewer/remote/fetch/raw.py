"""Analyses raw captures that are on this machine: on a server that has CANN, or here in a subprocess."""

import importlib.util
import sys
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from viewer.model.record import CaptureRecord
from viewer.remote.context import Context
from viewer.remote.fetch import transfer
from viewer.remote.fetch.analysing import analyse_missing, too_little_space
from viewer.remote.fetch.delivery import Delivery, deliver, require_free_destination
from viewer.remote.fetch.outputs import Output, RemoteRun, list_outputs
from viewer.remote.observer import Observer, Stage
from viewer.remote.onserver import folders as reading
from viewer.remote.onserver import jobs
from viewer.remote.options import MIN_FREE_BYTES, CaptureResult
from viewer.remote.server.checks import missing_tool
from viewer.remote.server.instance import Instance
from viewer.store.servers import Server
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.units import format_size

_HERE = Server(python=sys.executable)


def raw_folders(path: Path) -> list[Path]:
    """The rank folders at or directly under `path` that hold raw data."""
    candidates = [path, *sorted(path.iterdir())] if path.is_dir() else []
    folders = [
        folder for folder in candidates if (folder / "FRAMEWORK").is_dir() or any(folder.glob("PROF_*"))
    ]
    if not folders:
        raise _not_raw(path)
    return folders


def why_not_here() -> str | None:
    """Why this machine cannot analyse; None when it can. Starts a subprocess if torch_npu is installed."""
    if sys.platform != "linux" or getattr(sys, "frozen", False):
        return _("Analysing here needs Linux with CANN, and this app installed with its [npu] extra.")
    if importlib.util.find_spec("torch_npu") is None:
        return _("torch_npu is not installed. Install this app with its [npu] extra.")
    with Instance(_HERE, Context(None, None)) as instance:
        missing = missing_tool(instance, instance.title)
    return missing.cause if missing else None


def analyse_here(
    folders: Sequence[Path], observer: Observer | None = None, progress: Progress | None = None
) -> CaptureResult:
    """The output goes into the folders themselves."""
    context = Context(observer, progress)
    with context.stage(Stage.ANALYSE), Instance(_HERE, context) as instance:
        if reason := why_not_here():
            raise ViewerError(folders[0], reason, _("Analyse it on a server instead."))
        analysed = analyse_missing(instance, _describe(folders, instance), MIN_FREE_BYTES)
        if not analysed.usable:
            raise analysed.failures[0]
        for failure in analysed.failures:
            context.warn_of(failure)
    path = folders[0] if len(folders) == 1 else folders[0].parent
    return CaptureResult(path, CaptureRecord(), tuple(context.warnings))


def analyse_on_server(
    folders: Sequence[Path],
    server: Server,
    destination: Path,
    observer: Observer | None = None,
    progress: Progress | None = None,
) -> CaptureResult:
    """Works on a copy in the server's temporary folder, which it removes. The originals are only read."""
    context = Context(observer, progress)
    with Instance(server, context) as instance:
        with context.stage(Stage.CHECK):
            with Instance(Server(), context) as here:
                originals = _describe(folders, here)
            require_free_destination(destination, originals)
            instance.log_in()
            instance.discover()
            if missing := missing_tool(instance, instance.title):
                raise missing
            workspace = instance.host.call(jobs.make_workspace, str)
        try:
            with context.stage(Stage.UPLOAD):
                _upload(folders, instance, workspace)
                copies = [_as_finished(output) for output in list_outputs(instance.host, workspace)]
            created = RemoteRun(tuple(originals)).created.isoformat(timespec="seconds")
            record = CaptureRecord(label=folders[0].resolve().parent.name, created=created)
            delivery = Delivery(destination, record, tables_first=False)
            record, _complete = deliver([(instance, copies)], delivery, context)
        finally:
            with suppress(ViewerError):
                instance.host.call_once(jobs.remove_workspace, type(None), workspace=workspace)
    return CaptureResult(destination, record, tuple(context.warnings))


def _describe(folders: Sequence[Path], here: Instance) -> list[Output]:
    outputs = [
        _as_finished(
            here.host.call(reading.describe_output, Output, path=str(path.resolve()), name=path.name)
        )
        for path in folders
    ]
    for output in outputs:
        if not output.has_raw:
            raise _not_raw(output.path)
    return outputs


def _not_raw(path: object) -> ViewerError:
    return ViewerError(
        path,
        _("This folder holds no raw profiler data."),
        _("Choose an *_ascend_pt folder with FRAMEWORK or PROF_* in it."),
    )


def _as_finished(output: Output) -> Output:
    """Nothing is recording into a copy, so one that lacks profiler_info is still worth a try."""
    return replace(output, finished=True)


def _upload(folders: Sequence[Path], instance: Instance, workspace: str) -> None:
    files = {
        f"{transfer.safe_name(folder.resolve().name)}/{path.relative_to(folder).as_posix()}": path
        for folder in folders
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not path.relative_to(folder).parts[0].startswith(reading.OUTPUT)
    }
    total, done = sum(path.stat().st_size for path in files.values()), 0
    room = instance.describe(workspace)
    if room.free_bytes < total + MIN_FREE_BYTES:
        raise too_little_space(room)
    for name, path in files.items():
        with path.open("rb") as file:
            offset = 0
            # Empty files are sent too: they mark a finished recording.
            while (data := file.read(transfer.CHUNK_BYTES)) or not offset:
                text = _("Sending {done} of {total}").format(done=format_size(done), total=format_size(total))
                instance.context.progress.report(text, done / total if total else None)
                packed = zlib.compress(data, 1)
                instance.host.call(
                    jobs.write_chunk, type(None), workspace=workspace, name=name, offset=offset, data=packed
                )
                offset, done = offset + (len(data) or 1), done + len(data)
