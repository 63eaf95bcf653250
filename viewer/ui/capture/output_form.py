"""What a capture is called, and where it goes."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from viewer.store.library import new_capture_folder
from viewer.support.i18n import _
from viewer.ui.capture.fields import Form, Line, PathLine
from viewer.ui.widgets.text import set_tooltip


class OutputForm(Form):
    def __init__(self, ranks: QWidget | None = None) -> None:
        super().__init__()
        self.label = Line(_("Such as: eager, before the change"))
        self.folder = PathLine("folder", str(new_capture_folder().parent))
        self.all_files = QCheckBox(_("Also pull the tables that only other tools read"))
        self.tables_only = QCheckBox(_("Pull only the small tables for now, and leave the traces for later"))
        set_tooltip(self.tables_only, _("The tables give a provisional verdict, which names a late rank."))
        self.tables_only.toggled.connect(self.all_files.setDisabled)
        set_tooltip(self.folder, _("Each capture gets a folder of its own in here."))
        self.add(_("Label"), self.label)
        self.add(_("Save in"), self.folder)
        if ranks:
            self.add(_("Ranks"), ranks)
        self.add("", self.tables_only)
        self.add("", self.all_files)

    def new_destination(self) -> Path:
        return new_capture_folder(self.label.value, next(iter(self.folder.paths), None)).absolute()
