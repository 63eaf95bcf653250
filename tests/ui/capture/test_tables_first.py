"""A pull opens with its tables, can be stopped there, and is finished from the library."""

import threading
from dataclasses import replace

from tests.ui.driving import words
from viewer.demo import DEMO, generate
from viewer.remote.onserver import folders
from viewer.store.pending import pending_captures


def test_a_pull_is_stopped_at_its_verdict_and_finished_later(person, private_home, tmp_path, monkeypatch):
    late = replace(DEMO, layers=2, requests=1, steps=6, images=False, ranks=3, late_rank=1, late_ms=20)
    generate(tmp_path / "there", late)
    read, traces_may_come = folders.read_chunk, threading.Event()

    def holding_traces(path, **rest):
        if path.endswith("trace_view.json"):
            traces_may_come.wait(60)
        return read(path, **rest)

    monkeypatch.setattr(folders, "read_chunk", holding_traces)
    dialog = person.command("pull")
    dialog.server.options.profile_dir.setText(str(tmp_path / "there"))
    person.press("List captures")
    person.press("Pull")

    person.see("The other ranks wait for rank 1 (provisional)")
    person.wait(lambda: "rank 1 (provisional)" in words(person.window.page))
    person.press("Stop here")
    person.wait(lambda: not person.dialog)
    page = person.opened()
    assert "traces are still on the server: 0–2" in page.workspace.notices.notices[0]

    traces_may_come.set()
    person.library()
    person.press("Fetch the rest")
    person.wait(lambda: not person.dialog and not pending_captures())
    person.wait(lambda: page.document and all(source.traces for source in page.document.capture.sources))
    person.wait(lambda: "wait for rank 1" in words(page))
    assert "provisional" not in words(page)
