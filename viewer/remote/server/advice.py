"""What to say about a server's launch settings."""

from collections.abc import Iterator

from viewer.model.record import ServerRecord
from viewer.releases import features
from viewer.releases.features import PROFILER_OPTION, PROFILING_BY_OPTION, PROFILING_BY_VARIABLE
from viewer.releases.launch import json_flag
from viewer.releases.version import VLLM, Release
from viewer.support.check import Check, Status
from viewer.support.i18n import _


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
    """Warnings about stacks and about settings that work against each other."""
    if server.flags is None:
        return []
    release = Release(server.versions)
    name = _("Launch options")
    conflicts = [Check(name, Status.WARNING, *conflict) for conflict in _conflicts(server, release)]
    return [_stacks(server, release), *(conflicts or [Check(name, Status.OK, _("None contradict."))])]


def _stacks(server: ServerRecord, release: Release) -> Check:
    config = json_flag(server.flags, "--profiler-config")
    if release.has(features.STACKS_FORCED):
        on, fix = True, _("This release cannot turn them off. Keep the capture short, or upgrade.")
    elif config:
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


def _conflicts(server: ServerRecord, release: Release) -> Iterator[tuple[str, str]]:
    flags, variables = server.flags or {}, server.environment
    eager = "--enforce-eager" in flags
    compilation = json_flag(flags, "--compilation-config")
    mode = str(compilation.get("cudagraph_mode", "")).upper()
    graphs = mode != "NONE" and bool(mode or compilation.get("cudagraph_capture_sizes"))
    by_variable, by_flag = "VLLM_TORCH_PROFILER_DIR" in variables, "--profiler-config" in flags
    if eager and graphs:
        overrides = _("--enforce-eager overrides the graph settings in --compilation-config.")
        yield overrides, _("Remove --enforce-eager.")
    if not eager and mode != "NONE" and variables.get("TASK_QUEUE_ENABLE") == "2":
        yield _("TASK_QUEUE_ENABLE=2 clashes with graph mode."), _("Set TASK_QUEUE_ENABLE=1.")
    if variables.get("ASCEND_LAUNCH_BLOCKING") == "1":
        blocks = _("ASCEND_LAUNCH_BLOCKING=1 makes the host wait after every operator.")
        yield blocks, _("Unset ASCEND_LAUNCH_BLOCKING.")
    if variables.get("MSMONITOR_USE_DAEMON") == "1":
        yield _("MSMONITOR_USE_DAEMON=1 conflicts with profiling."), _("Unset MSMONITOR_USE_DAEMON.")
    restart = _("Restart with: {line}").format(line=_profiling_line(release))
    if release.lacks(PROFILER_OPTION) and by_flag and not by_variable:
        fails = _("This release needs VLLM_TORCH_PROFILER_DIR; with --profiler-config alone the start fails.")
        yield fails, restart
    if release.has(PROFILER_OPTION) and by_variable and not by_flag:
        yield _("This release ignores VLLM_TORCH_PROFILER_DIR."), restart


def _profiling_line(release: Release) -> str:
    return PROFILING_BY_OPTION if release.has(PROFILER_OPTION) else PROFILING_BY_VARIABLE
