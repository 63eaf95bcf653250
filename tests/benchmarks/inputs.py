"""The benchmark's captures, made once and kept in the work folder."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.conftest import SHARED

DEFAULT_INPUTS = ("tiled-100", "tiled-1000", "tiled-5000", "demo-1000")


def prepare(name: str, work: Path) -> Path:
    """`tiled-N` is N MB of a real capture, repeated in time. `demo-N` is N MB from the simulator."""
    folder = work / name
    if not folder.exists():
        kind, megabytes = name.split("-")
        unfinished = work / f".{name}"
        shutil.rmtree(unfinished, ignore_errors=True)
        {"tiled": _tile, "demo": _simulate}[kind](unfinished, int(megabytes))
        unfinished.rename(folder)
    return folder


def trace_of(folder: Path) -> Path:
    return next(folder.rglob("trace_view.json"))


def _tile(folder: Path, megabytes: int) -> None:
    tool, source = SHARED / "tools/tile_capture.py", SHARED / "captures/train-text-level1/rank0_ascend_pt"
    if not tool.is_file():
        sys.exit(f"Tiled inputs need {tool}. Set ASCEND_VIEWER_SHARED, or use --inputs demo-1000.")
    command = [sys.executable, tool, source, folder / "rank0_ascend_pt", str(megabytes)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def _simulate(folder: Path, megabytes: int) -> None:
    from viewer.demo import Scenario, generate

    generate(folder, Scenario(layers=6, size_mb=megabytes))
