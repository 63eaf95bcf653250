import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QApplication

from viewer.ui.widgets.text import ElidedLabel, Label, plain_tooltip
from viewer.ui.widgets.theme import DARK, LIGHT

MARKUP = "</script><img onerror=alert(1)> & <b>x</b>\n  <built-in method add>"


def test_a_tooltip_shows_exactly_its_text():
    assert QTextDocumentFragment.fromHtml(plain_tooltip(MARKUP)).toPlainText() == MARKUP


@pytest.mark.parametrize("kind", [Label, ElidedLabel])
def test_labels_take_no_markup(show, kind):
    assert show(kind(MARKUP)).textFormat() == Qt.TextFormat.PlainText


def test_a_long_name_wraps_and_is_copied_without_invisible_characters(show, qtbot):
    text = "--profiler-config " + "x" * 200
    label = show(Label(text, wrap=True, selectable=True), 300, 300)
    assert label.heightForWidth(300) > 4 * label.fontMetrics().height()
    label.setFocus()
    label.setSelection(0, len(label.property("text")))
    qtbot.keyClick(label, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QApplication.clipboard().text() == label.text() == text


def luminance(colour):
    linear = [
        part / 12.92 if part < 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in colour.getRgbF()
    ]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("theme", [LIGHT, DARK], ids=["light", "dark"])
def test_text_has_the_contrast_that_accessibility_asks(theme):
    inks = ("text", "muted", "accent", "warning", "danger", "success")
    pairs = [(ink, ground) for ink in inks for ground in ("surface", "background", "raised")]
    pairs += [("on_accent", "accent"), ("text", "selection"), ("warning", "warning_surface")]
    for pair in pairs:
        darker, lighter = sorted(luminance(getattr(theme, name)) + 0.05 for name in pair)
        assert lighter / darker >= 4.5, pair
