"""A cut archive gives what is intact and says what is lost. One past a limit is refused before any work."""

import gzip
import io
import signal
import subprocess
import sys
import zipfile

import pytest

from tests.readers.archives.packing import tarred, zipped
from tests.readers.samples import (
    HEADER,
    STARTS,
    as_csv,
    kernel_csv,
    kernel_rows,
    rank_of,
    runs_of,
    said,
    write,
)
from viewer.readers.archives import extraction, shelf, tars
from viewer.readers.discovery import listing
from viewer.support.errors import ViewerError

RANKS = {f"结果/kernels_rank{number}.csv": kernel_csv() for number in range(3)}


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_VIEWER_CACHE_DIR", str(tmp_path / "cache"))


class Pipe(io.BytesIO):
    """To a pipe, sizes are written after the content, as macOS always does."""

    def seek(self, *arguments):
        raise OSError


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
@pytest.mark.parametrize("sink", [io.BytesIO, Pipe])
@pytest.mark.parametrize("zip64", [False, True])
def test_a_cut_zip_opens_the_ranks_before_the_cut(tmp_path, method, sink, zip64):
    data = sink()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in RANKS.items():
            with archive.open(name, "w", force_zip64=zip64) as member:
                member.write(content.encode())
        cut = archive.infolist()[2].header_offset + 90
    path = write(tmp_path / "a.zip", data.getvalue()[:cut])
    (run,) = runs_of(path)

    assert [rank.number for rank in run.ranks] == [0, 1]
    assert rank_of(path, 1).kernels["start_ns"].tolist() == STARTS
    assert "cut short or damaged: 1, such as 结果/kernels_rank2.csv" in said(run)
    assert "Whatever followed 结果/kernels_rank2" in said(run)


def test_a_zip_that_lost_only_its_index_loses_no_rank(tmp_path):
    (run,) = runs_of(write(tmp_path / "a.zip", zipped(RANKS)[:-30]))
    assert len(run.ranks) == 3
    assert "only its index is lost" in said(run)


def test_the_index_of_an_inner_zip_is_not_taken_for_the_outer_one(tmp_path):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("k.csv", kernel_csv())
        archive.writestr("inner.zip", zipped({"notes": "none"}))
    assert len(rank_of(write(tmp_path / "a.zip", data.getvalue()[:-30])).kernels) == 4


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_any_cut_opens_with_a_warning_or_is_called_a_cut(tmp_path, pack):
    data = pack({"notes": "x", **RANKS}).rstrip(b"\0")
    for size in range(270, len(data), len(data) // 40):
        try:
            told = said(*runs_of(write(tmp_path / f"{size}", data[:size])))
        except ViewerError as error:
            told = error.cause
        assert "cut short" in told


def test_a_cut_gzipped_table_gives_its_first_rows(tmp_path):
    rows = [row for shift in range(300) for row in kernel_rows(shift=shift * 10**7 + shift**2)]
    data = gzip.compress(as_csv([HEADER, *rows]).encode())
    rank = rank_of(write(tmp_path / "k.csv.gz", data[: len(data) // 2]))

    assert 300 < len(rank.kernels) < 900
    assert "Its last rows are lost" in said(rank)


@pytest.mark.parametrize(
    ("pack", "unpacked"),
    [(zipped, 0), (lambda members: zipped(members)[:-30], 0), (tarred, 4)],
    ids=["zip", "cut zip", "tar"],
)
def test_too_many_entries_are_refused_before_they_are_unpacked(tmp_path, monkeypatch, pack, unpacked):
    seen = []
    monkeypatch.setattr(extraction, "MAX_MEMBERS", 20)
    monkeypatch.setattr(tars, "COUNTED_FROM", 5)
    monkeypatch.setattr(extraction._Extraction, "_extract", lambda *arguments: seen.append(arguments))

    with pytest.raises(ViewerError, match="more than 20 entries"):
        runs_of(write(tmp_path / "a", pack({f"名{number}": "x" for number in range(21)})))
    assert len(seen) == unpacked


def test_a_long_index_is_not_even_read(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 10)
    path = write(tmp_path / "a.zip", zipped({str(number): "" for number in range(21)}))
    monkeypatch.setattr(extraction, "MAX_MEMBERS", 20)
    monkeypatch.setattr(zipfile, "ZipInfo", lambda *arguments: pytest.fail("an entry was read"))

    with pytest.raises(ViewerError, match="more than 20 entries"):
        runs_of(path)


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_within_its_limit_is_not_refused_after_being_unpacked(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(extraction, "MAX_MEMBERS", 20)
    monkeypatch.setattr(tars, "COUNTED_FROM", 5)
    monkeypatch.setattr(listing, "MAX_ENTRIES", 10)
    members = {"k.csv": kernel_csv(), **{f"名{number}": "x" for number in range(19)}}
    assert len(rank_of(write(tmp_path / "a", pack(members))).kernels) == 4


STOPS_WHILE_UNPACKING = """
import sys
from viewer.cli.main import main
from viewer.readers.archives.extraction import _Extraction

_Extraction._extract = lambda *arguments: (print(flush=True), input())
main(["summary", sys.argv[1]])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("name", "left_at_first"), [("SIGKILL", 1), ("SIGTERM", 0)])
def test_a_killed_unpacking_leaves_nothing_for_good(tmp_path, name, left_at_first):
    def drafts():
        return len(list(shelf.shelf_folder().glob("*.tmp")))

    plain = write(tmp_path / "k.csv", kernel_csv())
    command = [sys.executable, "-c", STOPS_WHILE_UNPACKING, write(tmp_path / "a.zip", zipped(RANKS))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        runs_of(plain)
        assert drafts() == 1
        process.send_signal(getattr(signal, name))
        process.wait()
    assert drafts() == left_at_first

    runs_of(plain)

    assert list(shelf.shelf_folder().iterdir()) == []
