"""Runs torch_npu's `analyse()` on one rank's folder, in the Python that has torch_npu.

`analyse()` deletes earlier results before it checks anything, and older releases refuse paths with quotes
and other signs. In either case it is given a copy of the raw data, and only good output comes back.
"""

from __future__ import annotations

import os
import re
import shutil
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

OUTPUT = "ASCEND_PROFILER_OUTPUT"
_ACCEPTED_PATH = re.compile(r"[A-Za-z0-9\u4e00-\u9fa5\s._/~-]+")
_DELETED_BY_ANALYSE = (
    f"{OUTPUT}/*",
    "PROF_*/mindstudio_profiler_output",
    "PROF_*/analyze",
    "PROF_*/msprof_*.db",
)


def main(folder: Path) -> None:
    os.nice(10)  # the server is still serving
    if _is_complete(folder / OUTPUT):
        return
    analyse = import_module("torch_npu.profiler.profiler").analyse
    has_results = any(list(folder.glob(pattern)) for pattern in _DELETED_BY_ANALYSE)
    if _ACCEPTED_PATH.fullmatch(str(folder)) and not has_results:
        analyse(str(folder))
        return
    with tempfile.TemporaryDirectory(prefix="ascend-viewer-") as scratch:
        copy = Path(scratch, "copy_ascend_pt")
        shutil.copytree(folder, copy, ignore=shutil.ignore_patterns(OUTPUT + "*"))
        analyse(str(copy))
        if _is_complete(copy / OUTPUT) or list(copy.glob(f"{OUTPUT}/ascend_pytorch_profiler*.db")):
            _install(copy / OUTPUT, folder / OUTPUT)


def _install(new: Path, output: Path) -> None:
    stamp = time.strftime("%Y%m%d%H%M%S")
    arriving = output.with_name(f"{OUTPUT}.new-{stamp}")
    shutil.move(str(new), str(arriving))
    if output.exists():
        output.rename(output.with_name(f"{OUTPUT}.before-{stamp}"))
    arriving.rename(output)


def _is_complete(output: Path) -> bool:
    trace = output / "trace_view.json"
    if not (trace.is_file() and (output / "kernel_details.csv").is_file()):
        return False
    with trace.open("rb") as file:
        file.seek(max(0, trace.stat().st_size - 64))
        return file.read().rstrip().endswith(b"]")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
