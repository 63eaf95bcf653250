"""What the user chose to compare, and carrying that out. Nothing here touches Qt."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from viewer import api
from viewer.analysis.compare.comparison import Comparison, compare
from viewer.analysis.compare.lineup import Lineup, line_up
from viewer.readers.source import Run
from viewer.report.sides import capture_entrant, load_side, sweep_entrant, sweep_files
from viewer.store.sweeps import SWEEP_NAME, sweep_folder
from viewer.support.progress import Progress


@dataclass(frozen=True)
class Candidate:
    """A capture that is open in a tab, one on disk, or the way to make one."""

    label: str
    origin: api.Capture | Run | Path | Callable[[Progress], Path]
    sweep: Path | None = None  # its folder, if this is a sweep and no capture

    @classmethod
    def of_sweep(cls, label: str, folder: Path) -> "Candidate":
        return cls(label, folder.resolve(), folder.resolve())


@dataclass(frozen=True)
class SideRequest:
    captures: list[Candidate]
    results: list[Path]


@dataclass(frozen=True)
class Compared:
    comparison: Comparison
    captures: list[api.Capture]  # kept only to refuse an export into them


@dataclass(frozen=True)
class LinedUp:
    lineup: Lineup
    captures: list[api.Capture]  # these two are kept only to refuse an export into them
    files: list[Path]


def candidates_in(path: Path, progress: Progress) -> list[Candidate]:
    """A sweep, else the sweeps in a folder, else its captures."""
    inside = sorted(path.glob(f"*/{SWEEP_NAME}"))
    if sweeps := [*filter(None, map(sweep_folder, [path] if sweep_folder(path) else inside))]:
        return [Candidate.of_sweep(sweep_entrant(folder).label, folder) for folder in sweeps]
    return [Candidate(run.label, run) for run in api.find_runs(path, progress)]


def run_lineup(candidates: list[Candidate], progress: Progress) -> LinedUp:
    entrants, captures, files = [], [], []
    for place, candidate in enumerate(candidates):
        part = progress.part(place / len(candidates), (place + 1) / len(candidates))
        if candidate.sweep:
            entrant = sweep_entrant(candidate.sweep)
            files += sweep_files(candidate.sweep, entrant)
        else:
            with ExitStack() as ours:
                captures.append(_opened(candidate, ours, part))
                entrant = capture_entrant(captures[-1], None, part)
        entrants.append(replace(entrant, label=candidate.label))
    return LinedUp(line_up(entrants), captures, files)


def run_comparison(before: SideRequest, after: SideRequest, rank: int | None, progress: Progress) -> Compared:
    sides, read = [], []
    with ExitStack() as ours:
        for index, request in enumerate((before, after)):
            part = progress.part(0.45 * index, 0.45 * (index + 1))
            captures = [_opened(candidate, ours, part) for candidate in request.captures]
            side = load_side(captures, request.results, rank, part)
            sides.append(replace(side, label=request.captures[0].label))  # the library may have renamed it
            read += captures
        return Compared(compare(sides[0], sides[1], progress=progress.part(0.9, 1)), read)


def _opened(candidate: Candidate, ours: ExitStack, progress: Progress) -> api.Capture:
    origin = candidate.origin
    if isinstance(origin, api.Capture):
        return origin
    return ours.enter_context(
        closing(api.open_capture(origin(progress) if callable(origin) else origin, progress))
    )
