"""The app's icon as a PNG, from which PyInstaller makes the formats of Windows and macOS."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from viewer.support.resources import resource_path


def draw_icon(path: Path, size: int) -> Path:
    image = QImage(size, size, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(str(resource_path("icons", "app.svg"))).render(painter)
    if not image.save(str(path)):
        raise OSError(f"could not write {path}")
    return path
