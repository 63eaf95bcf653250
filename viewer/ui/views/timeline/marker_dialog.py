"""The dialog that names a marker and takes its note."""

from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QLineEdit, QPlainTextEdit, QWidget

from viewer.model.markers import Marker
from viewer.support.i18n import _
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.layout import STRETCH, column, row
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import MARGIN


class MarkerDialog(QDialog):
    edited = Signal(object)  # the new Marker

    def __init__(self, marker: Marker, parent: QWidget) -> None:
        super().__init__(parent)
        self._marker = marker
        self.setWindowTitle(_("Edit the marker"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.name = QLineEdit(marker.name)
        self.name.setAccessibleName(_("Name"))
        self.name.selectAll()
        self.note = QPlainTextEdit()
        self.note.setPlainText(marker.note)
        self.note.setAccessibleName(_("Note"))
        self.note.setPlaceholderText(_("What did you see here?"))
        self.note.setTabChangesFocus(True)
        save = Button(_("Save"), self.accept, "primary")
        buttons = row(STRETCH, Button(_("Cancel"), self.reject), save)
        self.setLayout(
            column(Label(_("Name")), self.name, Label(_("Note")), self.note, buttons, margin=MARGIN)
        )
        save.setDefault(True)
        self.resize(440, 280)

    def accept(self) -> None:
        name = self.name.text().strip() or self._marker.name
        self.edited.emit(replace(self._marker, name=name, note=self.note.toPlainText().strip()))
        super().accept()
