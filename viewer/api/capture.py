"""A capture whose ranks are read when they are asked for."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from viewer.analysis.pipeline import attach_record
from viewer.analysis.profile import Profile
from viewer.api.frames import table_frame
from viewer.api.loading import load_profile, plan_reading
from viewer.api.unfetched import with_what_it_lacks
from viewer.model.arrays import Span
from viewer.model.chips import chips_chosen
from viewer.model.markers import RankPaths
from viewer.model.record import CaptureRecord
from viewer.present.tables import entry_of, fill
from viewer.readers import discovery
from viewer.readers.formats import read_args
from viewer.readers.source import Run
from viewer.releases.pasting import GivenLaunch
from viewer.store.chips import read_chip, write_chip
from viewer.store.records import find_record
from viewer.support.errors import ViewerError
from viewer.support.files import allow_open_files
from viewer.support.i18n import N_, _
from viewer.support.notice import Notice
from viewer.support.progress import Progress
from viewer.support.text import readable
from viewer.support.workers import WorkerPool

if TYPE_CHECKING:
    import pandas as pd

_POLL_SECONDS = 0.05
_RANK_LEFT_OUT = N_("{rank} is left out. {subject}: {cause} {remedy}")
_RECORD_LEFT_OUT = N_("The serving record is left out. {subject}: {cause} {remedy}")
_CHIP_LEFT_OUT = N_("The chip that was chosen earlier is left out. {subject}: {cause} {remedy}")


def find_runs(path: str | PathLike[str], progress: Progress | None = None) -> list[Run]:
    """The runs in a folder, file or archive. A run is the ranks that were profiled together."""
    return discovery.find_runs(Path(path).expanduser().absolute(), progress or Progress())


def open_capture(
    path_or_run: str | PathLike[str] | Run,
    progress: Progress | None = None,
    *,
    run: Run | int | str | None = None,
    chip: str | None = None,
    launch_line: str = "",
    release: str = "",
) -> "Capture":
    """Find a capture's ranks without reading them. `run` is a label, a number, or one of `find_runs`.

    `launch_line` and `release`, which is vllm-ascend's, tell how the server was started where no record does.
    """
    given = GivenLaunch(launch_line, release)
    given.check()
    capture = Capture(_chosen_run(path_or_run, progress, run), given)
    if chip is not None:
        capture.choose_chip(chip)
    return capture


def _chosen_run(
    path_or_run: str | PathLike[str] | Run, progress: Progress | None, run: Run | int | str | None
) -> Run:
    if isinstance(run, Run):
        return run
    if isinstance(path_or_run, Run):
        return path_or_run
    runs = find_runs(path_or_run, progress)
    if run is None and len(runs) == 1:
        return runs[0]
    choices = {str(number): found for number, found in enumerate(runs, 1)} | {
        r.label: r for r in reversed(runs)
    }
    if chosen := choices.get(readable(run)):
        return chosen
    listed = "".join(f"\n  {number}. {found.label}" for number, found in enumerate(runs, 1))
    if run is None:
        cause = _("It holds several runs:{runs}").format(runs=listed)
    else:
        cause = _("It holds no run {run}. Its runs are:{runs}").format(run=run, runs=listed)
    raise ViewerError(path_or_run, cause, _("Open one run's folder, or choose a run with --run."))


class Capture:
    """An `index` counts through `sources`, which are in rank order. All methods are safe across threads."""

    def __init__(self, run: Run, given: GivenLaunch | None = None) -> None:
        self.path = run.path
        self.sources = run.ranks
        self.record: CaptureRecord | None = None
        self._paths = tuple(RankPaths(source.path, source.files[0]) for source in run.ranks)
        self._notices = list(run.notices)
        self._loaded: dict[int, Profile] = {}
        self._failed: dict[int, ViewerError] = {}
        self._locks = [threading.Lock() for _source in run.ranks]
        self._closed = False
        try:
            self.record = find_record(run.ranks[0].path)
        except ViewerError as error:
            self._notices.append(_notice(_RECORD_LEFT_OUT, error))
        if self.record and self.record.unfetched:
            self.record, notices = with_what_it_lacks(self.record, self.sources)
            self._notices[:0] = notices
        if given:
            record = self.record or CaptureRecord()
            self.record = replace(record, server=given.onto(record.server))
        self.chip = ""  # the user's choice; without one it is inferred
        try:
            self.choose_chip(read_chip(self.path))
        except ViewerError as error:
            self._notices.append(_notice(_CHIP_LEFT_OUT, error))
        self.label = readable((self.record and self.record.label) or run.label)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Capture {self.label!r}: {', '.join(source.label for source in self.sources)}>"

    @property
    def notices(self) -> tuple[Notice, ...]:
        """About the capture as a whole, and each rank that failed. A profile has its own as well."""
        failures = sorted(self._failed.copy().items())
        return (
            *self._notices,
            *(_notice(_RANK_LEFT_OUT, e, rank=self.sources[i].label) for i, e in failures),
        )

    def load(self, index: int = 0, progress: Progress | None = None) -> Profile:
        """One rank, read and analysed only once."""
        return self._load(range(len(self.sources))[index], progress or Progress(), None)

    def _load(self, index: int, progress: Progress, pool: WorkerPool | None) -> Profile:
        with _holding(self._locks[index], progress):
            if profile := self._loaded.get(index):
                return profile
            try:
                profile = load_profile(self.sources[index], progress, pool)
                profile = attach_record(profile, self.record, progress)
                profile = replace(
                    profile, label=self.sources[index].label, capture_paths=self._paths, chip=self.chip
                )
            except ViewerError as error:
                self._failed[index] = ViewerError(error.subject, error.cause, error.remedy)
                raise
            self._failed.pop(index, None)
            if not self._closed:
                self._loaded[index] = profile
            return profile

    def load_all(self, progress: Progress | None = None) -> list[Profile]:
        """Every rank that can be read, several at a time. The others become notices, unless all fail."""
        progress = progress or Progress()
        if len(self.sources) == 1:
            return [self.load(0, progress)]
        shares = [0.0] * len(self.sources)
        parts = [Progress(partial(_note_share, shares, index)) for index in range(len(shares))]
        at_once, in_workers = plan_reading(self.sources)
        allow_open_files(len(self.sources))  # a rank's entry in the cache stays open while it is mapped
        with WorkerPool() as workers, ThreadPoolExecutor(at_once) as threads:
            pool = workers if in_workers else None
            futures = [threads.submit(self._load, index, part, pool) for index, part in enumerate(parts)]
            try:
                while waiting := wait(futures, _POLL_SECONDS).not_done:
                    text = _("Reading ranks: {done} of {count} done")
                    done = [
                        1 if future.done() else share for future, share in zip(futures, shares, strict=True)
                    ]
                    progress.report(
                        text.format(done=len(futures) - len(waiting), count=len(futures)),
                        sum(done) / len(done),
                    )
            finally:
                for part in parts:
                    part.cancel()
        sound = [future for future in futures if not isinstance(future.exception(), ViewerError)]
        return [future.result() for future in sound or futures]

    def choose_chip(self, chip: str) -> None:
        """A name such as "910B3", or peaks such as "tflops=280,gb_per_s=1600"; "" to infer it again."""
        if chip:
            chips_chosen(chip)
        self.chip = chip
        for index, profile in self._loaded.copy().items():
            self._loaded[index] = replace(profile, chip=chip)

    def remember_chip(self) -> None:
        """Keep the choice for whenever this capture is opened again."""
        write_chip(self.path, self.chip)

    def table(
        self, name: str, index: int = 0, span: Span | None = None, **options: str | None
    ) -> "pd.DataFrame":
        """A copy of one of TABLES, whole or within a time range. A table of all ranks ignores `index`."""
        profiles = self.load_all() if entry_of(name).per_capture else [self.load(index)]
        rows = fill(name, profiles, span and Span(int(span[0]), int(span[1])), **options).rows
        return table_frame(name, rows)

    def summary(self) -> dict[str, Any]:
        """What `ascend-viewer summary --json` prints."""
        from viewer.present.summary import summarise

        return summarise(self.load_all(), self.notices)

    def slice_args(self, profile: Profile, slice: int) -> dict[str, object]:
        """All that the capture records about a slice, read from its file."""
        for index, loaded in self._loaded.copy().items():
            if loaded.rank is profile.rank:
                return read_args(self.sources[index], profile.rank, slice)
        return {}

    def close(self) -> None:
        """Let go of the ranks. Their memory is freed once the caller holds none of them either."""
        self._closed = True
        self._loaded.clear()


@contextmanager
def _holding(lock: threading.Lock, progress: Progress) -> Iterator[None]:
    while not lock.acquire(timeout=_POLL_SECONDS):
        progress.check()
    try:
        yield
    finally:
        lock.release()


def _note_share(shares: list[float], index: int, text: str, share: float | None) -> None:
    shares[index] = max(shares[index], share or 0)


def _notice(template: str, error: ViewerError, **values: str) -> Notice:
    return Notice(template, subject=error.subject, cause=error.cause, remedy=error.remedy, **values)
