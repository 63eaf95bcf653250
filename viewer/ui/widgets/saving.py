"""Asking where to save a file."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget


def ask_where_to_save(parent: QWidget, title: str, suggested: Path) -> Path | None:
    """The answer has the suggestion's suffix, which only some systems' dialogs add to a typed name."""
    suffix = suggested.suffix
    kinds = f"{suffix[1:].upper()} (*{suffix})"
    while chosen := QFileDialog.getSaveFileName(parent, title, str(suggested), kinds)[0]:
        if chosen.lower().endswith(suffix):
            return Path(chosen)
        suggested = Path(chosen + suffix)
        if not suggested.exists():  # else the dialog has yet to ask about replacing it
            return suggested
    return None
