import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog

from tests.report.simulated import simulate
from viewer.analysis.steps.statistics import step_span
from viewer.analysis.totals import headline
from viewer.report.markdown import as_markdown
from viewer.ui.export import dialog as export


@pytest.fixture
def document(open_document, tmp_path):
    return open_document(simulate(tmp_path / "private-folder"))


def test_exports_the_range_anonymously_off_the_ui_thread(document, qtbot, settle, tmp_path, monkeypatch):
    threads, write, path = [], export.write_report, tmp_path / "out.html"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *arguments: (str(path), ""))
    monkeypatch.setattr(
        export, "write_report", lambda *a, **k: (threads.append(threading.current_thread()), write(*a, **k))
    )
    document.set_range(step_span(document.profile, 3))
    dialog = export.export_report(document, None)
    assert dialog.range_only.isChecked()
    dialog.anonymous.click()
    qtbot.mouseClick(dialog.save_button, Qt.MouseButton.LeftButton)
    settle()
    page = path.read_text(encoding="utf-8")
    assert headline(document.profile, document.range) in page
    assert "private-folder" not in page
    assert threads != [threading.main_thread()]
    assert dialog.done_banner.label.text().startswith("Saved out.html")

    dialog.whole.click()
    dialog.copy_button.click()
    settle()
    assert as_markdown(headline(document.profile)) in QGuiApplication.clipboard().text()
    assert "private-folder" not in QGuiApplication.clipboard().text()
    dialog.close_button.click()


def test_refuses_to_write_into_the_capture(document, settle):
    dialog = export.export_report(document, None)
    assert not dialog.range_only.isEnabled()
    dialog.save(document.capture.path / "report.html")
    settle()
    assert "lies in the capture" in dialog.problem.label.text()
    assert not (document.capture.path / "report.html").exists()
    dialog.close()


def test_copies_the_summary_of_the_range(document, settle):
    document.set_range(step_span(document.profile, 3))
    export.copy_markdown(document)
    settle()
    assert as_markdown(headline(document.profile, document.range)) in QGuiApplication.clipboard().text()
