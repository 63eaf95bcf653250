"""However a capture is left, its start gets exactly one stop, and its output can still be had."""

import re
import subprocess
import sys

from PySide6.QtCore import Qt

from viewer.store.pending import pending_captures
from viewer.store.servers import Server
from viewer.ui.capture.start_up import warn_of_profiling

_CAPTURE = """
import sys
from pathlib import Path
from viewer.remote.capture import capture
from viewer.remote.options import CaptureOptions, Load, LoadKind
from viewer.store.servers import Server
load = Load(LoadKind.TIMER, seconds=600)
capture(CaptureOptions((Server(sys.argv[1]),), Path(sys.argv[2]), load, min_free_bytes=0))
"""


def test_cancel_sends_the_stop_and_keeps_the_output(person, vllm):
    person.begin_profiling(Server(vllm.url))

    person.key(Qt.Key.Key_Escape)

    person.see("What was recorded stays on the server.")
    assert (person.stages["PROFILE"], person.stages["STOP"]) == ("CANCELLED", "DONE")
    person.press("Collect now")
    assert person.opened()
    assert vllm.starts_and_stops == (1, 1)


def test_closing_the_dialog_sends_the_stop_first_and_leaves_a_reminder(person, vllm):
    person.begin_profiling(Server(vllm.url))

    assert not person.dialog.close()

    assert "Stopping the profiler" in person.text
    person.wait(lambda: not person.dialog)
    vllm.wait_for("stop")
    assert vllm.starts_and_stops == (1, 1)
    assert person.window.isVisible()
    person.see("is waiting to be collected")
    for answer, left in (("Keep", 1), ("Forget", 0)):
        person.press("Forget this capture")
        person.press(answer)
        assert len(pending_captures()) == left
    assert "is waiting to be collected" not in person.text


def test_closing_the_window_waits_for_a_slow_start_without_freezing(person, vllm):
    vllm.hold("start")
    person.prepare(Server(vllm.url))
    person.press("Capture")
    person.wait(lambda: vllm.events("start") and person.stages["START"] == "RUNNING")

    assert not person.window.close()

    person.see("The server must get its stop first.")
    assert not person.window.close()
    assert vllm.starts_and_stops == (1, 0)
    vllm.release("start")
    person.wait(lambda: not person.window.isVisible())
    vllm.wait_for("stop")
    assert vllm.starts_and_stops == (1, 1)


def test_the_window_stays_if_closing_left_the_profiler_in_doubt(person, vllm):
    vllm.hold("start")
    vllm.behave(start_status=500)
    person.prepare(Server(vllm.url))
    person.press("Capture")
    person.wait(lambda: vllm.events("start"))

    person.window.close()
    vllm.release("start")

    person.see("profiling may be on")
    person.settle()
    assert person.window.isVisible()
    assert person.find("Send the stop…")
    assert vllm.starts_and_stops == (1, 0)


def test_a_slow_stop_shows_its_progress_and_is_collected_from_the_library(person, vllm):
    vllm.hold("stop")
    person.prepare(Server(vllm.url))
    person.press("Capture")
    person.wait(lambda: re.search(r"writing the profile: \d+:\d\d so far, [\d.]+ k?B written", person.text))

    person.press("Collect later")

    person.see("The stop has been sent")
    person.press("Close")
    vllm.release("stop")
    person.press("Collect")
    assert person.opened().document.capture.record.profiled.request_count == 2
    assert vllm.starts_and_stops == (1, 1)
    assert not person.library().pending.isVisible()


def test_after_a_crash_the_stop_is_offered_at_start_up(person, vllm, tmp_path):
    with subprocess.Popen([sys.executable, "-c", _CAPTURE, vllm.url, tmp_path]) as crashing:
        vllm.wait_for("start")
        crashing.kill()

    warn_of_profiling(person.window, person.window.open_path)

    assert f"Profiling may still be on at {vllm.url}" in person.text
    person.press("Send the stop…")
    person.see("A second stop can crash the server.")
    assert vllm.starts_and_stops == (1, 0)
    person.press("Send the stop")
    person.press("Collect now")
    assert person.opened()
    assert vllm.starts_and_stops == (1, 1)
    warn_of_profiling(person.window, person.window.open_path)
    assert not person.dialog


def test_a_start_that_timed_out_is_remembered_until_the_server_restarts(person, vllm):
    vllm.hold("start")
    person.prepare(Server(vllm.url)).limits.start_timeout.setValue(1)
    person.press("Capture")
    person.press("Not now")
    person.see("Failed at: Start profiling")
    person.press("Close")
    person.see("Profiling may still be on")
    vllm.release("start")
    vllm.behave(restarted_after=600)

    person.press("Send the stop…")

    person.see("has restarted, which ended the profile")
    person.press("Close")
    assert "Profiling may still be on" not in person.text
    assert vllm.starts_and_stops == (1, 0)
