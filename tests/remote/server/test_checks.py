"""Test Connection, and `doctor URL`."""

from dataclasses import replace

from tests.remote.helpers import User, reach
from viewer.remote.server.checks import check_server, check_servers
from viewer.support.check import Status


def by_name(server):
    return {check.name: check for check in check_server(server, User())}


def test_a_ready_server_passes_and_is_not_disturbed(vllm, server):
    checks = by_name(server)

    for name in (
        "SSH",
        "Health",
        "Model",
        "Profile routes",
        "Profile directory",
        "Permissions",
        "torch_npu",
        "msprof",
    ):
        assert checks[name].status is Status.OK
    assert "Free disk" in checks
    assert checks["Profile directory"].detail == str(vllm.profile_dir)
    assert (vllm.starts_and_stops, vllm.events("request"), vllm.profile_dir.exists()) == ((0, 0), [], False)


def test_a_further_node_is_checked_with_the_first_servers_directory(vllm, server):
    vllm.profile_dir.mkdir()

    _first, node = check_servers([server, replace(server, url="")], User())

    assert (node[1].name, node[1].detail) == ("Profile directory", str(vllm.profile_dir))


def test_each_failure_has_its_fix(start_vllm, sshd):
    vllm = start_vllm(profile_dir=None, msprof=False, flags=["--api-key", "unknown"])

    checks = by_name(reach(vllm, sshd, profile_dir=str(vllm.folder / "typo"), python="/no/python"))

    failed = {name for name, check in checks.items() if check.status is Status.FAILED}
    assert failed >= {"Model", "Profile routes", "Permissions"}
    assert checks["torch_npu"].status is not Status.OK
    assert all(checks[name].fix for name in failed)


def test_http_is_still_checked_when_ssh_fails(vllm, server):
    vllm.behave(health_status=503)

    checks = by_name(replace(server, key_file=""))

    assert [check.status for check in checks.values()] == [Status.FAILED] * 2 + [Status.SKIPPED] * 3
    assert "503" in checks["Health"].detail


def test_a_directory_that_the_server_does_not_write_to_fails(vllm, server, tmp_path):
    vllm.profile_dir.mkdir()
    (link := tmp_path / "link").symlink_to(vllm.profile_dir)
    (other := tmp_path / "other").mkdir()

    wrong = by_name(replace(server, profile_dir=str(other)))["Server's directory"]

    assert wrong.status is Status.FAILED
    assert str(vllm.profile_dir) in wrong.fix
    assert "Server's directory" not in by_name(replace(server, profile_dir=str(link)))
