"""Keeps what the user changed in a view: the sizes of its panes and the columns of its tables."""

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QSplitter, QWidget

from viewer.ui.shell.preferences import Preferences
from viewer.ui.widgets.table import DataTable

_SAVE_AFTER_MS = 400


class RememberedLayout(QObject):
    """A child of the view. Panes and tables are known by the order in which the view holds them."""

    def __init__(self, view: QWidget, key: str, preferences: Preferences) -> None:
        super().__init__(view)
        self._preferences = preferences
        self._splitters: dict[str, tuple[int, ...]] = {}
        self._columns: dict[str, dict[str, bool]] = {}
        self._timer = QTimer(self, singleShot=True, interval=_SAVE_AFTER_MS)
        self._timer.timeout.connect(self.save)
        settings = preferences.settings
        for number, splitter in enumerate(view.findChildren(QSplitter)):
            splitter.setProperty("remembered_as", name := f"{key}/{number}")
            if len(sizes := settings.splitters.get(name, ())) == splitter.count():
                splitter.setSizes([min(max(size, 0), 1 << 20) for size in sizes])
            splitter.splitterMoved.connect(self._note_splitter)
        for number, table in enumerate(view.findChildren(DataTable)):
            table.setProperty("remembered_as", name := f"{key}/{number}")
            for column, visible in settings.columns.get(name, {}).items():
                table.set_column_visible(column, visible)
            table.columns_chosen.connect(self._note_columns)

    def save(self) -> None:
        if self._splitters or self._columns:
            settings = self._preferences.settings
            self._preferences.update(
                splitters=settings.splitters | self._splitters, columns=settings.columns | self._columns
            )
            self._splitters, self._columns = {}, {}

    def _note_splitter(self) -> None:
        splitter = self.sender()
        if isinstance(splitter, QSplitter):
            self._splitters[splitter.property("remembered_as")] = tuple(splitter.sizes())
            self._timer.start()

    def _note_columns(self, chosen: dict[str, bool]) -> None:
        self._columns[self.sender().property("remembered_as")] = chosen
        self._timer.start()
