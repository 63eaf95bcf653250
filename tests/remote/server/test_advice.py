"""Warnings about launch settings."""

import pytest

from viewer.model.record import ServerRecord
from viewer.remote.server.advice import setting_checks
from viewer.support.check import Status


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
        ("0.9.1", {}, {"TASK_QUEUE_ENABLE": "2", "MSMONITOR_USE_DAEMON": "1"}, ["TASK_QUEUE", "MSMONITOR"]),
        ("0.9.1", {"--enforce-eager": ""}, {"TASK_QUEUE_ENABLE": "2"}, []),
    ],
)
def test_warnings_about_stacks_and_contradictions(version, flags, environment, expected):
    checks = setting_checks(ServerRecord(versions={"vllm": version}, flags=flags, environment=environment))

    warnings = [check.detail for check in checks if check.status is Status.WARNING]
    assert all(detail.startswith(start) for detail, start in zip(warnings, expected, strict=True))
