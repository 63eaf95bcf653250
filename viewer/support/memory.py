"""How much memory this program may still take, and returning what it has freed."""

import ctypes
import os
import sys

MEMORY_VARIABLE = "ASCEND_VIEWER_MEMORY_MB"
_LEAST_ADDRESS_SPACE = 350 * 10**6
_M_ARENA_MAX = -8  # glibc's malloc.h


def available_bytes() -> int:
    """What the machine has free, swap included, within the limit of a container or a Windows job."""
    if (chosen := os.environ.get(MEMORY_VARIABLE, "")).isdecimal():
        return int(chosen) * 10**6
    # Late, because a small capture never asks.
    import proclimits
    import psutil

    free = int(psutil.virtual_memory().available + psutil.swap_memory().free)
    if (budget := proclimits.get_memory_budget()) is None:
        return free
    # A container is also charged for the files that it has just read, which give way to any process.
    sizes = (process.info["memory_info"] for process in psutil.process_iter(["memory_info"]))
    return min(free, max(budget.available, budget.limit - sum(int(size.rss) for size in sizes if size)))


def fit_address_limit() -> None:
    """Under `ulimit -v`, what the allocators reserve in advance would leave too little for the work."""
    if sys.platform == "win32":
        return
    import resource

    if (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) == resource.RLIM_INFINITY:
        return
    if limit < _LEAST_ADDRESS_SPACE:
        raise MemoryError  # Arrow would crash or wait for ever, when it cannot start its threads
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if sys.platform == "linux" and (set_option := getattr(ctypes.CDLL(None), "mallopt", None)):
        set_option(_M_ARENA_MAX, 1)  # or each thread reserves 64 MB


def give_back_memory() -> None:
    """Allocators keep what was freed, each thread's apart, so the next stage would come on top of it."""
    if pyarrow := sys.modules.get("pyarrow"):
        pyarrow.default_memory_pool().release_unused()
    # glibc keeps what worker threads have freed, unless it is asked to hand it back.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
