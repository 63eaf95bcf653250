"""Help and usage errors in the user's language. Typer writes its own in English, and wraps only at spaces.

Both are worded here from what Typer knows of each parameter, never from Typer's own sentences.
"""

import re
import shutil
from collections.abc import Iterator, Sequence
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from viewer.cli.console import printable
from viewer.support.i18n import _
from viewer.support.prose import join_sentences, pad, wrap

_NARROWEST, _WIDEST = 50, 100
_LONGEST_NAME = 30


class Command(TyperCommand):
    allow_extra_args = True  # so that `parse_args` can refuse them in the user's language

    def get_help(self, ctx: Any) -> str:
        return "\n".join(_help(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            extra = super().parse_args(ctx, args)
        except typer.TyperException as error:
            ctx.fail(_parsing_failure(error, ctx))
        if extra:
            ctx.fail(_("Unexpected arguments: {arguments}").format(arguments=" ".join(extra)))
        return extra


class Group(TyperGroup):
    def get_help(self, ctx: Any) -> str:
        commands = [(name, _first_sentence(command.help or "")) for name, command in self.commands.items()]
        return "\n".join([*_help(ctx), *_section(_("Commands:"), commands)])


def usage_error(error: Any) -> str:
    message = error.format_message()
    if isinstance(error, typer.BadParameter):  # raised by a command
        message = _invalid(error.param_hint, error.message)
    text = _("Error: {error}").format(error=printable(message))
    if (context := getattr(error, "ctx", None)) is None:
        return text
    hint = _("Try '{command} -h' for help.").format(command=context.command_path)
    return f"{_usage(context)}\n{hint}\n\n{text}"


def _parsing_failure(error: Any, context: Any) -> str:
    """Typer does not export the classes of these errors, so their fields tell them apart."""
    if parameter := getattr(error, "param", None):
        name = parameter.get_error_hint()
        if error.message:
            return _invalid(name, _expected(parameter, error))
        if parameter.param_type_name == "option":
            return _("Missing option {name}.").format(name=name)
        return _("Missing argument {name}.").format(name=name)
    if (name := getattr(error, "option_name", None)) is None:
        return str(error.format_message())
    if similar := getattr(error, "possibilities", None):
        return _("No such option: {name} (Possible options: {names})").format(
            name=name, names=", ".join(sorted(similar))
        )
    options = context.command.get_params(context)
    option = next((each for each in options if name in (*each.opts, *each.secondary_opts)), None)
    if option is None:
        return _("No such option: {name}").format(name=name)
    if option.is_flag:
        return _("Option {name} does not take a value.").format(name=repr(name))
    return _("Option {name} requires an argument.").format(name=repr(name))


def _invalid(name: object, reason: str) -> str:
    if name is None:
        return _("Invalid value: {reason}").format(reason=reason)
    return _("Invalid value for {name}: {reason}").format(name=name, reason=reason)


def _expected(parameter: Any, error: Any) -> str:
    kind = parameter.type_descriptor
    if error.__cause__ is None:  # the value has the right type, so a check of the path or of ours failed
        return _("The path cannot be read.") if kind.is_path and not parameter.callback else error.message
    if kind.choices:
        choices = ", ".join(str(getattr(choice, "value", choice)) for choice in kind.choices)
        return _("It must be one of these: {choices}").format(choices=choices)
    number = _("It must be a whole number.") if kind.annotation is int else _("It must be a number.")
    return join_sentences([number, _limits(parameter)])


def _limits(parameter: Any) -> str:
    least, most = parameter.min, parameter.max
    if least is not None and most is not None:
        return _("From {least} to {most}.").format(least=f"{least:.10g}", most=f"{most:.10g}")
    if least is not None:
        return _("At least {limit}.").format(limit=least)
    return "" if most is None else _("At most {limit}.").format(limit=most)


def _usage(context: Any) -> str:
    pieces = [context.command_path, *context.command.collect_usage_pieces(context)]
    return _("Usage: {usage}").format(usage=" ".join(pieces))


def _help(context: Any) -> Iterator[str]:
    yield from (_usage(context), "")
    yield from (f"  {line}" for line in wrap(context.command.help, _width() - 2))
    context.command.get_help_option(context).help = _("Show this message and exit.")
    for kind, heading in (("argument", _("Arguments:")), ("option", _("Options:"))):
        parameters = [each for each in context.command.get_params(context) if each.param_type_name == kind]
        shown = [each for each in parameters if not each.hidden]
        yield from _section(heading, [(each.get_help_record(context)[0], _describe(each)) for each in shown])


def _describe(parameter: Any) -> str:
    default = parameter.default
    if isinstance(default, bool):
        default = parameter.opts[0] if default else next(iter(parameter.secondary_opts), None)
    note = _("[required]") if parameter.required else ""
    if parameter.show_default and default not in (None, "", (), []):
        note = _("[default: {value}]").format(value=getattr(default, "value", default))
    return join_sentences([parameter.help or "", _limits(parameter), note])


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
