"""Exec prefixes, and the output of programs."""

import pytest

from viewer.remote.transport.host import exec_prefix
from viewer.remote.transport.pipes import decoded
from viewer.store.servers import Server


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
