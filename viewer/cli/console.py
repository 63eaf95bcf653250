"""Printing and progress for the commands. Text from traces and servers is never read as markup."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import typer

from viewer.support.files import STANDARD_OUTPUT, is_standard_output
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.text import readable

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: object) -> str:
    """Without the control characters by which a name could drive the terminal."""
    return _CONTROL_CHARACTERS.sub("?", readable(text))


def say(text: object = "") -> None:
    print(printable(text))


def warn(text: object) -> None:
    print(_("Warning: {text}").format(text=printable(text)), file=sys.stderr)


@contextmanager
def beside(output: Path | None) -> Iterator[None]:
    """What is printed in the block stays out of the file: it goes to standard error if need be."""
    with redirect_stdout(sys.stderr if is_standard_output(output) else sys.stdout):
        yield


def output_folder(path: Path | None) -> Path | None:
    """The callback of an option that names a folder to write."""
    if path == STANDARD_OUTPUT:
        raise typer.BadParameter(_("This command writes a folder, which cannot go to standard output."))
    return path


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error while the block runs, when that is a terminal."""
    if not sys.stderr.isatty():
        yield Progress()
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)

        def show(text: str, fraction: float | None) -> None:
            bar.update(task, description=printable(text), completed=fraction, total=fraction and 1)

        yield Progress(show)
