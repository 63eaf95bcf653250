"""What the forms make of what is typed, without a server."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from tests.ui.views.driving import choose
from viewer.model.record import MetricsSample
from viewer.remote.options import CaptureOptions, Load, LoadKind, parse_ranks
from viewer.store.folders import data_folder
from viewer.store.servers import Server, Tunnel, save_server, saved_servers
from viewer.support.units import SECOND
from viewer.ui.capture.access import keep_for_next_time
from viewer.ui.capture.live_metrics import LiveMetrics
from viewer.ui.capture.remedy import remedy_view

FULL = Server(
    url="https://npu.example:8443/llm",
    ssh="me@npu.example:2222",
    name="R&D <b>",
    key_file=str(Path("keys/id")),
    jump="gate.example",
    ssh_config=str(Path("keys/config")),
    tunnel=Tunnel.ALWAYS,
    container="vllm",
    exec_prefix="kubectl exec pod --",
    profile_dir="/data/分析",
    python="/opt/python",
    model="smol",
    ca_file=str(Path("keys/ca.pem")),
    verify_tls=False,
)


def test_the_first_page_has_two_fields_and_tab_reaches_the_rest(person):
    dialog = person.command("capture")

    lines = dialog.findChildren(type(dialog.form.servers[0].url))
    assert [line.accessibleName() for line in lines if line.isVisible()] == ["URL", "SSH host"]
    assert "profiles them for at most 10 s" in person.text
    reached = set()
    for _ in range(12):
        person.key(Qt.Key.Key_Tab)
        reached.add(dialog.focusWidget())
    assert reached >= {dialog.form.tabBar(), *map(person.find, ("Save as…", "Test connection", "Capture"))}


def test_the_latest_server_is_filled_in_whole(person):
    save_server(Server("http://other.example", name="other"))
    save_server(FULL)
    card = person.command("capture").form.servers[0]
    assert card.access().server == FULL
    assert card.more.text() == "Connection options (11 set)"

    card.ssh.setText("elsewhere")
    assert card.saved.currentText() == "Edited: R&D <b>"
    choose(card.saved, "other")
    assert card.access().server == Server("http://other.example", name="other")
    choose(card.saved, "New server")
    assert card.access().server == Server()


def test_a_saved_servers_secrets_go_to_the_keyring_and_leave_with_it(person, memory_keyring):
    card = person.command("capture").form.servers[0]
    person.settle()
    person.fill(card, Server("http://me:sesame@npu.example:8000", "me@npu.example"))
    card.options.password.setText("sesame-1")
    card.options.api_key.setText("sesame-2")
    card.options.remember.click()

    person.press("Save as…")
    person.answer("lab")
    person.settle()

    assert saved_servers() == [Server("http://npu.example:8000", "me@npu.example", "lab")]
    assert person.dialog.run_page is None
    assert "sesame" not in (data_folder() / "servers.json").read_text()
    assert sorted(memory_keyring.saved.values()) == ["sesame-1", "sesame-2"]
    person.press("Remove this saved server and its secrets")
    person.settle()
    assert (saved_servers(), memory_keyring.saved) == ([], {})


def test_a_server_that_worked_is_kept_without_changing_a_named_one():
    named = save_server(Server("http://localhost:8000", "one", "lab"))

    keep_for_next_time(Server("http://localhost:8000", "two"))
    keep_for_next_time(Server("http://localhost:8000", "one"))

    assert saved_servers() == [named, Server("http://localhost:8000", "two", "two · http://localhost:8000")]


def test_a_damaged_list_of_servers_is_reported_and_left_alone(person):
    (path := data_folder() / "servers.json").write_text("{")

    person.command("capture")

    assert "damaged" in person.text
    assert path.read_text() == "{"


def test_bad_input_is_pointed_at_before_anything_runs(person, closed_port):
    form, url = person.prepare(Server()), f"http://127.0.0.1:{closed_port}"
    for typed, prefix, ranks, complaint in (
        ("", "", "", "Enter the server's URL"),
        (url.replace("http", "ftp"), "", "", "This is not a server's URL."),
        (url, "kubectl --token abc exec pod --", "", "holds a password or token"),
        (url, "", "first", "These are not rank numbers."),
    ):
        form.servers[0].url.setText(typed)
        form.servers[0].options.exec_prefix.setText(prefix)
        form.ranks.line.setText(ranks)
        form.setCurrentIndex(1)

        person.key(Qt.Key.Key_Return)

        assert complaint in person.text
        assert person.dialog.run_page is None


def test_every_option_reaches_the_workflow(person, tmp_path):
    form = person.command("capture").form
    files = (tmp_path / "a b.png", tmp_path / "猫.png")
    load = Load(LoadKind.IMAGE, 7, 3, 50, 9, files, 64, 1.5, "bench", 2.5, "http://proxy", False, False)
    wanted = CaptureOptions(
        (), tmp_path / "x", load, "", 1.5, 4.0, 2 * 10**9, (0, 2), True, False, False, True, 30.0, 120.0
    )

    form.fill(wanted)
    form.collect_later.click()
    form.limits.ignore_unfinished.click()

    options = form.options()
    assert options.destination.parent == tmp_path
    assert vars(options) == vars(wanted) | {"destination": options.destination}
    assert form.plan.text() == "Sends requests with an image, and profiles them for at most 4 s."


def test_each_kind_of_load_shows_its_own_fields(person):
    form = person.command("capture").form
    form.setCurrentIndex(1)
    shown = {}
    for kind in LoadKind:
        form.load.kinds.choose(kind)
        names = ("files", "command", "seconds", "max_tokens")
        shown[form.load.kind] = [name for name in names if getattr(form.load, name).isVisible()]

    assert shown == {
        "text": ["max_tokens"],
        "image": ["files", "max_tokens"],
        "audio": ["files", "max_tokens"],
        "bodies": ["files"],
        "command": ["command"],
        "timer": ["seconds"],
        "manual": [],
    }


def test_rank_lists():
    assert parse_ranks(" 7，0, 2 - 4 3") == (0, 2, 3, 4, 7)
    assert parse_ranks("") == ()
    for text in ("-1", "4-2", "1-99999999", "²"):
        assert parse_ranks(text) is None


@given(st.sets(st.integers(0, 9999)))
def test_any_ranks_can_be_written(ranks):
    assert parse_ranks(", ".join(map(str, ranks))) == tuple(sorted(ranks))


def test_commands_in_a_remedy_are_set_apart(show):
    view = show(
        remedy_view("从 0.14 起：A_B=1 vllm serve M\nOr run: ascend-viewer capture --stop 1\nThen wait.")
    )

    codes = [label.text() for label in view.findChildren(QLabel) if label.property("role") == "code"]
    assert codes == ["A_B=1 vllm serve M", "ascend-viewer capture --stop 1"]


def test_the_plot_shows_rates_and_leaves_out_what_is_unknown(show):
    plot = show(LiveMetrics())

    for second, tokens in enumerate((100, 130, 5, 25)):
        plot.add(MetricsSample((1 + 2 * second) * SECOND, running=second, generation_tokens=tokens))

    nan = float("nan")
    assert list(plot.rate_curve.getData()[1]) == pytest.approx([nan, 15, nan, 10], nan_ok=True)
    assert list(plot.count_curves["Running"].getData()[1]) == [0, 1, 2, 3]
    assert not len(plot.count_curves["Queued"].getData()[1])


def test_remedies_name_fields_in_place_of_our_flags(show):
    view = show(remedy_view("Raise it (--max-seconds). 模型（--model）。 Keep --model (--other)."))
    assert view.findChild(QLabel).text().replace("\u2060", "") == (
        "Raise it (Limits > Time cap). 模型（Connection options > Model）。 Keep --model (--other)."
    )
