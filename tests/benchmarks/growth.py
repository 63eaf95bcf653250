"""Whether time or memory grows faster than the input: `python -m tests.benchmarks.growth`."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.processes import measure
from tests.benchmarks.shapes import SHAPES

SIZES = {
    "ranks": (8, 80),
    "steps": (200, 2000),
    "names": (1000, 10_000),
    "threads": (1000, 10_000),
    "streams": (1000, 10_000),
    "depth": (100, 1000),
    "many-ranks": (64, 256),
}
COMMANDS = ("summary", "report", "compare")


class Run(NamedTuple):
    count: int
    input_mb: float
    cpu_seconds: float
    peak_mb: float


def run(shape: str, count: int, command: str, work: Path) -> Run:
    """A first open. `compare` sets the capture against itself, so it reads one side from the cache."""
    capture = _prepared(shape.removeprefix("many-"), count, work)
    size = sum(path.stat().st_size for path in capture.rglob("*") if path.is_file())
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        more = {"summary": [], "report": ["-o", Path(scratch, "report.html")], "compare": [capture]}[command]
        folders = {"ASCEND_VIEWER_CACHE_DIR": scratch, "ASCEND_VIEWER_DATA_DIR": scratch}
        cost = measure([sys.executable, "-m", "viewer", command, capture, *more], os.environ | folders)
    return Run(count, size / 1e6, cost.cpu_seconds, cost.peak_mb)


def _prepared(shape: str, count: int, work: Path) -> Path:
    folder, unfinished = work / f"{shape}-{count}", work / f".{shape}-{count}"
    if not folder.exists():
        shutil.rmtree(unfinished, ignore_errors=True)
        SHAPES[shape](unfinished, count)
        unfinished.rename(folder)
    return folder


def keeps_pace(usual: Run, large: Run) -> bool:
    growth = max(large.cpu_seconds / usual.cpu_seconds, large.peak_mb / usual.peak_mb)
    return growth <= large.input_mb / usual.input_mb


def table(results: dict[tuple[str, str], tuple[Run, Run]]) -> str:
    rows = [
        [
            "Shape and its counts",
            "Input, times",
            "Command",
            "CPU s",
            "Times",
            "Peak MB",
            "Times",
            "Keeps pace",
        ],
        ["---", "---:", "---", "---:", "---:", "---:", "---:", "---"],
    ]
    for (shape, command), (usual, large) in results.items():
        rows.append(
            [
                f"{shape.removeprefix('many-')}: {usual.count}, {large.count}",
                f"{large.input_mb / usual.input_mb:.1f}",
                f"`{command}`",
                f"{usual.cpu_seconds:.1f}, {large.cpu_seconds:.1f}",
                f"{large.cpu_seconds / usual.cpu_seconds:.1f}",
                f"{usual.peak_mb:.0f}, {large.peak_mb:.0f}",
                f"{large.peak_mb / usual.peak_mb:.1f}",
                "yes" if keeps_pace(usual, large) else "NO",
            ]
        )
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=COMMANDS)
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "ascend-viewer-growth"))
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    results = {}
    for shape in options.shapes:
        for command in options.commands:
            usual, large = (run(shape, count, command, options.work) for count in SIZES[shape])
            results[shape, command] = usual, large
            print(table(results).splitlines()[-1], file=sys.stderr, flush=True)
    print(table(results))
    return 0 if all(keeps_pace(*pair) for pair in results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
