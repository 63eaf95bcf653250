from tests.ui.views.driving import activate_row, shown_rows
from viewer.analysis.memory import ALLOCATED, RESERVED
from viewer.model.arrays import Span
from viewer.support.units import MS
from viewer.ui.views.memory.view import MemoryView


def test_peaks_and_allocations_are_shown_jump_and_follow_the_range(open_view, captures, settle):
    view = open_view(MemoryView, captures / "train-text-level1")
    origin = view.document.profile.origin_ns
    assert [view.peaks[name].value.text() for name in (ALLOCATED, RESERVED)] == ["1.32 GB", "1.60 GB"]
    second = shown_rows(view.table)[1]
    assert [second[title] for title in ("Allocated by", "Size", "Held for")] == [
        "aten::_foreach_add",
        "151 MB",
        "4.54 ms",
    ]
    activate_row(view.table, 1)
    view.peak_button.click()
    (lifetime, _), (around_peak, _) = view.revealed
    assert round(lifetime.length / MS, 2) == 4.54
    assert lifetime.start < sum(around_peak) // 2 < lifetime.end
    view.document.set_range(Span(origin, origin + 25 * MS))
    settle()
    assert view.peaks[RESERVED].value.text() == "1.52 GB"
    assert shown_rows(view.table)[0]["Size"] == "19.3 MB"


def test_without_memory_it_names_the_setting(open_view, captures):
    assert "profile_memory=True" in open_view(MemoryView, captures / "mlp-cann91").area.explanation
