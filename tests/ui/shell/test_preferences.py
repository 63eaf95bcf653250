import pytest
from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtWidgets import QApplication, QDialog, QSplitter

from tests.ui.driving import click, press, words
from viewer.present.places import Viewpoint
from viewer.store.folders import data_folder
from viewer.store.settings import read_settings
from viewer.support import i18n
from viewer.support.errors import ViewerError
from viewer.ui.runtime.jobs import UnexpectedError
from viewer.ui.runtime.language import translate_qt
from viewer.ui.shell.application import show_error
from viewer.ui.shell.main_window import MainWindow
from viewer.ui.widgets.failure import ErrorDialog
from viewer.ui.widgets.table import DataTable
from viewer.ui.widgets.theme import DARK, apply_theme, theme


def choose(menu, text):
    next(action for action in menu.actions() if action.text() == text).trigger()


@pytest.fixture
def free_language():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv(i18n.LANGUAGE_VARIABLE)
        yield
    i18n.set_language()
    translate_qt()


def test_a_chosen_theme_applies_and_is_kept(window):
    choose(window.menus.theme_menu, "Dark")
    assert window.grab().toImage().pixelColor(5, 600) == DARK.background
    assert read_settings().theme == "dark"


def test_the_theme_follows_the_system(monkeypatch):
    apply_theme("system")
    assert not theme().dark
    hints = QApplication.styleHints()
    monkeypatch.setattr(hints, "colorScheme", lambda: Qt.ColorScheme.Dark)
    hints.colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert theme().dark


def test_a_new_language_applies_at_once_and_keeps_the_capture(window, settle, small_capture, free_language):
    window.open_path(small_capture, Viewpoint("operators"))
    settle()
    document = window.document
    choose(window.menus.language_menu, "简体中文")
    settle()
    assert read_settings().language == i18n.language() == "zh_CN"
    assert QCoreApplication.translate("QPlatformTheme", "Cancel") == "取消"
    assert window.menus.commands["reload"].text() == i18n._("Reload")
    assert window.document is document
    assert window.page.workspace.view_key == "operators"


def test_size_panes_and_columns_are_remembered(show, settle, small_capture):
    def start():
        window = MainWindow()
        size = window.size()
        show(window).open_path(small_capture, Viewpoint("operators"))
        settle()
        view = window.page.show_view("operators")
        return window, size, view.findChild(QSplitter), view.findChild(DataTable)

    window, _, splitter, table = start()
    splitter.moveSplitter(splitter.sizes()[0] - 30, 1)
    sizes = splitter.sizes()
    table.set_column_visible("count", False)
    window.resize(window.width(), 600)
    window.close()

    window, size, splitter, table = start()
    assert size.height() == 600
    assert splitter.sizes() == pytest.approx(sizes, abs=2)
    assert table.view.isColumnHidden([column.key for column in table.model.columns].index("count"))


def test_damaged_settings_are_reported_and_left_alone(show):
    path = data_folder() / "settings.json"
    path.write_text("{ not json")
    window = show(MainWindow())
    assert "Settings are not being saved." in words(window)
    window.close()
    assert path.read_text() == "{ not json"


def test_no_two_commands_share_a_shortcut(window):
    keys = [key.toString() for action in window.menus.commands.values() for key in action.shortcuts()]
    assert len(keys) == len(set(keys))
    press(window, "F1")
    assert "Ctrl+Shift+C" in words(window.findChild(QDialog))


def test_the_window_stays_while_a_dialog_refuses_to_close(window):
    class Stopping(QDialog):
        def reject(self):
            pass

    dialog = Stopping(window)
    dialog.open()
    assert not window.close()
    dialog.accept()
    assert window.close()


def test_a_defect_gets_one_dialog_with_details_to_copy(window):
    try:
        raise KeyError("<img src=x>")
    except KeyError as error:
        show_error(UnexpectedError(error))
    show_error(ViewerError("another", "cause", "remedy"))
    (dialog,) = window.findChildren(ErrorDialog)
    assert "KeyError: '<img src=x>'" in words(dialog)
    click(dialog.copy_button)
    assert QApplication.clipboard().text().startswith("Traceback")
