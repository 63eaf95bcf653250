"""What does not open is explained, in the same words by `diagnose` and by `find_runs`."""

import json
import pickle

import pytest

from tests.readers.samples import OUTPUT, raw_worker, runs_of, said, trace_events, worker, write
from viewer.readers.discovery import RawCaptureError, diagnose
from viewer.support.check import Status
from viewer.support.errors import ViewerError


def failed_analysis(folder):
    write(raw_worker(folder) / OUTPUT / "analyse.done", "")
    write(folder / "logs" / "profiler_1.log", "[t] [INFO] start\n[t] [ERROR] 'msprof' command not found\n")


@pytest.mark.parametrize(
    ("make", "cause", "step"),
    [
        (lambda folder: None, "folder is empty", "/start_profile"),
        (lambda folder: (folder / "w_ascend_pt").mkdir(), "wrote no data", "capture again"),
        (lambda folder: raw_worker(folder / "w_ascend_pt", stopped=False), "never stopped", "/stop_profile"),
        (lambda folder: raw_worker(folder / "w_ascend_pt"), "never analysed", "analyse("),
        (lambda folder: failed_analysis(folder / "w_ascend_pt"), "'msprof' command not found", "set_env.sh"),
        (
            lambda folder: write(folder / "PROF_1" / "host" / "data" / "x", "1"),
            "never exported",
            "--export=on",
        ),
        (lambda folder: write(folder / "notes.txt", "hello"), "No capture was found", "_ascend_pt"),
        (lambda folder: write(folder / "trace_view.json", ""), "file is empty", "Copy it again"),
        (lambda folder: folder.rmdir(), "no such file", "Check the path"),
    ],
)
def test_each_dead_end_has_a_cause_and_a_next_step(tmp_path, make, cause, step):
    make(tmp_path)
    with pytest.raises(ViewerError) as raised:
        runs_of(tmp_path)
    (check,) = diagnose(tmp_path)

    assert (check.status, check.detail, check.fix) == (Status.FAILED, raised.value.cause, raised.value.remedy)
    assert cause in check.detail
    assert step in check.fix


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.7z", b"7z\xbc\xaf\x27\x1c", "7-Zip archives"),
        ("kernel_details.xlsx", b"PK\3\4", "spreadsheet workbook"),
        ("trace_view.json", "version https://git-lfs.example/spec/v1\n", "Git LFS pointer"),
        ("config.json", '{"hidden_size": 1}', "any trace events"),
        ("photo", b"\x89PNG\r\n", "not a trace"),
        ("step_trace_time.csv", "Computing,Free\n1,2\n", "belongs to a capture"),
    ],
)
def test_a_file_of_another_kind_is_named_for_what_it_is(tmp_path, name, content, cause):
    with pytest.raises(ViewerError, match=cause):
        runs_of(write(tmp_path / name, content))


def test_raw_captures_are_offered_for_analysis(tmp_path):
    raw_worker(tmp_path / "a_ascend_pt")
    failed_analysis(tmp_path / "b_ascend_pt")
    raw_worker(tmp_path / "c_ascend_pt", stopped=False)
    with pytest.raises(RawCaptureError) as raised:
        runs_of(tmp_path)
    assert pickle.loads(pickle.dumps(raised.value)).folders == (
        tmp_path / "a_ascend_pt",
        tmp_path / "b_ascend_pt",
    )


def test_good_ranks_open_beside_a_raw_one(tmp_path):
    worker(tmp_path / "a_ascend_pt", 0)
    raw_worker(tmp_path / "b_ascend_pt")

    assert "b_ascend_pt is left out: it is raw data" in said(*runs_of(tmp_path))
    assert [(check.name, check.status) for check in diagnose(tmp_path)] == [
        (tmp_path.name, Status.OK),
        ("b_ascend_pt", Status.WARNING),
    ]


def test_the_host_half_that_a_failed_analysis_leaves_opens_with_a_warning(tmp_path):
    failed_analysis(tmp_path / "w_ascend_pt")
    write(tmp_path / "w_ascend_pt" / OUTPUT / "trace_view.json", json.dumps(trace_events()[:2])[:-1])

    assert "The analysis of w_ascend_pt failed" in said(*runs_of(tmp_path))
    assert "command not found" in diagnose(tmp_path)[1].detail
