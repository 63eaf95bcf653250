"""Two captures' timelines, one above the other, that pan and zoom together."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QVBoxLayout, QWidget

from viewer.analysis.profile import Profile
from viewer.model.arrays import Span
from viewer.support.i18n import _
from viewer.ui.views.timeline.commands import Command
from viewer.ui.views.timeline.items import Source
from viewer.ui.views.timeline.key_sheet import KeySheet
from viewer.ui.views.timeline.pane import TimelinePane
from viewer.ui.views.timeline.viewport import padded

_MARGIN = 0.04


class AlignedTimelines(QWidget):
    """The anchors' starts line up and are zero on both rulers."""

    def __init__(
        self,
        before: Profile,
        after: Profile,
        before_anchor: Span,
        after_anchor: Span,
        parent: QWidget | None = None,
    ) -> None:
        super().__init__(parent)
        self.before, self.after = TimelinePane(), TimelinePane()
        self._shift = after_anchor.start - before_anchor.start
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(splitter)
        # Both may go wherever either has something, or one would stop while the other moves on.
        first = before.rank.slices.extent or before_anchor
        second = _shifted(after.rank.slices.extent or after_anchor, -self._shift)
        limits = Span(min(first.start, second.start), max(first.end, second.end))
        shown = Span(
            before_anchor.start, before_anchor.start + max(before_anchor.length, after_anchor.length)
        )
        sides = ((self.before, before, _("Before"), 0), (self.after, after, _("After"), self._shift))
        for pane, profile, caption, shift in sides:
            source = Source(profile)
            pane.load([source], source, caption, _shifted(limits, shift))
            pane.scene.origin = before_anchor.start + shift
            pane.scene.viewport.show(_shifted(padded(shown, _MARGIN), shift))
            pane.canvas.commanded.connect(self._run)
            splitter.addWidget(pane)
        self.before.scene.changed.connect(self._follow_before)
        self.after.scene.changed.connect(self._follow_after)
        self.setFocusProxy(self.before)

    @property
    def ready(self) -> bool:
        return self.before.ready and self.after.ready

    def shut_down(self) -> None:
        self.before.clear("")
        self.after.clear("")

    def _follow_before(self) -> None:
        self._follow(self.before, self.after, self._shift)

    def _follow_after(self) -> None:
        self._follow(self.after, self.before, -self._shift)

    def _follow(self, leader: TimelinePane, follower: TimelinePane, shift: int) -> None:
        if not (leader.scene.layout.tracks and follower.scene.layout.tracks):
            return
        follower.scene.viewport.show(_shifted(leader.scene.viewport.span, shift))
        if follower.scene.header_width != leader.scene.header_width:
            follower.scene.set_header_width(leader.scene.header_width)

    def _run(self, command: Command) -> None:
        if command is Command.SHOW_KEYS:
            KeySheet(self, moves_only=True).show()


def _shifted(span: Span, ns: int) -> Span:
    return Span(span.start + ns, span.end + ns)
