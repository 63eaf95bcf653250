"""The time of day, finely enough to time tokens."""

import sys
import time

_COUNTER_START_NS = time.time_ns() - time.perf_counter_ns()


def now_ns() -> int:
    # Before Python 3.13, the time of day on Windows moves in steps of 15.6 ms.
    return _COUNTER_START_NS + time.perf_counter_ns() if sys.platform == "win32" else time.time_ns()
