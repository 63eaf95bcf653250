"""Pasting a launch line, and copying the new one."""

from PySide6.QtWidgets import QApplication

from tests.analysis.simulated import small
from tests.ui.driving import button, click
from viewer.demo import generate
from viewer.store.records import RECORD_NAME
from viewer.ui.shell.launch_dialog import LaunchDialog
from viewer.ui.views.overview.launch_line import LaunchLineCard
from viewer.ui.widgets.controls import CopyButton


def test_a_pasted_line_comes_back_with_the_advice_and_one_copy_button(window, settle, tmp_path):
    generate(tmp_path, small(images=False, stacks=False))
    (tmp_path / RECORD_NAME).unlink()
    page = window.open_path(tmp_path)
    settle()

    click(button(page, "Paste the launch line…"))
    dialog = page.findChild(LaunchDialog)
    dialog.line.setPlainText("vllm serve '<b>m</b>")
    click(dialog.apply_button)
    assert "not closed" in dialog.problem.label.text()
    dialog.line.setPlainText("vllm serve '<b>m</b>' \\\n --enforce-eager --api-key SECRET")
    dialog.release.setText("0.18.0")
    click(dialog.apply_button)
    settle()

    card = page.findChild(LaunchLineCard)
    assert [each for each in page.findChildren(CopyButton) if each.isVisible()] == [card.copy_button]
    click(card.copy_button)
    copied = QApplication.clipboard().text()
    assert copied == card.line.text()
    assert """vllm serve '<b>m</b>' --api-key "${API_KEY:?}" --compilation-config""" in copied
