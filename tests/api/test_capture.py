import dataclasses
import gc
import re
import shutil
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.tables import assert_same_rows
from viewer import api
from viewer.api import loading
from viewer.model.record import CaptureRecord
from viewer.model.rows import Rows
from viewer.store.records import RECORD_NAME, write_record


@pytest.fixture(autouse=True)
def entries(tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_VIEWER_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache" / "profiles"


@pytest.fixture
def mlp(captures):
    return captures / "mlp-cann91"


@pytest.fixture
def two_ranks(captures, tmp_path):
    return copy_of(captures / "train-text-level1", tmp_path / "run")


@pytest.fixture
def reads(monkeypatch):
    """The labels of the ranks that are read in this process."""
    labels, read_rank = [], loading.read_rank
    monkeypatch.setattr(
        loading, "read_rank", lambda s, progress: labels.append(s.label) or read_rank(s, progress)
    )
    return labels


def copy_of(source, folder):
    for path in source.rglob("*"):
        if path.is_file():
            (folder / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / path.relative_to(source))
    return folder


def assert_same(one, other):
    if isinstance(one, Rows):
        assert_same_rows(one, other)
    elif isinstance(one, np.ndarray):
        np.testing.assert_array_equal(one, other, strict=True)
    elif dataclasses.is_dataclass(one):
        for field in dataclasses.fields(one):
            assert_same(getattr(one, field.name), getattr(other, field.name))
    elif isinstance(one, tuple):
        for pair in zip(one, other, strict=True):
            assert_same(*pair)
    else:
        assert one == other


@pytest.mark.parametrize(
    "name",
    ["train-text-level1", "train-db-level1", "train-csv-only-cann83", "cuda-alexnet", "vllm-cpu-host-only"],
)
def test_the_cache_gives_what_was_worked_out(captures, name, reads):
    capture = api.open_capture(captures / name)
    built = loading._build(capture.sources[0], api.Progress())
    capture.load()
    reads.clear()
    assert_same(built, loading.load_profile(capture.sources[0], api.Progress()))
    assert reads == []


def test_a_rank_is_read_on_demand_and_once(two_ranks, reads):
    capture = api.open_capture(two_ranks)
    assert reads == []
    with ThreadPoolExecutor(4) as threads:
        assert len({id(profile) for profile in threads.map(capture.load, [1] * 4)}) == 1
    assert reads == [capture.sources[1].label]
    assert [profile.rank.number for profile in capture.load_all()] == [0, 1]
    assert len(reads) == 2


def test_a_changed_file_is_read_again(two_ranks):
    assert "Conv2DX" not in api.open_capture(two_ranks).load().rank.slices.names
    (trace,) = two_ranks.glob("rank0*/*/trace_view.json")
    trace.write_bytes(trace.read_bytes().replace(b"Conv2D1", b"Conv2DX"))
    assert "Conv2DX" in api.open_capture(two_ranks).load().rank.slices.names


def test_a_damaged_entry_is_rebuilt(mlp, entries, reads):
    api.open_capture(mlp).load()
    gc.collect()
    (entry,) = entries.iterdir()
    entry.write_bytes(entry.read_bytes()[:-1000] + b"x" * 1000)
    for _ in range(2):
        assert api.open_capture(mlp).load().rank.slice_count == 1317
    assert len(reads) == 2


@pytest.mark.parametrize("writable", [True, False])
def test_a_large_rank_is_built_elsewhere_with_or_without_a_cache(mlp, entries, reads, monkeypatch, writable):
    monkeypatch.setattr(loading, "OWN_PROCESS_BYTES", 0)
    if not writable:
        entries.parent.write_text("a file in the cache's place")
    shares = []
    progress = api.Progress(lambda text, share: shares.append(share or 0))
    with ThreadPoolExecutor(1) as threads:
        profile = threads.submit(api.open_capture(mlp).load, 0, progress).result()
    assert profile.activity.computing.total == pytest.approx(174_320, abs=500)
    assert (reads, entries.exists()) == ([], writable)
    assert 0.9 < max(shares) <= 1


def test_a_cancelled_load_can_be_repeated(two_ranks):
    capture = api.open_capture(two_ranks)
    progress = api.Progress(lambda text, share: progress.cancel())
    for load in (lambda: capture.load(0, progress), lambda: capture.load_all(progress)):
        with pytest.raises(api.Cancelled):
            load()
    assert (len(capture.load_all()), capture.notices) == (2, api.open_capture(two_ranks).notices)


def test_a_bad_rank_becomes_a_notice_unless_all_are_bad(two_ranks):
    first, second = api.open_capture(two_ranks), api.open_capture(two_ranks)
    shutil.rmtree(first.sources[0].path)
    assert [profile.rank.number for profile in first.load_all()] == [1]
    assert f"{first.sources[0].label} is left out" in str(first.notices[-1])
    shutil.rmtree(first.sources[1].path)
    with pytest.raises(api.ViewerError):
        second.load_all()


def test_several_runs_need_a_choice(captures, tmp_path):
    for name in ("before", "after"):
        copy_of(captures / "mlp-cann91", tmp_path / "runs" / name)
    runs = api.find_runs(tmp_path / "runs")
    with pytest.raises(api.ViewerError, match=r"(?s)several runs.*1\. .*2\. "):
        api.open_capture(tmp_path / "runs")
    with pytest.raises(api.ViewerError, match="no run 3"):
        api.open_capture(tmp_path / "runs", run=3)
    for choice in (2, "2", runs[1].label, runs[1]):
        assert api.open_capture(tmp_path / "runs", run=choice).sources == runs[1].ranks


def test_the_record_is_never_cached_and_a_damaged_one_is_a_notice(two_ranks):
    assert api.open_capture(two_ranks).load().record is None
    write_record(
        two_ranks, CaptureRecord("baseline", outputs=tuple(path.name for path in two_ranks.iterdir()))
    )
    capture = api.open_capture(two_ranks)
    assert capture.label == capture.load().record.label == "baseline"
    (two_ranks / RECORD_NAME).write_text("{")
    capture = api.open_capture(two_ranks)
    assert capture.load().record is None
    assert "record is left out" in str(capture.notices[-1])


def test_arguments_come_from_the_profiles_own_rank(two_ranks):
    capture = api.open_capture(two_ranks)
    for profile in capture.load_all():
        index = int(profile.rank.tasks.launch.max())
        assert capture.slice_args(profile, index)["Thread Id"] == profile.rank.slices.lane_of(index).thread


def test_closing_frees_the_ranks(mlp):
    with api.open_capture(mlp) as capture:
        profile = weakref.ref(capture.load())
    gc.collect()
    assert profile() is None


def test_tables(mlp):
    capture = api.open_capture(mlp)
    tables = {name: capture.table(name) for name in api.TABLES}
    assert [len(tables[name]) for name in ("kernels", "steps", "slices")] == [35, 5, 1317]
    assert tables["gaps"]["duration_ns"].sum() == pytest.approx(10_187_280, abs=500)
    first = tables["kernels"].iloc[0]
    assert tables["slices"].loc[first["slice"], ["kind", "lane", "name"]].tolist() == [
        "device",
        "Stream 46",
        first["name"],
    ]
    moment = api.Span(first["start_ns"], first["start_ns"] + 1)
    assert capture.table("slices", span=moment).query("kind == 'device'").index.tolist() == [first["slice"]]
    tables["gaps"]["duration_ns"] = 0
    assert capture.table("gaps")["duration_ns"].sum() > 0
    with pytest.raises(ValueError, match="operators"):
        capture.table("nonsense")


def test_the_manuals_example_runs_without_qt(mlp, tmp_path, pytestconfig):
    page = (pytestconfig.rootpath / "docs" / "python.md").read_text(encoding="utf-8")
    code = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)).replace(
        '"my-capture"', repr(str(mlp))
    )
    script = tmp_path / "example.py"
    script.write_text(code + "import sys; assert 'PySide6' not in sys.modules", encoding="utf-8")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert "MatMulV2" in done.stdout
    assert "Operators ran for 1.7% of the time" in done.stdout
    assert all(f"`{name}`" in page for name in api.TABLES)
