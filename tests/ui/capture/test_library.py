"""The library on the start page."""

from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices

from tests.ui.driving import click, words
from viewer.store.folders import data_folder
from viewer.store.library import LibraryEntry, add_to_library, library_entries


def reloaded(person):
    library = person.library()
    library.reload()
    person.settle()
    return library


@pytest.fixture
def library(person, small_capture, tmp_path):
    add_to_library(
        LibraryEntry(
            str(small_capture),
            "<i>new</i>",
            "smol",
            "2026-03-04T12:00",
            "npu1",
            2,
            10_361_600,
            0.0168,
            41.26,
            True,
        )
    )
    add_to_library(LibraryEntry(str(tmp_path / "gone"), "old", created="2025-01-02T12:00"))
    return reloaded(person)


def test_an_empty_library_says_what_will_fill_it(person):
    assert "Captures that you make or pull are kept here" in words(person.library())


def test_rows_show_what_is_known_newest_first(library):
    new, old = (set(words(line).split("\n")) for line in library.rows)

    assert new == {
        "<i>new</i>",
        "Simulated",
        "smol · npu1",
        "2026-03-04 12:00",
        "2",
        "10.4 ms",
        "1.7%",
        "41.3",
    }
    assert old == {"old", "Folder missing", "model not recorded", "2025-01-02 12:00", "not recorded"}


def test_a_row_opens_its_capture_and_shows_its_folder(person, library, small_capture, monkeypatch):
    shown = []
    monkeypatch.setattr(QDesktopServices, "openUrl", shown.append)

    click(library.rows[0].folder_button)
    click(library.rows[0].open_button)

    assert [Path(url.toLocalFile()) for url in shown] == [small_capture]
    assert person.opened().path == small_capture


def test_renaming_keeps_the_order_and_escape_drops_it(person, library):
    click(library.rows[1].rename_button)
    person.answer("older")
    person.settle()
    click(library.rows[0].rename_button)
    library.rows[0].name.setText("unwanted")
    person.key(Qt.Key.Key_Escape)

    assert [line.entry.label for line in library.rows] == ["<i>new</i>", "older"]
    assert {entry.label for entry in library_entries()} == {"<i>new</i>", "older"}


def test_forgetting_deletes_no_files(person, library, small_capture):
    before = sorted(small_capture.rglob("*"))

    click(library.rows[0].forget_button)
    person.settle()

    assert [line.entry.label for line in library.rows] == ["old"]
    assert sorted(small_capture.rglob("*")) == before


def test_a_long_library_is_shown_in_parts_and_searched(person, tmp_path):
    for number in range(12):
        add_to_library(LibraryEntry(str(tmp_path / str(number)), f"run {number}", model=f"Qwen{number % 2}"))
    library = reloaded(person)
    assert len(library.rows) == 8

    person.press("Show more (4 left)")
    assert len(library.rows) == 12
    library.search.setText("qwen0 10")
    assert [line.entry.label for line in library.rows] == ["run 10"]


def test_a_damaged_library_is_reported(person):
    (data_folder() / "library.json").write_text("[")

    assert "damaged" in words(reloaded(person))
