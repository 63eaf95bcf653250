"""Runs `analyse()` where the output lacks it. It goes on without us, and is judged by its files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from viewer.remote import onserver
from viewer.remote.fetch.outputs import Output, State
from viewer.remote.onserver import folders, jobs
from viewer.remote.server.checks import missing_tool
from viewer.remote.server.instance import Folder, Instance
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.units import format_size

POLL_SECONDS = 0.25
_AT_ONCE = 4  # each imports torch and holds a rank in memory, beside a server at work
_ERROR_LINE = re.compile(r"\[ERROR\].*?: (.*)|^(\S*(?:Error|Exception)\b.*)")


@dataclass(frozen=True)
class Analysed:
    usable: list[Output]
    failures: list[ViewerError]


@dataclass(frozen=True)
class _Job:
    running: bool
    log: str
    log_path: str


def analyse_missing(instance: Instance, outputs: Sequence[Output], min_free_bytes: int) -> Analysed:
    """One rank's failure is returned, so that it does not lose the others."""
    progress = instance.context.progress
    result = Analysed([], [])
    waiting, running = list(outputs), list[Output]()
    while waiting or running:
        while waiting and len(running) < _AT_ONCE:
            output = waiting.pop(0)
            if not needs_analysis(output):
                _judge(instance, output, None, result)
            elif obstacle := _start(instance, output, min_free_bytes):
                _judge(instance, output, obstacle, result)
            else:
                running.append(output)
        for output in list(running):
            job = instance.host.call(jobs.analysis_status, _Job, path=output.path)
            if not job.running:
                running.remove(output)
                _finish(instance, output, job, result)
        if running:
            done = len(outputs) - len(waiting) - len(running)
            text = _("Analysing on {host}: {done} of {count} done")
            progress.report(
                text.format(host=instance.host.name, done=done, count=len(outputs)),
                done / len(outputs) or None,
            )
            progress.sleep(POLL_SECONDS)
    return result


def needs_analysis(output: Output) -> bool:
    return output.has_raw and output.state in (State.RAW, State.INCOMPLETE)


def too_little_space(folder: Folder) -> ViewerError:
    cause = _("Only {size} is free on that disk, which is too little to analyse in.")
    return ViewerError(
        folder.path, cause.format(size=format_size(folder.free_bytes)), _("Free some space there.")
    )


def _start(instance: Instance, output: Output, min_free_bytes: int) -> ViewerError | None:
    if instance.host.call(jobs.analysis_status, _Job, path=output.path).running:
        return None
    # A wrapper given as the Python may put msprof on the PATH itself, so its absence is worth a try.
    if not instance.toolkit.torch_npu:
        return missing_tool(instance, output.path)
    folder = instance.describe(output.path)
    if not folder.writable:
        return ViewerError(
            output.path,
            _("The folder is read-only for this user, so it cannot be analysed."),
            _("Log in as the user who runs vLLM, or give its container."),
        )
    if folder.free_bytes < min_free_bytes:
        return too_little_space(folder)
    instance.host.call(
        jobs.start_analysis,
        type(None),
        path=output.path,
        python=instance.toolkit.python,
        script=onserver.source_of("run_analyse"),
        pid=instance.toolkit.pid,
    )
    return None


def _finish(instance: Instance, output: Output, job: _Job, result: Analysed) -> None:
    output = instance.host.call(folders.describe_output, Output, path=output.path, name=output.name)
    if output.state is State.READY:
        instance.host.call(jobs.discard_log, type(None), path=output.path)
    elif missing := missing_tool(instance, output.path):  # what came of it has no device data
        result.failures.append(missing)
        return
    lines = [match[1] or match[2] for line in job.log.splitlines() if (match := _ERROR_LINE.search(line))]
    failure = ViewerError(
        output.path,
        _("analyse() left no complete output: {reason}").format(
            reason=" ".join(list(dict.fromkeys(lines))[:3])[:500] or _("it printed no error.")
        ),
        _(
            "The raw data is still there. Read {log} on {host}, and check the free space "
            "and that the driver, CANN and torch_npu versions match."
        ).format(log=job.log_path, host=instance.host.name),
    )
    _judge(instance, output, failure, result)


def _judge(instance: Instance, output: Output, failure: ViewerError | None, result: Analysed) -> None:
    if not output.is_usable:
        result.failures.append(failure or _why_unusable(output))
        return
    result.usable.append(output)
    if output.state is not State.READY:
        if output.trace_closed:
            instance.context.warn(
                _("{name} has no kernel_details.csv: its device data may be missing.").format(
                    name=output.name
                )
            )
        if failure:
            instance.context.warn_of(failure)


def _why_unusable(output: Output) -> ViewerError:
    if not output.readable:
        return ViewerError(
            output.path,
            _("This user may not read the folder."),
            _("Log in as the user who runs vLLM, or give its container."),
        )
    if output.state is State.COLLECTING and output.has_raw:
        return ViewerError(
            output.path,
            _("Recording never finished: there is no profiler_info file."),
            _("Wait if the profile is still running. If the worker died, read the server's log."),
        )
    return ViewerError(
        output.path,
        _("The output is empty or incomplete, and there is no raw data to analyse."),
        _("Read the server's log for the profiler's error, check the free space, and capture again."),
    )
