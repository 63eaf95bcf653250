"""What runs on the server to find vLLM."""

import ast
import sys
from pathlib import Path

import pytest

from viewer.remote import onserver
from viewer.remote.onserver.processes import container_in, describe_server, is_server


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("/usr/local/python3.11.13/bin/python3 /usr/local/bin/vllm serve m", True),
        ("python3 -u -m vllm.entrypoints.openai.api_server --model m", True),
        ("python -m vllm.entrypoints.cli.main serve m", True),
        ("sudo vllm serve m", False),
        ("docker run image vllm serve m", False),
        ("python vllm bench serve", False),
        ("VLLM::EngineCore", False),
    ],
)
def test_only_the_launching_process_counts(line, expected):
    assert is_server(line.split()) is expected


@pytest.mark.parametrize(
    ("cgroup", "expected"),
    [
        ("0::/system.slice/docker-{}.scope", ("a" * 12, True)),
        ("4:cpu:/docker/{}", ("a" * 12, True)),
        ("0::/kubepods.slice/cri-containerd-{}.scope", ("a" * 12, False)),
        ("0::/user.slice/session-1.scope", ("", False)),
    ],
)
def test_a_container_is_known_by_its_cgroup(cgroup, expected):
    assert container_in(cgroup.format("a" * 64)) == expected


def test_a_process_that_has_just_ended_is_no_failure(tmp_path, monkeypatch):
    monkeypatch.setattr("viewer.remote.onserver.processes.PROC", tmp_path)

    assert describe_server(4242, "VLLM_") is None


def test_what_is_sent_to_servers_needs_only_python_3_7_and_its_library():
    for path in Path(onserver.__file__).parent.glob("[!_]*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"), feature_version=(3, 7))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                name = getattr(node, "module", node.names[0].name)
                assert name.partition(".")[0] in sys.stdlib_module_names or name.startswith(onserver.__name__)
