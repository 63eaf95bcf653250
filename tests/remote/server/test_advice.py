"""Warnings about launch settings."""

import json

import pytest

from viewer.model.record import ServerRecord
from viewer.remote.server.advice import setting_checks
from viewer.support.check import Status

BY_VARIABLE = {"VLLM_TORCH_PROFILER_DIR": "d", "VLLM_TORCH_PROFILER_WITH_STACK": "0"}


def profiler(**keys):
    return {"--profiler-config": json.dumps({"torch_profiler_with_stack": False, **keys})}


def msmonitor(on):
    return {"--additional-config": json.dumps({"msmonitor_use_daemon": on})}


@pytest.mark.parametrize(
    ("version", "flags", "environment", "expected"),
    [
        ("0.23.0", {"--profiler-config": '{"profiler": "torch"}'}, {}, ["Python stacks are recorded"]),
        ("0.18.0", {"--profiler-config": '{"profiler": "torch"}'}, {}, []),
        ("0.9.1", {}, {"VLLM_TORCH_PROFILER_DIR": "d"}, []),
        (
            "0.13.0",
            {"--profiler-config": '{"torch_profiler_with_stack": false}'},
            {},
            ["Python", "This release needs"],
        ),
        (
            "0.9.1",
            {"--enforce-eager": "", "--compilation-config": '{"cudagraph_mode": "FULL"}'},
            {},
            ["--enforce-eager"],
        ),
        ("0.9.1", {}, {"TASK_QUEUE_ENABLE": "2", "MSMONITOR_USE_DAEMON": "1"}, ["MSMONITOR", "TASK_QUEUE"]),
        ("0.14.1", {}, BY_VARIABLE, []),
        ("0.16.0", {}, BY_VARIABLE, ["This release ignores VLLM_TORCH"]),
        ("0.23.0", {**profiler(), "--api-server-count": "2"}, {}, ["There are 2 API servers"]),
        ("0.23.0", {**profiler(), "--data-parallel-size": "4"}, {}, ["There are 4 API servers"]),
        ("0.14.1", {**profiler(), "--data-parallel-size": "4"}, {}, []),
        ("0.23.0", {**profiler(ignore_frontend=True), "--api-server-count": "2"}, {}, []),
        ("0.23.0", profiler(delay_iterations=50), {}, ["With delay_iterations, the first 50"]),
        ("0.18.0", profiler(delay_iterations=50), {}, ["This release ignores delay_iterations"]),
        ("0.23.0", profiler(delay_iterations=0), {}, []),
        ("0.23.0", {**profiler(), **msmonitor(True)}, {}, ["msmonitor_use_daemon"]),
        ("0.23.0", {**profiler(), **msmonitor(False)}, {"MSMONITOR_USE_DAEMON": "1"}, []),
        ("0.18.0", {**profiler(), **msmonitor(True)}, {}, []),
        (
            "0.13.0",
            {"--async-scheduling": "", "--pipeline-parallel-size": "2"},
            {},
            ["Python", "This release has no"],
        ),
        ("0.99.0", profiler(), {}, ["vLLM 0.99 is newer"]),
        ("0.9.1", {"--enforce-eager": ""}, {"TASK_QUEUE_ENABLE": "2"}, []),
    ],
)
def test_warnings_about_stacks_and_contradictions(version, flags, environment, expected):
    checks = setting_checks(ServerRecord(versions={"vllm": version}, flags=flags, environment=environment))

    warnings = [check.detail for check in checks if check.status is Status.WARNING]
    assert all(detail.startswith(start) for detail, start in zip(warnings, expected, strict=True))
