import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.readers.samples import kernel_csv, rank_of, write
from viewer.store import documents
from viewer.store.folders import data_folder
from viewer.store.library import LibraryEntry, add_to_library, library_entries
from viewer.store.markers import CaptureMarkers
from viewer.store.servers import saved_servers
from viewer.store.settings import read_settings
from viewer.support.errors import ViewerError

CHANGES = """
import sys
from dataclasses import replace
from pathlib import Path
from tests.readers.samples import rank_of
from viewer.model.markers import Marker
from viewer.store import library, markers, servers, settings

marks = markers.CaptureMarkers(rank_of(Path(sys.argv[2])), ())
print(flush=True)
sys.stdin.read()
for name in (f"{sys.argv[1]}{number}" for number in range(25)):
    library.add_to_library(library.LibraryEntry(name))
    servers.save_server(servers.Server(name=name))
    marks.change(add=[Marker(name, 1, 2)])
    settings.change_settings(lambda old: replace(old, splitters={**old.splitters, name: (1,)}))
"""


def test_two_processes_that_change_the_same_files_lose_nothing(tmp_path):
    capture = write(tmp_path / "k.csv", kernel_csv())
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    first, second = (
        subprocess.Popen([sys.executable, "-c", CHANGES, name, capture], **pipes) for name in "ab"
    )
    with first, second:
        for process in (first, second):
            process.stdout.readline()
        for process in (first, second):
            process.stdin.close()

    markers = CaptureMarkers(rank_of(capture), ()).read()
    stored = (library_entries(), saved_servers(), markers, read_settings().splitters)
    assert [len(each) for each in stored] == [50] * 4


def test_threads_lose_nothing_either():
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add_to_library, (LibraryEntry(str(number)) for number in range(20))))

    assert len(library_entries()) == 20


def test_a_lock_that_is_never_freed_gives_a_message_and_blocks_no_reader(monkeypatch):
    add_to_library(LibraryEntry("kept"))
    monkeypatch.setattr(documents, "LOCK_SECONDS", 0.05)

    with documents.locked(data_folder() / "library.json"):
        with pytest.raises(ViewerError, match="locked for too long"):
            add_to_library(LibraryEntry("late"))
        assert library_entries() == [LibraryEntry("kept")]


@pytest.mark.skipif(sys.platform == "win32", reason="names there are always Unicode")
def test_a_path_that_is_not_utf8_is_stored_as_it_is():
    entry = LibraryEntry(os.fsdecode("/data/测试".encode("gbk")), label="测试")

    add_to_library(entry)

    assert library_entries() == [entry]
