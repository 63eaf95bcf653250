"""Configurations that `ssh` accepts, against a real sshd: resolved by the real `ssh -G`, and without it."""

import shutil
import socket
import subprocess
import sys
import time

import pytest

from tests.remote.helpers import User
from tests.standins.sshd import Sshd, write_key
from tests.standins.waiting import wait_until
from viewer.remote.context import Context
from viewer.remote.transport.ssh import resolving
from viewer.remote.transport.ssh.connection import SshConnection
from viewer.remote.transport.ssh.hops import hops_to
from viewer.store.servers import Server
from viewer.support.errors import ViewerError

RELAY = """
import os, select, socket, sys
print("connecting", file=sys.stderr, flush=True)
far = socket.create_connection((sys.argv[1], int(sys.argv[2])))
while data := os.read(ready := select.select([0, far.fileno()], [], [])[0][0], 65536):
    os.write(1 if ready else far.fileno(), data)
"""


@pytest.fixture(scope="module")
def sshd(tmp_path_factory):
    server = Sshd(tmp_path_factory.mktemp("sshd"))
    yield server
    server.close()


@pytest.fixture(params=["ssh -G", "no OpenSSH"])
def configure(request, sshd, private_home, monkeypatch):
    """Writes ~/.ssh/config: these lines for the host `npu`, and below them whatever else reaches the sshd."""
    if request.param == "no OpenSSH":
        monkeypatch.setenv("PATH", str(private_home))
    else:
        monkeypatch.setattr(resolving, "read_config", lambda *arguments: pytest.fail("ssh refused it"))

    def configure(lines="", key=f'"{sshd.key_file}"', encoding="utf-8"):
        rest = f"Host *\n HostName 127.0.0.1\n Port {sshd.port}\n User {sshd.user}\n IdentityFile {key}\n"
        (private_home / ".ssh" / "config").write_bytes(f"Host npu\n{lines}\n{rest}".encode(encoding))

    return configure


@pytest.fixture(scope="module")
def other_key(tmp_path_factory):
    write_key(path := tmp_path_factory.mktemp("other") / "key")
    return path.with_suffix(".pub").read_text()


def log_in(user=None):
    user = user or User()
    SshConnection(Server(ssh="npu"), Context(user, None)).close()
    return user


def know(home, name, key):
    (home / ".ssh" / "known_hosts").write_text(f"{name} {key}")


def test_comments_times_and_options_of_every_kind(configure):
    lines = [
        "  # 张三's 服务器",
        " ServerAliveInterval 1m # it's 测试",
        "\tConnectTimeout=10s\r",
        ' AddressFamily = "inet" #"',
        " IgnoreUnknown UseKeychain\n UseKeychain yes",
        " Ciphers aes256-ctr\n PubkeyAuthentication host-bound\n IdentitiesOnly yes",
        " ControlPath ~/.ssh/%C-%k\n RemoteCommand tmux new -s %k\n RequestTTY force",
        " CertificateFile ~/.ssh/absent\n IdentityFile ~/.ssh/config",
    ]
    configure("\n".join(lines), encoding="gbk")
    connection = SshConnection(Server(ssh="npu"), Context(user := User(), None))
    cipher = connection._chain[-1].get_extra_info("send_cipher")
    connection.close()

    assert (cipher, user.warnings) == ("aes256-ctr", [])


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("~/.ssh/%k_%r # mine", ".ssh/npu_{user}"),
        (r"~/C:\Users\me\id", r"C:\Users\me\id"),
        (r"~\.ssh\mine", ".ssh/mine"),
        ('"${HOME}/my keys#1"', "my keys#1"),
    ],
)
def test_the_key_is_found(configure, sshd, private_home, written, name):
    shutil.copy(sshd.key_file, private_home / name.format(user=sshd.user))
    configure(key=written)
    assert log_in().asked == []


def test_includes_matches_and_first_values_resolve_as_ssh_has_them(configure, private_home):
    (private_home / "more").write_text("Match originalhost np? !user nobody\n Port 2201 # it's mine\n")
    configure(
        f'Include "{private_home}/mor*"\nHost * !npu\n User wrong\nMatch exec "exit 1"\n User wrong\n'
        "Match host npu\n HostName %h.Example\n ProxyJump me@gate-%n:7\n ProxyCommand unused\n"
        "Match final host npu.example\n HostKeyAlias last\nHost gate-*\n HostName 127.0.0.3"
    )
    gate, server = hops_to(Server(ssh="you@npu"))

    assert (gate.account, server.account) == ("me@127.0.0.3:7", "you@npu.example:2201")
    assert (server.settings.get("hostkeyalias"), server.settings.get("proxycommand")) == ("last", "")


def test_a_proxy_command_runs_in_a_shell(configure, private_home):
    (private_home / "relay.py").write_text(RELAY)
    configure(f'ProxyCommand "{sys.executable}" ~/relay.py %h %p 3>~/used-%n # a note')
    log_in()
    assert (private_home / "used-npu").exists()


def test_connect_timeout_ends_the_wait_for_a_silent_server(configure):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        configure(f"Port {silent.getsockname()[1]}\nConnectTimeout 1s")
        started = time.monotonic()
        with pytest.raises(ViewerError, match="no answer"):
            log_in()
    assert time.monotonic() - started < 14  # without it, 15 s


@pytest.mark.parametrize("checking", ["no", "accept-new"])
def test_an_unknown_key_is_accepted_where_the_configuration_says_so(configure, sshd, checking):
    configure(f"StrictHostKeyChecking {checking}")
    first, second = log_in(User(trusts=False)), log_in(User(trusts=False))
    assert (first.fingerprints, first.warned(sshd.fingerprint), second.warnings) == ([], True, [])


@pytest.mark.parametrize(
    ("lines", "name"), [("", "[127.0.0.1]:{port}"), ("", "127.0.0.1"), ("HostKeyAlias Box", "BOX")]
)
def test_strict_checking_takes_only_a_known_key(configure, sshd, private_home, lines, name):
    configure(f"StrictHostKeyChecking yes\n{lines}")
    with pytest.raises(ViewerError, match="StrictHostKeyChecking forbids"):
        log_in()
    know(private_home, name.format(port=sshd.port), (sshd.folder / "host_key.pub").read_text())
    assert log_in().fingerprints == []


@pytest.mark.parametrize("checking", ["no", "accept-new", "yes"])
@pytest.mark.parametrize(("lines", "name"), [("", "[127.0.0.1]:{port}"), ("HostKeyAlias box", "box")])
def test_a_changed_key_is_always_refused(configure, sshd, private_home, other_key, checking, lines, name):
    configure(f"StrictHostKeyChecking {checking}\n{lines}")
    know(private_home, name.format(port=sshd.port), other_key)
    logins = sshd.log.count("Accepted")

    with pytest.raises(ViewerError, match="host key has changed"):
        log_in()
    assert sshd.log.count("Accepted") == logins


def test_known_hosts_are_found_under_a_name_with_spaces_and_tokens(configure, sshd, private_home, other_key):
    (private_home / "my hosts npu").write_text(f"[127.0.0.1]:{sshd.port} {other_key}")
    configure(f'StrictHostKeyChecking no\nUserKnownHostsFile absent "{private_home}/my hosts %k"')
    with pytest.raises(ViewerError, match="host key has changed"):
        log_in()


def test_a_change_is_refused_even_where_ssh_keeps_no_keys(start_sshd, configure, monkeypatch):
    lines = "StrictHostKeyChecking no\nUserKnownHostsFile none\nHostKeyAlias box"
    configure(lines)
    log_in()
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "/usr/bin:/bin")
        configure(f"{lines}\nPort {start_sshd().port}")

    with pytest.raises(ViewerError, match="host key has changed"):
        log_in()


def test_a_public_key_picks_its_private_half_from_the_named_agent(sshd, private_home):
    public = shutil.copy(sshd.key_file.with_suffix(".pub"), private_home)
    (private_home / ".ssh" / "config").write_text(
        f"HostName 127.0.0.1\nPort {sshd.port}\n"
        f"IdentityAgent ${{HOME}}/s\nIdentitiesOnly yes\nIdentityFile {public}"
    )
    with subprocess.Popen(["ssh-agent", "-D", "-a", private_home / "s"], stdout=subprocess.DEVNULL) as agent:
        try:
            adding = ["env", f"SSH_AUTH_SOCK={private_home}/s", "ssh-add", sshd.key_file]
            wait_until(lambda: subprocess.run(adding, capture_output=True).returncode == 0)
            assert log_in().asked == []
        finally:
            agent.terminate()


def test_what_ssh_refuses_works_with_a_warning_or_names_the_line(sshd, private_home):
    config = private_home / ".ssh" / "config"
    config.write_text(f"UseKeychain yes\nHostName 127.0.0.1\nPort {sshd.port}\nIdentityFile {sshd.key_file}")
    if subprocess.run(["ssh", "-G", "-F", config, "npu"], capture_output=True).returncode:
        assert log_in().warned("line 1")

    config.write_text("\nPort many")
    with pytest.raises(ViewerError, match="config line 2"):
        log_in()
