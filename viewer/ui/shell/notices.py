"""What the readers and the analysis want the user to know about a capture."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QPlainTextEdit

from viewer.support.i18n import _, ngettext
from viewer.ui.widgets.controls import Button, IconButton
from viewer.ui.widgets.icons import Glyph
from viewer.ui.widgets.layout import column, row
from viewer.ui.widgets.text import ElidedLabel
from viewer.ui.widgets.theme import MARGIN

_TRIM = 110  # the width of the margins and the two icons


class NoticeStrip(QFrame):
    """One line that unfolds into all of them. Once dismissed, it returns only for a new notice."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("tone", "warning")
        self.notices: list[str] = []
        self.button = IconButton("warning", _("Show the notices about this capture"), self._toggle)
        self.button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.button.setProperty("tone", "warning")
        self.first = ElidedLabel()
        self.first.elide_mode = Qt.TextElideMode.ElideRight
        self.all = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.all.setProperty("role", "bare")
        self.more = Button("", self._toggle_unfolded, "link")
        self.close_button = IconButton("close", _("Dismiss"), self.dismiss)
        self._dismissed: set[str] = set()
        line = row(Glyph("warning", "warning"), (self.first, 1), self.more, self.close_button)
        layout = column(line, self.all, spacing=0)
        layout.setContentsMargins(MARGIN, 1, MARGIN - 4, 1)
        self.setLayout(layout)
        self.all.hide()

    def set_notices(self, notices: list[str]) -> None:
        self.notices = notices
        self.all.setPlainText("\n".join(f"• {notice}" for notice in notices))
        self.all.setFixedHeight(self.fontMetrics().lineSpacing() * min(len(notices) + 2, 9))
        self.button.setText(str(len(notices)))
        self.button.setVisible(bool(notices))
        self.setVisible(not self._dismissed.issuperset(notices))
        self._describe()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._describe()

    def _describe(self) -> None:
        count = len(self.notices)
        cut = any(self.fontMetrics().horizontalAdvance(each) > self.width() - _TRIM for each in self.notices)
        self.more.setVisible(count > 1 or cut or not self.all.isHidden())
        if self.all.isHidden():
            self.first.setText(self.notices[0] if count else "")
            self.more.setText(_("Show all {count}").format(count=count) if count > 1 else _("Show in full"))
        else:
            self.first.setText(ngettext("{count} notice", "{count} notices", count).format(count=count))
            self.more.setText(_("Show less"))

    def _toggle_unfolded(self) -> None:
        self.all.setVisible(self.all.isHidden())
        self._describe()

    def _toggle(self) -> None:
        if self.isHidden():
            self._dismissed.clear()
            self.show()
        else:
            self.dismiss()

    def dismiss(self) -> None:
        self._dismissed.update(self.notices)
        self.hide()
