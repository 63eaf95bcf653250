"""Fixtures for tests that capture. Import them into a conftest: `from tests.standins.fixtures import *`."""

import json
import os
import socket
import sys
from contextlib import ExitStack, closing

import keyring
import keyring.backend
import pytest

from tests.conftest import SHARED
from tests.standins.relay import Relay
from tests.standins.sshd import Sshd
from tests.standins.vllm import StandInVllm
from viewer.remote.fetch import analysing, collecting
from viewer.remote.profiling import switch, watch
from viewer.remote.transport import host
from viewer.store import secrets
from viewer.store.servers import Server

__all__ = [
    "closed_port",
    "memory_keyring",
    "private_home",
    "rank_sources",
    "server",
    "sshd",
    "start_relay",
    "start_sshd",
    "start_vllm",
    "vllm",
]


class MemoryKeyring(keyring.backend.KeyringBackend):
    priority = 1

    def __init__(self):
        super().__init__()
        self.saved = {}

    def get_password(self, service, username):
        return self.saved.get(username)

    def set_password(self, service, username, password):
        self.saved[username] = password

    def delete_password(self, service, username):
        self.saved.pop(username, None)


@pytest.fixture
def memory_keyring(monkeypatch):
    backend = MemoryKeyring()
    monkeypatch.setattr(keyring.core, "_keyring_backend", backend)
    monkeypatch.setattr(secrets, "_in_memory", {})
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")  # for subprocesses
    return backend


@pytest.fixture
def private_home(tmp_path_factory, monkeypatch, memory_keyring):
    """Keeps the user's ~/.ssh, agent, keyring and proxies out of the test, and shortens our polling."""
    home = tmp_path_factory.mktemp("home")
    (home / ".ssh").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name in ("SSH_AUTH_SOCK", "VLLM_API_KEY", "REQUESTS_CA_BUNDLE"):
            monkeypatch.delenv(name)
    monkeypatch.setattr(host, "RETRY_PAUSE_SECONDS", 0.05)
    monkeypatch.setattr(analysing, "POLL_SECONDS", 0.03)
    monkeypatch.setattr(switch, "LAST_WAIT_SECONDS", 0.5)
    monkeypatch.setattr(watch, "INTERVAL_SECONDS", 0.05)
    monkeypatch.setattr(collecting, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(collecting, "LATE_SECONDS", 0.2)
    monkeypatch.setattr(collecting, "SETTLE_SECONDS", 0.2)
    return home


@pytest.fixture(scope="session")
def rank_sources(tmp_path_factory):
    """What the stand-in torch_npu leaves: a real capture, or without those a made-up one of forty kernels."""
    if real := sorted(SHARED.glob("captures/mlp-cann91/*_ascend_pt")):
        return real
    folder = tmp_path_factory.mktemp("made_up")
    (output := folder / "ASCEND_PROFILER_OUTPUT").mkdir()
    starts = range(1000, 1400, 10)
    events = [{"ph": "M", "name": "process_name", "pid": 1, "tid": 0, "args": {"name": "Ascend Hardware"}}]
    kernel = {"ph": "X", "name": "Add", "pid": 1, "tid": 2, "dur": 2, "args": {"Task Type": "AI_CORE"}}
    (output / "trace_view.json").write_text(json.dumps(events + [{**kernel, "ts": str(ts)} for ts in starts]))
    rows = "".join(f"Add,Add,AI_CORE,{start},2\n" for start in starts)
    (output / "kernel_details.csv").write_text(
        "Name,Type,Accelerator Core,Start Time(us),Duration(us)\n" + rows
    )
    (folder / "profiler_info.json").write_text("{}")
    (folder / "profiler_metadata.json").write_text('{"simulated": true}')
    return [folder]


def _starter(make):
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(closing(make(*arguments, **options)))


@pytest.fixture
def start_vllm(tmp_path_factory, rank_sources, private_home):
    """Takes the options of `StandInVllm`, and `sources`: the rank folders that its analyses leave."""
    if sys.platform != "linux":
        pytest.skip("the stand-in server needs Linux")

    def make(sources=rank_sources, **options):
        return StandInVllm(tmp_path_factory.mktemp("vllm"), sources, **options)

    yield from _starter(make)


@pytest.fixture
def start_sshd(tmp_path_factory, private_home):
    yield from _starter(lambda **options: Sshd(tmp_path_factory.mktemp("sshd"), **options))


@pytest.fixture
def start_relay():
    yield from _starter(Relay)


@pytest.fixture
def vllm(start_vllm):
    return start_vllm()


@pytest.fixture
def sshd(start_sshd):
    return start_sshd()


@pytest.fixture
def server(vllm, sshd):
    """The two together. Its host key is still to be confirmed."""
    return Server(url=vllm.url, ssh=sshd.target, key_file=str(sshd.key_file))


@pytest.fixture
def closed_port():
    """Ours, and not listening."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]
