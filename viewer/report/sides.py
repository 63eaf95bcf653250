"""Reading the two sides of a comparison, and runs that stand side by side."""

from collections.abc import Sequence
from pathlib import Path

from viewer.analysis.compare.entrant import Entrant
from viewer.analysis.compare.side import Side, index_of_number, serves_requests
from viewer.api import Capture
from viewer.present.sweep.content import sweep_title
from viewer.readers.sidecars.bench_results import read_bench_results
from viewer.store.sweeps import SWEEP_NAME, read_sweep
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


def capture_entrant(capture: Capture, rank: int | None, progress: Progress) -> Entrant:
    """Only the compared rank is read."""
    numbers = [source.number or 0 for source in capture.sources]
    if rank is None:
        loaded = (capture.load(index, progress) for index in range(len(numbers)))
        profile = next(filter(serves_requests, loaded), None) or capture.load(0, progress)
    else:
        profile = capture.load(index_of_number(numbers, rank, capture.label), progress)
    return Entrant.of_capture(capture.label, profile, capture.notices)


def sweep_entrant(folder: Path) -> Entrant:
    sweep = read_sweep(folder)
    return Entrant.of_sweep(sweep_title(sweep, folder), sweep)


def sweep_files(folder: Path, entrant: Entrant) -> list[Path]:
    """What an export must not overwrite."""
    captures = entrant.sweep.captures if entrant.sweep else ()
    return [folder / name for name in (SWEEP_NAME, *(made.folder for made in captures))]
