"""Reading URLs, launch options, metrics and exec prefixes."""

import ast
import json
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from viewer.model.record import ServerRecord
from viewer.remote import onserver
from viewer.remote.onserver.processes import container_in, is_server
from viewer.remote.server.address import parse_address
from viewer.remote.server.advice import setting_checks
from viewer.remote.server.discovery import Process, choose_process
from viewer.remote.server.launch import clean_environment, json_flag, parse_flags, profile_directory
from viewer.remote.server.metrics import parse_metrics
from viewer.remote.transport.host import exec_prefix
from viewer.remote.transport.pipes import decoded
from viewer.store.servers import Server
from viewer.support.check import Status
from viewer.support.errors import ViewerError


@pytest.mark.parametrize(
    ("pasted", "base"),
    [
        (" npu1:8000/ ", "http://npu1:8000"),
        ("http://npu1:8000/v1", "http://npu1:8000"),
        ("https://me:pw@gate/llm/v1/chat/completions?key=1", "https://gate/llm"),
        ("http://[::1]:8000/v1/", "http://[::1]:8000"),
        ("http://gate/v1/team", "http://gate/v1/team"),
    ],
)
def test_pasted_urls(pasted, base):
    assert parse_address(pasted).base == base


@pytest.mark.parametrize("url", ["", "ftp://x", "http://me:pw@x:port", "http://", "a b", "http://[", "a..b"])
def test_bad_urls(url):
    with pytest.raises(ViewerError) as caught:
        parse_address(url)
    assert "pw" not in str(caught.value)


@pytest.mark.parametrize(
    ("arguments", "config"),
    [
        (["--profiler-config", '{"torch_profiler_dir": "a b"}'], ""),
        (['--profiler_config={"torch_profiler_dir": "a b"}'], ""),
        (["--profiler-config.profiler=torch", "--profiler-config.torch-profiler-dir", "a b"], ""),
        (["--config", "c.yaml"], "profiler_config:\n  torch_profiler_dir: a b"),
        (
            ["--profiler-config.torch_profiler_dir=a b"],
            """profiler-config: '{"torch_profiler_dir": "old"}'""",
        ),
    ],
)
def test_every_spelling_of_the_profile_directory(arguments, config):
    flags = parse_flags(["python", "vllm", "serve", "m", *arguments], config)

    assert profile_directory(flags, {"VLLM_TORCH_PROFILER_DIR": "ignored"}) == "a b"


def test_a_bad_url_is_not_repeated_with_its_password():
    with pytest.raises(ViewerError) as caught:
        parse_address("http://me:SEC/RET@host:8000")

    assert caught.value.subject == "host:8000"


def test_flags_by_their_dashed_names():
    line = "python -m vllm.entrypoints.openai.api_server --model m -tp 2 --enforce_eager --seed -1"
    line += " -cc.mode=3 --names a b"

    assert parse_flags(line.split(), "max_num_seqs: 8\ntrust-remote-code: true") == {
        "--model": "m",
        "--tensor-parallel-size": "2",
        "--enforce-eager": "",
        "--seed": "-1",
        "--compilation-config": '{"mode": 3}',
        "--names": "a b",
        "--max-num-seqs": "8",
        "--trust-remote-code": "",
    }


@pytest.mark.parametrize(
    "arguments",
    [
        ["--api-key", "SECRET", "SECRET2"],
        ["--api-key", "-SECRET"],
        ["--api_key=SECRET"],
        ["--hf-token", "SECRET"],
        ["--extra.s3.secret_access_key=SECRET"],
        ["--extra", '{"list": [{"accessToken": "SECRET"}]}'],
        ["--extra", "{'password': 'SECRET'}"],
        ["--endpoint", "https://me:SECRET@host/path?sig=SECRET"],
    ],
)
def test_secrets_are_taken_out_of_flags(arguments):
    assert "SECRET" not in json.dumps(parse_flags(["vllm", "serve", "m", *arguments], "api_key: [SECRET]"))


def test_settings_that_only_look_secret_are_kept():
    kept = {"--max-num-batched-tokens": "8", "--tokenizer": "t", "--long-prefill-token-threshold": "9"}
    kept["--compilation-config"] = '{"pass_config": {"enable_noop": true}}'

    assert parse_flags(["serve", *(word for pair in kept.items() for word in pair)]) == kept
    assert clean_environment({"VLLM_API_KEY": "k", "VLLM_USE_V1": "1"}) == {
        "VLLM_API_KEY": "***",
        "VLLM_USE_V1": "1",
    }


@given(st.lists(st.text('-=.{}[]":a1 ', max_size=8)), st.text("a:-[{ \n1", max_size=12))
def test_any_command_line_parses(arguments, config):
    flags = parse_flags(["serve", *arguments], config)

    assert all(
        isinstance(json_flag(flags, name), dict) and isinstance(value, str) for name, value in flags.items()
    )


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


def test_what_is_sent_to_servers_needs_only_python_3_7_and_its_library():
    for path in Path(onserver.__file__).parent.glob("[!_]*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"), feature_version=(3, 7))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                name = getattr(node, "module", node.names[0].name)
                assert name.partition(".")[0] in sys.stdlib_module_names or name.startswith(onserver.__name__)


def test_a_process_is_never_guessed():
    one, two = Process(1, (1,), (8000,), 10.0, "a"), Process(2, (2,), (8000,), 20.0, "b")

    assert choose_process([one, two], 8000, 20.0) == two
    assert choose_process([one, two], 8000, None) is None
    assert choose_process([one], 9000, None) is None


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


def test_a_real_servers_metrics(shared):
    reading = parse_metrics((shared / "vllm" / "metrics.txt").read_text())

    assert reading.server_started == 1798190012.96
    figures = reading.figures
    assert (figures["prompt_tokens"], figures["generation_tokens"], figures["finished"]) == (110, 15, 5)
    assert figures["time_per_token_count"] == 10


def test_engines_are_summed_but_old_and_new_names_are_not():
    page = (
        'vllm:prefix_cache_hits_total{engine="0"} 2\n'
        'vllm:prefix_cache_hits_total{engine="1"} 3\n'
        "vllm:gpu_prefix_cache_hits_total 5\nvllm:num_requests_running{broken\n"
        "vllm:num_requests_waiting NaN\n"
        'vllm:gpu_cache_usage_perc{engine="0"} 0.25\nvllm:gpu_cache_usage_perc{engine="1"} 0.75\n'
    )

    assert parse_metrics(page).figures == {"prefix_cache_hits": 5, "kv_cache_usage": 0.5}


@pytest.mark.parametrize(
    ("typed", "run"),
    [
        ("kubectl -n prod exec -it pod-0", "kubectl -n prod exec -i pod-0 --"),
        ("sudo docker exec box", "sudo docker exec -i box"),
        ("sudo -n -u vllm", "sudo -n -u vllm"),
    ],
)
def test_an_exec_prefix_keeps_standard_input_and_gets_no_terminal(typed, run):
    assert exec_prefix(Server(exec_prefix=typed)) == run.split()


def test_an_exec_prefix_on_windows_keeps_its_backslashes(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "win32")
        words = exec_prefix(Server(exec_prefix=r"C:\tools\kubectl.exe exec pod"))

    assert words == [r"C:\tools\kubectl.exe", "exec", "-i", "pod", "--"]


def test_a_local_programs_output_may_be_in_the_systems_encoding(monkeypatch):
    monkeypatch.setattr("locale.getencoding", lambda: "gbk")

    assert decoded("不是命令".encode("gbk")) == decoded("不是命令".encode()) == "不是命令"
