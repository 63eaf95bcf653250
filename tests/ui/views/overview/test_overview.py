import threading

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

from tests.analysis.findings.situations import server
from tests.ui.driving import button, click, words
from viewer.analysis.totals import headline
from viewer.analysis.verdict import Diagnosis
from viewer.demo import generate
from viewer.demo.incidents import Incident, Place
from viewer.model.accounts import Account
from viewer.model.arrays import Span
from viewer.model.intervals import Intervals
from viewer.present.overview import judge
from viewer.ui.views.overview.metrics import MetricsPlot
from viewer.ui.views.overview.ranking import Ranking
from viewer.ui.views.overview.usage import UsagePlot
from viewer.ui.views.overview.view import OverviewView
from viewer.ui.widgets.finding_card import FindingCard
from viewer.ui.widgets.stacked_bar import StackedBar


@pytest.fixture
def overview(show, open_document):
    return lambda path: show(OverviewView(open_document(path)))


def figures(view):
    return {figure.name.text(): figure.value.text() for figure in view.page.figures}


def accounts(view):
    return {Account(segment.key): segment.time_ns for segment in view.page.ledger.bar.segments}


def test_the_first_screen_of_the_demo_gives_the_cause_and_the_flag(window, settle):
    click(window.welcome.tiles["demo"])
    settle()
    view = window.page.show_view("overview")
    first = view.findChild(FindingCard)
    assert float(figures(view)["Throughput"].split()[0]) == pytest.approx(20, abs=3)
    assert figures(view)["Execution mode"] == "Eager"
    assert first.finding == Diagnosis([window.document.profile]).verdict.finding
    assert first.mapTo(window, first.rect().bottomLeft()).y() < 720
    click(view.page.findings.launch.copy_button)
    assert "cudagraph_mode" in QApplication.clipboard().text()
    click(first.evidence_button)
    assert window.page.workspace.view_key == "timeline"


def test_the_split_is_the_vendors(overview, captures):
    view = overview(captures / "train-text-level1")
    _ledger, causes = view.findChildren(StackedBar)
    times, (computing, communicating, free) = accounts(view), (8_873_760, 101_963_200, 25_744_050)
    assert sum(times.values()) == pytest.approx(computing + communicating + free, abs=1500)
    assert times[Account.IDLE] == sum(segment.time_ns for segment in causes.segments) == free
    # The vendor counts conversions as computing. To the ledger they cost only where nothing else runs.
    kernels = view.document.profile.rank.kernels
    others = kernels[
        ~kernels.texts("core").isin(["AI_CPU", "COMMUNICATION"])
        & ~kernels.texts("type").isin(["TransData", "Cast"])
    ]
    start = others["start_ns"]
    working = Intervals.merged(start, start + others["duration_ns"]).total
    assert times[Account.USEFUL] == pytest.approx(working, abs=500)
    assert 0 < times[Account.OVERHEAD] < computing - working
    assert all(figure.value.toolTip() for figure in view.page.figures)
    assert "Serving" not in words(view)


def test_dragging_on_the_usage_plot_rescopes_the_page(overview, small_capture, qtbot, settle):
    view = overview(small_capture)
    whole, plot = view.page.headline.text(), view.findChild(UsagePlot)
    qtbot.mousePress(plot.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(150, 40))
    qtbot.mouseRelease(plot.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(250, 40))
    settle()
    document = view.document
    assert view.page.headline.text() == headline(document.profile, document.range) != whole
    assert sum(part.time_ns for part in view.page.findChild(StackedBar).segments) == document.range.length


def test_the_usage_plot_marks_a_stall(overview, tmp_path):
    generate(tmp_path, server(1, layers=2, steps=8, incidents=(Incident(Place.PREPARING, 500, steps=(4,)),)))
    view = overview(tmp_path)
    plot, profile = view.findChild(UsagePlot), view.document.profile
    slowest = profile.steps.row(profile.steps["wall_ns"].argmax())
    marks = profile.origin_ns + plot.stall_marks.getData()[0].astype(int)
    assert marks[-1] - marks[0] == pytest.approx(500e6, rel=0.1)
    assert marks[0] == pytest.approx(slowest["start_ns"], abs=30e6)
    assert "Stall:" in plot.describe(marks[1] - profile.origin_ns, 0.5)


def test_the_figures_do_not_wait_for_the_findings(overview, small_capture, qtbot, settle, monkeypatch):
    view, release = overview(small_capture), threading.Event()
    monkeypatch.setattr(
        "viewer.ui.views.overview.view.judge", lambda *given: release.wait(30) and judge(*given)
    )
    start, end = view.document.profile.activity.window
    span = Span(start, (start + end) // 2)
    view.document.set_range(span)
    qtbot.waitUntil(lambda: view.page.content.span == span, timeout=30_000)
    assert "Working out the findings" in words(view)
    assert not view.page.findChildren(FindingCard)
    release.set()
    settle()
    findings = Diagnosis([view.document.profile], span).findings(0)
    assert [card.finding for card in view.page.findings.cards] == findings != []
    assert "Working out the findings" not in words(view)
    view.area.setFocus()
    qtbot.keyClick(view.area, Qt.Key.Key_Tab)
    assert view.focusWidget() is view.page.findings.cards[0].evidence_button


def test_a_range_before_the_first_kernel_is_explained(overview, small_capture, settle):
    view = overview(small_capture)
    origin = view.document.profile.origin_ns
    view.document.set_range(Span(origin, origin + 10))
    settle()
    assert "The device ran nothing in the selected range." in words(view)


def test_a_top_operator_leads_to_its_longest_call(overview, small_capture, qtbot):
    view = overview(small_capture)
    ranking, kernels = view.findChild(Ranking), view.document.profile.rank.kernels
    with qtbot.waitSignal(view.document.reveal_requested) as revealed:
        click(ranking.lines[0])
    assert revealed.args[0].length == kernels[kernels["type"] == ranking.entries[0].name]["duration_ns"].max()


def test_the_record_gives_serving_figures_and_the_metrics_plot(overview, small_capture):
    view = overview(small_capture)
    metrics, samples = view.findChild(MetricsPlot), view.document.profile.record.metrics
    assert "Time to first token" in words(view)
    metrics.choice.setCurrentIndex(1)
    (curve,) = metrics.plot.shapes
    assert curve.yData[-1] == samples[-1].generation_tokens - samples[0].generation_tokens > 0


def test_a_new_range_keeps_the_cards_that_cover_the_whole_capture(overview, small_capture, settle):
    view = overview(small_capture)
    view.findChild(MetricsPlot).choice.setCurrentIndex(1)
    window = view.document.profile.activity.window
    for span in (Span(window.start, window.start + window.length // 2), None):
        view.document.set_range(span)
        settle()
        (metrics,) = view.page.findChildren(MetricsPlot)
        assert (view.page.content.span, metrics.isVisible(), metrics.choice.currentIndex()) == (span, True, 1)
        assert words(view).count("How the capture was made") == 1


def test_the_verdict_on_all_ranks_leads_the_page(overview, two_ranks):
    view = overview(two_ranks)
    page, verdict = view.page, Diagnosis(view.document.all_profiles).verdict
    assert (verdict.finding.id, verdict.blamed) == ("late_rank", 1)
    assert page.verdict.text() == verdict.title == page.findings.cards[0].finding.title
    leading = (page.verdict, page.headline, page.figures[0], page.findings.cards[0])
    tops = [widget.mapTo(page, QPoint()).y() for widget in leading]
    assert tops == sorted(set(tops))
    assert "Read all ranks" not in words(view)


def test_the_bar_shows_the_ledger_with_what_the_other_ranks_tell(overview, two_ranks, settle):
    view = overview(two_ranks)
    window = view.document.profile.activity.window
    for span in (None, Span(window.start + window.length // 2, window.end)):
        view.document.set_range(span)
        settle()
        ledger = Diagnosis(view.document.all_profiles, span).accounts(0)
        assert accounts(view) == {account: time for account, time in ledger.items() if time}
        assert sum(accounts(view).values()) == (span or window).length
        assert max(accounts(view), key=accounts(view).get) is Account.WAITING


def test_large_ranks_are_read_on_request_and_lead_to_the_late_ones_timeline(
    overview, two_ranks, qtbot, settle, monkeypatch
):
    monkeypatch.setattr("viewer.ui.views.overview.view.READ_UNASKED_BYTES", 0)
    view = overview(two_ranks)
    assert view.document.all_profiles is None
    click(button(view, "Read all ranks"))
    settle()
    card = view.page.findings.cards[0]
    assert card.finding.id == "late_rank"
    assert "rank 1" in card.finding.title.lower()
    with qtbot.waitSignal(view.document.reveal_requested):
        click(card.evidence_button)
    assert view.document.rank_index == 1


def test_a_host_only_trace_is_never_called_idle(overview, captures):
    view = overview(captures / "vllm-cpu-host-only")
    assert view.page.headline.text().startswith("Device data is missing")
    assert "Operator share" not in figures(view)
    assert view.findChild(Ranking).entries[0].name == "Waiting for requests"


def test_operator_totals_alone_show_what_they_can(overview, captures):
    view = overview(next((captures / "mlp-cann91").glob("*/ASCEND_PROFILER_OUTPUT/op_statistic.csv")))
    assert view.findChild(Ranking).entries
    assert "Not recorded" in words(view)


def test_a_gpu_is_called_a_gpu(overview, captures):
    shown = words(overview(captures / "cuda-alexnet"))
    assert "Why the GPU was idle" in shown
    assert "NPU" not in shown
