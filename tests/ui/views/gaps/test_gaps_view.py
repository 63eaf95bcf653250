import math

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.analysis.simulated import small
from tests.ui.views.driving import LEFT, activate_row, click_plot, click_tab, shown_lines, shown_rows
from viewer.analysis.idle.flame_graphs import merge_layers
from viewer.analysis.profile import FlameGraph
from viewer.demo import LARGE_MODEL, generate
from viewer.model.arrays import NONE, Span
from viewer.model.causes import Phase
from viewer.releases.vocabulary import short_function
from viewer.support.units import MS, format_duration
from viewer.ui.views.gaps.flame_layout import FlameLayout
from viewer.ui.views.gaps.view import GapsView


@pytest.fixture
def view(open_view, served):
    return open_view(GapsView, served.folder)


def node_named(view, text):
    flame = view.flame.view.graph.flame
    return max((node for node, name in enumerate(flame.name) if text in name), key=flame.idle_ns.__getitem__)


def test_layout_search_and_merging_of_a_small_graph():
    names = ["", "nn.Module: Layer_0", "nn.Module: Layer_1", "f", "f", "f"]
    columns = ([NONE, 0, 0, 1, 2, 4], [0, 1, 1, 2, 2, 3], [100, 30, 60, 10, 50, 20], [NONE, 7, NONE, 8, 9, 5])
    parent, depth, idle, example = map(np.array, columns)
    flame = FlameGraph(parent, depth, names, idle, example)
    layout = FlameLayout(flame)
    assert layout.left.tolist() == [0, 60, 0, 60, 0, 0]
    assert [layout.node_at(2, place) for place in (49, 50, 65, 70)] == [4, NONE, 3, NONE]
    assert layout.search("F")[1].tolist() == [4, 3]
    assert layout.example(0) == 9
    merged = merge_layers(flame)
    assert merged.name == ["", "nn.Module: Layer", "f", "f"]
    assert (merged.idle_ns.tolist(), merged.parent.tolist()) == ([100, 90, 60, 20], [NONE, 0, 1, 2])


def test_causes_and_phases_are_the_simulators(view, served):
    truth = served.ranks[0]
    assert format_duration(truth.idle_ns) in view.breakdown.headline.text()
    shown = {segment.key: segment.time_ns for segment in view.breakdown.causes.segments}
    assert shown == pytest.approx(
        {cause: ns for cause, ns in truth.idle_causes_ns.items() if ns}, abs=0.1 * MS
    )
    forward = [float(figure) for figure in shown_lines(view.breakdown.phases)["Forward pass"]]
    expected = [
        times[Phase.FORWARD] / MS / len(served.steps) for times in (truth.phase_host_ns, truth.phase_idle_ns)
    ]
    assert forward == pytest.approx(expected, rel=0.02)


def test_the_flame_graph_zooms_by_mouse_and_keys_and_jumps(view):
    graph, node = view.flame.view, node_named(view, "_model_forward")
    assert graph.box_of(node).width() < graph.viewport().width()
    QTest.mouseClick(graph.viewport(), LEFT, pos=graph.box_of(node).center().toPoint())
    assert graph.box_of(node).width() == pytest.approx(graph.viewport().width())
    assert view.flame.status.text().endswith("_model_forward")
    QTest.keyClick(graph, Qt.Key.Key_Down)
    assert graph.graph.flame.parent[graph.current] == node
    QTest.keyClick(graph, Qt.Key.Key_Return)
    ((span, _index),) = view.revealed
    assert span.length > 0
    QTest.keyClick(graph, Qt.Key.Key_Escape)
    assert not view.flame.reset_button.isEnabled()


def test_search_sums_its_matches_and_zooms_to_them(view):
    node = node_named(view, "_prepare_inputs")
    QTest.keyClicks(view.flame.search_box, ": _PREPARE_inputs")
    assert format_duration(view.flame.view.graph.flame.idle_ns[node]) in view.flame.match_label.text()
    QTest.keyClick(view.flame.search_box, Qt.Key.Key_Return)
    assert view.flame.view.focus == node
    view.flame.search_box.setText(f"no such frame|{short_function(view.flame.view.graph.flame.name[node])}")
    assert view.flame.match_label.text().startswith("1 match")
    QTest.keyClicks(view.flame.search_box, "(")
    assert view.flame.match_label.text() == "No frame matches."
    assert "nn.Module: Qwen2DecoderLayer_1" not in view.flame.view.graph.flame.name
    view.flame.merge_box.click()
    assert "nn.Module: Qwen2DecoderLayer_1" in view.flame.view.graph.flame.name


def test_recurring_gaps_read_as_sentences_and_functions_jump(open_view, captures):
    view = open_view(GapsView, captures / "mlp-cann91")
    click_tab(view.tabs, "Recurring gaps")
    sentences = [row["Place in the step"] for row in shown_rows(view.recurring)]
    assert any(text.startswith("Between MatMulV2 and Gelu, 15 times, ") for text in sentences)
    activate_row(view.recurring, 0)
    assert view.revealed[0][0].start in view.document.profile.gaps["start_ns"].tolist()
    click_tab(view.tabs, "Functions")
    activate_row(view.functions, 0)
    assert view.revealed[1][1] != NONE
    assert "Not recorded: Garbage collection. Set gc_detect_threshold" in view.unrecorded.text()
    assert "does not come from vLLM" in view.breakdown.phase_note.text()


def test_the_list_follows_the_threshold_the_histogram_and_the_cause(view, served):
    gaps, table = view.document.profile.gaps, view.gap_list.table
    click_tab(view.tabs, "All gaps")
    assert len(table.model.rows) == served.ranks[0].gap_count
    view.gap_list.threshold.selectAll()
    QTest.keyClicks(view.gap_list.threshold, "150\r")
    assert len(table.model.rows) == (gaps["duration_ns"] >= 150_000).sum()
    click_plot(view.gap_list.histogram, math.log10(3 * MS), 1)
    assert view.gap_list.threshold.text() == "≥ 2000.00 µs"
    view.breakdown.causes.segment_clicked.emit("gc")
    assert [row["Cause"] for row in shown_rows(table)] == ["Garbage collection"] * 3
    activate_row(table, 0)
    assert view.revealed[0][0].length == gaps["duration_ns"][gaps["cause"] == "gc"].max()


def test_a_gap_names_the_synchronisation_that_opened_it(open_view, tmp_path):
    generate(tmp_path, small(model=LARGE_MODEL, plant={"sync_in_step": 3}))
    view = open_view(GapsView, tmp_path)
    click_tab(view.tabs, "All gaps")
    QTest.keyClicks(view.gap_list.table.filter_box, "SynchronizeStream")
    (opener,) = {row["Opened by"] for row in shown_rows(view.gap_list.table)}
    assert opener == "aclrtSynchronizeStreamWithTimeout"
    assert not view.gap_list.table.view.horizontalScrollBar().isVisible()


def test_a_range_rescopes_everything(view, settle):
    gap = view.document.profile.gaps.having(cause="gc").row(0)
    view.document.set_range(Span(gap["start_ns"], gap["start_ns"] + MS))
    settle()
    assert view.breakdown.headline.text() == "Idle for 1.00 ms (100%)"
    assert view.flame.status_time.text().startswith("1.00 ms")
    click_tab(view.tabs, "All gaps")
    assert [row["Length"] for row in shown_rows(view.gap_list.table)] == ["1.00 ms"]
    view.document.set_range(Span(1, 2))
    settle()
    assert "Choose a range" in view.area.explanation


def test_guesses_are_marked_and_missing_stacks_explained(open_view, tmp_path):
    generate(tmp_path, small(stacks=False, pause_ms=500))
    view = open_view(GapsView, tmp_path)
    assert view.breakdown.causes.segments[0].label == "Waiting for requests *"
    assert view.breakdown.inferred_note.isVisible()
    assert view.breakdown.phases_inferred.isVisible()
    click_tab(view.tabs, "All gaps")
    assert shown_rows(view.gap_list.table)[0]["Cause"] == "Waiting for requests (inferred)"
    assert "torch_profiler_with_stack" in view.stacks_note.text()
    assert "(no recorded call)" in [row["Function"] for row in shown_rows(view.functions, 1)]
    assert view.functions.frame["share"].sum() == pytest.approx(1)


def test_a_lone_kernel_table_opens_on_its_gaps(open_view, captures):
    view = open_view(GapsView, captures / "train-csv-only-cann83")
    assert view.gap_list.isVisible()
    assert view.breakdown.headline.text() == "Idle for 159 ms (19.6%)"
    assert "trace_view.json" in view.flame_area.explanation


def test_a_host_only_trace_has_phases_and_is_never_called_idle(open_view, captures):
    view = open_view(GapsView, captures / "vllm-cpu-host-only")
    assert "no device data" in view.area.explanation
    assert not view.breakdown.causes.isVisible()
    assert shown_lines(view.breakdown.phases)["Forward pass"] == [f"{301.174 / 5:.2f}"]
