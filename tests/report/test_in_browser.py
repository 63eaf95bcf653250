"""Both reports in a real browser."""

import json

import pytest

from tests.report.browser import length, rows, view
from tests.report.simulated import FORMULA, HOSTILE, hostile_capture, load, side, simulate
from viewer.analysis.compare.comparison import compare
from viewer.analysis.idle.overview import split_frame
from viewer.cli.main import main
from viewer.model.causes import Cause, ExecutionMode, Phase
from viewer.report import rank_section
from viewer.report.comparison_html import write_comparison
from viewer.report.html import write_report
from viewer.support.units import format_duration, format_share

PICTURE = """async canvas => {
    await new Promise(requestAnimationFrame);
    return canvas.toDataURL();
}"""


@pytest.fixture(scope="module")
def comparison(capture, tmp_path_factory):
    graph = simulate(tmp_path_factory.mktemp("graph"), mode=ExecutionMode.FULL_GRAPH)
    path = tmp_path_factory.mktemp("out") / "comparison.html"
    write_comparison(compare(side(capture), side(graph)), path)
    return path


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stopped:
        main([*map(str, arguments)])
    assert not stopped.value.code
    return capsys.readouterr().out


def check_figures(page, rank):
    for key in ("operator_share", "window_ns", "computing_ns", "communication_exposed_ns", "idle_ns"):
        tile = page.locator(f'[data-figure="{key}"]')
        assert float(tile.get_attribute("data-v")) == rank[key]
        assert tile.inner_text() == (format_share if key == "operator_share" else format_duration)(rank[key])
    assert page.locator(".headline").inner_text() == rank["headline"]
    assert page.locator('[data-figure="steps"]').get_attribute("data-v") == str(rank["steps"]["count"])
    assert [row[:4] for row in rows(page, "operators-type")] == [
        [each["type"], each["core"], each["count"], each["total_ns"]] for each in rank["operators"]
    ]
    assert {row[0]: row[1] for row in rows(page, "idle_causes")} == {
        Cause(cause).label: time for cause, time in rank["idle_causes_ns"].items() if time
    }
    assert {row[0]: row[1:3] for row in rows(page, "phases")} == {
        Phase(phase).label: [times["host_ns"], times["idle_ns"]]
        for phase, times in (rank["phases"] or {}).items()
    }
    functions = [[split_frame(each["name"])[0], each["idle_ns"]] for each in rank["idle_functions"]]
    named = [[row[0], row[-2]] for row in rows(page, "idle_functions") if row[0] != "(no recorded call)"]
    assert named[: len(functions)] == functions
    shown = page.locator(".finding h3").all_inner_texts()
    assert [title for title in shown if title in {each["title"] for each in rank["findings"]}] == [
        each["title"] for each in rank["findings"]
    ]


def test_figures_equal_the_summary(visit, capture, report, capsys):
    check_figures(visit(report), json.loads(run(capsys, "summary", capture, "--json"))["ranks"][0])


def test_figures_of_every_real_rank_equal_the_summary(visit, captures, tmp_path, capsys):
    capture, path = captures / "train-text-level1", tmp_path / "report.html"
    run(capsys, "report", capture, "-o", path)
    ranks = json.loads(run(capsys, "summary", capture, "--json"))["ranks"]
    page = visit(path)
    for index in (0, 1, 0):
        page.select_option("#rank-choice", str(index))
        check_figures(page, ranks[index])
        page.click('[data-window="whole"]')
        assert length(page.locator(".timeline")) >= ranks[index]["window_ns"]
    assert [row[2] for row in rows(page, "ranks")] == [rank["window_ns"] for rank in ranks]


def test_tables_sort_filter_and_unfold(visit, report):
    page = visit(report)
    operators = page.locator('[data-table="operators-type"]')
    operators.locator("th", has_text="Count").locator("button").click()
    counts = [row[2] for row in rows(page, "operators-type")]
    assert counts == sorted(counts, reverse=True) != sorted(counts)
    page.keyboard.press("Enter")
    assert [row[2] for row in rows(page, "operators-type")] == sorted(counts)
    operators.locator("input").fill("swiglu")
    assert [row[0] for row in rows(page, "operators-type", ":visible")] == ["SwiGlu"]
    operators.locator("input").fill("no such thing")
    assert "No row matches" in operators.inner_text()

    gaps = page.locator('[data-table="gaps"]')
    gaps.locator("th", has_text="Start").click()
    starts = [row[0] for row in rows(page, "gaps")]
    assert starts == sorted(starts, reverse=True)
    gaps.locator("input").fill("matmul")
    matching = [row for row in rows(page, "gaps") if "matmul" in str(row).lower()]
    assert rows(page, "gaps", ":not([hidden])") == matching[:12] != matching
    gaps.locator(".more").click()
    assert rows(page, "gaps", ":not([hidden])") == matching


def test_timeline_zooms_and_pans(visit, report):
    page = visit(report)
    timeline, canvas = page.locator(".timeline"), page.locator(".lanes canvas")
    step, picture = length(timeline), canvas.evaluate(PICTURE)
    page.get_by_label("Zoom in").click()
    assert length(timeline) == pytest.approx(step / 2, abs=2)
    assert canvas.evaluate(PICTURE) != picture

    canvas.click(position={"x": 700, "y": 40})
    page.keyboard.press("w")
    assert length(timeline) == pytest.approx(step / 2 * 0.7, abs=2)
    start, before = view(timeline)[0], length(timeline)
    page.keyboard.press("d")
    assert view(timeline)[0] > start
    start, box = view(timeline)[0], canvas.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + 900, box["y"] + 40)
    page.mouse.up()
    assert view(timeline)[0] < start
    page.keyboard.down("Control")
    page.mouse.wheel(0, -120)
    page.keyboard.up("Control")
    canvas.evaluate(PICTURE)
    assert length(timeline) < before
    page.keyboard.press("0")
    assert length(timeline) > 10 * step


def test_rows_and_findings_open_on_the_timeline(visit, report):
    page = visit(report)
    timeline = page.locator(".timeline")
    start, duration = rows(page, "gaps")[3][:2]
    page.locator('[data-table="gaps"] [data-span]').nth(3).click()
    assert view(timeline)[0] < start < start + duration < view(timeline)[1] < start + 2 * duration
    page.locator(".lanes canvas").hover(position={"x": 680, "y": 35})
    assert (
        page.locator("#tip b")
        .inner_text()
        .startswith(("Decode", "Prefill", *(cause.label for cause in Cause)))
    )
    page.get_by_text("Show on the timeline").first.click()
    assert page.locator('[aria-pressed="true"]').inner_text() == "Finding 1"


def test_a_finding_about_all_ranks_opens_on_the_late_one(visit, tmp_path):
    write_report(
        load(simulate(tmp_path / "ranks", ranks=2, late_rank=1, requests=1)), tmp_path / "ranks.html"
    )
    page = visit(tmp_path / "ranks.html")
    page.locator(".finding [data-rank]").click()
    assert page.locator(".hero .eyebrow").text_content() == "Rank 1, one of 2"
    assert page.locator('[aria-pressed="true"]').inner_text().startswith("Finding")


def test_timeline_says_what_it_left_out(visit, capture, tmp_path, monkeypatch):
    monkeypatch.setattr(rank_section, "_SLICES", 4500)
    write_report(load(capture), tmp_path / "small.html")
    page = visit(tmp_path / "small.html")
    assert "Full detail" in page.locator(".timeline .status").inner_text()
    page.click('[data-window="whole"]')
    assert "slices are left out" in page.locator(".timeline .status").inner_text()


def test_flame_graph_zooms_and_searches(visit, report):
    page = visit(report)
    flame = page.locator(".flame")
    frame = flame.locator(".frames button", has_text="_prepare_inputs").first
    full = flame.locator(".frames").bounding_box()["width"]
    assert frame.bounding_box()["width"] < 0.9 * full
    frame.click()
    assert frame.bounding_box()["width"] >= full - 1  # more where a scroll bar has gone
    flame.get_by_text("Reset zoom").click()
    flame.locator("input").fill("_prepare_inputs")
    assert flame.locator(".match").count() > 0
    assert "Idle time under matches" in flame.inner_text()


def test_dark_follows_the_system_and_print_is_light(visit, report, chromium_only):
    page = visit(report, color_scheme="dark")
    text_colour = "getComputedStyle(document.body).color"
    dark = page.evaluate(text_colour)
    page.emulate_media(media="print")
    light = page.evaluate(text_colour)
    assert dark != light
    assert not page.locator("nav").is_visible()
    page.emulate_media(media="screen")
    page.click("#theme")
    assert page.evaluate(text_colour) == light


def test_narrow_screens_do_not_scroll_sideways(visit, report, comparison):
    for path in (report, comparison):
        page = visit(path, width=360)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_comparison_leads_with_the_verdict_and_its_timelines_move_together(visit, comparison):
    page = visit(comparison)
    assert page.locator(".verdict").inner_text().startswith("Faster: throughput went from")
    titles = [row[0] for row in rows(page, "figures")]
    assert {"Throughput", "Time to first token", "End-to-end latency", "Operator share"} <= set(titles)
    assert any("--enforce-eager" in row[0] for row in rows(page, "differences"))
    before, after = page.locator(".timeline").all()
    assert view(before) == view(after)
    assert view(before)[0] < 0 < view(before)[1]
    step = length(before)
    after.get_by_label("Zoom in").click()
    assert view(before) == view(after)
    assert length(before) == pytest.approx(step / 2, abs=2)


def test_hostile_names_stay_text(visit, capture, tmp_path):
    hostile = hostile_capture(tmp_path / "hostile")
    write_report(load(hostile), tmp_path / "report.html", label=HOSTILE)
    write_comparison(compare(side(capture), side(hostile)), tmp_path / "comparison.html")
    for name, table in (("report.html", "operators-type"), ("comparison.html", "decode-operators")):
        page = visit(tmp_path / name)
        assert {HOSTILE, FORMULA} <= {row[0] for row in rows(page, table)}
        assert page.locator("img, a:not([href^='#'])").count() == 0
        assert length(page.locator(".timeline").last) > 0
        assert page.locator("li", has_text=HOSTILE).count() > 0


def test_the_policy_stops_a_script_that_got_into_the_file(tab, report, tmp_path):
    tampered = tmp_path / "tampered.html"
    script = "<script>document.title = 'ran'</script></body>"
    tampered.write_text(report.read_text(encoding="utf-8").replace("</body>", script), encoding="utf-8")
    assert tab.visit(tampered).title() != "ran"
    assert tab.engine == "firefox" or "Content Security Policy" in tab.problems[-1]
