"""Help and usage errors in the user's language. Typer writes its own in English, and wraps only at spaces."""

import re
import shutil
from collections.abc import Iterator, Sequence
from typing import Any

from typer.core import TyperCommand, TyperGroup

from viewer.cli.console import printable
from viewer.support.i18n import N_, _
from viewer.support.prose import join_sentences, pad, wrap

_NARROWEST, _WIDEST = 50, 100
_LONGEST_NAME = 30

# As Typer words them, in the order in which they apply. Whatever it words otherwise stays English.
_PHRASES = (
    N_("Show this message and exit."),
    N_("[required]"),
    N_("[default: {value}]"),
    N_("Missing argument {name}."),
    N_("Missing option {name}."),
    N_("Got unexpected extra argument(s) ({arguments})"),
    N_("No such option: {name} (Possible options: {names})"),
    N_("No such option: {name}"),
    N_("Option {name} requires an argument."),
    N_("Option {name} does not take a value."),
    N_("Invalid value for {name}: {reason}"),
    N_("Invalid value: {reason}"),
    N_("Value error, {value} is not one of {choices}."),
    N_("Input should be a valid integer, unable to parse string as an integer"),
    N_("Input should be a valid number, unable to parse string as a number"),
    N_("Input should be greater than or equal to {limit}"),
    N_("Input should be less than or equal to {limit}"),
    N_("Path {path} is not readable."),
)


class Command(TyperCommand):
    def get_help(self, ctx: Any) -> str:
        return "\n".join(_help(ctx))


class Group(TyperGroup):
    def get_help(self, ctx: Any) -> str:
        commands = [(name, _first_sentence(command.help or "")) for name, command in self.commands.items()]
        return "\n".join([*_help(ctx), *_section(_("Commands:"), commands)])


def usage_error(context: Any, message: str) -> str:
    error = _("Error: {error}").format(error=_translate(printable(message)))
    if context is None:
        return error
    hint = _("Try '{command} -h' for help.").format(command=context.command_path)
    return f"{_usage(context)}\n{hint}\n\n{error}"


def _usage(context: Any) -> str:
    pieces = [context.command_path, *context.command.collect_usage_pieces(context)]
    return _("Usage: {usage}").format(usage=" ".join(pieces))


def _help(context: Any) -> Iterator[str]:
    yield from (_usage(context), "")
    yield from (f"  {line}" for line in wrap(context.command.help, _width() - 2))
    for kind, heading in (("argument", _("Arguments:")), ("option", _("Options:"))):
        parameters = [each for each in context.command.get_params(context) if each.param_type_name == kind]
        records = filter(None, (each.get_help_record(context) for each in parameters))
        yield from _section(
            heading, [(name, join_sentences(_translate(text).split("  "))) for name, text in records]
        )


def _section(heading: str, rows: Sequence[tuple[str, str]]) -> Iterator[str]:
    if not rows:
        return
    yield from ("", heading)
    column = min(max(len(name) for name, _text in rows), _LONGEST_NAME)
    for name, text in rows:
        lines = wrap(text, _width() - column - 4)
        if len(name) > column or not lines:
            lines.insert(0, "")
        for number, line in enumerate(lines):
            yield f"  {pad('' if number else name, column)}  {line}".rstrip()


def _width() -> int:
    return max(min(shutil.get_terminal_size().columns, _WIDEST) - 2, _NARROWEST)


def _first_sentence(text: str) -> str:
    return re.split(r"(?<=\.) |(?<=。)", text, maxsplit=1)[0]


def _translate(text: str) -> str:
    for phrase in _PHRASES:
        pattern = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.+?)", re.escape(phrase))
        if match := re.search(pattern + ("$" if phrase.endswith("}") else ""), text):
            text = text[: match.start()] + _(phrase).format(**match.groupdict()) + text[match.end() :]
    return text
