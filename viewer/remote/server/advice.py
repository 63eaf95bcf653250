"""What to say about a server's launch settings. Version boundaries are vllm-ascend's, which follow vLLM's."""

import re

from viewer.model.record import ServerRecord
from viewer.remote.server.launch import json_flag
from viewer.support.check import Check, Status
from viewer.support.i18n import _

_STACKS_FROM = (0, 10, 1)
_STACKS_FORCED = (0, 13)
_CONFIG_FLAG_FROM = (0, 14)
_STACKS_OFF_BY_DEFAULT = (0, 18, 0)

_FLAG_LINE = (
    "VLLM_CUSTOM_SCOPES_FOR_PROFILING=1 vllm serve MODEL --profiler-config "
    """'{"profiler":"torch","torch_profiler_dir":"/tmp/vllm_profile","""
    """"torch_profiler_with_stack":false,"ignore_frontend":true}'"""
)
_VARIABLE_LINE = "VLLM_TORCH_PROFILER_DIR=/tmp/vllm_profile VLLM_TORCH_PROFILER_WITH_STACK=0 vllm serve MODEL"


def release_of(version: str | None) -> tuple[int, ...] | None:
    match = re.match(r"v?(\d+)\.(\d+)(?:\.(\d+))?", version or "")
    release = tuple(int(part or 0) for part in match.groups()) if match else None
    return release if release and release >= (0, 7) else None  # a source build without tags says 0.1.dev


def how_to_enable(version: str | None) -> str:
    release = release_of(version)
    if release is None:
        return _("Restart it with profiling on. From 0.14: {new}\nBefore 0.14: {old}").format(
            new=_FLAG_LINE, old=_VARIABLE_LINE
        )
    return _("Restart it with profiling on, keeping your other options: {line}").format(
        line=_FLAG_LINE if release >= _CONFIG_FLAG_FROM else _VARIABLE_LINE
    )


def setting_checks(server: ServerRecord) -> list[Check]:
    """Warnings about stacks and about settings that work against each other."""
    if server.flags is None:
        return []
    release = release_of(server.versions.get("vllm")) or release_of(server.versions.get("vllm_ascend"))
    name = _("Launch options")
    conflicts = [Check(name, Status.WARNING, *conflict) for conflict in _conflicts(server, release)]
    return [_stacks(server, release), *(conflicts or [Check(name, Status.OK, _("None contradict."))])]


def _stacks(server: ServerRecord, release: tuple[int, ...] | None) -> Check:
    config = json_flag(server.flags, "--profiler-config")
    if release and release[:2] == _STACKS_FORCED:
        on, fix = True, _("This release cannot turn them off. Keep the capture short, or upgrade.")
    elif config:
        setting = config.get("torch_profiler_with_stack", release != _STACKS_OFF_BY_DEFAULT)
        on = str(setting).lower() not in ("false", "0")
        fix = _('Restart with "torch_profiler_with_stack":false in --profiler-config.')
    else:
        on = server.environment.get("VLLM_TORCH_PROFILER_WITH_STACK") != "0"
        on = on and (release is None or release >= _STACKS_FROM)
        fix = _("Restart with VLLM_TORCH_PROFILER_WITH_STACK=0.")
    if not on:
        return Check(_("Python stacks"), Status.OK, _("Off, which is the safe setting."))
    detail = _(
        "Python stacks are recorded. They make traces large, slow the host, "
        "and have crashed servers at the stop (vllm-ascend 0.23 and 0.26)."
    )
    return Check(_("Python stacks"), Status.WARNING, detail, fix)


def _conflicts(server: ServerRecord, release: tuple[int, ...] | None) -> list[tuple[str, str]]:
    flags, variables = server.flags or {}, server.environment
    eager = "--enforce-eager" in flags
    compilation = json_flag(flags, "--compilation-config")
    mode = str(compilation.get("cudagraph_mode", "")).upper()
    graphs = mode != "NONE" and bool(mode or compilation.get("cudagraph_capture_sizes"))
    by_variable, by_flag = "VLLM_TORCH_PROFILER_DIR" in variables, "--profiler-config" in flags
    rules = [
        (
            eager and graphs,
            _("--enforce-eager overrides the graph settings in --compilation-config."),
            _("Remove --enforce-eager."),
        ),
        (
            not eager and mode != "NONE" and variables.get("TASK_QUEUE_ENABLE") == "2",
            _("TASK_QUEUE_ENABLE=2 clashes with graph mode."),
            _("Set TASK_QUEUE_ENABLE=1."),
        ),
        (
            variables.get("ASCEND_LAUNCH_BLOCKING") == "1",
            _("ASCEND_LAUNCH_BLOCKING=1 makes the host wait after every operator."),
            _("Unset ASCEND_LAUNCH_BLOCKING."),
        ),
        (
            variables.get("MSMONITOR_USE_DAEMON") == "1",
            _("MSMONITOR_USE_DAEMON=1 conflicts with profiling."),
            _("Unset MSMONITOR_USE_DAEMON."),
        ),
        (
            release and release < _CONFIG_FLAG_FROM and by_flag and not by_variable,
            _("This release needs VLLM_TORCH_PROFILER_DIR; with --profiler-config alone the start fails."),
            _("Restart with: {line}").format(line=_VARIABLE_LINE),
        ),
        (
            release and release >= _CONFIG_FLAG_FROM and by_variable and not by_flag,
            _("This release ignores VLLM_TORCH_PROFILER_DIR."),
            _("Restart with: {line}").format(line=_FLAG_LINE),
        ),
    ]
    return [(detail, fix) for applies, detail, fix in rules if applies]
