"""Printing and progress for the commands. Text from traces and servers is never read as markup."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from viewer.support.i18n import _
from viewer.support.progress import Progress

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: object) -> str:
    """Without the control characters by which a name could drive the terminal."""
    return _CONTROL_CHARACTERS.sub("?", str(text))


def say(text: object = "") -> None:
    print(printable(text))


def warn(text: object) -> None:
    print(_("Warning: {text}").format(text=printable(text)), file=sys.stderr)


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
