import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from tests.ui.views.timeline.driver import ALT, CTRL, SHIFT, Driver
from viewer.analysis.steps.statistics import step_span
from viewer.demo import Scenario, generate
from viewer.model.arrays import Span
from viewer.ui.views.timeline.aligned import AlignedTimelines
from viewer.ui.views.timeline.ruler import ticks
from viewer.ui.views.timeline.viewport import SHORTEST_NS


def test_keys_zoom_about_the_pointer_pan_undo_and_reset(served):
    whole, time = served.span, served.scene.scale.time_at(900)
    served.hover(QPoint(900, 200))
    served.press("W", "W", "W", "S")
    zoomed = served.span
    assert zoomed.length < whole.length
    assert served.scene.scale.x_of(time) == pytest.approx(900, abs=0.01)
    served.press("D")
    assert served.span.start > zoomed.start
    assert served.span.length == zoomed.length
    served.press("A")
    assert served.span == zoomed
    served.press("Ctrl+0")
    assert served.span == whole
    served.press("Backspace")
    assert served.span == zoomed


def test_a_held_key_keeps_zooming_until_it_is_let_go(served, qtbot):
    whole = served.span
    QTest.keyPress(served.canvas, Qt.Key.Key_W)
    qtbot.waitUntil(lambda: served.span.length < whole.length / 3, timeout=60_000)
    QTest.keyRelease(served.canvas, Qt.Key.Key_W)
    released = served.span
    qtbot.wait(50)
    assert served.span == released
    served.press("Backspace")
    assert served.span == whole


def test_the_wheel_scrolls_zooms_and_pans(served):
    whole = served.span
    served.wheel(700, -1)
    assert (served.scene.scroll > 0, served.span) == (True, whole)
    served.wheel(700, 2, CTRL)
    served.wheel(700, 2, CTRL)
    zoomed = served.span
    assert zoomed.length < whole.length / 2
    served.press("Backspace")
    assert served.span == whole
    served.wheel(700, 4, CTRL)
    served.wheel(700, -1, SHIFT)
    assert served.span.start > zoomed.start


def test_at_the_deepest_zoom_an_edge_moves_by_exactly_one_nanosecond(served):
    kernel = served.profile.rank.kernels.row(3)
    y, start = served.zoom_to(kernel["slice"]).y() - 7, int(kernel["start_ns"])
    served.scene.viewport.show(Span(start - 5, start + 5))
    served.press("W")
    assert served.span.length == SHORTEST_NS
    labels = [label for _, label in ticks(served.scene)]
    assert len(set(labels)) == len(labels) > 2
    for nanoseconds_before in (5, 4, 3):
        image = served.canvas.grab().toImage()
        scale = served.scene.scale
        edge = next(
            x for x in range(scale.left, scale.right) if image.pixel(x, y) != image.pixel(scale.left, y)
        )
        assert edge == pytest.approx(scale.left + scale.width * nanoseconds_before / 10, abs=1)
        served.press("D")


def test_dragging_zooms_with_alt_and_pans_with_ctrl(served):
    scale = served.scene.scale
    served.drag(800, 500, ALT)
    assert served.span == (scale.time_at(500), scale.time_at(800))
    assert served.view.document.range is None
    grabbed = served.scene.scale.time_at(600)
    served.drag(600, 900, CTRL)
    assert served.scene.scale.x_of(grabbed) == pytest.approx(900, abs=0.01)


def test_the_minimap_draws_and_moves_the_frame(served):
    minimap, scale = served.pane.minimap, served.pane.minimap.scale
    served.drag(400, 500, widget=minimap, y=10)
    assert served.span == (scale.time_at(400), scale.time_at(500))
    served.drag(450, 750, widget=minimap, y=10)
    assert [round(scale.x_of(time)) for time in served.span] == [700, 800]
    served.drag(800, 900, widget=minimap, y=10)
    assert [round(scale.x_of(time)) for time in served.span] == [700, 900]
    served.drag(400, 400, widget=minimap, y=10)
    assert [round(scale.x_of(time)) for time in served.span] == [300, 500]


def test_brackets_walk_through_the_steps(served):
    served.press("]")
    assert served.view.drawer.title.text() == "Step 1: Prefill"
    served.press("]", "]", "[")
    step = step_span(served.profile, 1)
    assert served.view.drawer.title.text() == "Step 2: Decode"
    assert served.span.start < step.start < step.end < served.span.end < step.end + step.length
    assert dict(served.facts(0))["Mode"] == "Eager"


def test_aligned_timelines_move_together(show, settle, open_document, served_path, tmp_path):
    generate(tmp_path, Scenario(layers=3, steps=2, seed=5))
    profiles = [open_document(path).profile for path in (served_path, tmp_path)]
    anchors = [step_span(profiles[0], 3), step_span(profiles[1], 1)]
    aligned = show(AlignedTimelines(*profiles, *anchors))
    before, after = Driver(aligned.before, settle), Driver(aligned.after, settle)
    assert aligned.ready
    assert before.scene.caption == "Before"
    seen = set()
    for move in (lambda: None, lambda: before.wheel(500, 3, CTRL), lambda: after.drag(600, 700, CTRL)):
        move()
        seen.add(before.span)
        assert before.scene.scale.x_of(anchors[0].start) == after.scene.scale.x_of(anchors[1].start)
        assert ticks(before.scene) == ticks(after.scene)
    assert len(seen) == 3
    aligned.shut_down()
