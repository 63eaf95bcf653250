"""A launch line that the user gives, alone or within the shell script that starts the server."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from viewer.model.record import ServerRecord
from viewer.releases.launch import clean_environment, parse_flags
from viewer.releases.version import ASCEND, Release, Version
from viewer.support.errors import ViewerError
from viewer.support.i18n import _

_LONGEST = 100_000
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.ASCII | re.DOTALL)
# What chat programs and web pages make of quotes and spaces.
_PLAIN = str.maketrans("‘’“”\xa0\u3000", "''\"\"  ", "\u200b\u2060\ufeff")
_REFERENCE = r"\$\{(?P<braced>\w+)(?P<rest>[^}]*)\}|\$(?P<bare>[A-Za-z_]\w*|\d)|\$\([^)]*\)+|`[^`]*`"
_TOKEN = re.compile(
    r"""(?P<skip>\\[ \t]*\n|(?<!\S)\#[^\n]*)|(?P<end>[\n;|&])"""
    r"""|(?P<space>[^\S\n]+|(?:(?<!\S)\d)?>>?&?[ \t]*[^\s;|&]+)"""
    rf"""|'(?P<single>[^']*)'|"(?P<double>(?:\\.|[^"\\])*)"|\\(?P<escaped>.)|{_REFERENCE}|(?P<plain>[^'"])""",
    re.DOTALL,
)
_IN_DOUBLE_QUOTES = re.compile(rf"""\\\n|\\(?P<escaped>["\\$`])|{_REFERENCE}""")


@dataclass(frozen=True, repr=False)
class GivenLaunch:
    """`line` may hold secrets, or be @FILE. `release` is vllm-ascend's. Either may be empty."""

    line: str = ""
    release: str = ""

    def __bool__(self) -> bool:
        return bool(self.line.strip() or self.release.strip())

    def check(self) -> None:
        self.onto(ServerRecord())

    def onto(self, server: ServerRecord) -> ServerRecord:
        """What is given takes the place of what was recorded."""
        if release := self.release.strip():
            if Version.parse(release) is None:
                raise ViewerError(
                    release, _("This is no release of vllm-ascend."), _("Write it like 0.18.0.")
                )
            server = replace(server, versions={**server.versions, ASCEND: release})
        if not self.line.strip():
            return server
        text = _read(self.line[1:]) if self.line.startswith("@") else self.line
        words, variables = _server_command(text)
        config = _read(words[words.index("--config") + 1]) if "--config" in words[:-1] else ""
        flags = parse_flags(["serve", *words], config, Release(server.versions))
        environment = server.environment | clean_environment(variables)
        return replace(
            server, flags=flags, environment=environment, model=server.model or flags.get("--model")
        )


def _server_command(text: str) -> tuple[list[str], dict[str, str]]:
    """The words after the program, and the variables that it is started with."""
    if len(text) > _LONGEST:
        raise _unreadable(_("It is too long to be one."))
    shell: dict[str, str] = {}
    exported: set[str] = set()
    found = []
    for words in _commands(re.sub(r"\r\n?", "\n", text.translate(_PLAIN)), shell):
        start = _start_of_options(words)
        assigned = {match[1]: match[2] for word in words[:start] if (match := _ASSIGNMENT.fullmatch(word))}
        if start is not None:
            found.append(
                (words[start:], {name: shell[name] for name in shell if name in exported} | assigned)
            )
        elif words[0] == "unset":
            exported -= set(words)
        elif words[0] == "export" or len(assigned) == len(words):
            shell |= assigned
            exported |= {word.partition("=")[0] for word in words[1:]} if words[0] == "export" else set()
    if len(found) > 1:
        raise _unreadable(_("It holds several commands, or a line of it lacks the \\ at its end."))
    if not found:
        raise _unreadable(_("It holds no vllm serve command."))
    words, variables = found[0]
    # What the server's shell works out, such as $(hostname -I), must be set there again.
    return words, {
        name: f"${{{name}}}" if _is_computed(value) else value for name, value in variables.items()
    }


def _is_computed(value: str) -> bool:
    return "$(" in value or "`" in value


def _start_of_options(words: list[str]) -> int | None:
    for place, word in enumerate(words):
        is_serve = (
            word == "serve"
            and place
            and re.search(r"(^|/)vllm$|vllm\.entrypoints\.cli\.main", words[place - 1])
        )
        if is_serve or re.search(r"vllm[./]entrypoints[./].*api_server", word):
            return place + 1
    first = next((place for place, word in enumerate(words) if not _ASSIGNMENT.fullmatch(word)), None)
    return first if first is not None and re.match("--?[A-Za-z]", words[first]) else None


def _commands(text: str, shell: dict[str, str]) -> Iterator[list[str]]:
    """Each command's words; nothing is run. `shlex` would not tell '$A' from "$A"."""

    def expand(match: re.Match[str]) -> str:
        name, rest = match["braced"] or match["bare"], match["rest"] or ""
        if name is None:
            return match["escaped"] or match[0].removeprefix("\\\n")
        if name in shell:
            return f"${{{name}}}" if _is_computed(shell[name]) else shell[name]
        default = re.match(":?[-=](.*)", rest)
        return default[1] if default else f"${{{name}{':?' if rest == ':?' else ''}}}"

    words: list[str] = []
    word, place, text = None, 0, text + "\n"
    while place < len(text):
        if (token := _TOKEN.match(text, place)) is None:
            raise _unreadable(_("A quotation mark is not closed."))
        place = token.end()
        if token["end"] or token["space"]:
            words, word = words if word is None else [*words, word], None
            if token["end"] and words:
                yield words
                words = []
        elif token["double"] is not None:
            word = (word or "") + _IN_DOUBLE_QUOTES.sub(expand, token["double"])
        elif token["single"] is not None or token["plain"] or token["escaped"]:
            word = (word or "") + (token["single"] or token["plain"] or token["escaped"] or "")
        elif not token["skip"]:
            value = expand(token)
            if word is None and value.startswith("-"):  # a variable that holds options
                *more, value = value.split()
                words += more
            word = (word or "") + value


def _read(name: str) -> str:
    try:
        with Path(name).expanduser().open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(_LONGEST + 1)
    except (OSError, ValueError, RuntimeError) as error:
        raise ViewerError(
            name,
            _("The launch line needs this file, which cannot be read on this machine."),
            _("Copy it here and give its path, or write its options into the line."),
        ) from error


def _unreadable(cause: str) -> ViewerError:
    """Never quotes the line, which may hold a key."""
    return ViewerError(
        _("Launch line"), cause, _("Give the whole command, as in: vllm serve MODEL --enforce-eager")
    )
