"""Searching what is shown, and going to a step or a time."""

import pytest

from viewer.analysis.steps.statistics import step_span
from viewer.model.causes import Cause
from viewer.model.texts import Texts
from viewer.support.units import MS, US
from viewer.ui.views.timeline.go_to import GoToDialog, destination
from viewer.ui.views.timeline.items import Kind, short_name


def search(driver, text):
    """Type it and press Enter. Returns all that stands out."""
    driver.view.search.box.setFocus()
    driver.view.search.box.setText(text)
    driver.press("Return")
    return {row.item(index) for row, indexes in driver.scene.matches.boxes.items() for index in indexes}


def numbers(items, kind):
    return sorted(item.number for item in items if item.kind is kind)


def test_steps_phases_and_causes_are_found_by_their_labels(served):
    profile = served.profile
    for text in ("step 1", "#1"):
        assert numbers(search(served, text), Kind.STEP) == [0]
    search(served, "Step 10")
    assert (served.view.search.count.text(), served.scene.selected.span) == ("1 of 1", step_span(profile, 9))
    prefills = profile.steps.numbers[profile.steps["kind"] == "prefill"]
    assert numbers(search(served, "Prefill"), Kind.STEP) == list(prefills)
    forward = profile.phases.numbers[profile.phases["phase"] == "forward"]
    assert numbers(search(served, "forward pass"), Kind.PHASE) == list(forward)
    found = numbers(search(served, Cause.HOST.label), Kind.GAP)
    assert found == list((profile.pieces.cause == Cause.HOST.code).nonzero()[0])
    assert served.canvas.grab()


def test_the_parts_of_the_model_are_found_by_their_labels(served):
    parts = served.scene.sources[0].parts
    expected = list(((parts["part"] == "mlp") & (parts["layer"] == 1)).nonzero()[0])
    assert numbers(search(served, "MLP, layer 1"), Kind.PART) == expected != []


def test_a_request_is_found_by_its_label(served):
    assert numbers(search(served, "request 2"), Kind.REQUEST) == [1]
    assert served.view.drawer.title.text() == "Request 2"


def test_kernels_are_found_by_their_shapes(served):
    kernels = served.profile.rank.kernels
    shapes = Texts.of(kernels["input_shapes"] + ";" + kernels["output_shapes"])
    expected = sorted(kernels["slice"][shapes.where(lambda text: "4864" in text)])
    assert expected
    assert numbers(search(served, "4864"), Kind.SLICE) == expected
    as_in_tables = sorted(kernels["slice"][shapes.where(lambda text: "1,4864" in text.split(";"))])
    assert numbers(search(served, "[1,4864]"), Kind.SLICE) == as_in_tables != []


def test_a_frame_is_found_as_it_is_drawn(served):
    slices = served.profile.rank.slices
    name = next(name for name in slices.names if name.endswith("): execute_model"))
    assert {slices.name_of(item.number) for item in search(served, short_name(name))} == {name}


def test_patterns(served):
    one, other = search(served, "MatMul"), search(served, "Attention")
    assert one - other
    assert other - one
    assert search(served, "MatMul|Attention") == one | other
    assert not search(served, "Mat.ul")
    served.view.search.regex.click()
    assert search(served, "Mat.ul") == one
    assert not search(served, "Mat(")
    assert served.view.search.count.text() == "Not a valid pattern"


def test_a_marker_is_found_by_its_name(served):
    served.drag(700, 720)
    span = served.scene.range
    served.press("K", "Esc")
    search(served, "marker 1")
    assert served.view.search.count.text() == "1 of 1"
    assert served.span.start < span.start < span.end < served.span.end < span.end + span.length


def go_to(driver, text):
    driver.press("G")
    dialog = driver.view.findChild(GoToDialog)
    dialog.activateWindow()
    driver.settle()
    driver.type(text)
    meaning = dialog.meaning.text()
    driver.press("Return")
    if driver.view.findChild(GoToDialog) and dialog.isVisible():
        driver.press("Esc")
    driver.canvas.activateWindow()
    driver.settle()
    return meaning


def test_going_to_a_step_a_time_and_a_range(served):
    origin, step = served.scene.origin, step_span(served.profile, 6)
    assert go_to(served, "7") == "Step 7: Decode"
    assert (served.scene.selected.span, served.scene.range) == (step, None)
    assert served.span.start < step.start < step.end < served.span.end < step.end + step.length
    go_to(served, "20.5 ms")
    assert abs(served.scene.scale.x_of(origin + 20_500 * US) - (served.scene.width + 200) / 2) <= 1
    go_to(served, "10:30")
    assert served.view.document.range == (origin + 10 * MS, origin + 30 * MS)
    shown = served.span
    assert "Choose a step from 1 to 10" in go_to(served, "11")
    assert "outside the capture" in go_to(served, "99 s")
    assert served.span == shown


@pytest.mark.parametrize(
    ("text", "offsets"),
    [
        ("12.345\u202f678 ms", (12_345_678, 12_345_678)),
        ("1,500 µs", (1500 * US, 1500 * US)),
        ("0.02s", (20 * MS, 20 * MS)),
        ("１０：２０毫秒", (10 * MS, 20 * MS)),
        ("900us - 2 ms", (900 * US, 2 * MS)),
        ("1,5 ms", None),
        ("soon", None),
    ],
)
def test_times_as_people_type_them(open_document, served_path, text, offsets):
    profile = open_document(served_path).profile
    found = destination(text, profile)
    assert (found and tuple(time - profile.origin_ns for time in found[0])) == offsets
