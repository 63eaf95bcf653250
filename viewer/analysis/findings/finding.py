from dataclasses import dataclass

from viewer.model.arrays import NONE, Span
from viewer.releases.edits import Edit


@dataclass(frozen=True)
class Finding:
    """One thing worth knowing about a capture. The texts are translated and plain."""

    id: str
    title: str
    evidence: str
    gain: str  # the most that fixing it could gain; "" for mere information
    remedy: str
    command: str = ""  # the flag or line to copy
    cost_ns: int = 0
    span: Span | None = None  # where the evidence lies on the timeline
    slice: int = NONE
    alarm: bool = True  # False for mere information
    edits: tuple[Edit, ...] = ()  # what the remedy does to the launch line
