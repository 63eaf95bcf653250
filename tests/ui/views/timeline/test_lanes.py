import gc
import weakref

import pytest
from PySide6.QtCore import QEvent, QPoint
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QLabel

from tests.ui.views.timeline.driver import Driver
from viewer import api
from viewer.demo import Scenario, generate
from viewer.support.errors import ViewerError
from viewer.support.units import format_size
from viewer.ui.views.timeline.commands import Command
from viewer.ui.views.timeline.key_sheet import KeySheet
from viewer.ui.views.timeline.surface import ROW_HEIGHT


def test_the_first_screen_holds_the_summary_the_device_and_the_host(served):
    shown = served.titles_on_screen()
    assert shown[:5] == ["Steps", "Phases", "Idle causes", "NPU use", "Stream 47"]
    assert {"CANN", "Task queue", "Framework ops", "Python stack"} <= set(shown)
    assert served.titles().count("Python stack") == 1
    assert "Other threads" in served.titles()


def test_lanes_collapse_pin_and_hide(served):
    served.click(served.header("Host"))
    assert "CANN" not in served.titles()
    served.click(served.header("Host"))
    served.click(served.header("Framework ops", x=served.scene.header_width - 35))
    served.press("PgDown", "PgDown")
    assert served.scene.scroll > 0
    assert served.titles_on_screen()[5] == "Framework ops"
    served.right_click(served.header("Phases"), "Hide")
    assert "Phases" not in served.titles()
    served.choose("lanes", "Phases")
    assert served.titles()[1] == "Phases"


def test_a_deep_stack_shows_part_until_all_is_asked_for(served):
    def stack():
        return next(place for place in served.scene.layout.places if place.track.title == "Python stack")

    assert len(stack().depths) < len(stack().track.rows)
    served.press("PgDown", "PgDown", "PgDown")
    served.click(QPoint(260, stack().bottom + served.scene.shift_of(stack()) - 8))
    assert len(stack().depths) == len(stack().track.rows)


def test_planes_start_collapsed_and_memory_has_curves(drive, train_document):
    driver = drive(train_document)
    assert "Communication planes" in driver.titles_on_screen()
    assert not [title for title in driver.titles() if title.startswith("Plane")]
    counter = next(counter for counter in driver.profile.rank.counters if counter.name == "Allocated")
    point = driver.header("Allocated", x=700)
    driver.hover(point)
    value = counter.value[counter.time <= driver.scene.scale.time_at(700)][-1]
    assert driver.tooltip()[0] == f"Allocated: {format_size(value)}"
    assert driver.colour_at(point + QPoint(-40, 28)).name() != "#ffffff"


def test_chosen_ranks_share_one_axis(drive, train_document):
    driver = drive(train_document)
    labels = [source.label for source in train_document.capture.sources]
    driver.choose("ranks", labels[1])
    assert [title for title in driver.titles_on_screen() if title in labels] == labels
    assert driver.titles().count("Idle causes") == 2
    train_document.set_rank(1)
    driver.settle()
    assert driver.titles().count("Idle causes") == 2
    assert driver.scene.origin == train_document.profile.origin_ns
    driver.choose("ranks", "Only the selected rank")
    assert [source.profile for source in driver.scene.sources] == [train_document.profile]


def test_missing_lanes_name_the_setting_that_records_them(drive, open_document, tmp_path):
    generate(tmp_path, Scenario(layers=1, steps=2, stacks=False))
    stack = next(t for t in drive(open_document(tmp_path)).scene.layout.tracks if t.title == "Python stack")
    assert stack.note == "not recorded"
    assert "with_stack" in stack.remark


def test_every_real_capture_draws_or_says_why_not(drive, open_document, captures):
    # A folder may hold several runs, of which the first stands for its kind.
    for folder in sorted(path for path in captures.iterdir() if path.is_dir()):
        driver = drive(open_document(api.find_runs(folder)[0]))
        assert driver.titles() or "no timed events" in driver.scene.notice, folder.name
        driver.choose("lanes", "Expand all")
        driver.press("W", "PgDown", "]", "Shift+Down", "Shift+Down", "Shift+Down", "F")
        assert bool(driver.view.drawer.details.sections) == bool(driver.titles()), folder.name
        driver.view.hide()


def test_the_png_is_what_is_on_screen(served, tmp_path, monkeypatch):
    path, point = tmp_path / "时间线.png", served.header("Steps", x=700)
    monkeypatch.setattr("PySide6.QtWidgets.QFileDialog.getSaveFileName", lambda *_: (str(path), ""))
    served.press("Ctrl+Shift+S")
    assert QImage(str(path)).pixelColor(point + served.canvas.pos()) == served.colour_at(point)
    with pytest.raises(ViewerError, match="could not be written"):
        served.view.save_image(path / "inside a file.png")


def test_the_sheet_lists_every_key(served):
    served.press("Shift+?")
    sheet = served.view.findChild(KeySheet)
    assert {command.description for command in Command} <= {
        label.text() for label in sheet.findChildren(QLabel)
    }
    sheet.close()


def test_closing_the_capture_frees_its_profile(window, settle, served_path):
    window.open_path(served_path)
    settle()
    view = window.page.show_view("timeline")
    settle()
    Driver(view.pane, settle, view).press("]", "Shift+Down", "Shift+Down", "Shift+Down", "K")
    profile = weakref.ref(view.document.profile)
    del view
    window.close_page(window.page)
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert profile() is None


@pytest.mark.parametrize("height", [400, 600])
def test_a_pinned_python_stack_stays_in_view_and_scrolls_through_its_levels(served, height):
    def stack():
        return next(
            place for place in served.scene.visible_places()[0] if place.track.title == "Python stack"
        )

    scene = served.scene
    served.right_click(served.header("Python stack"), "Pin to the top")
    served.view.resize(1280, height)
    served.press("PgDown", "PgDown", "PgDown")
    assert scene.scroll > 0
    assert scene.lanes_top + stack().bottom == scene.scrolling_top < scene.height - 2 * ROW_HEIGHT
    first, scroll = stack().depths.start, scene.scroll
    served.wheel(700, -1, y=scene.lanes_top + stack().top + 5)
    assert (stack().depths.start, scene.scroll) == (first + 3, scroll)
    deepest = stack().track.rows[-1].item(0)
    scene.go_to(deepest)
    served.settle()  # the drawer opens, and takes more of the room
    assert deepest.depth in stack().depths
