from dataclasses import dataclass
from enum import StrEnum

from viewer.model.arrays import NONE, Span
from viewer.releases.edits import Edit


class Pattern(StrEnum):
    STEADY = "steady"  # the typical step pays it
    STALL = "stall"  # a few steps lose it beyond the typical one


@dataclass(frozen=True)
class Speedup:
    """How many times as fast the typical step would be with the remedy, as low and high."""

    profiled: tuple[float, float] | None  # either is None where its range would be too wide
    unprofiled: tuple[float, float] | None = None  # needs a run of the same load without the profiler


@dataclass(frozen=True)
class Advice:
    text: str
    command: str = ""  # the changed options, each with its whole value
    edits: tuple[Edit, ...] = ()
    instead: "Advice | None" = None  # for when the replay shows that these edits gain nothing


@dataclass(frozen=True)
class Finding:
    """One thing worth knowing about a capture. The texts are translated and plain."""

    id: str
    title: str
    evidence: str
    gain: str  # the predicted gain, or else the most that fixing it could gain; "" for mere information
    remedy: str
    command: str = ""  # the flag or line to copy
    cost_ns: int = 0
    span: Span | None = None  # where the evidence lies on the timeline
    slice: int = NONE
    alarm: bool = True  # False for mere information
    edits: tuple[Edit, ...] = ()  # what the remedy does to the launch line
    pattern: Pattern = Pattern.STEADY
    function: str = ""  # the host function that it blames, as the trace names it
    speedup: Speedup | None = None
    rank: int = NONE  # of a finding across ranks: the index of the profile that it blames
    instead: Advice | None = None  # as in `Advice`
