"""Progress reports and cancelling for long work."""

import threading
from collections.abc import Callable

from viewer.support.errors import Cancelled
from viewer.support.text import readable

ProgressCallback = Callable[[str, float | None], None]


class Progress:
    """Passed down into long work, which reports through it and stops when it is cancelled.

    The callback gets a text and the share done, from 0 to 1, or None when that is not known.
    It runs on the working thread; `cancel` may be called from any thread.
    """

    def __init__(self, callback: ProgressCallback | None = None) -> None:
        self._callback = callback
        self._cancelled = threading.Event()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def cancel(self) -> None:
        self._cancelled.set()

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def report(self, text: str, fraction: float | None = None) -> None:
        self.check()
        if self._callback:
            self._callback(readable(text), fraction)

    def sleep(self, seconds: float) -> None:
        self._cancelled.wait(seconds)
        self.check()

    def part(self, low: float, high: float) -> "Progress":
        """A progress whose 0 to 1 fills `low` to `high` of this one, and is cancelled with it."""

        def forward(text: str, fraction: float | None) -> None:
            self.report(text, None if fraction is None else low + (high - low) * fraction)

        part = Progress(forward)
        part._cancelled = self._cancelled
        return part
