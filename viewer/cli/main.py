"""The `ascend-viewer` command: picks the subcommand, and turns failures into messages and exit statuses."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

import typer

from viewer import __version__
from viewer.cli.console import printable
from viewer.cli.usage import Command, Group, usage_error
from viewer.store.settings import preferred_language
from viewer.support.errors import Cancelled, ViewerError, out_of_memory
from viewer.support.i18n import _, set_language
from viewer.support.memory import fit_address_limit
from viewer.support.workers import serve_if_worker

# Each module in this package has a function `command`. It imports NumPy and Qt only when it runs,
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
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main(arguments: list[str] | None = None) -> None:
    serve_if_worker()
    arguments = sys.argv[1:] if arguments is None else arguments
    _tolerate_narrow_encodings()
    # Nothing here multiplies matrices, and OpenBLAS would start a spinning thread for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    set_language(preferred_language())
    if arguments == ["--version"]:
        print(f"ascend-viewer {__version__}")
        return
    if not arguments or arguments[0] not in (*COMMANDS, *_HELP_FLAGS):
        arguments = ["open", *arguments]
    if arguments[0] != "open":  # the window collects in its own way
        _collect_garbage_seldom()
    try:
        if not set(arguments).intersection(_HELP_FLAGS):
            fit_address_limit()
        with _cleaning_up_when_terminated():
            status = _build_app(arguments[0])(arguments, prog_name="ascend-viewer", standalone_mode=False)
        if sys.stdout:
            sys.stdout.flush()
        sys.exit(status or 0)
    except typer.TyperException as error:
        print(usage_error(error), file=sys.stderr)
        sys.exit(error.exit_code)
    except ViewerError as error:
        sys.exit(_("Error: {error}").format(error=printable(error)))
    except (Cancelled, typer.Abort):
        sys.exit(_("Cancelled."))
    except Exception as error:
        _exit_if_the_machine_failed(error)
        raise


def _exit_if_the_machine_failed(error: Exception) -> None:
    """Memory or a disk can run out anywhere. Any other error is a defect, whose traceback is wanted."""
    problem = out_of_memory(error)
    if problem is None and isinstance(error, OSError):
        problem = ViewerError(
            error.filename or "ascend-viewer",
            _("Reading or writing failed: {reason}.").format(reason=error.strerror or error),
            _("Check the path, its permissions and the free space."),
        )
    if problem is None:
        return
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError):  # or Python would try again on leaving, and print that failure
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(
        1 if isinstance(error, BrokenPipeError) else _("Error: {error}").format(error=printable(problem))
    )


@contextmanager
def _cleaning_up_when_terminated() -> Iterator[None]:
    """By default SIGTERM, as from `timeout` or `docker stop`, would leave temporary files behind."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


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


def _collect_garbage_seldom() -> None:
    """Most objects belong to the imported modules, and each collection walks them, the last one too."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)


def _tolerate_narrow_encodings() -> None:
    """A redirected stream on Windows cannot encode every name in a trace."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
