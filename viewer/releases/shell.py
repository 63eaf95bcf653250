"""A launch line as a POSIX shell reads it, with what differs from another line marked."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from viewer.releases.deployment import model_name
from viewer.releases.launch import words_of
from viewer.releases.line import Line
from viewer.releases.secrets import HIDDEN, from_json

PROGRAM = "vllm serve"
_REFERENCE = re.compile(r"(\$\{[A-Za-z_]\w*(?::\?)?\})", re.ASCII)


class Change(StrEnum):
    KEPT = "kept"
    ADDED = "added"
    REMOVED = "removed"


@dataclass(frozen=True)
class Piece:
    """One variable, the program with its model, or one option. A changed one is removed and then added."""

    name: str
    text: str
    change: Change = Change.KEPT


def pieces(line: Line) -> list[Piece]:
    variables = [
        Piece(name, f"{name}={_quote(_with_placeholders(name, value))}")
        for name, value in line.variables.items()
        if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)
    ]
    model = _quote(_with_placeholders("model", model_name(line) or "MODEL"))
    options = [Piece(name, _option(name, value)) for name, value in line.options.items() if name != "--model"]
    return [*variables, Piece(PROGRAM, f"{PROGRAM} {model}"), *options]


def compare_lines(old: Line, new: Line) -> list[Piece]:
    """The new line's pieces, each after the one that it replaces. Options that are gone come last."""
    before = {piece.name: piece.text for piece in pieces(old)}
    marked = []
    for piece in pieces(new):
        was = before.pop(piece.name, None)
        if was is not None and was != piece.text:
            marked.append(Piece(piece.name, was, Change.REMOVED))
        marked.append(piece if was == piece.text else Piece(piece.name, piece.text, Change.ADDED))
    return [*marked, *(Piece(name, text, Change.REMOVED) for name, text in before.items())]


def line_text(marked: Iterable[Piece]) -> str:
    return " ".join(piece.text for piece in marked if piece.change is not Change.REMOVED)


def changes_text(marked: list[Piece]) -> str:
    """Only what is new. An option has its whole value, so that pasting it at the end loses no key."""
    added = [piece for piece in marked if piece.change is Change.ADDED]
    variables = [piece.text for piece in added if not piece.name.startswith("-")]
    options = [piece.text for piece in added if piece.name.startswith("-")]
    return " ".join([*variables, *([PROGRAM, "..."] if variables and options else []), *options])


def secret_names(text: str) -> list[str]:
    """The variables that stand in for secrets in a written line."""
    return list(dict.fromkeys(re.findall(r"\$\{(\w+):\?\}", text)))


def _option(name: str, value: str) -> str:
    words = [_compact(word) for word in words_of(name, value)]
    quoted = [_quote(_with_placeholders(name, word)) for word in words]
    # Standing alone, a value that begins with a dash would be taken for an option.
    joint = "=" if len(words) == 1 and words[0].startswith("-") else " "
    return joint.join([shlex.quote(name), *quoted])


def _compact(word: str) -> str:
    value = from_json(word)
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")) if isinstance(value, dict) else word


def _with_placeholders(name: str, text: str) -> str:
    """The shell refuses `${NAME:?}` until it is set, so no server starts with an empty or a public key."""

    def placeholder(match: re.Match[str]) -> str:
        variable = re.sub(r"[^A-Z0-9]+", "_", (match["key"] or name).upper()).strip("_")
        variable = variable if variable[:1].isalpha() else f"SECRET{variable}"
        is_part = not match["key"] and text != HIDDEN
        return f"{match['before'] or ''}${{{variable}{'_SECRET' if is_part else ''}:?}}"

    return re.sub(rf'(?P<before>"(?P<key>[\w.-]+)":")?{re.escape(HIDDEN)}', placeholder, text)


def _quote(text: str) -> str:
    return "".join(_quoted_parts(text)) or "''"


def _quoted_parts(text: str) -> Iterator[str]:
    for place, part in enumerate(_REFERENCE.split(text)):
        if part:
            yield f'"{part}"' if place % 2 else shlex.quote(part)
