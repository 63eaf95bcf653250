"""The places that a user marks on a timeline."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Marker:
    """Times are nanoseconds since the epoch, so that a marker holds for every rank. A point has no length."""

    name: str
    start_ns: int
    end_ns: int
    note: str = ""


class RankPaths(NamedTuple):
    path: Path  # the rank's folder, or its one file
    main_file: Path  # its trace, database or table
