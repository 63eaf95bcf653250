"""The events of a block, or of a whole trace, as growing columns."""

from collections.abc import Hashable, Iterable, Mapping
from enum import IntEnum
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from viewer.model.arrays import Int32s
from viewer.readers.trace.events import Identifier

K = TypeVar("K", bound=Hashable)


class Track(NamedTuple):
    """What the events of one kind on one thread share."""

    frontend: bool
    pid: Identifier
    tid: Identifier
    category: str  # in lower case
    phase: str


class Series(NamedTuple):
    frontend: bool
    pid: Identifier
    name: str
    key: str


class Flow(IntEnum):
    LAUNCH = 0
    OPERATOR = 1
    QUEUE = 2


FLOW_CATEGORIES = {"hosttodevice": Flow.LAUNCH, "async_npu": Flow.OPERATOR, "async_task_queue": Flow.QUEUE}
MEMORY_EVENT = "[memory]"  # PyTorch's instant event for an allocation; also the key of its series


class Codes(dict[K, int]):
    """Numbers each key when it is first looked up."""

    def __missing__(self, key: K) -> int:
        code = self[key] = len(self)
        return code

    def of(self, keys: Iterable[K]) -> Int32s:
        return np.array([self[key] for key in keys], np.int32)


class Columns:
    """Byte arrays grow in place, so that the columns are never held twice."""

    def __init__(self, **types: DTypeLike) -> None:
        self._types = types
        self._bytes = {name: bytearray() for name in types}
        self.length = 0

    def __getitem__(self, name: str) -> NDArray[Any]:
        return np.frombuffer(self._bytes[name], self._types[name])

    def append(self, **columns: Any) -> None:
        for name, dtype in self._types.items():
            values = np.ascontiguousarray(columns[name], dtype)
            self._bytes[name] += values.data
        self.length += len(values)

    def extend(self, other: "Columns", recoded: Mapping[str, Int32s], **shifts: int) -> None:
        columns = {
            name: recoded[name][other[name]] if name in recoded else other[name] for name in self._types
        }
        self.append(**columns | {name: other[name] + shift for name, shift in shifts.items()})

    def pop(self, name: str) -> NDArray[Any]:
        """A column, whose memory is freed as soon as the caller lets go of it."""
        column = self[name]
        del self._bytes[name]
        return column


class EventTable:
    def __init__(self) -> None:
        self.tracks = Codes[Track]()
        self.names = Codes[str]()
        self.task_types = Codes[str]()
        self.series = Codes[Series]()
        # Complete, begin and end events; `end` equals `start` for the last two.
        self.spans = Columns(track=np.int32, start=np.int64, end=np.int64, name=np.int32, origin=np.int64)
        # For the few spans that can have them: `link` is a connection or correlation id, or NONE.
        self.links = Columns(span=np.int64, link=np.int64, task_type=np.int32)
        self.flows = Columns(track=np.int32, time=np.int64, key=np.int64, origin=np.int64)
        self.samples = Columns(series=np.int32, time=np.int64, value=np.float64)
        # By frontend, pid, tid (None for a process) and the metadata event's name.
        self.labels: dict[tuple[bool, Identifier, Identifier, str], str] = {}
        self.broken = 0  # not JSON
        self.malformed = 0  # JSON, but without a usable phase, time or duration

    def extend(self, other: "EventTable") -> None:
        recoded = {
            "track": self.tracks.of(other.tracks),
            "name": self.names.of(other.names),
            "task_type": self.task_types.of(other.task_types),
            "series": self.series.of(other.series),
        }
        self.links.extend(other.links, recoded, span=self.spans.length)
        self.spans.extend(other.spans, recoded)
        self.flows.extend(other.flows, recoded)
        self.samples.extend(other.samples, recoded)
        self.labels |= other.labels
        self.broken += other.broken
        self.malformed += other.malformed

    def mark(self) -> tuple[int, int, int]:
        return self.spans.length, self.flows.length, self.samples.length

    def shift_since(self, mark: tuple[int, int, int], base_ns: int) -> None:
        """Add a file's base time, which may stand at its end."""
        self.spans["start"][mark[0] :] += base_ns
        self.spans["end"][mark[0] :] += base_ns
        self.flows["time"][mark[1] :] += base_ns
        self.samples["time"][mark[2] :] += base_ns
