import shutil
import subprocess
import sys

import pandas as pd
import pytest

from tests.analysis.simulated import small
from viewer.cli.main import main
from viewer.demo import generate
from viewer.model.causes import StepKind
from viewer.present.tables import TABLES


def run(*arguments):
    """The exit status, or the message of a failure."""
    with pytest.raises(SystemExit) as stopped:
        main(["export", *map(str, arguments)])
    return stopped.value.code


@pytest.fixture
def export(tmp_path):
    def export(path, *options):
        assert run(path, *options, "-o", tmp_path / "out.csv") == 0
        return pd.read_csv(tmp_path / "out.csv", encoding="utf-8-sig")

    return export


def test_gaps_of_all_ranks_add_up_to_the_vendors_free_time(export, captures):
    gaps = export(captures / "train-text-level1", "--table", "gaps")
    assert gaps.groupby("rank")["duration_ns"].sum().tolist() == pytest.approx(
        [25_744_050, 26_675_270], abs=500
    )
    assert (gaps["end_ns"] - gaps["start_ns"]).equals(gaps["duration_ns"])
    assert gaps["end_ns"].max() < 200_000_000
    assert set(export(captures / "train-text-level1", "--table", "kernels", "--rank", 1)["rank"]) == {1}


@pytest.mark.parametrize(
    "options",
    [("--table", table) for table in ("kernels", "gaps", "steps")]
    + [("--group-by", grouping) for grouping in TABLES["operators"].options[0].choices if grouping != "part"],
)
def test_every_table_survives_excel_and_holds_no_minus_one(export, captures, options):
    table = export(captures / "train-text-level1", *options)
    numbers = table.select_dtypes("number")
    assert set(table["rank"]) == {0, 1}
    assert not ((numbers < 0) | (numbers >= 10**15)).any(axis=None)
    assert not [name for name in table if "slice" in name]


def test_what_a_host_only_trace_cannot_tell_is_empty_or_refused(export, captures, tmp_path):
    steps = export(captures / "vllm-cpu-host-only", "--table", "steps")
    assert steps["kind"].tolist() == ["prefill", "decode", "decode", "prefill", "decode"]
    assert steps[["device_ns", "idle_ns"]].isna().all(axis=None)
    assert "no device data" in run(
        captures / "vllm-cpu-host-only", "--table", "gaps", "-o", tmp_path / "gaps.csv"
    )
    assert not (tmp_path / "gaps.csv").exists()


def test_runs_are_chosen_and_simulated_rows_say_so(export, tmp_path):
    generate(tmp_path / "runs" / "short", small(steps=2, label="short"))
    truth = generate(tmp_path / "runs" / "long", small(steps=4, label="long"))
    assert "long" in run(tmp_path / "runs", "-o", tmp_path / "out.csv")
    steps = export(tmp_path / "runs", "--run", "long", "--table", "steps", "--step-kind", "decode")
    assert len(steps) == truth.step_count(StepKind.DECODE)
    assert steps["simulated"].all()


def test_nothing_is_written_into_the_capture(captures, tmp_path):
    capture = shutil.copytree(captures / "vllm-ascend-graph-excerpt", tmp_path / "capture")
    source = capture / "kernel_details.csv"
    before = source.read_bytes()
    assert "outside the capture" in run(capture, "-o", capture / "sub" / ".." / "out.csv")
    assert "outside the capture" in run(source, "-o", source)
    assert source.read_bytes() == before
    assert not (capture / "out.csv").exists()


def test_wrong_choices_are_explained(captures, tmp_path):
    output = ("-o", tmp_path / "out.csv")
    assert "Choose one of these ranks: 0, 1." in run(captures / "train-text-level1", "--rank", 5, *output)
    assert run(captures / "mlp-cann91", "--table", "gaps", "--group-by", "core", *output) == 2


def test_it_needs_no_qt(captures, tmp_path):
    script = "import sys; sys.modules['PySide6'] = None; from viewer.cli.main import main; main(sys.argv[1:])"
    arguments = ["export", captures / "mlp-cann91", "-o", tmp_path / "out.csv"]
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stdout.split(" to ")[0]) == (0, "Wrote 2 rows")
