"""From a slow request in the table to what it lived through."""

from tests.analysis.requests.served import SLOW, write_served
from tests.ui.views.driving import activate_row


def test_choosing_a_request_shows_its_stall_and_its_steps(window, settle, tmp_path):
    page = window.open_path(write_served(tmp_path))
    settle()
    tables = page.show_view("tables")
    tables.chooser.setCurrentIndex(tables.chooser.findData("requests"))
    settle()
    tables.table.sort_by("ttft_ns", descending=True)

    activate_row(tables.table, 0)
    settle()

    assert page.workspace.view_key == "timeline"
    timeline = page.show_view("timeline")
    _request, stalls, steps = timeline.drawer.details.sections
    assert timeline.drawer.details.title == f"Request {SLOW + 1}"
    assert [fact.cells[1] for fact in stalls.facts] == ["120 ms"]
    assert "update_full_graph_params" in stalls.facts[0].cells[0]
    assert (len(steps.facts), steps.facts[0].cells[0]) == (3, f"Step {3 * SLOW + 1}: Prefill")
    (row,) = timeline.scene.layout.track_of(timeline.scene.selected).rows
    assert [row.label(index) for index in range(2)] == ["Request 1 · First token", "Request 1 · Decoding"]
