"""The dialog that sets up a comparison."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

from PySide6.QtWidgets import QDialog, QStackedWidget, QWidget

from viewer.api import Capture
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.ui.compare.candidates import offer_for
from viewer.ui.compare.lineup_page import LineupPage
from viewer.ui.compare.page import ComparisonPage
from viewer.ui.compare.request import Candidate
from viewer.ui.compare.runs_picker import RunsPicker
from viewer.ui.compare.side_picker import SidePicker
from viewer.ui.widgets.cards import Banner
from viewer.ui.widgets.controls import Button, Segments
from viewer.ui.widgets.layout import STRETCH, column, holding, row
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import GAP, MARGIN


class CompareDialog(QDialog):
    def __init__(
        self, open_captures: list[Capture], parent: QWidget | None, open_sweeps: Sequence[Candidate] = ()
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Compare captures"))
        offer = offer_for(open_captures)
        self.before = SidePicker(_("Before"), offer.candidates)
        self.after = SidePicker(_("After"), offer.candidates)
        self.runs = RunsPicker([*open_sweeps, *offer.candidates])
        self.mode = Segments([_("Before and after"), _("Several side by side")])
        self.pickers = QStackedWidget()
        self.pickers.addWidget(holding(row((self.before, 1), (self.after, 1), spacing=GAP)))
        self.pickers.addWidget(self.runs)
        self.swap_button = Button(_("Swap sides"), self.swap)
        self.problem = Banner("", "danger")
        self.compare_button = Button(_("Compare"), self.accept, "primary")
        buttons = row(self.swap_button, STRETCH, Button(_("Cancel"), self.reject), self.compare_button)
        about = _("See what a change did. Captures of different lengths are compared per step or per token.")
        self.setLayout(
            column(
                row(Label(_("Compare captures"), "title"), STRETCH, self.mode),
                Label(about, "muted", wrap=True),
                (self.pickers, 1),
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
            picker.sweep_chosen.connect(self._add_sweep)
        opened = [each for each in offer.candidates if isinstance(each.origin, Capture)]
        self.runs.offer([*open_sweeps] or opened)
        self.mode.setCurrentIndex(
            int(len(open_sweeps) > 1 or len(opened) > 2 or bool(open_sweeps and not opened))
        )
        self.mode.currentChanged.connect(self._update)
        self.runs.changed.connect(self._update)
        self.runs.failed.connect(self._show_problem)
        self._update()

    def page(self) -> QWidget | None:
        if self.mode.currentIndex():
            return LineupPage(self.runs.chosen)
        before, after = self.before.request, self.after.request
        return ComparisonPage(before, after) if before and after else None

    def swap(self) -> None:
        before, after = self.before.request, self.after.request
        self.before.set_request(after)
        self.after.set_request(before)

    def _update(self) -> None:
        self.problem.set_text("")
        several = bool(self.mode.currentIndex())
        self.pickers.setCurrentIndex(several)
        self.swap_button.setVisible(not several)
        if several:
            ready = len(self.runs.chosen) > 1 and not self.runs.job.busy
        else:
            ready = all(side.request and not side.job.busy for side in (self.before, self.after))
        self.compare_button.setEnabled(ready)

    def _add_sweep(self, path: Path) -> None:
        self.mode.setCurrentIndex(1)
        self.runs.add_path(path)

    def _show_problem(self, error: ViewerError) -> None:
        self.problem.set_text(str(error))


def start_comparison(
    open_captures: list[Capture], open_sweeps: list[tuple[str, Path]], parent: QWidget | None
) -> QWidget | None:
    """Each sweep is its title and its folder."""
    dialog = CompareDialog(open_captures, parent, [Candidate.of_sweep(*each) for each in open_sweeps])
    page = dialog.page() if dialog.exec() == QDialog.DialogCode.Accepted else None
    dialog.deleteLater()
    return page
