"""One rank's profile: from the cache, or read, analysed and cached."""

import threading
from contextlib import suppress

from viewer.analysis.pipeline import analyse
from viewer.analysis.profile import Profile
from viewer.readers.formats import read_rank
from viewer.readers.source import RankSource
from viewer.readers.trace.blocks import TraceFile
from viewer.store import cache
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.workers import Worker, WorkerLost

OWN_PROCESS_BYTES = 32_000_000
_READING_SHARE = 0.8
_ANALYSING_SHARE = 0.17


def load_profile(source: RankSource, progress: Progress) -> Profile:
    progress.report(_("Opening {rank}").format(rank=source.label), 0)
    if profile := cache.load(_key(source), Profile):
        return profile
    try:
        if not _needs_own_process(source):
            return _build_and_map(source, progress, None)
        with Worker() as worker:
            return _build_and_map(source, progress, worker)
    except (MemoryError, WorkerLost) as error:
        raise ViewerError(
            source.path,
            _("Reading stopped unexpectedly, most likely because the machine ran out of memory."),
            _("Close other programs, or profile a shorter time. A trace needs half its size in memory."),
        ) from error


def text_size(source: RankSource) -> int:
    """About how much there is to read, once it is decompressed."""
    size = 0
    for path in source.files:
        with suppress(OSError):
            size += TraceFile(path, 0).likely_text_size
    return size


def _needs_own_process(source: RankSource) -> bool:
    """Work in another thread competes with the window, or with other ranks, for the interpreter's lock.

    A process also lets Cancel act at once. A script's main thread has neither need, and is spared the start.
    """
    return (
        threading.current_thread() is not threading.main_thread() and text_size(source) >= OWN_PROCESS_BYTES
    )


def _build_and_map(source: RankSource, progress: Progress, worker: Worker | None) -> Profile:
    built = (
        worker.call(_build_into_cache, source, progress) if worker else _build_into_cache(source, progress)
    )
    if isinstance(built, Profile):
        return built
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
    return cache.cache_key(source.files, repr(source))
