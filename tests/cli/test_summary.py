import json
import subprocess
import sys

import pytest

from viewer.cli.console import printable
from viewer.cli.main import main
from viewer.model.causes import Cause

RANK_KEYS = {
    *("rank", "source", "slice_count", "window_ns", "computing_ns", "communication_ns", "idle_ns"),
    *("communication_exposed_ns", "operator_share", "operators", "idle_causes_ns", "causes_not_recorded"),
    *("phases", "idle_functions", "steps", "execution_mode", "findings"),
}


@pytest.fixture
def summary(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["summary", *map(str, arguments)])
        return stop.value.code, capsys.readouterr().out

    return run


def test_every_real_capture_gives_the_promised_and_documented_keys(captures, summary, request):
    page = (request.config.rootpath / "docs/cli.md").read_text(encoding="utf-8")
    # llm-rows is a shelf of unrelated captures, not one capture.
    folders = [*captures.iterdir(), *(captures / "llm-rows").iterdir()]
    for folder in sorted(path for path in folders if path.is_dir() and path.name != "llm-rows"):
        status, output = summary(folder, "--json")
        document = json.loads(output)
        assert (status, document["schema"]) == (0, 1)
        for rank in document["ranks"]:
            assert set(rank) >= RANK_KEYS
            assert not [key for key in [*document, *rank] if f"`{key}`" not in page]
            if rank["idle_ns"] is not None:
                assert set(rank["idle_causes_ns"]) == set(Cause)
                assert sum(rank["idle_causes_ns"].values()) == rank["idle_ns"]


def test_what_a_host_only_trace_cannot_tell_is_null(captures, summary):
    (rank,) = json.loads(summary(captures / "vllm-cpu-host-only", "--json")[1])["ranks"]
    for key in ("window_ns", "computing_ns", "idle_ns", "operator_share", "idle_causes_ns", "operators"):
        assert rank[key] is None
    assert rank["steps"] == {"count": 5, "prefill": 2, "decode": 3, "dummy": 0, "evidence": "annotations"}
    assert rank["phases"]["forward"]["idle_ns"] is None


def test_the_text_leads_with_the_verdict_and_the_findings(captures, summary):
    status, output = summary(captures / "mlp-cann91")
    assert status == 0
    assert (
        output.index("Verdict: The run is host-bound")
        < output.index("Operators ran for 1.7% of 10.4 ms")
        < output.index("Findings")
        < output.index("MatMulV2")
    )
    assert "Not recorded: Garbage collection" in output


@pytest.mark.parametrize(("name", "cause"), [("missing", "no such"), ("", "empty")])
def test_a_failure_names_the_path_and_has_no_traceback(tmp_path, name, cause):
    path = tmp_path / name
    result = subprocess.run([sys.executable, "-m", "viewer", "summary", path], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert str(path) in result.stderr
    assert cause in result.stderr.lower()
    assert "Traceback" not in result.stderr


def test_wrong_usage_is_status_two(summary):
    assert summary()[0] == 2


def test_it_runs_without_qt(captures):
    program = "import sys; sys.modules['PySide6'] = None; from viewer.cli.main import main; main()"
    command = [sys.executable, "-c", program, "summary", captures / "mlp-cann91"]
    assert "Operators ran for" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_name_cannot_drive_the_terminal():
    assert printable("a\x1b[2Jb\nc") == "a?[2Jb\nc"
