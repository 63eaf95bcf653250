"""Someone else opens the report: by a link, by keyboard alone, or on a phone."""

import pytest

from tests.report.browser import length, rows, view
from tests.report.simulated import load, simulate
from viewer.analysis.steps.statistics import step_span
from viewer.model.markers import Marker
from viewer.report.html import write_report
from viewer.report.markdown import summary_markdown
from viewer.store.markers import CaptureMarkers

PHONE = 360
NOTE = "Look <b>here</b>: it waits"
ON_SCREEN = """element => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
}"""
WATCH_CLIPBOARD = "() => { navigator.clipboard.writeText = async text => { window.copied = text }; }"


@pytest.fixture(scope="session")
def job(tmp_path_factory):
    """Four ranks, of which rank 2 is late."""
    folder = tmp_path_factory.mktemp("job")
    profiles = load(simulate(folder / "capture", ranks=4, late_rank=2, requests=1, steps=5))
    write_report(profiles, folder / "job.html")
    return folder / "job.html"


def address(page):
    page.wait_for_function("() => !visit.pending")
    return page.evaluate("location.hash")


def travel(page, steps):
    page.evaluate(
        "n => new Promise(done => { addEventListener('popstate', () => done()); history.go(n) })", steps
    )


def details(page):
    return page.locator(".details:visible .words").last.inner_text()


def tab_to(page, selector):
    for _ in range(150):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab never reaches {selector}")


def test_a_link_holds_the_view_and_back_undoes_it(visit, job):
    page = visit(job)
    page.select_option("#rank-choice", "1")
    page.locator('[data-table="operators-type"] input').fill("matmul")
    page.locator('[data-table="gaps"] [data-span]').nth(2).click()
    timeline = page.locator(".timeline")
    at_gap = view(timeline)
    page.keyboard.press("s")
    page.keyboard.press("ArrowDown")
    link, wider, chosen = address(page), view(timeline), details(page)

    travel(page, -1)
    assert view(timeline) == at_gap != wider
    travel(page, -1)
    assert page.locator('[data-table="gaps"] [data-span]').nth(2).evaluate(ON_SCREEN)
    travel(page, -2)
    assert page.locator(".hero .eyebrow").text_content().startswith("Rank 0")

    page = visit(job, address=link)
    assert page.locator(".hero .eyebrow").text_content().startswith("Rank 1")
    assert view(timeline) == pytest.approx(wider, abs=1)
    assert details(page) == chosen
    assert page.locator(".minimap").evaluate(ON_SCREEN)
    assert all("matmul" in row[0].lower() for row in rows(page, "operators-type", ":not([hidden])"))


def test_a_garbled_address_opens_the_report(visit, job):
    page = visit(job, address="#at=%22x&rank=9&view=a:b&flame=length&slice=2.length.1&sort.gaps=99&window=x")
    assert page.locator(".verdict").evaluate(ON_SCREEN)
    assert length(page.locator(".timeline")) > 0


def test_every_link_resolves_and_the_late_rank_opens_from_its_row(visit, job):
    page = visit(job)
    targets = page.locator("a").evaluate_all("links => links.map(link => parseAddress(link.hash).get('at'))")
    assert [target for target in targets if page.locator(f"[id='{target}']").count() != 1] == []
    late = page.locator('[data-table="ranks"] .late')
    assert "the others wait for it" in late.inner_text()
    late.locator("a").click()
    assert page.locator(".hero .eyebrow").text_content().startswith("Rank 2")
    assert page.locator(".verdict").evaluate(ON_SCREEN)


def test_a_remedy_links_to_the_section_that_it_cites(visit, captures, tmp_path):
    write_report(load(captures / "mlp-cann91"), tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    page.locator(".remedy a", has_text="Idle gaps").first.click()
    assert page.locator("h2", has_text="Idle gaps").evaluate(ON_SCREEN)


def test_markers_and_their_notes_are_in_the_report(visit, capture, tmp_path):
    (profile,) = load(capture)
    step = step_span(profile, 3)
    CaptureMarkers(profile.rank, profile.capture_paths).change(
        add=[Marker("Slow bit", *step, NOTE), Marker("A point", step.start + 9, step.start + 9)]
    )
    write_report([profile], tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    assert rows(page, "markers")[0] == ["Slow bit", step.start - profile.origin_ns, step.length, NOTE]
    page.locator('[data-table="markers"] [data-span]').first.click()
    page.keyboard.press("ArrowDown")
    assert details(page).startswith("Slow bit")
    assert NOTE in details(page)
    assert "it waits" in summary_markdown([profile])

    write_report([profile], tmp_path / "public.html", anonymous=True)
    for public in (
        (tmp_path / "public.html").read_text("utf-8"),
        summary_markdown([profile], anonymous=True),
    ):
        assert "Slow bit" not in public
        assert "it waits" not in public
        assert "Names and notes of markers" in public


@pytest.mark.parametrize(
    ("query", "cells", "found"),
    [
        ("3882", ["3,882"], True),
        ("3,882", ["3,882"], True),
        ("3882", ["[3,882]"], False),
        ("[1,896]", ["[1,896] [9728,896]"], True),
        ("[1,896]", ["[8,9]"], False),
        ("12 ms", ["12 µs", "3 ms"], False),
        ("Add|Host code", ["Host code"], True),
        ("mat*v2", ["MatMulV2"], True),
        ("^Mul", ["MatMul"], False),
        ("f(float*, (", ["f(float*, (x"], True),
    ],
)
def test_what_a_search_matches(tab, report, query, cells, found):
    page = tab.page if tab.page.url.startswith(report.as_uri()) else tab.visit(report)
    assert page.evaluate("([query, cells]) => matcher(query)(spellings(...cells))", [query, cells]) == found


def test_a_name_is_found_as_printed_and_never_across_cells(visit, report):
    page = visit(report)
    printed = page.locator(".frames button", has_text="_prepare_inputs").first.inner_text()
    assert printed.endswith(".py)")
    page.locator(".flame input").fill(printed)
    assert page.locator(".flame .match").first.inner_text() == printed
    kind, core = rows(page, "operators-type")[0][:2]
    for query, matches in ((kind, True), (kind[-2:] + core[:2], False)):
        page.locator('[data-table="operators-type"] input').fill(query)
        assert bool(rows(page, "operators-type", ":not([hidden])")) == matches


def test_the_timeline_finds_names_steps_and_times(visit, capture, report):
    page, (profile,) = visit(report), load(capture)
    timeline, search = page.locator(".timeline"), page.locator(".timeline input")

    def find(text):
        search.fill(text)
        search.press("Enter")

    find("step 3")
    start, end = (time - profile.origin_ns for time in step_span(profile, 2))
    assert view(timeline)[0] < start < end < view(timeline)[1] < end + (end - start)
    assert "step 3" in details(page)
    find("SwiGlu|no such thing")
    assert "swiglu" in details(page).lower()
    find("80 ms")
    assert sum(view(timeline)) / 2 == pytest.approx(80e6, abs=2)
    find("20:30.5")
    assert view(timeline) == (20e6, 30.5e6)
    find("900 s")
    assert "This timeline runs from" in timeline.inner_text()


def test_zooming_the_flame_graph_keeps_the_result_on_the_screen(visit, report):
    page = visit(report)
    page.set_viewport_size({"width": 1280, "height": 420})
    frames = page.locator(".frames button")
    deepest = max(frames.evaluate_all("all => all.map(each => [+each.dataset.depth, each.dataset.node])"))[1]
    frame = page.locator(f'[data-node="{deepest}"]')
    frame.focus()
    page.keyboard.press("Enter")
    assert frame.evaluate(ON_SCREEN)
    assert "of all idle time" in details(page)
    travel(page, -1)
    assert frame.bounding_box()["width"] < 1000


def test_details_open_by_click_and_can_be_copied(visit, report):
    page = visit(report)
    page.evaluate(WATCH_CLIPBOARD)
    page.locator(".lanes canvas").click(position={"x": 680, "y": 35})
    page.mouse.move(0, 0)
    assert "starting at" in details(page)
    page.locator(".details:visible .copy").click()
    assert page.evaluate("window.copied") == details(page).strip()
    page.locator("code + .copy").first.click()
    assert page.evaluate("window.copied") == page.locator("code").first.inner_text().strip()


def test_keys_need_no_click_and_a_tooltip_goes_with_its_view(visit, report):
    page = visit(report)
    timeline = page.locator(".timeline")
    before = length(timeline)
    page.keyboard.press("w")
    assert length(timeline) == before  # it is out of sight
    page.locator(".lanes canvas").hover(position={"x": 680, "y": 35})
    page.wait_for_timeout(100)  # for the scrolling to end, which hides a tooltip too
    page.locator(".lanes canvas").hover(position={"x": 690, "y": 35})
    assert page.locator("#tip").is_visible()
    page.keyboard.press("w")
    assert length(timeline) == pytest.approx(before * 0.7, abs=2)
    assert not page.locator("#tip").is_visible()


def test_the_keyboard_alone_reaches_every_detail(visit, job):
    page = visit(job)
    for selector, key, says in (
        (".frames button", "ArrowDown", "of all idle time"),
        ("svg.steps", "ArrowRight", "on the device"),
        (".lanes", "ArrowDown", "starting at"),
    ):
        tab_to(page, selector)
        page.keyboard.press(key)
        first = details(page)
        page.keyboard.press(key)
        assert says in details(page) != first
        page.keyboard.press("Tab")
        assert page.evaluate("document.activeElement.className") == "copy"
        page.keyboard.press("Escape")
        assert page.locator(".details:visible").count() == 0


def test_a_finger_taps_for_details_and_two_fingers_zoom(visit, report, chromium_only):
    page = visit(report, width=PHONE)
    timeline, canvas = page.locator(".timeline"), page.locator(".lanes canvas")
    canvas.tap(position={"x": 200, "y": 35})
    assert "starting at" in details(page)
    assert not page.locator("#tip").is_visible()
    before, y = length(timeline), canvas.bounding_box()["y"] + 60
    screen = page.context.new_cdp_session(page)
    for kind, apart in (("touchStart", 30), ("touchMove", 45), ("touchMove", 60), ("touchEnd", 0)):
        fingers = [{"x": 210 + side * apart, "y": y, "id": side + 1} for side in (-1, 1) if apart]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    assert length(timeline) == pytest.approx(before / 2, rel=0.02)


def test_a_phone_shows_every_column(visit, job):
    page = visit(job, width=PHONE)
    cut = page.locator(".table .scroll").evaluate_all(
        "all => all.filter(it => it.scrollWidth > it.clientWidth + 1).map(it => it.parentNode.dataset.table)"
    )
    assert cut == []
    cell = page.locator('[data-table="operators-type"] tbody td').nth(3)
    assert cell.get_attribute("data-title") == "Total"
    assert cell.evaluate("cell => getComputedStyle(cell, '::before').display") == "block"


@pytest.mark.parametrize("width", [1280, PHONE])
def test_show_all_keeps_the_header_row(visit, report, width):
    page = visit(report, width=width)
    gaps = page.locator('[data-table="gaps"]')
    gaps.locator(".more").click()
    assert gaps.locator("tbody tr").nth(12).evaluate(ON_SCREEN)  # the first of the new rows
    gaps.locator("tbody tr").last.scroll_into_view_if_needed()
    assert gaps.locator("tbody tr").last.evaluate(ON_SCREEN)
    assert gaps.locator("th").first.evaluate(ON_SCREEN)


def test_the_details_never_cover_what_was_chosen(visit, report):
    page = visit(report, width=PHONE)
    page.locator(".frames button").first.evaluate("frame => frame.scrollIntoView({ block: 'end' })")
    page.locator('.frames [tabindex="0"]').evaluate("frame => frame.focus({ preventScroll: true })")
    for _ in range(4):
        page.keyboard.press("ArrowDown")
        assert page.locator(".frames :focus").evaluate(ON_SCREEN)
