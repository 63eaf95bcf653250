import csv
import shutil

from PySide6.QtCore import QPoint

from viewer.store.markers import version_1_path
from viewer.ui.views.timeline.marker_dialog import MarkerDialog
from viewer.ui.views.timeline.scene import RULER_HEIGHT

FIRST_FLAG, SECOND_FLAG = QPoint(510, RULER_HEIGHT + 6), QPoint(710, RULER_HEIGHT + 6)


def mark_a_point(driver, name, note):
    driver.hover(QPoint(500, 200))
    driver.press("K")
    driver.double_click(FIRST_FLAG)
    dialog = driver.view.findChild(MarkerDialog)
    dialog.name.setText(name)
    dialog.note.setPlainText(note)
    dialog.accept()
    driver.canvas.activateWindow()
    driver.settle()


def test_markers_and_notes_follow_a_capture_that_is_moved(drive, open_document, served_path, tmp_path):
    folder = shutil.copytree(served_path, tmp_path / "here")
    first = drive(open_document(folder))
    time = first.scene.scale.time_at(500)
    mark_a_point(first, "slow & <b>", "one\ntwo")
    first.drag(700, 900)
    span = first.view.document.range
    first.press("K", "Esc")

    again = drive(open_document(folder.rename(tmp_path / "there")))
    shown = [(marker.name, marker.start_ns, marker.end_ns) for marker in again.scene.markers]
    assert shown == [("slow & <b>", time, time), ("Marker 1", *span)]
    again.hover(FIRST_FLAG)
    assert again.tooltip() == ["slow & <b>", "one", "two"]
    again.click(SECOND_FLAG)
    assert again.view.document.range == span
    again.choose("markers", "slow && <b>", "Delete")
    again.right_click(SECOND_FLAG, "Delete")
    assert again.scene.markers == []


def test_the_menu_exports_markers_with_their_notes(served, tmp_path, monkeypatch):
    path, time = tmp_path / "markers.csv", served.scene.scale.time_at(500) - served.scene.origin
    monkeypatch.setattr("PySide6.QtWidgets.QFileDialog.getSaveFileName", lambda *_: (str(path), ""))
    mark_a_point(served, "here", "为什么")
    served.choose("markers", "Export as CSV…")
    (row,) = csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())
    assert (row["name"], row["start_ns"], row["note"]) == ("here", str(time), "为什么")


def test_damaged_markers_are_reported_and_the_timeline_still_works(drive, open_document, served_path):
    document = open_document(served_path)
    path = version_1_path(document.capture.sources[0].path)
    path.parent.mkdir(parents=True)
    path.write_text("{")
    driver = drive(document)
    driver.press("K")
    assert "damaged" in driver.view.banner.label.text()
    assert (path.read_text(), driver.titles()[0]) == ("{", "Steps")
