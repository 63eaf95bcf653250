"""Analyses raw captures that are on this machine: on a server that has CANN, or here in a subprocess."""

import importlib.util
import sys
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from viewer.model.record import CaptureRecord
from viewer.remote import transfer
from viewer.remote.analysing import analyse_missing
from viewer.remote.checks import analysis_checks
from viewer.remote.context import Context
from viewer.remote.delivery import Delivery, deliver, require_free_destination
from viewer.remote.instance import Instance
from viewer.remote.observer import Observer, Stage
from viewer.remote.onserver import folders as reading
from viewer.remote.onserver import jobs
from viewer.remote.options import MIN_FREE_BYTES, CaptureResult
from viewer.remote.outputs import Output, RemoteRun, list_outputs
from viewer.store.servers import Server
from viewer.support.check import Status
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.units import format_size

_HERE = Server(python=sys.executable)


def why_not_here() -> str | None:
    """Why this machine cannot analyse; None when it can. Starts a subprocess if torch_npu is installed."""
    if sys.platform != "linux" or getattr(sys, "frozen", False):
        return _("Analysing here needs Linux with CANN, and this app installed with its [npu] extra.")
    if importlib.util.find_spec("torch_npu") is None:
        return _("torch_npu is not installed. Install this app with its [npu] extra.")
    with Instance(_HERE, Context(None, None)) as instance:
        return next(
            (check.detail for check in analysis_checks(instance) if check.status is Status.FAILED), None
        )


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
            for check in analysis_checks(instance):
                if check.status is Status.FAILED:
                    raise ViewerError(instance.title, check.detail, check.fix)
            workspace = instance.host.call(jobs.make_workspace, str)
        try:
            with context.stage(Stage.UPLOAD):
                _upload(folders, instance, workspace)
                copies = [_as_finished(output) for output in list_outputs(instance.host, workspace)]
            created = RemoteRun(tuple(originals)).created.isoformat(timespec="seconds")
            record = CaptureRecord(label=folders[0].resolve().parent.name, created=created)
            record, _complete = deliver([(instance, copies)], Delivery(destination, record), context)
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
            raise ViewerError(
                output.path,
                _("This folder holds no raw profiler data."),
                _("Choose an *_ascend_pt folder with FRAMEWORK or PROF_* in it."),
            )
    return outputs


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
    free = instance.describe(workspace).free_bytes
    if free < total + MIN_FREE_BYTES:
        raise ViewerError(
            workspace,
            _("Only {size} is free on that disk, which is too little to analyse in.").format(
                size=format_size(free)
            ),
            _("Free some space there."),
        )
    for name, path in files.items():
        with path.open("rb") as file:
            offset = 0
            while (
                data := file.read(transfer.CHUNK_BYTES)
            ) or not offset:  # empty files mark a finished recording
                text = _("Sending {done} of {total}").format(done=format_size(done), total=format_size(total))
                instance.context.progress.report(text, done / total if total else None)
                packed = zlib.compress(data, 1)
                instance.host.call(
                    jobs.write_chunk, type(None), workspace=workspace, name=name, offset=offset, data=packed
                )
                offset, done = offset + (len(data) or 1), done + len(data)
