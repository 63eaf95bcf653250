"""Trouble that can be planted at a chosen place of chosen steps, under any names."""

from dataclasses import dataclass
from enum import Enum, auto


class Place(Enum):
    ENGINE = auto()  # before the step, in the engine's own process; needs a worker in a process of its own
    PREPARING = auto()
    AFTER_FORWARD = auto()  # still inside the forward scope
    SAMPLING = auto()
    END = auto()  # after sampling, before the step waits for its tokens


@dataclass(frozen=True)
class Incident:
    """The host spends `ms` inside `frames` and `operator`. With `on_device`, `kernel` spends it."""

    place: Place
    ms: float
    frames: tuple[str, ...] = ()
    operator: str = ""
    blocking_call: str = ""  # made first, and returns once the device has run dry
    kernel: str = ""  # launched afterwards
    on_device: bool = False
    core: str = "AI_VECTOR_CORE"
    beside: bool = False  # the kernel runs on a stream of its own
    steps: tuple[int, ...] | None = None  # counted from 0; None for all
    rank: int | None = None  # the host's time is spent on this rank only

    @property
    def ns(self) -> int:
        return round(self.ms * 1e6)

    def strikes(self, step: int) -> bool:
        return self.steps is None or step in self.steps
