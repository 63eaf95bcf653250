from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from viewer.ui.widgets.saving import ask_where_to_save


def test_a_typed_name_gets_the_suffix_but_replaces_no_file_unasked(monkeypatch, tmp_path):
    (tmp_path / "taken.html").touch()
    answers, offered = [str(tmp_path / "v0.11"), str(tmp_path / "taken"), ""], []

    def dialog(parent, title, suggested, kinds):
        offered.append(Path(suggested).name)
        return answers.pop(0), kinds

    monkeypatch.setattr(QFileDialog, "getSaveFileName", dialog)
    assert ask_where_to_save(None, "", Path("report.html")) == tmp_path / "v0.11.html"
    assert ask_where_to_save(None, "", Path("report.html")) is None
    assert offered == ["report.html", "report.html", "taken.html"]
