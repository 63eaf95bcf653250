"""What a command must not load, since imports are much of the time to a verdict."""

import subprocess
import sys

SCRIPT = """
import sys
from viewer.api import TABLES, open_capture
from viewer.cli.main import main

output, *captures = sys.argv[1:]
commands = [["summary", each, "--json"] for each in captures]
commands += [["export", captures[0], "--table", name, "-o", f"{output}/{name}.csv"] for name in TABLES]
commands += [["report", captures[0], "-o", f"{output}/report.html"], ["compare", *captures[:2]]]
for command in commands:
    try:
        main(command)
    except SystemExit as ended:
        assert not ended.code or "cannot fill" in ended.code, command
    assert "pandas" not in sys.modules, command
assert type(open_capture(captures[0]).table("operators")).__name__ == "DataFrame"
"""


def test_pandas_is_loaded_only_for_a_data_frame(captures, tmp_path):
    names = ("train-text-level1", "train-db-level1", "train-csv-only-cann83", "vllm-cuda-moe-run")
    saved = tmp_path / "saved/kernel_details.csv"
    saved.parent.mkdir()
    original = next((captures / "mlp-cann91").rglob("kernel_details.csv")).read_text()
    saved.write_text(original + "a row,cut short", encoding="utf-16")
    command = [sys.executable, "-c", SCRIPT, tmp_path, *(captures / name for name in names), saved]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "operators.csv").is_file()
