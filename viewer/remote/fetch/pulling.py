"""Browses and pulls the captures that are already on a server."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from viewer.model.record import CaptureRecord, ServerRecord
from viewer.remote.context import Context
from viewer.remote.fetch import collecting
from viewer.remote.fetch.delivery import Delivery, deliver, require_free_destination
from viewer.remote.fetch.outputs import Output, RemoteRun, group_runs, list_outputs
from viewer.remote.fetch.remainder import after_pull
from viewer.remote.observer import Observer, Stage
from viewer.remote.options import CaptureResult
from viewer.remote.server.instance import Instance
from viewer.remote.server.vllm import NoAnswer
from viewer.store.pending import PendingCapture
from viewer.store.servers import Server
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress


def browse(
    server: Server, observer: Observer | None = None, progress: Progress | None = None
) -> list[RemoteRun]:
    """Newest first. The server needs a URL or a profile directory; vLLM need not be running."""
    context = Context(observer, progress)
    with context.stage(Stage.FIND), Instance(server, context) as instance:
        return group_runs(_outputs(instance))[::-1]


def pull(
    server: Server,
    run: RemoteRun,
    destination: Path,
    observer: Observer | None = None,
    progress: Progress | None = None,
    *,
    ranks: Sequence[int] = (),
    label: str = "",
    all_files: bool = False,
    tables_only: bool = False,
) -> CaptureResult:
    """Analyses the ranks that need it. Pulling again into the same folder resumes, or adds ranks."""
    context = Context(observer, progress)
    with Instance(server, context) as instance:
        with context.stage(Stage.FIND):
            names = {output.name for output in collecting.choose_ranks(run, ranks)}
            require_free_destination(destination, run.outputs)
            outputs = [output for output in _outputs(instance) if output.name in names]
            while any(collecting.is_being_analysed(instance, output) for output in outputs):
                context.progress.report(_("The server is still working on this capture"))
                context.progress.sleep(collecting.POLL_SECONDS)
                outputs = [
                    item for item in list_outputs(instance.host, instance.profile_dir) if item.name in names
                ]
            if not outputs:
                raise ViewerError(
                    run.name, _("The capture is no longer there."), _("List the captures again.")
                )
            record = CaptureRecord(
                label=label,
                created=run.created.isoformat(timespec="seconds"),
                server=context.observer.given_launch().onto(_origin(instance, outputs)),
            )
        wanted = PendingCapture("", str(destination.absolute()), (), record, tuple(ranks), all_files)
        delivery = Delivery(destination, record, all_files, tables_only=tables_only)
        try:
            record, _complete = deliver([(instance, outputs)], delivery, context)
        finally:
            pending_id = after_pull(wanted, instance, run)
    return CaptureResult(destination, record, tuple(context.warnings), pending_id)


def _outputs(instance: Instance) -> list[Output]:
    instance.log_in()
    with suppress(NoAnswer):  # only to tell its process from others
        instance.reach(healthy=False)
    instance.discover()
    folder = instance.describe(instance.profile_dir)
    if not folder.readable or (not folder.exists and instance.server.profile_dir):
        raise ViewerError(
            folder.path,
            _("The directory does not exist on {host}, or cannot be read.").format(host=instance.host.name),
            _("Check the path, and log in as the user who runs vLLM."),
        )
    return list_outputs(instance.host, instance.profile_dir)


def _origin(instance: Instance, outputs: Sequence[Output]) -> ServerRecord:
    """The running server's flags describe only what that very process recorded."""
    process = instance.process
    if process and all(
        output.pid in process.family and output.began > process.started - 2 for output in outputs
    ):
        return instance.record()
    bare = ServerRecord(ssh_host=instance.server.ssh or None, profile_dir=instance.profile_dir)
    return replace(bare, url=instance.title) if instance.client else bare
