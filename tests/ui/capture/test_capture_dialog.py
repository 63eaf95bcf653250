"""The Capture dialog against the stand-in server: its choices, its checks and its failures."""

import json

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from tests.standins.sshd import write_key
from viewer.store.folders import data_folder
from viewer.store.pending import pending_captures
from viewer.store.servers import Server
from viewer.ui.capture.collect_settings import CollectSettings


def test_a_refused_connection_names_its_stage_cause_and_remedy(person, closed_port):
    form = person.prepare(Server(f"http://127.0.0.1:{closed_port}"))

    person.press("Capture")

    person.see("Failed at: Check the server")
    assert "Connection refused" in person.text
    assert "Check that vLLM is running" in person.text
    assert (person.stages["CHECK"], person.stages["START"]) == ("FAILED", "WAITING")
    person.press("Back")
    assert form.servers[0].url.isVisible()
    assert form.servers[0].url.text().endswith(str(closed_port))


def test_a_server_without_profiling_gets_its_launch_line(person, start_vllm):
    vllm = start_vllm(profile_dir=None)
    person.prepare(Server(vllm.url))

    for action, heading in (("Test connection", "failed."), ("Capture", "Failed at: Check the server")):
        QGuiApplication.clipboard().clear()
        person.press(action)
        person.see(heading)
        assert "Profiling is not enabled on this server" in person.text
        person.press("Copy")
        line = QGuiApplication.clipboard().text()
        assert line.startswith("VLLM_CUSTOM_SCOPES_FOR_PROFILING=1 vllm serve MODEL --profiler-config")
    assert vllm.starts_and_stops == (0, 0)


def test_checks_ask_for_what_they_need_and_start_nothing(person, start_vllm, sshd, tmp_path, memory_keyring):
    vllm = start_vllm(flags=["--api-key", "sesame-key"], environment={"ASCEND_LAUNCH_BLOCKING": "1"})
    write_key(key := tmp_path / "locked", passphrase="open-sesame")
    sshd.authorise(key)
    person.prepare(Server(vllm.url, sshd.target, key_file=str(key)))

    person.press("Test connection")
    person.press("Trust and connect")
    person.see("Passphrase for")
    person.answer("wrong")
    person.see("The last one was not accepted.")
    person.answer("open-sesame")
    person.see("API key for")
    person.wait(lambda: person.find("Remember in the system keyring"))
    person.find("Remember in the system keyring").click()
    person.answer("sesame-key")

    person.see("Ready, with")
    assert str(vllm.profile_dir) in person.text
    assert "ASCEND_LAUNCH_BLOCKING=1 makes the host wait" in person.text
    assert (vllm.starts_and_stops, vllm.events("request")) == ((0, 0), [])
    assert list(memory_keyring.saved.values()) == ["sesame-key"]
    assert not [
        path for path in data_folder().rglob("*") if path.is_file() and b"sesame" in path.read_bytes()
    ]


def test_typed_secrets_are_used_without_a_question(person, start_vllm, start_sshd, memory_keyring):
    vllm, sshd = start_vllm(flags=["--api-key", "sesame-key"]), start_sshd(password="open-sesame")
    options = person.prepare(Server(vllm.url, sshd.target)).servers[0].options
    options.password.setText("open-sesame")
    options.api_key.setText("sesame-key")

    person.press("Test connection")
    person.press("Trust and connect")

    person.see("Ready")
    options.container.setText("other")
    assert "Ready" not in person.text
    assert memory_keyring.saved == {}


def test_neither_a_stray_key_nor_closing_trusts_a_host(person, server, vllm):
    person.prepare(server)
    person.press("Capture")
    for key in (Qt.Key.Key_Return, Qt.Key.Key_Escape):
        person.see("Trust this host?")
        person.key(key)
        person.see("Failed at: Check the server")
        person.press("Try again")
    person.see("Trust this host?")

    person.dialog.close()

    person.wait(lambda: not person.dialog)
    assert not (data_folder() / "known_hosts").exists()
    assert vllm.starts_and_stops == (0, 0)


def test_a_capture_takes_over_from_a_test_that_is_under_way(person, server):
    person.prepare(server)

    person.press("Test connection")
    person.press("Capture")

    person.press("Trust and connect")
    assert person.opened()


def test_manual_start_and_stop_with_live_metrics(person, vllm):
    person.prepare(Server(vllm.url), "manual")
    person.press("Capture")
    person.see("The profiler is off.")
    metrics = person.dialog.metrics
    person.wait(lambda: metrics.samples)
    assert vllm.starts_and_stops == (0, 0)

    vllm.send("POST", "/v1/completions", json={"model": "smol", "prompt": "a", "max_tokens": 3})
    person.wait(lambda: any(metrics.rate_curve.getData()[1] > 0))
    person.press("Start profiling")
    person.see("Shaded: under the profiler")
    assert vllm.starts_and_stops == (1, 0)
    person.press("Stop and collect")

    assert person.opened().document.capture.record.load.kind == "manual"
    assert vllm.starts_and_stops == (1, 1)


def test_several_instances_with_bodies_ranks_label_and_folder(person, start_vllm, tmp_path):
    first, second = start_vllm(ranks=2), start_vllm(ranks=2)
    (bodies := tmp_path / "请求 bodies.jsonl").write_text(json.dumps({"prompt": "hi", "max_tokens": 2}))
    form = person.prepare(Server(first.url), "bodies")
    person.press("Add an instance")
    person.fill(form.servers[1], Server(second.url))
    form.load.files.line.setText(f'"{bodies}"')
    form.ranks.line.setText("1")
    form.output.label.setText("<b>prefill</b> 与 decode")
    form.output.folder.line.setText(str(tmp_path / "kept"))

    person.press("Capture")

    capture = person.opened().document.capture
    assert first.starts_and_stops == second.starts_and_stops == (1, 1)
    assert (capture.label, capture.path.parent) == ("<b>prefill</b> 与 decode", tmp_path / "kept")
    assert [source.number for source in capture.sources] == [1, 1]
    again = person.command("capture").form
    assert (again.load.kind, again.load.files.paths) == ("bodies", (bodies,))
    assert [card.url.text() for card in again.servers] == [first.url, second.url]
    assert (again.ranks.read(), again.output.folder.paths) == ((1,), (tmp_path / "kept",))


def test_warnings_that_the_record_lacks_keep_the_dialog_open(person, start_vllm):
    person.prepare(Server(start_vllm(environment={"ASCEND_LAUNCH_BLOCKING": "1"}).url))

    person.press("Capture")

    person.see("Done, with warnings")
    assert "Unset ASCEND_LAUNCH_BLOCKING." in person.text
    assert person.opened()


def test_a_failed_analysis_is_collected_with_other_settings(person, start_vllm, tmp_path):
    vllm = start_vllm(ranks=2, failing_ranks=[0])
    person.prepare(Server(vllm.url)).ranks.set_ranks([0])
    person.press("Capture")
    person.see("Failed at: Analyse")

    person.press("Change settings…")
    settings = person.dialog.findChild(CollectSettings)
    settings.ranks.set_ranks([1])
    settings.folder.set_paths([tmp_path])
    person.press("Collect")

    capture = person.opened().document.capture
    assert (capture.path.parent, [source.number for source in capture.sources]) == (tmp_path, [1])
    assert vllm.starts_and_stops == (1, 1)
    assert pending_captures() == []
