"""The `ascend-viewer` command: picks the subcommand, and turns failures into messages and exit statuses."""

import io
import sys
from importlib import import_module

import typer

from viewer import __version__
from viewer.cli.console import printable
from viewer.cli.usage import Command, Group, usage_error
from viewer.store.settings import preferred_language
from viewer.support.errors import Cancelled, ViewerError
from viewer.support.i18n import _, set_language
from viewer.support.workers import serve_if_worker

# Each module in this package has a function `command`. It imports NumPy, pandas and Qt only when it runs,
# which keeps --help quick, and marks its help for translation in the constant HELP.
COMMANDS = {
    "open": "window",
    "summary": "summary",
    "report": "report",
    "export": "export",
    "compare": "compare",
    "capture": "capture",
    "sweep": "sweep",
    "pull": "pull",
    "doctor": "doctor",
}
_HELP_FLAGS = ("-h", "--help")


def main(arguments: list[str] | None = None) -> None:
    serve_if_worker()
    arguments = sys.argv[1:] if arguments is None else arguments
    _tolerate_narrow_encodings()
    set_language(preferred_language())
    if arguments == ["--version"]:
        print(f"ascend-viewer {__version__}")
        return
    if not arguments or arguments[0] not in (*COMMANDS, *_HELP_FLAGS):
        arguments = ["open", *arguments]
    try:
        sys.exit(_build_app(arguments[0])(arguments, prog_name="ascend-viewer", standalone_mode=False) or 0)
    except typer.TyperException as error:
        print(usage_error(error), file=sys.stderr)
        sys.exit(error.exit_code)
    except ViewerError as error:
        sys.exit(_("Error: {error}").format(error=printable(error)))
    except (Cancelled, typer.Abort):
        sys.exit(_("Cancelled."))


def _build_app(first_argument: str) -> typer.Typer:
    app = typer.Typer(
        cls=Group,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": list(_HELP_FLAGS)},
    )
    app.callback(
        help=_(
            "Capture vllm-ascend profiles, and learn why the NPU was idle. "
            "Without a command, PATH opens in the window; --demo opens a simulated capture."
        )
    )(lambda: None)
    for name in [first_argument] if first_argument in COMMANDS else COMMANDS:
        module = import_module(f"viewer.cli.{COMMANDS[name]}")
        app.command(name, cls=Command, help=_(module.HELP))(module.command)
    return app


def _tolerate_narrow_encodings() -> None:
    """A redirected stream on Windows cannot encode every name in a trace."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
