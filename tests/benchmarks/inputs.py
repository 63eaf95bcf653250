"""The benchmark's captures, made once and kept in the work folder."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.tiled_database import tile_database
from tests.conftest import SHARED

DEFAULT_INPUTS = ("tiled-100", "tiled-1000", "tiled-5000", "demo-1000", "database-1000")
_SAMPLE_MB = 10  # of text, to count its slices in


def prepare(name: str, work: Path) -> Path:
    """`tiled-N` is N MB of a real capture, repeated in time. `demo-N` is N MB from the simulator.

    `database-N` is a real database export, repeated until it has as many slices as `tiled-N`.
    """
    folder = work / name
    if not folder.exists():
        kind, megabytes = name.split("-")
        unfinished = work / f".{name}"
        shutil.rmtree(unfinished, ignore_errors=True)
        {"tiled": _tile, "demo": _simulate, "database": _tile_database}[kind](unfinished, int(megabytes))
        unfinished.rename(folder)
    return folder


def trace_of(folder: Path) -> Path:
    return next(folder.rglob("trace_view.json"), None) or next(folder.rglob("ascend_pytorch_profiler*.db"))


def _tile(folder: Path, megabytes: int) -> None:
    tool, source = SHARED / "tools/tile_capture.py", SHARED / "captures/train-text-level1/rank0_ascend_pt"
    if not tool.is_file():
        sys.exit(f"Tiled inputs need {tool}. Set ASCEND_VIEWER_SHARED, or use --inputs demo-1000.")
    command = [sys.executable, tool, source, folder / "rank0_ascend_pt", str(megabytes)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def _tile_database(folder: Path, megabytes: int) -> None:
    with tempfile.TemporaryDirectory(dir=folder.parent) as sample:
        _tile(Path(sample), _SAMPLE_MB)
        text = trace_of(Path(sample)).read_bytes()
    slice_count = text.count(b'"ph": "X"') * megabytes * 1e6 / len(text)
    source = SHARED / "captures/train-db-level1/rank0_ascend_pt"
    tile_database(source, folder / source.name, slice_count)


def _simulate(folder: Path, megabytes: int) -> None:
    from viewer.demo import Scenario, generate

    generate(folder, Scenario(layers=6, size_mb=megabytes))
