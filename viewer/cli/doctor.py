"""`ascend-viewer doctor`: what is wrong with a capture or a server, and how to fix it."""

import re
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from viewer.cli.console import progress_bar, say
from viewer.cli.server_options import ServerOptions, saved_if_readable, with_server_options
from viewer.store.servers import public_url
from viewer.support.check import Check, Status
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_, _, ngettext, pgettext
from viewer.support.prose import labelled, pad

HELP = N_("Check a capture, or a server before capturing from it. It starts no profile and sends no load.")
_URL = re.compile(r"\w+://|[^/\\]+:\d+(/|$)")


@with_server_options
def command(
    reach: ServerOptions,
    target: Annotated[
        str, typer.Argument(metavar="PATH|URL", help=_("A capture, a server's URL or a saved server's name."))
    ],
) -> None:
    is_server = bool(
        _URL.match(target) or (not Path(target).exists() and (reach.ssh or saved_if_readable(target)))
    )
    checks = _check_server(target, reach) if is_server else _check_capture(Path(target), reach)
    for check in checks:
        _print(check)
    if failed := [check for check in checks if check.status is Status.FAILED]:
        cause = ngettext(
            "{count} check failed. {detail}", "{count} checks failed. The first: {detail}", len(failed)
        )
        raise ViewerError(
            public_url(target) if is_server else target,
            cause.format(count=len(failed), detail=failed[0].detail),
            failed[0].fix,
        )


def _check_server(target: str, reach: ServerOptions) -> list[Check]:
    from viewer.cli.terminal import Terminal
    from viewer.remote.server.checks import check_server

    with Terminal(reach) as terminal:
        return check_server(reach.server(target), terminal, terminal.progress)


def _check_capture(path: Path, reach: ServerOptions) -> list[Check]:
    from viewer.analysis.sanity import check_profile
    from viewer.api import find_runs, open_capture
    from viewer.readers.discovery import diagnose
    from viewer.remote.server.advice import option_checks

    with progress_bar() as progress:
        checks = [*diagnose(path, progress), _reader_check()]
        if any(check.status is Status.FAILED for check in checks):
            return checks
        for run in find_runs(path, progress):
            with open_capture(run, progress, launch_line=reach.launch_line, release=reach.release) as capture:
                checks += option_checks(capture.record.server) if capture.record else []
                for index, source in enumerate(capture.sources):
                    try:
                        found = check_profile(capture.load(index, progress))
                        checks += [replace(check, name=f"{source.label} / {check.name}") for check in found]
                    except ViewerError as error:
                        checks.append(Check(source.label, Status.FAILED, error.cause, error.remedy))
    return checks


def _reader_check() -> Check:
    from viewer.readers.trace import compiled

    name = _("Trace reader")
    if compiled.in_use():
        return Check(name, Status.OK, _("The compiled scanner is in use."))
    detail = _(
        "The reader in Python is in use. It gives the same results as the compiled scanner, more slowly."
    )
    return Check(
        name, Status.OK, detail, _("For speed, install the app again on a machine with a C compiler.")
    )


def _print(check: Check) -> None:
    marks = {
        Status.OK: pgettext("check", "ok"),
        Status.WARNING: pgettext("check", "warning"),
        Status.FAILED: pgettext("check", "FAILED"),
        Status.SKIPPED: pgettext("check", "skipped"),
    }
    say(f"{pad(marks[check.status], 8)} {labelled(check.name, check.detail)}")
    if check.fix:
        say(textwrap.indent(check.fix, " " * 9))
