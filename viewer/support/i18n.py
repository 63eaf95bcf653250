"""Translation of user-facing text through gettext."""

import gettext
import locale
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from viewer.support.resources import resource_path

DOMAIN = "ascend-viewer"
LANGUAGES = {"en": "English", "zh_CN": "简体中文"}
LANGUAGE_VARIABLE = "ASCEND_VIEWER_LANG"

_language = "en"
_catalog = gettext.NullTranslations()
_override: ContextVar[gettext.NullTranslations] = ContextVar("catalog")


def set_language(preferred: str | None = None) -> None:
    """Use the language in the environment variable, else `preferred`, else the system's."""
    global _language, _catalog
    wanted = os.environ.get(LANGUAGE_VARIABLE) or preferred or _system_language()
    _language = "zh_CN" if wanted.lower().startswith("zh") else "en"
    _catalog = gettext.translation(DOMAIN, resource_path("locale"), [_language], fallback=True)


def language() -> str:
    return _language


@contextmanager
def in_english() -> Iterator[None]:
    """For values that scripts read. Other threads keep the user's language."""
    token = _override.set(gettext.NullTranslations())
    try:
        yield
    finally:
        _override.reset(token)


def _(message: str) -> str:
    return _override.get(_catalog).gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _override.get(_catalog).ngettext(singular, plural, count)


def pgettext(context: str, message: str) -> str:
    return _override.get(_catalog).pgettext(context, message)


def N_(message: str) -> str:
    """Mark a text in a table for translation; `_` translates it where it is shown."""
    return message


def _system_language() -> str:
    for variable in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        if value := os.environ.get(variable):
            return value
    if sys.platform == "win32":
        import ctypes

        return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "en")
    if sys.platform == "darwin":
        return _macos_language()
    return locale.getlocale()[0] or "en"


def _macos_language() -> str:
    """Apps started from the Finder get no LANG."""
    import plistlib
    from pathlib import Path

    try:
        preferences = (Path.home() / "Library/Preferences/.GlobalPreferences.plist").read_bytes()
        return str(plistlib.loads(preferences)["AppleLanguages"][0])
    except (OSError, ValueError, LookupError):
        return "en"


set_language()
