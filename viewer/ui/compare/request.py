"""What the user chose to compare, and carrying that out. Nothing here touches Qt."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from viewer import api
from viewer.analysis.compare.comparison import Comparison, compare
from viewer.readers.source import Run
from viewer.report.sides import load_side
from viewer.support.progress import Progress


@dataclass(frozen=True)
class Candidate:
    """A capture that is open in a tab, one on disk, or the way to make one."""

    label: str
    origin: api.Capture | Run | Path | Callable[[Progress], Path]


@dataclass(frozen=True)
class SideRequest:
    captures: list[Candidate]
    results: list[Path]


@dataclass(frozen=True)
class Compared:
    comparison: Comparison
    captures: list[api.Capture]  # kept only to refuse an export into them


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
