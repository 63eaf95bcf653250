"""The user's launch line with the advice applied, or an offer to take it."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from viewer.present.launch_line import NewLine
from viewer.releases.shell import Change
from viewer.support.i18n import _
from viewer.support.prose import join_sentences
from viewer.ui.widgets.cards import Banner, Card
from viewer.ui.widgets.controls import Button, CopyButton
from viewer.ui.widgets.layout import row
from viewer.ui.widgets.text import Label, MarkedLabel


class LaunchLineCard(Card):
    def __init__(self, line: NewLine) -> None:
        super().__init__(_("New launch line"), tooltip=_("Your own line with all the advice applied."))
        self.copy_button = CopyButton(line.text, role="")
        self.header.addWidget(self.copy_button)
        self.line = MarkedLabel([(piece.text, piece.change is Change.ADDED) for piece in line.pieces], "code")
        inset, content = QFrame(), row((self.line, 1))
        content.setContentsMargins(10, 8, 10, 8)
        inset.setProperty("role", "inset")
        inset.setLayout(content)
        self.body.addWidget(inset)
        if line.dropped:
            name, dropped = Label(_("Instead of"), "muted"), Label(" ".join(line.dropped), "code", wrap=True)
            font = dropped.font()
            font.setStrikeOut(True)
            dropped.setFont(font)
            before = row(name, (dropped, 1))
            before.setAlignment(name, Qt.AlignmentFlag.AlignTop)
            self.body.addLayout(before)
        if line.gain:
            self.body.addWidget(Label(line.gain, wrap=True, selectable=True))
        for note in line.notes:
            self.body.addWidget(Label(note, "muted", wrap=True, selectable=True))


def launch_line_widget(line: NewLine, ask: Callable[[], object]) -> QWidget | None:
    if line.is_wanted:
        text = _("The launch line was not recorded. Paste it to get it back with this advice applied.")
        return Banner(
            join_sentences([text, *line.notes]), "accent", Button(_("Paste the launch line…"), ask, "link")
        )
    if line.text:
        return LaunchLineCard(line)
    return Banner(join_sentences(line.notes), "neutral") if line.notes else None
