"""The dialog that sets up a comparison."""

from itertools import zip_longest

from PySide6.QtWidgets import QDialog, QWidget

from viewer.api import Capture
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.ui.compare.candidates import offer_for
from viewer.ui.compare.page import ComparisonPage
from viewer.ui.compare.side_picker import SidePicker
from viewer.ui.widgets.cards import Banner
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.layout import STRETCH, column, row
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import GAP, MARGIN


class CompareDialog(QDialog):
    def __init__(self, open_captures: list[Capture], parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Compare captures"))
        offer = offer_for(open_captures)
        self.before = SidePicker(_("Before"), offer.candidates)
        self.after = SidePicker(_("After"), offer.candidates)
        self.problem = Banner("", "danger")
        self.compare_button = Button(_("Compare"), self.accept, "primary")
        buttons = row(
            Button(_("Swap sides"), self.swap), STRETCH, Button(_("Cancel"), self.reject), self.compare_button
        )
        about = _("See what a change did. Captures of different lengths are compared per step or per token.")
        self.setLayout(
            column(
                Label(_("Compare captures"), "title"),
                Label(about, "muted", wrap=True),
                (row((self.before, 1), (self.after, 1), spacing=GAP), 1),
                self.problem,
                buttons,
                spacing=GAP,
                margin=MARGIN + 4,
            )
        )
        self.setMinimumWidth(760)
        self.compare_button.setDefault(True)
        for picker, guess in zip_longest((self.before, self.after), offer.pair):
            picker.choice.setCurrentIndex(offer.candidates.index(guess) if guess else -1)
            picker.changed.connect(self._update)
            picker.failed.connect(self._show_problem)
        self._update()

    def swap(self) -> None:
        before, after = self.before.request, self.after.request
        self.before.set_request(after)
        self.after.set_request(before)

    def _update(self) -> None:
        self.problem.set_text("")
        self.compare_button.setEnabled(
            all(side.request and not side.job.busy for side in (self.before, self.after))
        )

    def _show_problem(self, error: ViewerError) -> None:
        self.problem.set_text(str(error))


def start_comparison(open_captures: list[Capture], parent: QWidget | None) -> ComparisonPage | None:
    dialog = CompareDialog(open_captures, parent)
    accepted = dialog.exec() == QDialog.DialogCode.Accepted
    before, after = dialog.before.request, dialog.after.request
    dialog.deleteLater()
    return ComparisonPage(before, after) if accepted and before and after else None
