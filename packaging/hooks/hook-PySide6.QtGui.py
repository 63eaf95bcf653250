"""Only the Qt plugins that the window uses. The others would bring in GTK, QML, EGL and Qt's networking."""

from fnmatch import fnmatch
from pathlib import Path

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

_PLUGINS = {
    "platforms": ("qxcb", "qwayland*", "qwindows", "qcocoa", "qoffscreen"),
    "platforminputcontexts": ("compose*", "ibus*"),  # for typing Chinese
    "platformthemes": ("qxdgdesktopportal",),  # the desktop's file dialogs and dark mode
    "wayland-decoration-client": ("*",),
    "wayland-shell-integration": ("xdg-shell",),
    "iconengines": ("qsvgicon",),
    "imageformats": ("qsvg",),
}


def _is_used(plugin: Path) -> bool:
    name = plugin.stem.removeprefix("lib")
    return any(fnmatch(name, pattern) for pattern in _PLUGINS.get(plugin.parent.name, ()))


hiddenimports, _binaries, datas = add_qt6_dependencies(__file__)
binaries = [
    (source, folder)
    for source, folder in _binaries
    if "plugins" not in Path(folder).parts or _is_used(Path(source))
]
