"""Joining and wrapping sentences. Chinese has no spaces between them, and is twice as wide in a terminal."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from unicodedata import east_asian_width

from viewer.support.i18n import _

LONGEST_NAME = 200
LONGEST_TEXT = 1500

_BREAKS = re.compile(r"[\t-\r\x85\u2028\u2029]+")
# Control characters, and the marks that would turn the rest of a line from right to left.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CLOSING = "，。、；：？！）”"
_OPENING = "（“"


def join_sentences(parts: Iterable[str | None]) -> str:
    """One paragraph of the parts that are not empty."""
    text = ""
    for part in filter(None, parts):
        text += part if not text or text[-1] in _CLOSING else f" {part}"
    return text


def labelled(name: object, text: object) -> str:
    return _("{name}: {text}").format(name=name, text=text)


def shortened(name: str, most: int = 60) -> str:
    """A name from a trace, fit to stand in a sentence or a cell: on one line, and of bounded length."""
    line = _UNPRINTABLE.sub("?", _BREAKS.sub(" ", name[:most]))
    return line if len(name) <= most else f"{line[: most - 1]}…"


def wrap(text: str, width: int) -> list[str]:
    """Lines of at most `width` terminal cells. A longer word, such as a flag or a path, stays whole."""
    lines: list[str] = []
    for piece in _unbreakable(" ".join(text.split())):
        if lines and _cells(lines[-1] + piece) <= width:
            lines[-1] += piece
        else:
            lines.append(piece.lstrip())
    return lines


def pad(text: str, width: int) -> str:
    return text + " " * (width - _cells(text))


def _unbreakable(text: str) -> Iterator[str]:
    """A line may break at a space or beside a wide character, but not inside a bracket or before a stop."""
    start = 0
    for place, (before, after) in enumerate(pairwise(text), 1):
        beside_wide = _cells(before + after) > 2 and before not in f" {_OPENING}" and after not in _CLOSING
        if after == " " or beside_wide:
            yield text[start:place]
            start = place
    if text:
        yield text[start:]


def _cells(text: str) -> int:
    """Rich can tell too, but importing it would slow --help."""
    return len(text) + sum(east_asian_width(character) in "WF" for character in text)
