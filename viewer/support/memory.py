"""How much memory this program may still take."""

import os

MEMORY_VARIABLE = "ASCEND_VIEWER_MEMORY_MB"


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
