"""The capture workflow that the window and the command line share. It blocks; run it on any thread."""

import uuid
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime

from viewer.model.record import CaptureRecord
from viewer.remote.context import Context
from viewer.remote.fetch.collecting import collect_outputs, pointing_to
from viewer.remote.fetch.delivery import require_free_destination
from viewer.remote.load.runner import LoadRunner
from viewer.remote.observer import Controls, Observer, Stage, StageError
from viewer.remote.options import CaptureOptions, CaptureResult
from viewer.remote.profiling.window import ProfiledRun
from viewer.remote.recovery import offer_stops, settle_earlier_starts
from viewer.remote.server.address import parse_address
from viewer.remote.server.checks import deployment_checks, storage_checks
from viewer.remote.server.discovery import clock_offset_ns
from viewer.remote.server.instance import Instance, beside
from viewer.store.pending import Journal, PendingCapture
from viewer.support.check import Status
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress


def capture(
    options: CaptureOptions,
    observer: Observer | None = None,
    progress: Progress | None = None,
    controls: Controls | None = None,
) -> CaptureResult:
    """Raises `StageError` or `Cancelled`; either way, a profile that it started has had its stop."""
    context, controls = Context(observer, progress), controls or Controls()
    was_there = options.destination.exists()
    with ExitStack() as stack:
        stack.callback(_tidy, options, was_there)
        with context.stage(Stage.CHECK):
            parse_address(options.servers[0].url)  # only later ones may go without
            runner = LoadRunner(options, context)
            require_free_destination(options.destination)
            instances: list[Instance] = []
            for server in options.servers:
                if instances:
                    server = beside(server, instances[0].profile_dir)
                instances.append(stack.enter_context(Instance(server, context)))
                _prepare(instances[-1], options)
            _require_distinct(instances)
            runner.aim(instances)
            pending = _describe(instances, options, runner)
        if runner.warms_up:
            with context.stage(Stage.WARM_UP):
                runner.warm_up()
        if runner.has_baseline:
            with context.stage(Stage.BASELINE):
                pending = replace(pending, record=replace(pending.record, unprofiled=runner.baseline()))

        with context.naming(Stage.START):
            journal = stack.enter_context(Journal(pending))
        stack.enter_context(pointing_to(journal))
        try:
            ProfiledRun(instances, journal, options, controls, context).run(runner)
        except StageError as error:
            if error.stage is Stage.START and offer_stops(instances, journal):
                error.remedy = _("The stop has been sent. Read the server's log before you try again.")
            raise
        if not options.collect or controls.collect_later.is_set():
            return CaptureResult(None, journal.pending.record, tuple(context.warnings), pending.id)
        return collect_outputs(instances, journal, options.min_free_bytes, context, just_stopped=True)


def _require_distinct(instances: Sequence[Instance]) -> None:
    identities = [
        (item.process.pid, item.process.started) if item.process else (item.title, item.server.ssh)
        for item in instances
        if item.client
    ]
    if len(set(identities)) < len(identities):
        raise ViewerError(
            instances[0].title,
            _("A server is listed twice, and would be stopped twice."),
            _("List each once."),
        )


def _prepare(instance: Instance, options: CaptureOptions) -> None:
    instance.log_in()
    instance.reach()
    instance.discover()
    # Told of a profile directory, we may take it that profiling is on.
    directory = instance.launch.profile_dir if instance.process else instance.server.profile_dir
    instance.require_profiling(on_trust=bool(directory))
    settle_earlier_starts(instance)
    storage = storage_checks(instance, options.min_free_bytes)
    for check in storage:
        if check.status is Status.FAILED:
            raise ViewerError(instance.title, check.detail, check.fix)
    for check in storage + deployment_checks(instance):
        if check.status is not Status.OK:
            instance.context.warn(f"{check.detail} {check.fix}")


def _describe(instances: Sequence[Instance], options: CaptureOptions, runner: LoadRunner) -> PendingCapture:
    first, *others = (instance.record() for instance in instances)
    first = instances[0].context.observer.given_launch().onto(first)
    record = CaptureRecord(
        label=options.label,
        created=datetime.now().astimezone().isoformat(timespec="seconds"),
        server=first,
        other_servers=tuple(others),
        load=runner.record(),
        clock_offset_ns=clock_offset_ns(instances[0].host),
    )
    return PendingCapture(
        uuid.uuid4().hex[:8],
        str(options.destination.absolute()),
        tuple(instance.for_later() for instance in instances),
        record,
        options.ranks,
        options.all_files,
        options.tables_only,
    )


def _tidy(options: CaptureOptions, was_there: bool) -> None:
    """A capture that came to nothing leaves no empty folder."""
    if not was_there:
        with suppress(OSError):
            options.destination.rmdir()
