"""Why the window cannot open here. This module imports no Qt, since that may be what is missing."""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from viewer.support.errors import ViewerError
from viewer.support.i18n import _

_APT = (
    "sudo apt-get install libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon-x11-0 "
    "libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0"
)
_DNF = (
    "sudo dnf install mesa-libEGL mesa-libGL dbus-libs fontconfig libxkbcommon-x11 "
    "xcb-util-cursor xcb-util-wm xcb-util-keysyms"
)
_HAS_ITS_OWN_DISPLAY = ("win32", "darwin")


def missing_display() -> ViewerError | None:
    """None where a window is worth trying."""
    named = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    if named or sys.platform in _HAS_ITS_OWN_DISPLAY:
        return None
    return _no_window(_("There is no display: neither DISPLAY nor WAYLAND_DISPLAY is set."), _use_another())


def qt_not_loaded(error: Exception) -> ViewerError:
    cause = _("Qt could not be loaded: {reason}").format(reason=error)
    if isinstance(error, ModuleNotFoundError) or sys.platform in _HAS_ITS_OWN_DISPLAY:
        install = _("Reinstall it with: {command}")
        return _no_window(cause, install.format(command="pip install --force-reinstall PySide6-Essentials"))
    install = _("Install Qt's system libraries.\nDebian or Ubuntu: {apt}\nFedora or openEuler: {dnf}")
    return _no_window(cause, install.format(apt=_APT, dnf=_DNF))


def platform_failure() -> ViewerError:
    """For when Qt finds no platform that starts. Its own message blames one library, whatever the cause."""
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    if platform not in ("", "xcb", "wayland"):
        cause = _("Qt could not start the platform {name}.").format(name=platform)
        return _no_window(cause, _("Unset QT_QPA_PLATFORM."))
    spec = find_spec("PySide6")
    if spec and spec.origin:
        for plugin in Path(spec.origin).parent.glob("Qt/plugins/platforms/libqxcb.so"):
            try:
                ctypes.CDLL(str(plugin))
            except OSError as error:
                return qt_not_loaded(error)
    name = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY", "")
    return _no_window(_("The display “{name}” does not answer.").format(name=name), _use_another())


def _use_another() -> str:
    return _(
        "Run this on a desktop or over ssh -X. Without a display, use the commands summary and report, "
        "or set QT_QPA_PLATFORM=offscreen for --screenshot."
    )


def _no_window(cause: str, remedy: str) -> ViewerError:
    return ViewerError(_("The window cannot open"), cause, remedy)
