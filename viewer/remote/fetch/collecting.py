"""Finds the output of a stopped profile, and brings it home."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from viewer.remote.context import Context
from viewer.remote.fetch.delivery import Delivery, deliver, require_free_destination
from viewer.remote.fetch.outputs import (
    Output,
    RemoteRun,
    State,
    first_of_each_worker,
    group_runs,
    in_rank_order,
    list_outputs,
)
from viewer.remote.fetch.remainder import noting_the_rest
from viewer.remote.observer import Stage, StageError
from viewer.remote.onserver import jobs
from viewer.remote.options import CaptureResult
from viewer.remote.server.instance import Instance
from viewer.store.pending import Journal, PendingCapture, PendingInstance, Profiling
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.units import SECOND, format_size

POLL_SECONDS = 1.0
SETTLE_SECONDS = 3.0  # the server begins its own analysis right after it finishes recording
LATE_SECONDS = 20.0  # files can trail the stop's answer, as on a network file system
STALLED_SECONDS = 300.0  # without a change, whoever was writing has given up
_CLOCK_SLACK_SECONDS = 60


@contextmanager
def pointing_to(journal: Journal) -> Iterator[None]:
    """Add to a failure how to pick the capture up again."""
    try:
        yield
    except StageError as error:
        pending = journal.pending
        if journal.on_disk and any(item.state is not Profiling.NOT_STARTED for item in pending.instances):
            error.pending_id = pending.id
            if not pending.may_be_profiling:
                error.remedy += "\n" + collect_remedy(pending.id)
        raise


def collect_remedy(pending_id: str) -> str:
    return _("Collect it later from the Capture window, or run: {command}").format(
        command=f"ascend-viewer capture --collect {pending_id}"
    )


def collect_outputs(
    instances: Sequence[Instance],
    journal: Journal,
    min_free_bytes: int,
    context: Context,
    *,
    just_stopped: bool,
) -> CaptureResult:
    pending = journal.pending
    destination = Path(pending.destination)
    with context.stage(Stage.FIND):
        found, failures = _find_all(instances, journal, context, just_stopped=just_stopped)
        everything = RemoteRun(in_rank_order(output for outputs in found for output in outputs))
        wanted = choose_ranks(everything, pending.ranks)
        require_free_destination(destination, everything.outputs)
    sources = [
        (instance, [output for output in outputs if output in wanted])
        for instance, outputs in zip(instances, found, strict=True)
    ]
    delivery = Delivery(destination, pending.record, pending.all_files, min_free_bytes, pending.tables_only)
    with noting_the_rest(journal, everything):
        record, complete = deliver(sources, delivery, context)
    if failures or not complete:
        context.warn(collect_remedy(pending.id))
    elif not record.unfetched:
        journal.finish()
    return CaptureResult(
        destination, record, tuple(context.warnings), pending.id if journal.on_disk else None
    )


def choose_ranks(run: RemoteRun, ranks: Sequence[int]) -> list[Output]:
    if missing := sorted(set(ranks) - set(run.ranks)):
        raise ViewerError(
            run.name,
            _("This capture has no rank {rank}.").format(rank=missing[0]),
            _("Choose from: {ranks}").format(ranks=", ".join(map(str, sorted(set(run.ranks))))),
        )
    return run.select(ranks)


def is_being_analysed(instance: Instance, output: Output) -> bool:
    """By the server itself or by someone else, whose work a second analysis would wreck."""
    if output.state is State.RAW:
        return output.quiet_seconds < SETTLE_SECONDS
    if output.state is not State.INCOMPLETE or output.has("analyse.done") or not output.has_raw:
        return False
    ours = instance.host.call(jobs.analysis_status, dict[str, object], path=output.path)["log_path"]
    return not ours and output.quiet_seconds < STALLED_SECONDS


def _find_all(
    instances: Sequence[Instance], journal: Journal, context: Context, *, just_stopped: bool
) -> tuple[list[list[Output]], list[ViewerError]]:
    pending = journal.pending
    answered = just_stopped and all(item.state is not Profiling.STOP_SENT for item in pending.instances)
    found: list[list[Output]] = []
    failures, seen = [], set[tuple[str, int]]()
    for index, (instance, entry) in enumerate(zip(instances, pending.instances, strict=True)):
        if entry.server.url and entry.state is Profiling.NOT_STARTED:
            found.append([])
            continue
        try:
            outputs = (
                _after_answer(instance, entry) if answered else _without_answer(instance, entry, pending)
            )
            if not outputs:
                raise _nothing_new(entry)
            journal.update_instance(index, outputs=tuple(output.name for output in outputs))
        except ViewerError as error:
            failures.append(error)
            found.append([])
            continue
        # Instances can share a directory, on one host or over a network file system.
        found.append([output for output in outputs if (output.name, output.size) not in seen])
        seen |= {(output.name, output.size) for output in outputs}
    if not any(found):
        if answered and all(isinstance(failure, _NothingNew) for failure in failures):
            journal.finish()  # whatever comes later is someone else's
        raise failures[0]
    for failure in failures:
        context.warn_of(failure)
    return found, failures


def _new_outputs(instance: Instance, entry: PendingInstance) -> list[Output]:
    new = list_outputs(instance.host, entry.profile_dir, entry.earlier_outputs)
    if entry.outputs is not None:
        return [output for output in new if output.name in entry.outputs]
    return first_of_each_worker([output for output in new if output.pid not in instance.foreign_pids])


def _after_answer(instance: Instance, entry: PendingInstance) -> list[Output]:
    """The files should all be there. Look until they stay the same, and for longer if any are missing."""
    outputs, calm_seconds = _new_outputs(instance, entry), POLL_SECONDS
    began = changed = time.monotonic()
    while time.monotonic() - began < STALLED_SECONDS:
        _pause(instance, outputs)
        looked = time.monotonic()
        earlier, outputs = outputs, _new_outputs(instance, entry)
        are_written = bool(outputs) and all(
            output.is_usable or output.state is State.RAW or output.has("analyse.done") for output in outputs
        )
        # By size, since a copy can keep old times.
        if [(item.name, item.size) for item in outputs] != [(item.name, item.size) for item in earlier]:
            changed, calm_seconds = time.monotonic(), SETTLE_SECONDS
        elif looked - changed >= (calm_seconds if are_written else LATE_SECONDS):
            break
    return outputs


def _first_run(instance: Instance, entry: PendingInstance, pending: PendingCapture) -> list[Output]:
    """Others may have captured since. Ours is the first, and a folder is made when its profile starts."""
    new = _new_outputs(instance, entry)
    if entry.outputs is not None or not new:
        return new
    first = group_runs(new)[0]
    record = pending.record
    if entry.restarted and first.created.timestamp() > entry.restarted:
        return []
    if record.profile_stopped_ns and first.outputs[0].is_folder:
        stopped = (record.profile_stopped_ns + (record.clock_offset_ns or 0)) / SECOND
        if first.created.timestamp() > stopped + _CLOCK_SLACK_SECONDS:
            return []
    return list(first.outputs)


def _without_answer(instance: Instance, entry: PendingInstance, pending: PendingCapture) -> list[Output]:
    """No answer says that the server has finished, so wait until the files do."""
    outputs = _first_run(instance, entry, pending)
    stopped = (pending.record.profile_stopped_ns or 0) / SECOND
    expects_files = any(item.state is Profiling.STOP_SENT for item in pending.instances)

    def is_changing(output: Output) -> bool:
        if not expects_files:
            return False
        if output.state is State.COLLECTING:
            return min(output.quiet_seconds, time.time() - stopped) < STALLED_SECONDS
        return output.quiet_seconds < SETTLE_SECONDS or is_being_analysed(instance, output)

    while any(map(is_changing, outputs)) or (
        expects_files and not outputs and time.time() - stopped < STALLED_SECONDS
    ):
        _pause(instance, outputs)
        outputs = _first_run(instance, entry, pending)
    return outputs


def _pause(instance: Instance, outputs: Sequence[Output]) -> None:
    progress, size = instance.context.progress, format_size(sum(output.size for output in outputs))
    progress.report(_("Waiting for the server to finish writing: {size} so far").format(size=size))
    progress.sleep(POLL_SECONDS)


class _NothingNew(ViewerError):
    pass


def _nothing_new(entry: PendingInstance) -> ViewerError:
    return _NothingNew(
        entry.profile_dir,
        _("The server wrote no new output here. Older captures in this directory were left alone."),
        _(
            "Read the server's log for the profiler's error, and check that this is its profile directory. "
            "Some releases record only once, until they are restarted."
        ),
    )
