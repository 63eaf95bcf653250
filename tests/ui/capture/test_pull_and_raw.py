"""Captures that exist already: on a server, or raw on this machine."""

import shutil

import pytest
from PySide6.QtCore import Qt

from tests.standins import vllm as standin
from viewer.store.servers import Server, save_server


def rows(tree):
    items = map(tree.topLevelItem, range(tree.topLevelItemCount()))
    return [[item.text(column) for column in range(tree.columnCount())] for item in items]


@pytest.fixture
def raw(person, vllm, tmp_path):
    """A raw capture, opened, with the dialog that the window offers."""
    vllm.record_a_profile()
    folder = shutil.copytree(vllm.profile_dir, tmp_path / "raw 数据")
    person.window.open_path(folder)
    person.see("has not been analysed yet")
    return folder


def test_sizes_come_first_and_ranks_are_pulled_one_by_one(person, vllm, server):
    vllm.behave(ranks=2, inline=True)
    vllm.record_a_profile()
    dialog = person.command("pull")
    person.fill(dialog.server, server)
    person.press("List captures")
    person.press("Trust and connect")

    person.see("2 ranks: ")
    assert [row[1] for row in rows(dialog.picker.run_list)] == ["2"]
    listed = rows(dialog.picker.rank_list)
    assert [row[:2] for row in listed] == [["0", "ready"], ["1", "ready"]]
    assert all(row[2].endswith("B") and row[3].endswith("B") for row in listed)
    person.press("First only")
    assert f"1 rank: {listed[0][3]} before compression." in person.text
    dialog.picker.rank_list.topLevelItem(0).setCheckState(0, Qt.CheckState.Unchecked)
    assert not person.find("Pull")
    dialog.picker.rank_list.topLevelItem(1).setCheckState(0, Qt.CheckState.Checked)
    dialog.output.label.setText("from yesterday")
    person.press("Pull")

    first = person.opened().document.capture
    assert (first.label, [source.number for source in first.sources]) == ("from yesterday", [1])
    person.command("pull")
    person.press("List captures")
    person.press("Pull")
    person.wait(lambda: not person.dialog)
    second = person.opened().document.capture
    assert (second.path, [source.number for source in second.sources]) == (first.path, [0, 1])
    assert [line.entry.rank_count for line in person.library().rows] == [2]
    assert vllm.starts_and_stops == (1, 1)


def test_an_empty_server_says_so_and_raw_ranks_are_analysed(person, vllm):
    dialog = person.command("pull")
    person.fill(dialog.server, Server(vllm.url))
    person.press("List captures")
    person.see("There are no captures on this server")
    vllm.record_a_profile()
    vllm.send("POST", "/start_profile")

    person.press("Refresh")

    person.see("1 rank is analysed on the server first")
    assert rows(dialog.picker.rank_list)[0][1::2] == ["not analysed", "–"]
    person.key(Qt.Key.Key_Up)
    assert "still recording" in person.text
    person.key(Qt.Key.Key_Down)
    person.press("Pull")
    assert person.opened().document.profile


def test_a_directory_that_is_not_there(person, tmp_path):
    person.command("pull").server.options.profile_dir.setText(str(tmp_path / "gone"))

    person.press("List captures")

    person.see("Failed at: Find the output")
    assert "does not exist" in person.text


def test_a_raw_capture_is_analysed_on_a_saved_server(person, raw, server):
    save_server(server)
    before = sorted(raw.rglob("*"))
    person.press("Analyse…")
    person.see("[npu] extra")
    assert not person.find("On this machine")

    person.press("Analyse")
    person.press("Trust and connect")

    assert person.opened().document.profile
    assert len(person.window.tabs.pages) == 1
    assert sorted(raw.rglob("*")) == before


def test_a_raw_capture_is_analysed_here(person, raw, vllm, monkeypatch):
    monkeypatch.syspath_prepend(standin.HERE / "site")
    monkeypatch.setenv("PYTHONPATH", str(standin.HERE / "site"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("PATH", str(standin.HERE / "bin"), prepend=":")
    monkeypatch.setenv("STANDIN_CONTROL", str(vllm.folder / "control"))
    person.press("Analyse…")
    person.wait(lambda: person.find("On this machine"))
    person.find("On this machine").click()

    person.press("Analyse")

    assert person.opened().document.profile
    assert list(raw.glob("*/ASCEND_PROFILER_OUTPUT/trace_view.json"))
