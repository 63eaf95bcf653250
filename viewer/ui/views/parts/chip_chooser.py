"""Choosing the chip, or entering its peaks."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QDoubleSpinBox, QFormLayout, QWidget

from viewer.analysis.roofline.chip import Evidence, Hardware
from viewer.analysis.roofline.wording import chip_sentences
from viewer.model.chips import CHIPS, Chip, peaks_text
from viewer.support.i18n import _
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.text import set_tooltip

_ENTER = "enter"
_LARGEST_PEAK = 100_000


class ChipChooser(QComboBox):
    chosen = Signal(str)  # for `model.chips.chips_chosen`; empty to go by the capture

    def __init__(self) -> None:
        super().__init__()
        self.dialog: PeaksDialog | None = None
        self._shown, self._fastest = 0, CHIPS[0]
        self.setAccessibleName(_("Chip"))
        self.setMaxVisibleItems(len(CHIPS) + 4)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.activated.connect(self._choose)

    def show_hardware(self, hardware: Hardware, choice: str) -> None:
        """The chips that fit the capture come first."""
        fitting = [] if hardware.evidence is Evidence.CHOSEN else [chip.name for chip in hardware.chips]
        self.clear()
        self.addItem(_automatic(hardware), "")
        for chip in sorted(CHIPS, key=lambda each: each.name not in fitting):
            self.addItem(f"{chip.name} ({chip.family})", chip.name)
        if choice and self.findData(choice) < 0:
            self.addItem(choice, choice)
        self.addItem(_("Enter peaks…"), _ENTER)
        if fitting:
            self.insertSeparator(1 + len(fitting))
        self._shown, self._fastest = (
            self.findData(choice),
            hardware.fastest or next(iter(hardware.chips), CHIPS[0]),
        )
        self.setCurrentIndex(self._shown)
        set_tooltip(self, chip_sentences(hardware))

    def _choose(self, index: int) -> None:
        if self.itemData(index) != _ENTER:
            self.chosen.emit(self.itemData(index))
            return
        self.setCurrentIndex(self._shown)
        self.dialog = PeaksDialog(self._fastest, self)
        self.dialog.entered.connect(self.chosen)
        self.dialog.open()


class PeaksDialog(QDialog):
    entered = Signal(str)

    def __init__(self, start: Chip, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(_("Peaks of one device"))
        self.tflops, self.gb_per_s = (
            _peak_box(start.tflops, "TFLOP/s"),
            _peak_box(start.gb_per_s or 1600, "GB/s"),
        )
        buttons = QDialogButtonBox()
        buttons.addButton(
            Button(_("Use these peaks"), role="primary"), QDialogButtonBox.ButtonRole.AcceptRole
        )
        buttons.addButton(Button(_("Cancel")), QDialogButtonBox.ButtonRole.RejectRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow(_("Matrix arithmetic in FP16 or BF16"), self.tflops)
        form.addRow(_("Memory bandwidth"), self.gb_per_s)
        form.addRow(buttons)

    def accept(self) -> None:
        self.entered.emit(peaks_text(self.tflops.value(), self.gb_per_s.value()))
        super().accept()


def _peak_box(value: float, unit: str) -> QDoubleSpinBox:
    box = QDoubleSpinBox()
    box.setDecimals(0)
    box.setRange(1, _LARGEST_PEAK)
    box.setValue(value)
    box.setSuffix(f" {unit}")
    return box


def _automatic(hardware: Hardware) -> str:
    if hardware.evidence is Evidence.CHOSEN:
        return _("Go by the capture")
    if not hardware.chips or hardware.ambiguous:
        return _("Unclear: choose one")
    chip = hardware.chips[0]
    if len(hardware.chips) == 1 or not chip.gb_per_s:
        return chip.name
    return f"{chip.tflops:,.0f} TFLOP/s · {chip.gb_per_s:,.0f} GB/s"
