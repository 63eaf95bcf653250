"""Rows and columns with the usual spacing."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLayout, QScrollArea, QVBoxLayout, QWidget

from viewer.ui.widgets.theme import MARGIN, SPACING

STRETCH = None

# A widget or a layout; a pair of one and its stretch factor; or STRETCH for elastic space.
Item = QWidget | QLayout | tuple[QWidget | QLayout, int] | None


def row(*items: Item, spacing: int = SPACING, margin: int = 0) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, spacing, margin)


def column(*items: Item, spacing: int = SPACING, margin: int = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, spacing, margin)


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(content: QWidget) -> QScrollArea:
    """Scrolls up and down, and fits its content to its width."""
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    area.setWidget(content)
    return area


def centred(content: QWidget, widest: int, *, middle: bool = False) -> QWidget:
    """A page with the content at its top, or in its middle, and no wider than reads well."""
    content.setMaximumWidth(widest)
    line = row(STRETCH, (content, 1000), STRETCH, spacing=0)
    return holding(column(*[STRETCH] * middle, line, STRETCH, spacing=0, margin=MARGIN))


def clear_layout(layout: QLayout) -> None:
    while (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            widget.hide()
            widget.deleteLater()
        elif (inner := item.layout()) is not None:
            clear_layout(inner)


def _filled(layout: QBoxLayout, items: tuple[Item, ...], spacing: int, margin: int) -> QBoxLayout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        part, stretch = item if isinstance(item, tuple) else (item, 0)
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QWidget):
            layout.addWidget(part, stretch)
        else:
            layout.addLayout(part, stretch)
    return layout
