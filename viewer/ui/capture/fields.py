"""The parts that the forms are made of."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QScrollArea,
    QWidget,
)

from viewer.store.secrets import keyring_available
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.ui.runtime.jobs import Job
from viewer.ui.widgets.cards import rule
from viewer.ui.widgets.controls import IconButton
from viewer.ui.widgets.layout import Item, column, holding, row, scrolling
from viewer.ui.widgets.text import Label, set_tooltip
from viewer.ui.widgets.theme import GAP, MARGIN, SPACING

ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)

_NAME_WIDTH = 128  # the same in every form, so that their fields line up
_NUMBER_WIDTH = 130
_SEPARATOR = "; "


class Form(QWidget):
    """Named fields, one a line."""

    def __init__(self) -> None:
        super().__init__()
        self._lines = QFormLayout(self)
        self._lines.setContentsMargins(0, 0, 0, 0)
        self._lines.setHorizontalSpacing(GAP)
        self._lines.setVerticalSpacing(SPACING)
        self._lines.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._holders: dict[QWidget, QWidget] = {}

    def add(self, name: str, field: QWidget, hint: str = "") -> None:
        """A hint stands beside a narrow field, and under a wide one."""
        holder = field
        if hint:
            note = Label(hint, "caption", wrap=True)
            narrow = isinstance(field, Number)
            holder = holding(row(field, (note, 1), spacing=GAP) if narrow else column(field, note, spacing=3))
        label = Label(name)
        label.setMinimumWidth(_NAME_WIDTH)
        if name:
            field.ensurePolished()
            label.setFixedHeight(field.sizeHint().height())  # level with the field, whatever is under it
            (field.focusProxy() or field).setAccessibleName(name)
        self._holders[field] = holder
        self._lines.addRow(label, holder)

    def show_field(self, field: QWidget, shown: bool) -> None:
        self._lines.setRowVisible(self._holders[field], shown)


class Line(QLineEdit):
    def __init__(self, placeholder: str = "", *, secret: bool = False) -> None:
        super().__init__(placeholderText=placeholder)
        if secret:
            self.setEchoMode(QLineEdit.EchoMode.Password)

    @property
    def value(self) -> str:
        return self.text().strip()


class NameLine(Line):
    """Asks for a name in place. Enter and Escape go no further, where they would press a dialog's buttons."""

    committed = Signal()
    abandoned = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self.committed.emit()
        elif event.key() == Qt.Key.Key_Escape:
            self.abandoned.emit()
        else:
            super().keyPressEvent(event)


class PathLine(QWidget):
    """A path on this machine, typed or browsed for."""

    def __init__(self, wanted: Literal["file", "files", "folder"], placeholder: str = "") -> None:
        super().__init__()
        self.line = Line(placeholder)
        self._wanted = wanted
        self.setLayout(row((self.line, 1), IconButton("folder", _("Browse…"), self._browse), spacing=4))
        self.setFocusProxy(self.line)

    @property
    def paths(self) -> tuple[Path, ...]:
        text = self.line.value
        parts = text.split(_SEPARATOR) if self._wanted == "files" else [text]
        # Windows puts quotes round a path that is copied.
        return tuple(_expanded(name) for part in parts if (name := part.strip().strip('"')))

    @property
    def value(self) -> str:
        return _SEPARATOR.join(map(str, self.paths))

    def set_paths(self, paths: Iterable[Path]) -> None:
        self.line.setText(_SEPARATOR.join(map(str, paths)))

    def _browse(self) -> None:
        start = str(self.paths[0]) if self.paths else ""
        if self._wanted == "folder":
            chosen = QFileDialog.getExistingDirectory(self, _("Choose a folder"), start)
        elif self._wanted == "file":
            chosen = QFileDialog.getOpenFileName(self, _("Choose a file"), start)[0]
        else:
            chosen = _SEPARATOR.join(QFileDialog.getOpenFileNames(self, _("Choose files"), start)[0])
        if chosen:
            self.line.setText(chosen)


class Number(QDoubleSpinBox):
    """With `unset`, that text stands for the lowest value."""

    def __init__(
        self, value: float, low: float, high: float, unit: str = "", *, decimals: int = 0, unset: str = ""
    ) -> None:
        super().__init__()
        self.setDecimals(decimals)
        self.setRange(low, high)
        self.setValue(value)
        self.setSuffix(f" {unit}" if unit else "")
        self.setSpecialValueText(unset)
        self.setFixedWidth(_NUMBER_WIDTH)

    @property
    def count(self) -> int:
        return round(self.value())


class Choice(QComboBox):
    """Its options are untranslated texts by key."""

    def __init__(self, options: Mapping[Any, str]) -> None:
        super().__init__()
        for key, text in options.items():
            self.addItem(_(text), str(key))

    def choose(self, key: str) -> None:
        self.setCurrentIndex(self.findData(str(key)))


class RememberBox(QCheckBox):
    """Offers the system keyring, if there is one."""

    def __init__(self) -> None:
        super().__init__(_("Remember in the system keyring"))
        self.setEnabled(False)
        Job(self).start(_has_keyring, self._offer)  # asking the desktop can take seconds

    def _offer(self, available: bool) -> None:
        self.setEnabled(available)
        if available:
            set_tooltip(self, _("Otherwise secrets are kept in memory until the app closes."))
        else:
            self.setText(_("No system keyring: kept in memory until the app closes"))


def padded(*items: Item) -> QScrollArea:
    """Cards on a page that scrolls when they do not fit."""
    area = scrolling(holding(column(*items, spacing=GAP, margin=MARGIN)))
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return area


def with_footer(body: QWidget, *footer: Item) -> QWidget:
    buttons = row(*footer)
    buttons.setContentsMargins(MARGIN, GAP, MARGIN, GAP)
    return holding(column((body, 1), rule(), buttons, spacing=0))


def _expanded(name: str) -> Path:
    try:
        return Path(name).expanduser()
    except RuntimeError:  # "~name", where there is no such user
        return Path(name)


def _has_keyring(progress: Progress) -> bool:
    return keyring_available()
