"""Runs `ascend-viewer` in this process, and describes its commands as plain data."""

import csv
import io
import json
from contextlib import redirect_stderr, redirect_stdout
from enum import Enum
from typing import Literal, NamedTuple, get_args, get_origin
from unittest import mock

from typer.core import TyperCommand

from viewer.cli.main import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def run(*arguments):
    out, err, code = io.StringIO(), io.StringIO(), 0
    with redirect_stdout(out), redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code or 0
    if isinstance(code, str):  # Python prints it, and exits with 1
        return Outcome(1, out.getvalue(), err.getvalue() + code)
    return Outcome(code, out.getvalue(), err.getvalue())


def printed_json(*arguments):
    outcome = run(*arguments, "--json")
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)


def exported(capture, file, *options):
    """The CSV's lines as lists of cells, or None if the capture cannot fill the table."""
    if run("export", capture, "-o", file, *options).status:
        return None
    with file.open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.reader(lines))


def parsed(*arguments):
    """Typer's context for a command line. The command itself does not run, so no server is reached."""
    with mock.patch.object(TyperCommand, "invoke", return_value=None) as invoke:
        outcome = run(*arguments)
    assert outcome.status == 0, outcome.err
    return invoke.call_args.args[0]


def described(command):
    """A command's positional arguments in order, and its flags by their long name."""
    with mock.patch.object(TyperCommand, "parse_args", side_effect=SystemExit) as parse:
        run(command)
    found = parse.call_args.args[0].command
    assert found.name == command
    options = [each for each in found.params if each.param_type_name == "option"]
    return {
        "arguments": [_parameter(each) for each in found.params if each.param_type_name == "argument"],
        "flags": {
            max(each.opts, key=len): {"names": each.opts, "opposites": each.secondary_opts} | _parameter(each)
            for each in options
        },
    }


def plain(value):
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, Enum):
        return value.value
    return value if isinstance(value, bool | int | float | None) else str(value)


def _parameter(parameter):
    kind = parameter.type_descriptor.annotation
    kind = get_args(kind)[0] if get_origin(kind) is list else kind
    choices = _choices(kind)
    return {
        "takes": "nothing" if getattr(parameter, "is_flag", False) else "str" if choices else kind.__name__,
        "choices": choices,
        "required": parameter.required,
        "repeatable": parameter.multiple or parameter.nargs == -1,
        "default": plain(parameter.default),
        "min": getattr(parameter, "min", None),
        "max": getattr(parameter, "max", None),
        "variable": parameter.envvar,
    }


def _choices(kind):
    if get_origin(kind) is Literal:
        return list(get_args(kind))
    return [member.value for member in kind] if issubclass(kind, Enum) else []
