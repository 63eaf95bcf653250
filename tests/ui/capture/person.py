"""Someone at the main window, who reads what is shown and presses what is offered."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog

from tests.ui.driving import click, words
from viewer.ui.capture.library import LibraryPanel

PATIENCE_MS = 60_000


class Person:
    def __init__(self, window, qtbot, settle):
        self.window, self.settle = window, settle
        self._qtbot = qtbot

    @property
    def dialog(self):
        """The one in front."""
        return next((each for each in self.window.findChildren(QDialog)[::-1] if each.isVisible()), None)

    @property
    def text(self):
        return words(self.dialog or self.window)

    @property
    def stages(self):
        return {stage.name: state.name for stage, state in self.dialog.run_page.stages.states.items()}

    def wait(self, condition):
        try:
            self._qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)
        except self._qtbot.TimeoutError:
            raise AssertionError(f"it never came true; the window says:\n{self.text}") from None

    def see(self, text):
        self.wait(lambda: text in self.text)
        QApplication.processEvents()  # what was added along with it is shown a moment later

    def find(self, text):
        buttons = (self.dialog or self.window).findChildren(QAbstractButton)
        usable = (each for each in buttons if each.isVisible() and each.isEnabled())
        return next((each for each in usable if text in (each.text(), each.accessibleName())), None)

    def press(self, text):
        self.wait(lambda: self.find(text))
        click(self.find(text))

    def key(self, key):
        QTest.keyClick((self.dialog or self.window).focusWidget(), key)

    def answer(self, text):
        """Type where the focus is, and press Enter."""
        QTest.keyClicks((self.dialog or self.window).focusWidget(), text)
        self.key(Qt.Key.Key_Return)

    def command(self, key):
        self.window.menus.commands[key].trigger()
        self.wait(lambda: not self.window.import_job.busy)
        return self.dialog

    def fill(self, card, server):
        card.url.setText(server.url)
        card.ssh.setText(server.ssh)
        card.options.key_file.line.setText(server.key_file)

    def prepare(self, server, kind="text"):
        """A short capture's form, with limits that a slow or full test machine does not reach."""
        form = self.command("capture").form
        self.fill(form.servers[0], server)
        form.load.kinds.choose(kind)
        form.load.requests.setValue(2)
        form.load.max_tokens.setValue(4)
        form.load.warm_up.setChecked(False)
        form.load.baseline.setChecked(False)
        form.limits.cap.setValue(120)
        form.limits.min_free.setValue(0)
        return form

    def begin_profiling(self, server):
        """Returns with the profiler on."""
        self.prepare(server, "manual")
        self.press("Capture")
        self.press("Start profiling")
        self.wait(lambda: self.find("Stop and collect"))

    def opened(self):
        """Wait for the capture to open, and put the dialog away if it stayed to show a warning."""
        self.wait(lambda: not (self.dialog and self.dialog.workflow.busy))
        self.wait(lambda: self.window.page and self.window.page.workspace)
        self.settle()
        if self.dialog:
            assert "Done, with warnings" in self.text
            self.press("Close")
        return self.window.page

    def library(self):
        self.window.tabs.setCurrentIndex(0)
        self.wait(lambda: self.window.findChild(LibraryPanel))
        self.settle()
        return self.window.findChild(LibraryPanel)
