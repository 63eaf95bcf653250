"""From the start page, through a capture over a real sshd, into the views."""

import csv

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.ui.driving import click, words
from tests.ui.views.driving import activate_row, click_tab, shown_rows
from tests.ui.views.timeline.driver import Driver
from viewer.store.pending import pending_captures
from viewer.store.servers import saved_servers
from viewer.support.units import format_duration


def test_a_capture_is_made_and_explored(captures, person, vllm, sshd, private_home):
    (private_home / ".ssh" / "id_ed25519").write_bytes(sshd.key_file.read_bytes())
    vllm.hold("analyse")
    click(person.window.welcome.tiles["capture"])
    person.wait(lambda: person.dialog is not None)
    form = person.dialog.form
    form.limits.cap.setValue(120)
    form.limits.min_free.setValue(0)

    QTest.keyClicks(person.dialog.focusWidget(), f"{vllm.url}/v1")
    person.key(Qt.Key.Key_Tab)
    person.answer(sshd.target)
    person.see(sshd.fingerprint)
    person.press("Trust and connect")
    person.wait(lambda: person.stages["ANALYSE"] == "RUNNING")
    assert list(person.stages.items()) == [
        *((name, "DONE") for name in ("CHECK", "WARM_UP", "BASELINE", "START", "PROFILE", "STOP", "FIND")),
        ("ANALYSE", "RUNNING"),
        ("PULL", "WAITING"),
        ("OPEN", "WAITING"),
    ]
    vllm.release("analyse")
    page = person.opened()

    assert vllm.starts_and_stops == (1, 1)
    assert pending_captures() == []
    assert [server.ssh for server in saved_servers()] == [sshd.target]
    assert "Operators ran for 1.7% of 10.4 ms" in words(page)
    assert "smol" in words(page)

    operators = _turn_to(person, "operators")
    (statistics,) = captures.glob("mlp-cann91/*_ascend_pt/*/op_statistic.csv")
    vendor = list(csv.DictReader(statistics.read_text().splitlines()))
    rows = shown_rows(operators.table)
    assert [(row["Type"], row["Count"]) for row in rows] == [(row["OP Type"], row["Count"]) for row in vendor]
    assert rows[0]["Total"] == f"{float(vendor[0]['Total Time(us)']):.3g} µs"

    activate_row(operators.table, 0)
    person.settle()
    assert page.workspace.view_key == "timeline"
    timeline = page.show_view("timeline")
    lanes = " ".join(Driver(timeline.pane, person.settle, timeline).titles())
    assert all(lane in lanes for lane in ("Python", "CANN", "Stream"))
    assert rows[0]["Type"] in words(timeline.drawer)

    gaps = _turn_to(person, "gaps")
    assert "10.2 ms" in words(gaps)
    click_tab(gaps.tabs, "All gaps")
    person.settle()
    longest = page.document.profile.gaps["duration_ns"].max()
    assert shown_rows(gaps.gap_list.table)[0]["Length"] == format_duration(longest) == "803 µs"

    (line,) = person.library().rows
    assert all(text in words(line) for text in ("smol", "10.4 ms", "1.7%"))


def _turn_to(person, key):
    person.command(key)
    person.settle()
    return person.window.page.workspace.views[key]
