"""How far a transfer has come, how fast it goes, and how long it still needs."""

import math
import time
from collections import deque
from collections.abc import Callable

from viewer.support.i18n import _
from viewer.support.prose import join_sentences
from viewer.support.units import format_size

_RECENT_SECONDS = 20.0


class Pace:
    """Counts the files' own bytes. Tables and traces compress unalike, so each kind needs its own."""

    def __init__(self, total: int, clock: Callable[[], float] = time.monotonic) -> None:
        self.total = total
        self.done = 0
        self._clock = clock
        self._moved = deque([(clock(), 0)])  # moments, each with the bytes that had moved by then

    def skip(self, size: int) -> None:
        """Bytes that need not move, such as those of an earlier try, say nothing about the link."""
        self.done += size

    def advance(self, size: int) -> None:
        now = self._clock()
        self.done += size
        self._moved.append((now, self._moved[-1][1] + size))
        while now - self._moved[1][0] > _RECENT_SECONDS:
            self._moved.popleft()

    @property
    def share(self) -> float | None:
        return min(1, self.done / self.total) if self.total else None

    @property
    def rate(self) -> float | None:
        """Bytes a second, of late. None until something has moved."""
        (began, before), (ended, after) = self._moved[0], self._moved[-1]
        return (after - before) / (ended - began) if ended > began and after > before else None

    def outlook(self) -> str:
        if not self.rate or self.done >= self.total:
            return ""
        left = _roughly((self.total - self.done) / self.rate)
        return _("{rate}/s, about {time} left.").format(rate=format_size(self.rate), time=left)

    def described(self, template: str) -> str:
        amount = template.format(done=format_size(self.done), total=format_size(self.total))
        return join_sentences([amount, self.outlook()])


def _roughly(seconds: float) -> str:
    if seconds < 90:
        return _("{count} s").format(count=math.ceil(seconds))
    if seconds < 90 * 60:
        return _("{count} min").format(count=round(seconds / 60))
    return _("{count:.1f} h").format(count=seconds / 3600)
