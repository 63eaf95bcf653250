"""One open capture, and the state that its views share."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from viewer.model.arrays import NONE, Span
from viewer.support.errors import ViewerError
from viewer.support.progress import Progress
from viewer.ui.runtime.jobs import Job

if TYPE_CHECKING:
    from viewer.analysis.profile import Profile
    from viewer.api import Capture


class Document(QObject):
    """Times travel in signals as Python objects, because Qt's `int` has 32 bits."""

    profile_changed = Signal()
    range_changed = Signal()
    selection_changed = Signal()
    reveal_requested = Signal(object, int)  # a Span, and a slice or NONE
    view_requested = Signal(str)  # a key of `ui.views.registry.VIEWS`
    all_loaded = Signal()
    launch_line_requested = Signal()

    def __init__(
        self, capture: Capture, profile: Profile | None = None, index: int = 0, parent: QObject | None = None
    ) -> None:
        """`profile` is rank `index`, if that has been read already; otherwise it is read now."""
        super().__init__(parent)
        self.capture = capture
        self.profile = profile  # None while loading, and after a failure
        self.error: ViewerError | None = None  # why there is no profile
        self.rank_index = index
        self.range: Span | None = None
        self.selected = NONE
        self.selected_step = NONE  # the row that is selected on the timeline
        self.zoom: Span | None = None  # what the timeline shows, unless that is everything
        self.wanted_zoom: Span | None = None  # what it is to show once its lanes are there
        self.all_profiles: list[Profile] | None = None  # every readable rank, once `load_all` is done
        self.rank_job = Job(self)
        self.all_job = Job(self)
        self._loaded = {} if profile is None else {index: profile}
        self._pending_reveal: tuple[Span, int] | None = None
        self.set_rank(index)

    def set_rank(self, index: int) -> None:
        if index == self.rank_index and (self.profile is not None or self.rank_job.busy):
            return
        self.rank_job.cancel()
        self.rank_index, self.error, self._pending_reveal = index, None, None
        self.select(NONE)
        if index in self._loaded:
            self._show(self._loaded[index])
            return
        self.profile = None
        self.rank_job.start(partial(self.capture.load, index), self._show, self._fail)
        self.profile_changed.emit()

    def index_of(self, profile: Profile) -> int:
        """The index that `set_rank` takes for a loaded profile."""
        return next(index for index, loaded in self._loaded.items() if loaded.rank is profile.rank)

    def load_all(self) -> None:
        """Read every rank in the background; `all_loaded` follows, unless that has happened already."""
        if self.all_profiles is None and not self.all_job.busy:
            self.all_job.start(partial(_load_every_rank, self.capture), self._keep_all)

    def set_range(self, span: Span | None) -> None:
        if span is not None:
            span = Span(int(span[0]), int(span[1])) if span[1] > span[0] else None
        if span != self.range:
            self.range = span
            self.range_changed.emit()

    def set_chip(self, chip: str) -> None:
        """Rate every rank against this chip. The profiles are replaced, as findings depend on it."""
        if chip == self.capture.chip or self.profile is None:
            return
        self.capture.choose_chip(chip)
        self._loaded = {index: self.capture.load(index) for index in self._loaded}
        if self.all_profiles is not None:
            self.all_profiles = [self._loaded[index] for index in sorted(self._loaded)]
        self._show(self._loaded[self.rank_index])

    def select(self, slice: int) -> None:
        if slice != self.selected:
            self.selected = int(slice)
            self.selection_changed.emit()

    def reveal(self, span: Span, slice: int = NONE) -> None:
        """Turn to the timeline and show the span. While a rank is loading, this waits for it."""
        if self.profile is None:
            self._pending_reveal = (span, slice)
            return
        # First, so that a timeline that is built only now hears the rest.
        self.view_requested.emit("timeline")
        self.select(slice)
        self.reveal_requested.emit(Span(int(span[0]), int(span[1])), int(slice))

    def close(self) -> None:
        """Let go of all data. The document cannot be used afterwards."""
        self.rank_job.cancel()
        self.all_job.cancel()
        self.profile = self.all_profiles = None
        self._loaded.clear()
        self.capture.close()

    def _show(self, profile: Profile) -> None:
        self.profile = self._loaded[self.rank_index] = profile
        extent = profile.rank.slices.extent
        if self.range and not (extent and extent.start < self.range.end and self.range.start < extent.end):
            self.set_range(None)
        self.profile_changed.emit()
        pending, self._pending_reveal = self._pending_reveal, None
        if pending:
            self.reveal(*pending)

    def _fail(self, error: ViewerError) -> None:
        self.error = error
        self.profile_changed.emit()

    def _keep_all(self, profiles: dict[int, Profile]) -> None:
        self._loaded.update(profiles)
        self.all_profiles = list(profiles.values())
        self.all_loaded.emit()


def _load_every_rank(capture: Capture, progress: Progress) -> dict[int, Profile]:
    """By index. The capture keeps a notice for each rank that is left out."""
    capture.load_all(progress)
    profiles = {}
    for index in range(len(capture.sources)):
        with suppress(ViewerError):
            profiles[index] = capture.load(index, progress)
    return profiles
