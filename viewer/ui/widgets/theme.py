"""The look: colours, type and spacing, light and dark."""

from dataclasses import dataclass, fields
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QFontInfo, QPalette
from PySide6.QtWidgets import QApplication

from viewer.support.resources import resource_path

MARGIN = 16  # around a page, and inside a card
GAP = 12  # between cards
SPACING = 8  # between controls

# Where the desktop names no font, fontconfig falls back on the very wide DejaVu Sans.
_PREFERRED_FAMILIES = ("Inter", "Noto Sans", "Noto Sans CJK SC", "Ubuntu", "Cantarell", "Liberation Sans")
_MONOSPACE_FAMILIES = ("Cascadia Mono", "Consolas", "Menlo", "JetBrains Mono", "DejaVu Sans Mono")
_SMALLEST_POINT_SIZE = 9.75


@dataclass(frozen=True)
class Theme:
    dark: bool
    background: QColor  # the page
    surface: QColor  # cards, tables and plots
    raised: QColor  # headers, code and whatever is hovered
    border: QColor
    strong_border: QColor  # controls
    grid: QColor
    text: QColor
    muted: QColor
    disabled: QColor
    accent: QColor
    on_accent: QColor
    selection: QColor  # behind selected rows, with `text` on it
    warning: QColor
    warning_surface: QColor
    danger: QColor
    danger_surface: QColor
    success: QColor


_COLOURS = {  # light, dark
    "background": ("#F4F5F7", "#15171C"),
    "surface": ("#FFFFFF", "#1E2128"),
    "raised": ("#F1F3F6", "#282C35"),
    "border": ("#E1E4E9", "#2F343E"),
    "strong_border": ("#C9CED7", "#454C59"),
    "grid": ("#ECEEF2", "#292D36"),
    "text": ("#1B2029", "#E6E9EF"),
    "muted": ("#5D6675", "#9BA4B3"),
    "disabled": ("#A3AAB5", "#5F6775"),
    "accent": ("#2563D9", "#6EA3FF"),
    "on_accent": ("#FFFFFF", "#0D1626"),
    "selection": ("#DFEAFD", "#263A5E"),
    "warning": ("#9A5B00", "#F0B04F"),
    "warning_surface": ("#FDF3DF", "#382E1C"),
    "danger": ("#C22F2F", "#FF8580"),
    "danger_surface": ("#FCEAEA", "#3D2325"),
    "success": ("#0B7A55", "#4FCB9B"),
}
LIGHT = Theme(False, **{name: QColor(pair[0]) for name, pair in _COLOURS.items()})
DARK = Theme(True, **{name: QColor(pair[1]) for name, pair in _COLOURS.items()})

_SCHEMES = {"system": Qt.ColorScheme.Unknown, "light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}


class _ThemeEvents(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.choice = "system"
        self.current: Theme | None = None

    def update(self) -> None:
        system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        wanted = DARK if self.choice == "dark" or (self.choice == "system" and system_is_dark) else LIGHT
        if wanted is not self.current:
            self.current = wanted
            # Swapping one sheet for another restyles each widget once for every ancestor; this way, twice.
            _application().setStyleSheet("")
            QApplication.setPalette(_palette(wanted))
            _application().setStyleSheet(_style_sheet(wanted))
            self.changed.emit()


theme_events = _ThemeEvents()


def theme() -> Theme:
    return theme_events.current or LIGHT


def apply_theme(choice: str = "system") -> None:
    """Style the whole application: "light", "dark", or "system" to follow the desktop from now on."""
    hints = QApplication.styleHints()
    if theme_events.current is None:
        QApplication.setStyle("Fusion")
        QApplication.setFont(_interface_font())
        hints.colorSchemeChanged.connect(theme_events.update)
    theme_events.choice = choice
    hints.setColorScheme(_SCHEMES[choice])  # for the title bar and native dialogs
    theme_events.update()


def faded(colour: QColor | str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def small_font() -> QFont:
    """For axes and captions that are painted."""
    font = QApplication.font()
    font.setPointSizeF(font.pointSizeF() * 0.9)
    return font


def _application() -> QApplication:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    return application


def _first_installed(families: tuple[str, ...], otherwise: QFont) -> str:
    return next(filter(QFontDatabase.hasFamily, families), otherwise.family())


def _interface_font() -> QFont:
    font = QApplication.font()
    if QFontInfo(font).family() == "DejaVu Sans":
        font.setFamily(_first_installed(_PREFERRED_FAMILIES, font))
    font.setPointSizeF(max(font.pointSizeF(), _SMALLEST_POINT_SIZE))
    return font


def _palette(colours: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(colours.surface, colours.background)
    for colour, roles in (
        (colours.surface, (role.Base, role.Button, role.ToolTipBase)),
        (colours.raised, (role.AlternateBase,)),
        (colours.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (colours.muted, (role.PlaceholderText,)),
        (colours.accent, (role.Highlight, role.Accent, role.Link)),
        (colours.on_accent, (role.HighlightedText,)),
        (colours.border, (role.Mid, role.Midlight)),
    ):
        for each in roles:
            palette.setColor(each, colour)
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, colours.disabled)
    return palette


def _style_sheet(colours: Theme) -> str:
    size = QApplication.font().pointSizeF()
    fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    scales = {"small": 0.92, "heading": 1.1, "title": 1.4, "figure": 1.65, "display": 2.1}
    return Template(resource_path("styles", "window.qss").read_text(encoding="utf-8")).substitute(
        {each.name: getattr(colours, each.name).name() for each in fields(colours) if each.name != "dark"},
        **{f"{name}_size": f"{size * scale:.1f}pt" for name, scale in scales.items()},
        accent_hover=colours.accent.lighter(110).name(),
        tick="tick-dark" if colours.dark else "tick-light",
        monospace=_first_installed(_MONOSPACE_FAMILIES, fixed),
        icons=resource_path("icons").as_posix(),
    )
