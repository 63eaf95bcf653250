"""Choosing which ranks share the timeline."""

from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu

from viewer.analysis.profile import Profile
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.ui.runtime.jobs import Job
from viewer.ui.views.document import Document
from viewer.ui.views.timeline.items import Source
from viewer.ui.views.timeline.menus import add_action, menu_text


class RankChoice(QObject):
    """The document's rank always shows. Others are read when they are first chosen."""

    changed = Signal()
    reported = Signal(str)  # progress or a failure; empty once all is well

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self._wanted: set[int] = set()
        self._others: dict[int, Profile] = {}
        self._job = Job(self)

    @property
    def shown(self) -> dict[int, Profile]:
        """By index, in rank order."""
        document, profiles = self._document, dict(self._others)
        if document.profile is not None:
            profiles[document.rank_index] = document.profile
        return dict(sorted(profiles.items()))

    def sources(self) -> dict[int, Source]:
        shown, ranks = self.shown, self._document.capture.sources
        return {n: Source(profile, ranks[n].label if len(shown) > 1 else "") for n, profile in shown.items()}

    def choose(self, indexes: set[int]) -> None:
        capture, current = self._document.capture, self._document.rank_index
        # The present rank stays among several, so that it remains when the document turns to another.
        self._wanted = wanted = indexes | {current} if indexes - {current} else set()

        def read(progress: Progress) -> tuple[dict[int, Profile], list[ViewerError]]:
            profiles, errors = {}, []
            for index in sorted(wanted):
                try:
                    profiles[index] = capture.load(index, progress)
                except ViewerError as error:
                    errors.append(error)
            return profiles, errors

        self.reported.emit(_("Reading the chosen ranks…") if wanted - self.shown.keys() else "")
        self._job.start(read, self._show)

    def fill_menu(self, menu: QMenu) -> None:
        ranks, current = self._document.capture.sources, self._document.rank_index
        add_action(menu, _("All ranks"), partial(self.choose, set(range(len(ranks)))))
        add_action(menu, _("Only the selected rank"), partial(self.choose, set()))
        menu.addSeparator()
        for index, rank in enumerate(ranks):
            toggle = partial(self.choose, self._wanted ^ {index})
            action = add_action(
                menu, menu_text(rank.label), toggle, index in self._wanted or index == current
            )
            action.setEnabled(index != current)

    def _show(self, result: tuple[dict[int, Profile], list[ViewerError]]) -> None:
        self._others, errors = result
        self._wanted = set(self._others)
        self.reported.emit(str(errors[0]) if errors else "")
        self.changed.emit()
