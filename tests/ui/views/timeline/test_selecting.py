import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from viewer.analysis.idle.hops import chain_of, tasks_under
from viewer.analysis.totals import totals
from viewer.model.arrays import NONE, Span
from viewer.model.causes import CAUSES, Cause
from viewer.model.slices import LaneKind
from viewer.support.palette import CAUSE_COLOURS
from viewer.support.units import format_duration
from viewer.ui.views.timeline.items import exact_time, short_name
from viewer.ui.views.timeline.overlays import arrows


def longest_kernel(profile):
    kernels = profile.rank.kernels
    return int(kernels["slice"][kernels["duration_ns"].argmax()])


def test_a_click_on_a_kernel_shows_its_details_and_its_chain(drive, mlp_document):
    driver, profile = drive(mlp_document), mlp_document.profile
    slices, kernel = profile.rank.slices, longest_kernel(profile)
    driver.click(driver.zoom_to(kernel, margin=30))
    assert mlp_document.selected == kernel
    assert driver.view.drawer.title.text() == slices.name_of(kernel)
    assert dict(driver.facts(0))["Start"] == exact_time(int(slices.start[kernel]) - profile.origin_ns)
    assert "Task Type" in dict(driver.facts(2))
    hops, shown = chain_of(profile, kernel), driver.facts(1)
    assert [line[0] for line in shown] == [
        "Python function", "Framework operator", "Enqueue", "Dequeue", "Launch call", "Device task",
    ]  # fmt: skip
    assert [line[2].lstrip("+") for line in shown[1:]] == [format_duration(hop.delay_ns) for hop in hops[1:]]
    assert arrows(driver.scene)[-1].x2() == driver.scene.scale.x_of(int(slices.start[kernel]))

    chain = driver.view.drawer.lists[1]
    enqueue = chain.visualItemRect(chain.topLevelItem(2)).center()
    QTest.mouseClick(chain.viewport(), Qt.MouseButton.LeftButton, pos=enqueue)
    driver.settle()
    assert mlp_document.selected == hops[2].slice
    assert (
        driver.scene.scrolling_top <= driver.scene.box_of(driver.scene.selected).top() < driver.scene.height
    )


def test_a_host_function_highlights_its_kernels(served):
    profile, slices = served.profile, served.profile.rank.slices
    function = int(
        slices.select(slices.names_where(lambda name: name.endswith(": _sample")), LaneKind.PYTHON)[1]
    )
    kernels = profile.rank.kernels["slice"]
    own = np.isin(kernels, tasks_under(profile, function))
    samples = [kernels[own][0], kernels[~own][0]]

    def colours():
        return [served.colour_at(served.zoom_to(kernel) - QPoint(0, 7)) for kernel in samples]

    plain = colours()
    served.click(served.zoom_to(function))
    assert slices.name_of(samples[0]) in [name for name, _ in served.facts(1)]
    launched, other = colours()
    assert launched == plain[0]
    assert other.lightness() > plain[1].lightness()


def test_dragging_sets_the_range_and_totals_it(served):
    document, scale = served.view.document, served.scene.scale
    served.drag(500, 800)
    assert document.range == (scale.time_at(500), scale.time_at(800))
    assert dict(served.facts(0))["Idle"].startswith(
        format_duration(totals(served.profile, document.range).idle_ns)
    )
    assert served.facts(1)[0][0] == Cause.HOST.label
    served.drag(800, 900)
    assert document.range == (scale.time_at(500), scale.time_at(900))
    served.press("Shift+Z")
    assert served.span == document.range
    served.press("Esc")
    assert document.range is None


def test_f_focuses_m_sets_a_range_and_q_folds_the_drawer(served):
    document, kernel = served.view.document, longest_kernel(served.profile)
    span = served.profile.rank.slices.span_of(kernel)
    served.click(served.zoom_to(kernel))
    served.press("Ctrl+0", "F")
    assert served.span.start < span.start < span.end < served.span.end < span.end + span.length
    served.press("M")
    assert document.range == span
    served.press("M")
    assert document.range is None
    served.press(".", ".", ",")
    assert document.selected == kernel + 1
    served.press("Q", ".")
    assert not served.view.drawer.isVisible()
    served.press("Q")
    assert served.view.drawer.title.text() == served.profile.rank.slices.name_of(kernel + 2)


def test_the_keyboard_alone_reaches_a_slice(served):
    served.press("]", "]", "Shift+Down")
    assert served.view.drawer.title.text() == "Forward pass"
    served.press("Shift+Down", "Shift+Down")
    assert served.view.drawer.title.text() == "Request 1"
    served.press("Shift+Down")
    assert served.view.drawer.title.text() == "Attention, layer 0 (inferred)"
    served.press("Shift+Down")
    assert served.view.drawer.title.text() == served.profile.rank.slices.name_of(
        served.view.document.selected
    )


def test_a_gap_has_its_colour_tooltip_cause_and_culprit(served):
    profile, pieces = served.profile, served.profile.pieces
    piece = int(np.argmax(np.where(pieces.cause == Cause.HOST.code, pieces.time.end - pieces.time.start, 0)))
    gap = profile.gaps.row(pieces.gap[piece])
    served.scene.focus(Span(int(pieces.time.start[piece]), int(pieces.time.end[piece])))
    point = served.header("Idle causes", x=800)
    assert served.colour_at(point) == QColor(CAUSE_COLOURS[CAUSES[pieces.cause[piece]]])
    served.hover(point)
    assert served.tooltip()[0] == f"Idle gap of {format_duration(gap['duration_ns'])}"
    served.click(point)
    facts = dict(served.facts(0))
    assert facts["Main cause"].startswith(Cause(gap["cause"]).label)
    assert facts["Culprit"] == short_name(gap["culprit"])
    assert served.facts(2)


def test_a_gaps_stack_is_taken_while_its_culprit_runs(served):
    gaps, pieces = served.profile.gaps, served.profile.pieces
    chosen = np.flatnonzero(gaps.texts("culprit").where(lambda name: name.endswith("reshape_and_cache")))
    assert len(chosen) > 10
    for gap in chosen:
        piece = np.flatnonzero((pieces.gap == gap) & (pieces.cause == Cause.HOST.code))[0]
        served.scene.focus(Span(int(pieces.time.start[piece]), int(pieces.time.end[piece])))
        served.click(served.header("Idle causes", x=800))
        assert dict(served.facts(0))["Culprit"] in dict(served.facts(2))


def test_a_reveal_builds_the_view_opens_the_lane_and_selects(window, settle, served_path):
    window.open_path(served_path)
    settle()
    document = window.page.document
    slices = document.profile.rank.slices
    deepest = max(slices.lanes, key=lambda lane: len(lane.rows)).indexes.stop - 1
    document.reveal(slices.span_of(deepest), deepest)
    settle()
    view = window.page.show_view("timeline")
    scene, box = view.scene, view.scene.box_of(view.scene.selected)
    assert scene.selected.number == document.selected == deepest
    assert scene.selected.depth in scene.layout.place_of(scene.selected).depths
    assert scene.scrolling_top <= box.top() < box.bottom() <= scene.height
    assert box.width() > scene.scale.width / 4

    gap = document.profile.gaps.row(5)
    span = Span(int(gap["start_ns"]), int(gap["end_ns"]))
    document.reveal(span)
    settle()
    assert (scene.revealed, document.selected) == (span, NONE)
    assert view.drawer.title.text() == f"Idle gap of {format_duration(span.length)}"


def test_search_counts_dims_and_walks(served):
    slices, search = served.profile.rank.slices, served.view.search
    found = slices.select(slices.names_where(lambda name: "argmax" in name.lower()), *LaneKind)
    point = served.zoom_to(longest_kernel(served.profile)) - QPoint(0, 7)
    plain = served.colour_at(point)
    served.press("Ctrl+F")
    served.type("argmax")
    search.search()
    served.settle()
    assert search.count.text() == f"{len(found)} matches"
    assert served.colour_at(point).lightness() > plain.lightness()
    served.scene.viewport.show(served.scene.viewport.limits)
    served.press("Return", "Return")
    assert (search.count.text(), served.view.document.selected) == (f"2 of {len(found)}", found[1])
    served.press("Shift+Return", "Shift+Return")
    assert served.view.document.selected == found[-1]
    assert served.span.start < slices.start[found[-1]] < served.span.end
    served.type("<b>")
    served.press("Return")
    assert search.count.text() == "0 matches"
    served.press("Esc", "Esc")
    assert (search.count.text(), QApplication.focusWidget()) == ("", served.canvas)
