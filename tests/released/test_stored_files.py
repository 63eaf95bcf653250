"""The files that the release stored open whole, and saving them again loses nothing."""

import os
import shutil
from pathlib import Path

import pytest

from tests.released import stored_values as stored
from tests.released.command_line import run
from tests.released.inputs import RELEASE
from viewer.api import open_capture
from viewer.model.markers import RankPaths
from viewer.store import library, markers, pending, records, servers, settings

MARKED = Path(stored.MARKED_CAPTURE)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    folder = shutil.copytree(RELEASE / "stored", tmp_path / "stored")
    monkeypatch.setenv("ASCEND_VIEWER_DATA_DIR", str(folder))
    if os.name == "nt":  # the name is a digest of the resolved path, which has a drive there
        next(folder.glob("markers/*")).rename(markers.version_1_path(MARKED))
    return folder


def marked_capture(folder):
    """The release knew a capture by its path alone, so any content will do."""
    table = folder / "kernel_details.csv"
    table.write_text("Name,Type,Accelerator Core,Start Time(us),Duration(us)\nmm,MatMul,AI_CORE,1.001,5\n")
    return markers.CaptureMarkers(open_capture(table).load().rank, [RankPaths(MARKED, table)])


def save_servers(folder, loaded):
    for server in reversed(loaded):
        servers.save_server(server)


def save_library(folder, loaded):
    for entry in reversed(loaded):
        library.add_to_library(entry)


def save_pending(folder, loaded):
    with pending.Journal(loaded[0]) as journal:
        journal.update()


# The values, how to load them, and how to save them.
FORMATS = {
    "record": (stored.RECORD, records.read_record, records.write_record),
    "settings": (
        stored.SETTINGS,
        lambda _: settings.read_settings(),
        lambda _, loaded: settings.write_settings(loaded),
    ),
    "servers": (stored.SERVERS, lambda _: servers.saved_servers(), save_servers),
    "library": (stored.LIBRARY, lambda _: library.library_entries(), save_library),
    "pending": ((stored.PENDING,), lambda _: pending.pending_captures(), save_pending),
    "markers": (
        stored.MARKERS,
        lambda folder: marked_capture(folder).read(),
        lambda folder, loaded: marked_capture(folder).change(add=loaded),
    ),
}


def released_part(loaded, like):
    """`loaded` as plain data, without the fields that later releases have added."""
    if isinstance(like, tuple):
        return tuple(released_part(*pair) for pair in zip(loaded, like, strict=True))
    if isinstance(like, dict) and not isinstance(loaded, dict):
        return {name: released_part(getattr(loaded, name), inner) for name, inner in like.items()}
    return loaded


@pytest.mark.parametrize("name", FORMATS)
def test_a_released_file_opens_whole(folder, name):
    values, load, _save = FORMATS[name]
    assert released_part(load(folder), values) == values


@pytest.mark.parametrize("name", FORMATS)
def test_saving_what_was_loaded_loses_nothing(folder, name):
    values, load, save = FORMATS[name]
    loaded = load(folder)
    for path in list(folder.rglob("*.json")):
        path.unlink()
    save(folder, loaded)
    assert released_part(load(folder), values) == values


def test_a_capture_opens_with_its_released_record_and_leaves_it_as_it_is(simulated):
    folder = simulated["full-record"]
    with open_capture(folder) as capture:
        assert released_part(capture.record, stored.RECORD) == stored.RECORD
        assert capture.label == stored.RECORD["label"]
        capture.load()
    name = "capture_record.json"
    assert (folder / name).read_bytes() == (RELEASE / "stored" / name).read_bytes()


def test_the_command_lists_a_released_pending_capture_with_the_stop_that_it_owes():
    outcome = run("capture", "--pending")
    assert outcome.status == 0
    assert "--stop a1b2c3" in outcome.out
