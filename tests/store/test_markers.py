"""Markers belong to a capture's content, and those of version 1 are taken over."""

import gzip
import json
import shutil
from dataclasses import replace

import pytest

from tests.released.command_line import exported
from viewer.api import Span, open_capture
from viewer.demo import Scenario, generate
from viewer.model.markers import Marker
from viewer.store.folders import data_folder
from viewer.store.markers import CaptureMarkers, version_1_path
from viewer.support.errors import ViewerError
from viewer.support.units import MS, SECOND

TINY = Scenario(layers=1, steps=2, requests=1, images=False, stacks=False, ranks=2)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("marked"), TINY)


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original.folder, tmp_path / "run")


@pytest.fixture
def marker(original):
    start = original.ranks[0].window_start_ns + 1
    return Marker("首 token", start, start + MS)


def markers(path, index=0):
    profile = open_capture(path).load(index)
    return CaptureMarkers(profile.rank, profile.capture_paths)


def rank_folder(folder, rank):
    return next(folder.glob(f"rank{rank}_*"))


def store_version_1(folder, *stored):
    """As release 5e6c1fe wrote it."""
    first = rank_folder(folder, 0)
    entries = [{"name": each.name, "start_ns": each.start_ns, "end_ns": each.end_ns} for each in stored]
    version_1_path(first).parent.mkdir(exist_ok=True)
    version_1_path(first).write_text(json.dumps({"version": 1, "capture": str(first), "markers": entries}))
    return version_1_path(first)


def moved(folder):
    (folder / "capture_record.json").unlink()  # it names the ranks' folders
    for rank in (0, 1):
        rank_folder(folder, rank).rename(folder / f"renamed{rank}")
    return folder.rename(folder.with_name("新的 place"))


def archived(folder):
    return shutil.make_archive(folder, "zip", folder)


def gzipped(folder):
    for trace in list(folder.rglob("trace_view.json")):
        trace.with_suffix(".json.gz").write_bytes(gzip.compress(trace.read_bytes()))
        trace.unlink()
    return folder


def test_changes_add_up_in_time_order_and_stay_out_of_the_capture(folder):
    late, early, gone = Marker("late", 9, 9, "a\nnote"), Marker("early", 1, 5), Marker("gone", 3, 3)
    files, one, other = sorted(folder.rglob("*")), markers(folder), markers(folder, 1)
    one.change(add=[late, gone])
    other.change(add=[early], remove=[gone])
    assert one.read() == [early, late]
    assert sorted(folder.rglob("*")) == files


@pytest.mark.parametrize("change", [moved, archived, gzipped, lambda folder: rank_folder(folder, 1)])
def test_markers_follow_the_capture(folder, marker, change):
    markers(folder).change(add=[marker])
    assert markers(change(folder)).read() == [marker]


def test_another_capture_in_the_same_place_starts_without_them(folder, marker):
    markers(folder).change(add=[marker])
    shutil.rmtree(folder)
    generate(folder, replace(TINY, steps=3))
    assert markers(folder).read() == []


def test_ranks_that_were_marked_apart_share_their_markers_once_opened_together(folder, marker):
    other = replace(marker, name="other", start_ns=marker.start_ns + 1)
    markers(rank_folder(folder, 0)).change(add=[marker])
    markers(rank_folder(folder, 1)).change(add=[other])
    assert markers(folder).read() == [marker, other]
    markers(folder).change(remove=[other])
    assert markers(rank_folder(folder, 1)).read() == [marker]


def test_version_1_is_taken_over_once_and_left_as_it_is(folder, marker):
    later = Marker("later", marker.end_ns, marker.end_ns)
    path = store_version_1(folder, marker)
    stored = path.read_bytes()
    assert markers(folder).read() == [marker]
    markers(folder).change(remove=[marker])
    assert (markers(folder).read(), path.read_bytes()) == ([], stored)
    store_version_1(folder, marker, later)
    assert markers(folder).read() == [later]


@pytest.mark.parametrize("change", [moved, archived])
@pytest.mark.parametrize("opened_before", [True, False])
def test_version_1_follows_a_capture_that_is_moved_afterwards(folder, marker, change, opened_before):
    path = store_version_1(folder, marker)
    if opened_before:
        markers(folder).read()
        path.unlink()
    assert markers(change(folder)).read() == [marker]


def test_version_1_of_another_capture_stays_with_it(folder, marker, tmp_path):
    generate(tmp_path / "other", replace(TINY, steps=3))
    store_version_1(tmp_path / "other", marker)
    assert markers(folder).read() == []
    store_version_1(tmp_path / "other", Marker("an hour later", *[marker.start_ns + 3600 * SECOND] * 2))
    shutil.rmtree(tmp_path / "other")
    assert markers(folder).read() == []


@pytest.mark.parametrize("text", ["{", '{"version": 3}'])
@pytest.mark.parametrize("version", [1, 2])
def test_a_file_that_cannot_be_read_is_not_overwritten(folder, marker, text, version):
    markers(folder).change(add=[marker])
    path = store_version_1(folder) if version == 1 else next(data_folder().rglob("by-content/*.json"))
    path.write_text(text)
    with pytest.raises(ViewerError):
        markers(folder).change(add=[Marker("new", 1, 1)])
    assert path.read_text() == text


def test_the_damaged_file_of_another_capture_does_no_harm(folder, marker):
    markers(folder).change(add=[marker])
    for name in ("0.json", "by-content/0.json"):
        (data_folder() / "markers" / name).write_text("{")
    assert markers(folder).read() == [marker]


def test_markers_and_notes_are_a_table(folder, marker, tmp_path):
    markers(folder).change(add=[replace(marker, note='=1+1, "why?"\n再看')])
    capture = open_capture(folder)
    start = marker.start_ns - capture.load().origin_ns
    assert exported(folder, tmp_path / "markers.csv", "--table", "markers") == [
        ["name", "start_ns", "end_ns", "duration_ns", "note", "simulated"],
        ["首 token", str(start), str(start + MS), str(MS), '\'=1+1, "why?"\n再看', "True"],
    ]
    assert capture.table("markers")["start_ns"].tolist() == [marker.start_ns]
    assert capture.table("markers", span=Span(marker.end_ns + 1, marker.end_ns + MS)).empty
