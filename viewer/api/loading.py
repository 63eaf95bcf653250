"""One rank's profile: from the cache, or read, analysed and cached."""

import math
import threading
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from viewer.analysis.pipeline import analyse
from viewer.analysis.profile import Profile
from viewer.readers.formats import read_rank
from viewer.readers.source import RankSource
from viewer.readers.trace.blocks import TraceFile
from viewer.store import cache
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.memory import MEMORY_VARIABLE, available_bytes, give_back_memory
from viewer.support.progress import Progress
from viewer.support.units import format_size
from viewer.support.workers import WORKER_BYTES, Worker, WorkerLost, WorkerPool, core_count, workers_for

OWN_PROCESS_BYTES = 32_000_000
_MEMORY_PER_BYTE = 0.5
_BYTES_IN_PARALLEL = 2_000_000_000
_MOST_RANKS_IN_PARALLEL = 8
_WORKERS_A_RANK = 2  # a large rank's own process, and as much again for the small ones that parse for it
_RANKS_WORTH_A_WORKER = 6
_READING_SHARE = 0.8
_ANALYSING_SHARE = 0.17


def load_profile(source: RankSource, progress: Progress, pool: WorkerPool | None = None) -> Profile:
    """A small rank is read by one of the pool's workers, if there is a pool."""
    progress.report(_("Opening {rank}").format(rank=source.label), 0)
    if profile := cache.load(_key(source), Profile):
        return profile
    size = text_size(source)
    _check_that_it_fits(source, size)
    try:
        if not _needs_own_process(size):
            return _build_and_map(source, progress, pool)
        with Worker() as worker:
            return _build_and_map(source, progress, worker)
    except (MemoryError, WorkerLost) as error:
        raise ViewerError(
            source.path,
            _("Reading stopped unexpectedly, most likely because the machine ran out of memory."),
            _("Close other programs, or profile a shorter time. A trace needs half its size in memory."),
        ) from error


def plan_reading(sources: Sequence[RankSource]) -> tuple[int, bool]:
    """How many ranks to read at once, and whether the small ones are enough to keep workers busy."""
    largest = max(map(text_size, sources))
    workers = workers_for(len(sources), _RANKS_WORTH_A_WORKER)
    if largest < OWN_PROCESS_BYTES:
        return workers or min(core_count(), _MOST_RANKS_IN_PARALLEL), workers > 0
    fitting = available_bytes() // (int(largest * _MEMORY_PER_BYTE) + _WORKERS_A_RANK * WORKER_BYTES)
    at_once = min(core_count(), _MOST_RANKS_IN_PARALLEL, _BYTES_IN_PARALLEL // largest, fitting)
    return max(1, at_once), workers > 0 and at_once > 1


def text_size(source: RankSource) -> int:
    """About how much there is to read, once it is decompressed."""
    size = 0
    for path in source.files:
        with suppress(OSError):
            size += TraceFile(path, 0).likely_text_size
    return size


def _check_that_it_fits(source: RankSource, size: int) -> None:
    """The system would kill a process that outgrows the memory, without a word and after minutes."""
    needed = size * _MEMORY_PER_BYTE
    if size < OWN_PROCESS_BYTES or needed <= (available := available_bytes()):
        return
    cause = _("Reading it needs about {needed} of memory, and only {available} is available.")
    remedy = _(
        "Close other programs, raise the container's memory limit, open it on a larger machine, or profile "
        "a shorter time. Its kernel_details.csv also opens alone, from a folder of its own. To try all the "
        "same, set {variable}={megabytes}."
    )
    raise ViewerError(
        source.path,
        cause.format(needed=format_size(needed), available=format_size(available)),
        remedy.format(variable=MEMORY_VARIABLE, megabytes=math.ceil(needed / 10**6)),
    )


def _needs_own_process(size: int) -> bool:
    """Work in another thread competes with the window, or with other ranks, for the interpreter's lock.

    A process also lets Cancel act at once. A script's main thread has neither need, and is spared the start.
    """
    return threading.current_thread() is not threading.main_thread() and size >= OWN_PROCESS_BYTES


def _build_and_map(source: RankSource, progress: Progress, worker: Worker | WorkerPool | None) -> Profile:
    built = (
        worker.call(_build_into_cache, source, progress) if worker else _build_into_cache(source, progress)
    )
    if isinstance(built, Profile):
        return built
    give_back_memory()
    if profile := cache.load(built, Profile, verify=False):
        return profile
    # Another process has cleared the cache meanwhile.
    return worker.call(_build, source, progress) if worker else _build(source, progress)


def _build_into_cache(source: RankSource, progress: Progress) -> str | Profile:
    """The key of the new entry, or the profile itself if it cannot be cached."""
    key = _key(source)
    profile = _build(source, progress)
    progress.report(_("Saving to the cache"), _READING_SHARE + _ANALYSING_SHARE)
    unchanged = key == _key(source)  # an analysis may still be writing the files
    return key if unchanged and cache.store(key, profile) else profile


def _build(source: RankSource, progress: Progress) -> Profile:
    rank = read_rank(source, progress.part(0, _READING_SHARE))
    return analyse(rank, progress.part(_READING_SHARE, _READING_SHARE + _ANALYSING_SHARE))


def _key(source: RankSource) -> str:
    return cache.cache_key(source.files, repr((source, np.__version__)))
