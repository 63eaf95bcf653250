"""Ways in, against a real sshd: keys, passwords, jump hosts, tunnels, containers and HTTPS."""

import socket
import subprocess
from dataclasses import replace

import pytest

from tests.remote.helpers import User, is_whole, reach, through
from tests.standins.sshd import write_key
from tests.standins.waiting import wait_until
from viewer.remote.context import Context
from viewer.remote.observer import Stage, StageError
from viewer.remote.server import discovery
from viewer.remote.server.checks import check_server
from viewer.remote.server.instance import Instance
from viewer.remote.server.vllm import VllmClient
from viewer.store.folders import data_folder
from viewer.store.secrets import SecretKind
from viewer.store.servers import Server, Tunnel
from viewer.support.errors import ViewerError

pytestmark = pytest.mark.usefixtures("left_unopened")


def log_in(sshd, user, **settings):
    """Returns the SSH user's home folder, which tells which sshd was reached."""
    with Instance(Server(**{"ssh": sshd.target, **settings}), Context(user, None)) as instance:
        instance.log_in()
        return instance.describe("~").path


def test_an_unknown_host_key_is_confirmed_once_by_its_fingerprint(sshd, private_home):
    refusing, trusting = User(trusts=False), User()

    with pytest.raises(ViewerError, match="not confirmed"):
        log_in(sshd, refusing, key_file=str(sshd.key_file))
    assert "Accepted" not in sshd.log
    for _login in range(2):
        assert log_in(sshd, trusting, key_file=str(sshd.key_file)) == str(sshd.home)

    assert refusing.fingerprints == trusting.fingerprints == [sshd.fingerprint]
    assert list((private_home / ".ssh").iterdir()) == []


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa"])
def test_a_changed_host_key_is_refused_without_a_question(vllm, sshd, server, private_home, tmp_path, kind):
    write_key(tmp_path / "old", kind=kind)
    known = private_home / ".ssh" / "known_hosts"
    known.write_text(f"damaged\n[127.0.0.1]:{sshd.port} {(tmp_path / 'old.pub').read_text()}")
    user = User()

    with pytest.raises(StageError, match="host key has changed") as caught:
        user.capture(server, tmp_path / "out")

    assert sshd.fingerprint in caught.value.cause
    assert str(known) in caught.value.remedy
    assert (user.fingerprints, vllm.starts_and_stops, "Accepted" in sshd.log) == ([], (0, 0), False)


def test_a_hashed_known_host_and_a_default_key_need_no_question(sshd, private_home):
    known = private_home / ".ssh" / "known_hosts"
    known.write_text(f"[127.0.0.1]:{sshd.port} {(sshd.folder / 'host_key.pub').read_text()}")
    subprocess.run(["ssh-keygen", "-H", "-f", known], capture_output=True, check=True)
    (private_home / ".ssh" / "id_ed25519").write_bytes(sshd.key_file.read_bytes())

    assert log_in(sshd, User(trusts=False)) == str(sshd.home)


def test_a_passphrase_is_asked_again_and_remembered(sshd, tmp_path, memory_keyring):
    write_key(tmp_path / "locked", "开门 sesame")
    sshd.authorise(tmp_path / "locked")
    user = User(secrets=["wrong", "开门 sesame"], remember=True)

    for _login in range(2):
        log_in(sshd, user, key_file=str(tmp_path / "locked"))

    assert [(request.kind, request.retry) for request in user.asked] == [
        (SecretKind.PASSPHRASE, False),
        (SecretKind.PASSPHRASE, True),
    ]
    assert list(memory_keyring.saved.values()) == ["开门 sesame"]


def test_a_password_logs_in_again_after_a_cut_and_stays_in_memory(
    vllm, start_sshd, start_relay, tmp_path, memory_keyring
):
    sshd = start_sshd(password="it's a 密码")
    network = start_relay(sshd.port)
    user = User(secrets=["wrong", "it's a 密码"], at={Stage.PULL: network.cut})

    result = user.capture(Server(url=vllm.url, ssh=through(network, sshd)), tmp_path)

    assert is_whole(result.path, vllm)
    assert [request.kind for request in user.asked] == [SecretKind.PASSWORD] * 2
    assert (sshd.log.count("Accepted password"), memory_keyring.saved, vllm.starts_and_stops) == (
        2,
        {},
        (1, 1),
    )


def test_a_password_asked_through_keyboard_interactive(start_sshd):
    settings = "UsePAM yes\nKbdInteractiveAuthentication yes\nPasswordAuthentication no"
    sshd = start_sshd(password="the password", settings=settings)

    with Instance(Server(ssh=sshd.target), Context(User(secrets=["the password"]), None)) as instance:
        instance.log_in()

    wait_until(lambda: "Accepted" in sshd.log)  # under PAM, sshd writes this after it has answered
    assert "Accepted keyboard-interactive" in sshd.log


def test_a_key_in_the_agent(sshd, tmp_path_factory, monkeypatch):
    path = tmp_path_factory.mktemp("agent") / "s"
    monkeypatch.setenv("SSH_AUTH_SOCK", str(path))
    with subprocess.Popen(["ssh-agent", "-D", "-a", path], stdout=subprocess.DEVNULL) as agent:
        try:
            wait_until(
                lambda: subprocess.run(["ssh-add", sshd.key_file], capture_output=True).returncode == 0
            )
            assert log_in(sshd, User()) == str(sshd.home)
        finally:
            agent.terminate()


def test_a_login_that_fails_says_so(sshd, closed_port):
    with pytest.raises(ViewerError, match="login failed"):
        log_in(sshd, User())
    with pytest.raises(ViewerError, match="connection failed"):
        log_in(sshd, User(), ssh=f"127.0.0.1:{closed_port}")
    with pytest.raises(ViewerError, match="not an SSH address"):
        log_in(sshd, User(), ssh="-oProxyCommand=x")


def test_an_alias_with_a_jump_host(vllm, sshd, start_sshd, private_home, tmp_path):
    gate = start_sshd()
    (private_home / ".ssh" / "config").write_text(
        f"Host npu\n Port {sshd.port}\n IdentityFile {sshd.key_file}\n ProxyJump gate\n"
        f"Host gate\n Port {gate.port}\n IdentityFile {gate.key_file}\n"
        f"Host *\n HostName 127.0.0.1\n User {sshd.user}\n IdentityFile ~/.ssh/absent\n"
    )
    user = User()

    result = user.capture(Server(url=vllm.url, ssh="npu"), tmp_path)

    assert user.fingerprints == [gate.fingerprint, sshd.fingerprint]
    assert "Starting session" not in gate.log
    assert is_whole(result.path, vllm)
    assert vllm.starts_and_stops == (1, 1)


def test_http_is_tunnelled_when_the_port_is_closed_and_no_proxy_catches_it(
    vllm, sshd, start_relay, private_home, tmp_path, monkeypatch
):
    """The server listens on 127.0.0.1 alone; its "public" address here is 127.0.0.2."""
    proxy = start_relay(vllm.port)
    for name in ("http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.port}")
    monkeypatch.setattr("viewer.remote.server.address.Address.is_loopback", False)
    (private_home / ".ssh" / "config").write_text("Host 127.0.0.2\n HostName 127.0.0.1\n")
    server = reach(vllm, sshd, url=f"http://127.0.0.2:{vllm.port}", ssh=f"{sshd.user}@127.0.0.2:{sshd.port}")

    with socket.socket() as closed:
        closed.bind(("127.0.0.2", vllm.port))
        result = User().capture(server, tmp_path)

    assert is_whole(result.path, vllm)
    assert (vllm.starts_and_stops, proxy.bytes_down) == ((1, 1), 0)


def test_a_refused_connection(closed_port, private_home, tmp_path):
    with pytest.raises(StageError, match="Connection refused") as caught:
        User().capture(Server(url=f"127.0.0.1:{closed_port}"), tmp_path)

    assert caught.value.stage is Stage.CHECK


def test_a_container_is_entered_for_discovery_analysis_and_transfer(vllm, sshd, server, tmp_path):
    result = User().capture(replace(server, container="vllm-box"), tmp_path)

    assert is_whole(result.path, vllm)
    assert (sshd.home / "containers-entered").read_text() == "vllm-box\n"
    with pytest.raises(ViewerError, match="No such container: gone; touch ran"):
        log_in(sshd, User(), key_file=server.key_file, container="gone; touch ran")


@pytest.mark.parametrize("is_docker", [True, False])
def test_a_container_that_the_process_is_in_is_found_by_itself(vllm, sshd, server, monkeypatch, is_docker):
    list_processes = discovery.list_processes

    def as_if_contained(host):
        outside = {} if host.prefix else {"container": "vllm-box", "is_docker": is_docker}
        return [replace(process, **outside) for process in list_processes(host)]

    monkeypatch.setattr(discovery, "list_processes", as_if_contained)

    check = next(check for check in check_server(server, User()) if check.name == "Profile directory")

    assert (sshd.home / "containers-entered").exists() == is_docker
    assert check.detail == str(vllm.profile_dir) if is_docker else "--exec-prefix" in check.fix


@pytest.mark.parametrize("over_ssh", [True, False])
def test_any_exec_prefix_works_even_one_that_prints_and_parses_again(vllm, server, tmp_path, over_ssh):
    prefix = tmp_path / "way in"
    prefix.write_text('#!/bin/sh\nprintf "Welcome"; echo "$1" > "$0.used"; shift; exec sh -c "$*"\n')
    prefix.chmod(0o755)
    server = replace(server, exec_prefix=f"'{prefix}' pod-1", ssh=server.ssh * over_ssh)

    result = User().capture(server, tmp_path / "out")

    assert (tmp_path / "way in.used").read_text() == "pod-1\n"
    assert is_whole(result.path, vllm)
    assert vllm.starts_and_stops == (1, 1)


def test_https_with_a_prefix_a_key_and_a_pasted_url_through_the_tunnel(start_vllm, sshd, tmp_path):
    pem = tmp_path / "server.pem"
    request = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -days 2"
    )
    subprocess.run(
        [*request.split(), "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem],
        capture_output=True,
        check=True,
    )
    vllm = start_vllm(flags=["--ssl-certfile", str(pem), "--root-path", "/llm", "--api-key", "the-api-key"])
    server = reach(vllm, sshd, url=f"https://127.0.0.1:{vllm.port}/llm/v1/", tunnel=Tunnel.ALWAYS)

    with pytest.raises(StageError, match="secure connection failed"):
        User().capture(server, tmp_path / "out")
    with pytest.raises(StageError, match=r"secure connection failed.*mismatch"):
        User().capture(replace(server, url=f"https://localhost:{vllm.port}/llm", ca_file=str(pem)), tmp_path)
    assert VllmClient(replace(server, verify_tls=False), Context(None, None)).connect(None).status == 200
    with Instance(replace(server, verify_tls=False), Context(User(), None)) as unverified:
        unverified.log_in()
        unverified.reach()
        assert unverified.client.tunnelled
    result = User(secrets=["the-api-key"]).capture(replace(server, ca_file=str(pem)), tmp_path / "out")

    assert result.record.server.url == f"https://127.0.0.1:{vllm.port}/llm"
    assert (result.record.profiled.output_tokens, vllm.starts_and_stops) == (8, (1, 1))
    assert b"the-api-key" not in b"".join(path.read_bytes() for path in data_folder().rglob("*.*"))
