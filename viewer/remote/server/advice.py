"""What to say about a server's launch settings."""

from collections.abc import Iterator

from viewer.model.record import ServerRecord
from viewer.releases import deployment, features
from viewer.releases.conflicts import conflicts, newer_release_note
from viewer.releases.features import PROFILER_OPTION, PROFILING_BY_OPTION, PROFILING_BY_VARIABLE
from viewer.releases.launch import json_flag
from viewer.releases.line import Line
from viewer.releases.version import VLLM, Release
from viewer.support.check import Check, Status
from viewer.support.i18n import _

_BY_VARIABLES = {"VLLM_TORCH_PROFILER_DIR", "VLLM_TORCH_PROFILER_WITH_STACK"}


def how_to_enable(version: str | None) -> str:
    release = Release({VLLM: version or ""})
    if release.version() is None:
        return _("Restart it with profiling on. From 0.14: {new}\nBefore 0.14: {old}").format(
            new=PROFILING_BY_OPTION, old=PROFILING_BY_VARIABLE
        )
    return _("Restart it with profiling on, keeping your other options: {line}").format(
        line=_profiling_line(release)
    )


def setting_checks(server: ServerRecord) -> list[Check]:
    """Warnings about how the profiler is set up, and about settings that work against each other."""
    if server.flags is None:
        return []
    line = _line_of(server)
    profiler = [Check(_("Profiler settings"), Status.WARNING, *each) for each in _profiler_faults(line)]
    return [_stacks(server, line.release), *profiler, *option_checks(server)]


def option_checks(server: ServerRecord) -> list[Check]:
    if server.flags is None:
        return []
    name = _("Launch options")
    found = [Check(name, Status.WARNING, *each) for each in _option_faults(_line_of(server))]
    return found or [Check(name, Status.OK, _("None contradict."))]


def _line_of(server: ServerRecord) -> Line:
    return Line(server.flags or {}, server.environment, Release(server.versions), model=server.model or "")


def _stacks(server: ServerRecord, release: Release) -> Check:
    config = json_flag(server.flags, "--profiler-config")
    if release.has(features.STACKS_FORCED):
        on, fix = True, _("This release cannot turn them off. Keep the capture short, or upgrade.")
    elif config and not (
        release.has(features.PROFILER_VARIABLE) and server.environment.keys() >= _BY_VARIABLES
    ):
        setting = config.get("torch_profiler_with_stack", not release.has(features.STACKS_OFF_BY_DEFAULT))
        on = str(setting).lower() not in ("false", "0")
        fix = _('Restart with "torch_profiler_with_stack":false in --profiler-config.')
    else:
        on = server.environment.get("VLLM_TORCH_PROFILER_WITH_STACK") != "0"
        on = on and not release.lacks(features.STACKS)
        fix = _("Restart with VLLM_TORCH_PROFILER_WITH_STACK=0.")
    if not on:
        return Check(_("Python stacks"), Status.OK, _("Off, which is the safe setting."))
    detail = _(
        "Python stacks are recorded. They make traces large, slow the host, "
        "and have crashed servers at the stop (vllm-ascend 0.23 and 0.26)."
    )
    return Check(_("Python stacks"), Status.WARNING, detail, fix)


def _option_faults(line: Line) -> Iterator[tuple[str, str]]:
    if newer := newer_release_note(line.release):
        yield newer, ""
    mode = str(line.given(features.GRAPH_MODE) or "").upper()
    if line.is_on(features.EAGER) and mode != "NONE" and (mode or line.given(features.GRAPH_SIZES)):
        overrides = _("--enforce-eager overrides the graph settings in --compilation-config.")
        yield overrides, _("Remove --enforce-eager.")
    for conflict in conflicts(line):
        # Of an unknown release, only what holds for every release can be said.
        if line.release.version() or not (conflict.where.since or conflict.where.before):
            fix = _("Set TASK_QUEUE_ENABLE=1.") if "task_queue_2" in conflict.traits else ""
            yield _(conflict.reason), fix
    if line.is_on(features.LAUNCH_BLOCKING):
        blocks = _("ASCEND_LAUNCH_BLOCKING=1 makes the host wait after every operator.")
        yield blocks, _("Unset ASCEND_LAUNCH_BLOCKING.")


def _profiler_faults(line: Line) -> Iterator[tuple[str, str]]:
    release = line.release
    by_variable, by_flag = "VLLM_TORCH_PROFILER_DIR" in line.variables, "--profiler-config" in line.options
    restart = _("Restart with: {line}").format(line=_profiling_line(release))
    if release.lacks(PROFILER_OPTION) and by_flag and not by_variable:
        fails = _("This release needs VLLM_TORCH_PROFILER_DIR; with --profiler-config alone the start fails.")
        yield fails, restart
    if release.lacks(features.PROFILER_VARIABLE) and by_variable and not by_flag:
        yield _("This release ignores VLLM_TORCH_PROFILER_DIR."), restart
    if line.is_on(features.MSMONITOR):
        if line.place_of(features.MSMONITOR) == "MSMONITOR_USE_DAEMON":
            yield _("MSMONITOR_USE_DAEMON=1 conflicts with profiling."), _("Unset MSMONITOR_USE_DAEMON.")
        else:
            fix = _("Take that key out of --additional-config.")
            yield _("msmonitor_use_daemon conflicts with profiling: the start fails."), fix
    yield from _frontend_faults(line)
    yield from _step_limit_faults(line)


def _frontend_faults(line: Line) -> Iterator[tuple[str, str]]:
    """Each API server has a profiler of its own (vllm/v1/engine/async_llm.py), and they share one port."""
    count = deployment.api_servers(line)
    is_told = line.given(features.API_SERVERS) or line.release.version()
    if count < 2 or not is_told or line.release.lacks(features.FRONTEND_PROFILER):
        return
    if not line.is_on(features.IGNORE_FRONTEND):
        detail = _(
            "There are {count} API servers, and ignore_frontend is off. The stop may reach another of them "
            "than the start did, which fails there and leaves the first one recording."
        )
        fix = _('Restart with "ignore_frontend":true in --profiler-config.')
        if line.release.lacks(PROFILER_OPTION):
            fix = _("Restart with --api-server-count 1 for the capture.")
        yield detail.format(count=count), fix


def _step_limit_faults(line: Line) -> Iterator[tuple[str, str]]:
    delay, most = line.number(features.PROFILER_DELAY), line.number(features.PROFILER_STEPS)
    if line.release.lacks(features.PROFILED_STEPS_COUNTED):
        if delay or most:
            ignored = _("This release ignores delay_iterations and max_iterations, and records every step.")
            yield ignored, _("Take them out, and keep the capture short.")
    elif delay:
        detail = _(
            "With delay_iterations, the first {count} steps are not recorded. A shorter capture is empty."
        )
        yield (
            detail.format(count=delay),
            _("Restart without delay_iterations, or make the load run for longer."),
        )


def _profiling_line(release: Release) -> str:
    return PROFILING_BY_OPTION if release.has(PROFILER_OPTION) else PROFILING_BY_VARIABLE
