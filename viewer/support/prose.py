"""Joining and wrapping sentences. Chinese has no spaces between them, and is twice as wide in a terminal."""

import re
from collections.abc import Iterable

from rich.cells import cell_len

from viewer.support.i18n import _

_CLOSING = "，。、；：？！）”"
_HAN = "\u4e00-\u9fff"
# A line may break at a space or beside a Chinese character, but not just inside a bracket or before a stop.
_UNBREAKABLE = re.compile(rf"\s*[（“]*(?:[{_HAN}]|[^\s{_HAN}（{_CLOSING}]+|\S)[{_CLOSING}]*")


def join_sentences(parts: Iterable[str | None]) -> str:
    """One paragraph of the parts that are not empty."""
    text = ""
    for part in filter(None, parts):
        text += part if not text or text[-1] in _CLOSING else f" {part}"
    return text


def labelled(name: object, text: object) -> str:
    return _("{name}: {text}").format(name=name, text=text)


def wrap(text: str, width: int) -> list[str]:
    """Lines of at most `width` terminal cells. A longer word, such as a flag or a path, stays whole."""
    lines: list[str] = []
    for piece in _UNBREAKABLE.findall(" ".join(text.split())):
        if lines and cell_len(lines[-1] + piece) <= width:
            lines[-1] += piece
        else:
            lines.append(piece.lstrip())
    return lines


def pad(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))
