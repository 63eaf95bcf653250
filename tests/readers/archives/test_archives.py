"""Archives open like folders, within limits, and write nowhere but their own folder in the cache."""

import os
import shutil
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.readers.archives.packing import tarred, zipped
from tests.readers.samples import STARTS, fingerprint, kernel_csv, rank_of, runs_of, said, worker, write
from viewer.readers.archives import extraction, shelf
from viewer.readers.archives.members import safe_parts
from viewer.readers.discovery import find_runs
from viewer.support.errors import Cancelled, ViewerError
from viewer.support.progress import Progress


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_VIEWER_CACHE_DIR", str(tmp_path / "cache"))


def entries():
    return [path for path in shelf.shelf_folder().iterdir() if path.is_dir()]


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_an_archive_opens_like_its_folder_under_any_name(tmp_path, kind):
    for rank in (0, 1):
        worker(tmp_path / "from" / "结果 1" / f"w{rank}_ascend_pt", rank)
    archive = tmp_path / "mail" / "attachment"
    archive.parent.mkdir()
    shutil.move(shutil.make_archive(tmp_path / "packed", kind, tmp_path / "from"), archive)
    (run,) = runs_of(archive)

    assert (run.label, run.path, [rank.number for rank in run.ranks]) == ("attachment", archive, [0, 1])
    assert rank_of(archive, 1).kernels["start_ns"].tolist() == STARTS
    assert list(archive.parent.iterdir()) == [archive]


def test_a_folder_with_an_archive_for_each_rank_is_one_run(tmp_path):
    for rank in (0, 1):
        shutil.make_archive(
            tmp_path / "mail" / f"r{rank}",
            "gztar",
            worker(tmp_path / f"from{rank}" / "w_ascend_pt", rank).parent,
        )
    assert [[rank.number for rank in run.ranks] for run in runs_of(tmp_path / "mail")] == [[0, 1]]


def test_an_archive_beside_a_capture_is_mentioned_but_not_unpacked(tmp_path):
    write(worker(tmp_path / "mail" / "w_ascend_pt").parent / "old.zip", zipped({"k.csv": kernel_csv()}))
    assert "old.zip" in said(*runs_of(tmp_path / "mail"))
    assert not shelf.shelf_folder().exists()


def test_names_from_chinese_windows(tmp_path):
    data = zipped({"NAME\\k.csv": kernel_csv()}).replace(b"NAME", "结果".encode("gbk"))
    assert runs_of(write(tmp_path / "a.zip", data))[0].ranks[0].path.parts[-2:] == ("结果", "k.csv")


def test_unpacked_files_are_reused_until_they_or_the_archive_change(tmp_path):
    archive = write(tmp_path / "a.zip", zipped({"k.csv": kernel_csv()}))
    file = runs_of(archive)[0].ranks[0].path
    os.utime(file, (1000, 1000))
    assert runs_of(archive)[0].ranks[0].path.stat().st_mtime == 1000

    file.write_text("damaged")
    assert len(rank_of(archive).kernels) == 4
    write(archive, zipped({"k.csv": kernel_csv(shift=5), "more": "1"}))
    assert rank_of(archive).kernels["start_ns"][0] == STARTS[0] + 5


@pytest.mark.parametrize(
    ("days", "keep_bytes", "left"), [(15, 10**9, 1), (2, 10**9, 2), (2, 10, 1), (0, 10, 2)]
)
def test_old_files_are_cleaned_up_but_not_those_in_use(tmp_path, monkeypatch, days, keep_bytes, left):
    monkeypatch.setattr(shelf, "KEEP_BYTES", keep_bytes)
    runs_of(write(tmp_path / "a.zip", zipped({"k.csv": kernel_csv()})))
    os.utime(entries()[0] / "manifest.json", (time.time() - days * 86400,) * 2)
    runs_of(write(tmp_path / "b.zip", zipped({"k.csv": kernel_csv()})))
    assert len(entries()) == left


@pytest.mark.parametrize("pack", [zipped, lambda members: tarred(members, link="../../../..")])
def test_nothing_is_written_outside(tmp_path, pack):
    names = ["../../../../up", "..\\..\\..\\..\\back", f"{tmp_path.as_posix()}/absolute", "link/through"]
    archive = write(tmp_path / "a", pack({"k.csv": kernel_csv(), **dict.fromkeys(names, "x")}))
    (run,) = runs_of(archive)

    (entry,) = entries()
    outside = {
        path.name for path, digest in fingerprint(tmp_path).items() if digest and entry not in path.parents
    }
    assert outside - {".shelf.lock"} == {"a"}
    assert "paths that lead outside" in said(run)


@given(st.text("./\\:aC \0", max_size=12))
def test_safe_names_hold_nothing_that_a_system_reads_as_a_way_out(name):
    for part in safe_parts(name) or []:
        assert part.strip(". ")
        assert not set(part) & set("/\\:\0")


def test_a_cut_archive_opens_as_far_as_it_goes(tmp_path):
    data = tarred({"k.csv": kernel_csv(), "rest": "x" * 50_000})
    (run,) = runs_of(write(tmp_path / "a.tar", data[:20_000]))
    assert "a.tar is cut short" in said(run)


def nested(depth):
    return zipped({"inner.zip": nested(depth - 1)} if depth > 1 else {"k.csv": kernel_csv()})


def test_archives_in_archives_open_up_to_the_limit(tmp_path):
    assert len(rank_of(write(tmp_path / "three.zip", nested(3))).kernels) == 4
    with pytest.raises(ViewerError, match="nested past the limit"):
        runs_of(write(tmp_path / "four.zip", nested(4)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"big": bytes(3_000_000)}), "expands to more than 1.00 MB"),
        (zipped({f"{n}.zip": zipped({"big": bytes(600_000)}) for n in range(3)}), "expands to more than"),
        (zipped({str(n): "" for n in range(30)}), "more than 20 entries"),
        (zipped({"k.csv": kernel_csv()})[:33], "cut short or damaged"),
        (zipped({"k.csv": "1"}).replace(b"\x14\0\0\0\x08", b"\x14\0\1\0\x08"), "needs a password"),
    ],
    ids=["expansion", "nested expansion", "entries", "cut zip", "password"],
)
def test_refusals_name_the_cause_and_leave_no_draft(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(extraction, "ANY_EXPANSION_BYTES", 10**6)
    monkeypatch.setattr(extraction, "MAX_MEMBERS", 20)
    with pytest.raises(ViewerError, match=cause):
        runs_of(write(tmp_path / "a.zip", content))
    assert not [entry for entry in entries() if entry.suffix == ".tmp"]


def test_a_full_disk_is_explained(tmp_path, monkeypatch):
    monkeypatch.setattr(extraction, "_SPARE_DISK_BYTES", 10**18)
    with pytest.raises(ViewerError, match="disk is full"):
        runs_of(write(tmp_path / "a.zip", zipped({"k.csv": kernel_csv()})))


def test_cancelling_leaves_nothing_behind(tmp_path):
    progress = Progress(lambda text, share: progress.cancel())
    with pytest.raises(Cancelled):
        find_runs(write(tmp_path / "a.zip", zipped({"a": "1", "b": "2"})), progress)
    assert entries() == []
