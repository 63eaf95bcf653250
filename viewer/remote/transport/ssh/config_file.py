"""Reading OpenSSH's configuration where `ssh` is not there to do it. The rules are those of ssh_config(5)."""

import glob
import re
import subprocess
from pathlib import Path

from viewer.remote.transport.ssh.settings import Settings, Target, home, local_user, user_path
from viewer.support.text import decode

_LINE = re.compile(r"\s*([^\s=#]+)\s*=?\s*(.*?)\s*")
# A backslash is an escape only before a quote, a space or itself, so Windows paths keep theirs.
_WORD = re.compile(r"""\s*((?:\\["'\\ ]|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^\s"'])++)""")
_PIECE = re.compile(r"""\\(["'\\ ])|"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'""")
_ESCAPE_IN_QUOTES = re.compile(r"""\\(["'\\])""")
_COMMANDS = ("proxycommand", "remotecommand", "localcommand", "knownhostscommand")
_REPEATED = ("identityfile", "certificatefile", "sendenv")
_WAYS_IN = {"proxycommand", "proxyjump"}  # whichever comes first excludes the other
_DEEPEST_INCLUDE = 16


def read_config(path: Path, target: Target) -> Settings:
    """Raises OSError, or ValueError with the file and line."""
    reader = _Reader(target)
    reader.read(path)
    if reader.wants_final_pass:
        reader.is_final_pass = True
        reader.read(path)
    reader.settings.values["hostname"] = [reader.host]
    return reader.settings


class _Reader:
    def __init__(self, target: Target) -> None:
        given = {"user": target.user, "port": target.port, "identityfile": target.key_file}
        self.settings = Settings(target.alias, {key: [value] for key, value in given.items() if value})
        self.wants_final_pass = self.is_final_pass = False

    @property
    def host(self) -> str:
        return self.settings.get("hostname", "%h").replace("%h", self.settings.alias).lower()

    def read(self, path: Path, depth: int = 0) -> None:
        applies = True
        for number, line in enumerate(decode(path.read_bytes()).split("\n"), 1):
            if not (parts := _LINE.fullmatch(line)):
                continue
            keyword = parts[1].lower()
            try:
                words = [parts[2]] if keyword in _COMMANDS else _words(parts[2])
                if keyword == "host":
                    applies = _matches(self.host if self.is_final_pass else self.settings.alias, words)
                elif keyword == "match":
                    applies = self._all_hold(words)
                elif applies and keyword != "include":
                    self._set(keyword, words)
            except (ValueError, IndexError):
                raise ValueError(f"{path}:{number}: {parts[1]}") from None
            if applies and keyword == "include" and depth < _DEEPEST_INCLUDE:
                for included in _included(words):
                    self.read(included, depth + 1)

    def _set(self, keyword: str, words: list[str]) -> None:
        values = self.settings.values
        if keyword == "port" and int(words[0]) not in range(1, 65536):
            raise ValueError
        if keyword in _REPEATED:
            values.setdefault(keyword, []).extend(words)
        elif words and not (keyword in _WAYS_IN and _WAYS_IN & values.keys()):
            values.setdefault(keyword, words)

    def _all_hold(self, words: list[str]) -> bool:
        """A condition that is not known here, such as localnetwork, does not hold."""
        settings, holds = self.settings, True
        subjects = {
            "host": self.host,
            "originalhost": settings.alias,
            "user": settings.user,
            "localuser": local_user(),
            "tagged": settings.get("tag"),
        }
        while words:
            word, _equals, argument = words.pop(0).partition("=")
            condition = word.lower().removeprefix("!")
            if condition in ("all", "final", "canonical"):
                self.wants_final_pass |= condition == "final"
                result = condition == "all" or self.is_final_pass
            elif condition == "exec":
                command = settings.expanded(argument or words.pop(0), host=self.host)
                result = holds and _succeeds(command)
            else:
                patterns = (argument or words.pop(0)).split(",")
                result = condition in subjects and _matches(subjects[condition], patterns)
            holds = holds and result != word.startswith("!")
        return holds


def _words(text: str) -> list[str]:
    words, at = [], 0
    while (rest := text[at:].lstrip()) and not rest.startswith("#"):
        if not (word := _WORD.match(text, at)):
            raise ValueError  # a quote that is not closed
        words.append(_PIECE.sub(lambda one: one[1] or _ESCAPE_IN_QUOTES.sub(r"\1", one[0][1:-1]), word[1]))
        at = word.end()
    return words


def _matches(name: str, patterns: list[str]) -> bool:
    def fits(pattern: str) -> bool:
        expression = re.escape(pattern.removeprefix("!")).replace(r"\*", ".*").replace(r"\?", ".")
        return bool(re.fullmatch(expression, name, re.IGNORECASE))

    fitting = list(filter(fits, patterns))
    return bool(fitting) and not any(pattern.startswith("!") for pattern in fitting)


def _included(patterns: list[str]) -> list[Path]:
    base = home() / ".ssh"
    found = (glob.glob(str(user_path(one)), root_dir=base) for one in patterns)  # noqa: PTH207
    return [path for names in found for name in sorted(names) if (path := Path(base, name)).is_file()]


def _succeeds(command: str) -> bool:
    return not subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True).returncode
