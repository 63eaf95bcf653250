"""Command lines that can be pasted into a shell, whatever their words hold."""

import re
import shlex
import sys
from collections.abc import Sequence

_BARE = re.compile(r"[\w./:\\-]+")
# Between double quotes, cmd.exe still reads % and !, and PowerShell reads $, ` and typographic quotes.
_READ_IN_DOUBLE_QUOTES = re.compile('[%!$`"\u201c\u201d\u201e\x00-\x1f]')
_SINGLE_QUOTES = re.compile("['\u2018\u2019\u201a\u201b]")
_UNPRINTABLE = re.compile("[\x01-\x09\x0b-\x1f\x7f\udc80-\udcff]+")  # the last: bytes that are not UTF-8
POWERSHELL_ONLY = "& "


def command_line(words: Sequence[str], platform: str = sys.platform) -> str:
    """On Windows it suits both cmd.exe and PowerShell where that is possible.

    Otherwise it starts with PowerShell's call operator, which makes cmd.exe refuse the whole line.
    """
    if platform != "win32":
        return " ".join(map(_posix, words))
    if any(map(_READ_IN_DOUBLE_QUOTES.search, words)):
        return POWERSHELL_ONLY + " ".join(word if _BARE.fullmatch(word) else _literal(word) for word in words)
    return " ".join(word if _BARE.fullmatch(word) else f'"{word}"' for word in words)


def _posix(word: str) -> str:
    """What no clipboard or terminal would pass on as it is, the shell makes from its bytes."""

    def printed(found: re.Match[str]) -> str:
        octal = "".join(f"\\{byte:03o}" for byte in found[0].encode(errors="surrogateescape"))
        return f"""'"$(printf '{octal}')"'"""

    return _UNPRINTABLE.sub(printed, shlex.quote(word))


def _literal(word: str) -> str:
    return "'" + _SINGLE_QUOTES.sub(r"\g<0>\g<0>", word) + "'"
