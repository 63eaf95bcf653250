"""Reading the two sides of a comparison."""

from collections.abc import Sequence
from pathlib import Path

from viewer.analysis.compare.side import Side
from viewer.api import Capture
from viewer.readers.sidecars.bench_results import read_bench_results
from viewer.support.progress import Progress


def load_side(
    captures: Sequence[Capture], results: Sequence[Path], rank: int | None, progress: Progress
) -> Side:
    """The captures are repeats of one set-up; `results` are benchmark result files."""
    records = [record for path in results for record in read_bench_results(path)]
    share = 1 / len(captures)
    profiles = [
        capture.load_all(progress.part(index * share, (index + 1) * share))
        for index, capture in enumerate(captures)
    ]
    notices = [notice for capture in captures for notice in capture.notices]
    return Side(captures[0].label, profiles, records, notices, rank)
