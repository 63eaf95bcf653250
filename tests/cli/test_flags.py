"""Each flag of `capture`, `pull` and `doctor` reaches the work that it sets. No server is asked."""

import shlex
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from unittest import mock

import pytest

from tests.released.command_line import run
from viewer.remote.observer import Secret
from viewer.remote.options import LoadKind
from viewer.store.servers import Server, Tunnel

URL = "http://127.0.0.1:8000"


def call_of(function, line):
    """How the command line calls the function, which ends the command instead of running."""
    with mock.patch(function, side_effect=SystemExit) as work:
        outcome = run(*shlex.split(line))
    assert work.called, outcome.err
    return work.call_args


def capture_options(flags):
    return call_of("viewer.remote.capture.capture", f"capture {URL} -o out {flags}").args[0]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--command 'bench -n 3'", {"load.kind": LoadKind.COMMAND, "load.command": "bench -n 3"}),
        ("--bodies b.jsonl", {"load.kind": LoadKind.BODIES, "load.files": (Path("b.jsonl"),)}),
        ("--image a --image b", {"load.kind": LoadKind.IMAGE, "load.files": (Path("a"), Path("b"))}),
        ("--image-size 64", {"load.kind": LoadKind.IMAGE, "load.image_size": 64}),
        ("--audio a.wav", {"load.kind": LoadKind.AUDIO, "load.files": (Path("a.wav"),)}),
        ("--audio-seconds 2", {"load.kind": LoadKind.AUDIO, "load.audio_seconds": 2}),
        ("--seconds 7", {"load.kind": LoadKind.TIMER, "cap_seconds": 7}),
        ("--requests 9 --concurrency 3", {"load.requests": 9, "load.concurrency": 3}),
        ("--prompt-tokens 50 --max-tokens 5", {"load.prompt_tokens": 50, "load.max_tokens": 5}),
        (f"--load-url {URL}/proxy", {"load.url": f"{URL}/proxy"}),
        ("--no-warm-up --baseline", {"load.warm_up": False, "load.baseline": True}),
        ("--warm-up --no-baseline", {"load.warm_up": True, "load.baseline": False}),
        ("--delay 20", {"delay": 20, "cap_seconds": 3}),
        ("--max-seconds 4 --min-free-gb 2", {"cap_seconds": 4, "min_free_bytes": 2 * 10**9}),
        ("--ranks 0,2-3 --all-files --label a", {"ranks": (0, 2, 3), "all_files": True, "label": "a"}),
        ("--start-timeout 5 --stop-timeout 6", {"start_timeout": 5, "stop_timeout": 6}),
        ("--ignore-unfinished", {"ignore_unfinished": True, "collect": True}),
        ("--later", {"ignore_unfinished": False, "collect": False}),
    ],
)
def test_a_flag_of_capture_sets_its_option(flags, expected):
    options = capture_options(flags)
    assert {name: attrgetter(name)(options) for name in expected} == expected


def test_further_instances_and_nodes_are_reached_like_the_first():
    first, instance, node = capture_options(f"--ssh a --container c --also {URL}/2,b --node n").servers
    assert instance == replace(first, url=f"{URL}/2", ssh="b")
    assert node == replace(first, url="", ssh="n")


@pytest.mark.parametrize(
    ("command", "function"),
    [
        ("capture -o out", "viewer.remote.capture.capture"),
        ("pull", "viewer.remote.fetch.pulling.browse"),
        ("doctor", "viewer.remote.server.checks.check_server"),
    ],
)
def test_the_flags_that_reach_a_server(command, function):
    texts = {
        "ssh": "me@host",
        "container": "vllm",
        "exec_prefix": "enter",
        "profile_dir": "/profiles",
        "python": "python3.11",
        "key_file": "key",
        "jump": "gateway",
        "ssh_config": "config",
        "model": "qwen",
        "ca_file": "ca.pem",
    }
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in texts.items())
    line = f"{command} {URL} {flags} --tunnel never --insecure --api-key key --remember"
    given, terminal, *_rest = call_of(function, line).args
    (server,) = getattr(given, "servers", [given])
    assert server == Server(URL, **texts, tunnel=Tunnel.NEVER, verify_tls=False)
    assert terminal.given_api_key() == Secret("key", remember=True)


def test_the_flags_of_pull():
    listed = mock.Mock(ranks=(0, 1), outputs=[mock.Mock(), mock.Mock()])
    with (
        mock.patch("viewer.remote.fetch.pulling.browse", return_value=[listed]),
        mock.patch("viewer.cli.pull._list"),
    ):
        call = call_of(
            "viewer.remote.fetch.pulling.pull", f"pull {URL} -o out --ranks 1 --all-files --label a"
        )
    assert call.kwargs.items() >= {"ranks": (1,), "label": "a", "all_files": True}.items()


@pytest.mark.parametrize(
    ("flags", "function"), [("", "analyse_here"), (f"{URL} -o out", "analyse_on_server")]
)
def test_a_raw_capture_is_analysed_on_the_server_if_one_is_given(flags, function):
    with mock.patch("viewer.remote.fetch.raw.raw_folders", side_effect=lambda path: [path]):
        call = call_of(f"viewer.remote.fetch.raw.{function}", f"pull --raw raw {flags}")
    assert call.args[0] == [Path("raw")]
