"""`analyse()` with the real one's habits. It "parses" by copying the capture that the raw folder names.

Like the real one, it deletes earlier output first, prints failures without raising, writes analyse.done
and the last progress line even then, expands no glob, and (as up to release 26.0) refuses odd paths.
"""

import json
import multiprocessing
import os
import re
import shutil
import time
from pathlib import Path


def analyse(profiler_path, max_process_number=1, export_type=None):
    if Path(profiler_path).is_symlink() or not re.fullmatch(r"[\w\s./~-]+", profiler_path):
        return _say("ERROR", f"Call analyse failed. Exception: Invalid input path: {profiler_path}")
    root = Path(profiler_path)
    if not root.is_dir():
        return _say("ERROR", f"Call analyse failed. Exception: The path does not exist: {root}")
    if multiprocessing.current_process().daemon:
        return _say("ERROR", "The profiling data cannot be parsed during the daemon process")
    for folder in [root] if _is_raw(root) else filter(_is_raw, root.iterdir()):
        _parse(folder)
    return None


def _is_raw(folder):
    return (folder / "FRAMEWORK").is_dir() or any(folder.glob("PROF_*"))


def _parse(folder):
    raw = json.loads((folder / "FRAMEWORK" / "torch.op_range").read_text())
    control, source = Path(raw["control"]), Path(raw["source"])
    behaviour = json.loads((control / "behaviour.json").read_text())
    output = folder / "ASCEND_PROFILER_OUTPUT"
    shutil.rmtree(output, ignore_errors=True)
    output.mkdir()
    _say("INFO", f"Start parsing profiling data: {folder}")
    trace = (source / "trace_view.json").read_bytes()
    (output / "trace_view.json").write_bytes(trace[: trace.index(b"}, {", len(trace) // 2) + 1])
    with (control / "events").open("a") as events:
        events.write(json.dumps({"event": "analyse", "rank": raw["rank"]}) + "\n")
    deadline = time.monotonic() + 60
    while (control / "hold-analyse").exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    if not shutil.which("msprof"):
        _say("ERROR", "'msprof' command not found")
    elif raw["rank"] in behaviour.get("failing_ranks", ()):
        _say("ERROR", "Failed to export CANN Profiling data.")
        _say("ERROR", "Task [CANNExportParser] run failed.")
    else:
        for path in source.iterdir():
            shutil.copyfile(path, output / path.name)
        _say("INFO", "CANN profiling data parsed in a total time of 0:00:01")
    (output / "analyse.done").touch()
    _say("INFO", "All profiling data parsed in a total time of 0:00:02")


def _say(level, text):
    print(f"|\b/\b[{time.strftime('%Y-%m-%d %H:%M:%S')}] [{level}] [{os.getpid()}] profiler.py: {text}")
