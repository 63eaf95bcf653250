"""Saved servers, secrets, pending captures, the library and the capture record."""

import keyring
import keyring.backends.fail
import pytest

from tests.standins.fixtures import memory_keyring  # noqa: F401
from viewer.store import library, secrets, servers
from viewer.store.folders import data_folder
from viewer.store.pending import Journal, Profiling, forget_pending, pending_captures
from viewer.store.records import read_record
from viewer.store.secrets import SecretKind
from viewer.support.errors import ViewerError

PENDING_1 = """{"version": 1, "id": "ab12", "destination": "/out", "record": {"label": "x"},
 "instances": [{"server": {"url": "http://npu1:8000"}, "state": "may_be_on", "profile_dir": "/p",
                "server_started": 5.5, "earlier_outputs": ["old_ascend_pt"], "outputs": null}]}"""


def store(name, text):
    path = data_folder() / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")


def test_version_1_of_saved_servers_opens():
    store(
        "servers.json", '{"version": 1, "servers": [{"name": "甲", "url": "npu1:8000", "tunnel": "always"}]}'
    )

    assert servers.find_server("甲") == servers.Server("npu1:8000", name="甲", tunnel=servers.Tunnel.ALWAYS)


def test_servers_are_saved_without_secrets_replaced_and_removed():
    servers.save_server(servers.Server("https://me:p@ss@gate/llm?key=k", name="a"))
    assert servers.saved_servers()[0].url == "https://gate/llm"
    servers.save_server(servers.Server("http://b"))
    servers.save_server(servers.Server("http://c", name="a"))
    assert [(server.name, server.url) for server in servers.saved_servers()] == [
        ("a", "http://c"),
        ("http://b", "http://b"),
    ]
    servers.remove_server("a")
    assert servers.find_server("a") is None
    with pytest.raises(ViewerError, match="not an SSH address"):
        servers.save_server(servers.Server("http://d", ssh="me:password@d"))
    with pytest.raises(ViewerError, match="password or token"):
        servers.save_server(servers.Server("http://d", exec_prefix="kubectl --token abc exec pod --"))


def test_a_secret_enters_the_keyring_only_on_request(memory_keyring):  # noqa: F811
    assert not secrets.set_secret(SecretKind.PASSWORD, "a", "in-memory")
    assert secrets.set_secret(SecretKind.API_KEY, "a", "in-keyring", remember=True)

    assert list(memory_keyring.saved.values()) == ["in-keyring"]
    assert secrets.without_secrets("bad key in-memory") == "bad key ***"
    secrets.forget_secret(SecretKind.API_KEY, "a")
    assert secrets.get_secret(SecretKind.API_KEY, "a") is None


@pytest.mark.usefixtures("memory_keyring")
def test_without_a_keyring_a_secret_stays_in_memory():
    keyring.set_keyring(keyring.backends.fail.Keyring())

    assert not secrets.set_secret(SecretKind.PASSWORD, "a", "value", remember=True)
    assert secrets.get_secret(SecretKind.PASSWORD, "a") == "value"
    assert list(data_folder().iterdir()) == []


def test_version_1_of_a_pending_capture_opens_beside_a_damaged_one():
    store("pending/ab12.json", PENDING_1)
    store("pending/bad.json", "{")

    (pending,) = pending_captures()

    assert (pending.may_be_profiling, pending.instances[0].earlier_outputs) == (True, ("old_ascend_pt",))
    forget_pending(pending)
    assert pending_captures() == []


def test_a_capture_in_progress_is_nobody_elses_to_stop():
    store("pending/ab12.json", PENDING_1)
    (pending,) = pending_captures()

    with Journal(pending) as journal:
        assert pending_captures() == []
        with pytest.raises(ViewerError, match="Another window"):
            forget_pending(pending)
        journal.update_instance(0, state=Profiling.STOP_SENT)

    assert not pending_captures()[0].may_be_profiling


def test_version_1_of_the_library_opens_and_removing_keeps_the_files(tmp_path):
    store(
        "library.json", '{"version": 1, "entries": [{"path": "/gone", "label": "a", "operator_share": 0.5}]}'
    )
    library.add_to_library(library.LibraryEntry(str(tmp_path)))

    assert [(entry.exists, entry.operator_share) for entry in library.library_entries()] == [
        (True, None),
        (False, 0.5),
    ]
    library.remove_from_library(str(tmp_path))
    assert (len(library.library_entries()), tmp_path.exists()) == (1, True)


def test_a_new_capture_folder_is_unused_and_inside_its_parent(tmp_path):
    first = library.new_capture_folder("../图 a", tmp_path)
    first.mkdir()

    assert (first.parent, first.name.endswith("-图-a")) == (tmp_path, True)
    assert not library.new_capture_folder("../图 a", tmp_path).exists()


def test_version_1_of_a_capture_record_opens():
    store(
        "capture_record.json",
        """{"version": 1, "outputs": ["a_ascend_pt"], "server": {"flags": {"--enforce-eager": ""}},
        "load": {"kind": "text", "requests": 1}, "profiled": {"time_per_token": {"mean_s": 0.05}},
        "requests": [{"sent_ns": 1}], "metrics": [{"time_ns": 2, "in_flight": 1, "running": 0}]}""",
    )

    record = read_record(data_folder())

    assert (record.profiled.time_per_token.mean_s, record.metrics[0].in_flight) == (0.05, 1)
