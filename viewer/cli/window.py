"""The command that opens the window."""

import os
import re
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from viewer.cli.console import printable, progress_bar, say
from viewer.cli.launch_options import LaunchLine, ReleaseName
from viewer.cli.ranges import parse_range
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_, _
from viewer.ui.runtime.display import missing_display, qt_not_loaded

HELP = N_("Open captures in the window. This is what runs when no command is given.")

_DEMO_REPORT = "ascend-viewer-demo.html"


class ViewName(StrEnum):
    OVERVIEW = "overview"
    TIMELINE = "timeline"
    OPERATORS = "operators"
    GAPS = "gaps"
    STEPS = "steps"
    RANKS = "ranks"
    MEMORY = "memory"
    PARTS = "parts"
    WHAT_IF = "what_if"
    TABLES = "tables"


class ThemeName(StrEnum):
    SYSTEM = "system"
    LIGHT = "light"
    DARK = "dark"


def command(
    context: typer.Context,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH", help=_("A profile folder, trace, table or archive.")),
    ] = None,
    view: Annotated[ViewName, typer.Option(help=_("The view to show first."))] = ViewName.OVERVIEW,
    run: Annotated[str | None, typer.Option(help=_("The run to read, if the folder holds several."))] = None,
    rank: Annotated[
        str | None, typer.Option(metavar="N", help=_("The rank to show: its number or name."))
    ] = None,
    step: Annotated[
        int | None, typer.Option(metavar="N", min=1, help=_("Go to this step, counting from 1."))
    ] = None,
    time_range: Annotated[
        str | None,
        typer.Option(
            "--range", metavar="START:END", help=_("Select this range, in ms from the first event.")
        ),
    ] = None,
    zoom: Annotated[
        str | None, typer.Option(metavar="START:END", help=_("The time that the timeline shows, in ms."))
    ] = None,
    selected: Annotated[
        int | None, typer.Option("--slice", metavar="N", min=0, help=_("Select this slice on the timeline."))
    ] = None,
    launch_line: LaunchLine = "",
    release: ReleaseName = "",
    screenshot: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.png", help=_("Save a picture of the window once it has loaded, and exit.")
        ),
    ] = None,
    demo: Annotated[
        bool, typer.Option("--demo", help=_("Open a simulated capture of a slow server."))
    ] = False,
    theme: Annotated[ThemeName | None, typer.Option(help=_("The theme for this run."))] = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help=_("The window's size, such as 1280x720."))
    ] = None,
) -> None:
    pixels = _parse_size(size) if size is not None else None
    paths = [Path(os.path.expanduser(path)) for path in paths or ()]  # noqa: PTH111 - this one never raises
    span, shown = parse_range(time_range), parse_range(zoom, "--zoom")
    if step and span:
        raise typer.BadParameter(_("Choose only one of these: {options}").format(options="--step, --range"))
    has_place = any(each is not None for each in (step, span, shown, selected))
    if (has_place or rank or run) and not paths and not demo:
        raise typer.BadParameter(_("Give the capture to open."), param_hint="PATH")
    source = context.get_parameter_source("view")
    if has_place and source and source.name == "DEFAULT":
        view = ViewName.TIMELINE
    for path in paths:
        _require(path)
    if launch_line or release:
        from viewer.releases.pasting import GivenLaunch

        GivenLaunch(launch_line, release).check()

    def without_window(reason: ViewerError) -> None:
        if not demo or paths or screenshot:
            raise reason
        _print_demo(reason)

    def exit_without_window(reason: ViewerError) -> NoReturn:
        """Runs inside Qt's last message, from which there is no way back."""
        status = 1
        try:
            without_window(reason)
            status = 0
        except Exception as error:
            print(_("Error: {error}").format(error=printable(error)), file=sys.stderr, flush=True)
        finally:
            sys.stdout.flush()
            os._exit(status)

    if reason := missing_display():
        return without_window(reason)
    try:
        from viewer.present.places import Viewpoint
        from viewer.ui.shell.application import Launch, run_window
    except ImportError as error:
        return without_window(qt_not_loaded(error))
    opened: list[Path | None] = [*paths, None] if demo else [*paths]
    viewpoint = Viewpoint(view.value, run, rank, step, span, shown, selected, launch_line, release)
    return run_window(Launch(opened, viewpoint, theme, pixels, screenshot), exit_without_window)


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9]\d{2,3})[xX×]([1-9]\d{2,3})", text.strip())
    if not match:
        raise typer.BadParameter(
            _("Give a width and a height in pixels, such as 1280x720."), param_hint="--size"
        )
    return int(match[1]), int(match[2])


def _require(path: Path) -> None:
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        remedy = _("Check the path. For the list of commands, run: ascend-viewer --help")
        raise ViewerError(path, _("There is no such file or folder."), remedy) from None
    except OSError as error:
        cause = _("It cannot be reached: {reason}.").format(reason=error.strerror)
        raise ViewerError(path, cause, _("Check the path and its permissions.")) from error


def _print_demo(reason: ViewerError) -> None:
    from viewer import api
    from viewer.cli.summary_text import print_summary
    from viewer.demo import demo_capture
    from viewer.report.html import write_report
    from viewer.store.folders import cache_folder

    report = (Path.cwd() if os.access(Path.cwd(), os.W_OK) else cache_folder()) / _DEMO_REPORT
    with progress_bar() as progress:
        capture = api.open_capture(demo_capture(progress), progress)
        profiles = capture.load_all(progress)
        write_report(profiles, report, label=capture.label, notices=capture.notices, progress=progress)
    print_summary(capture, profiles)
    capture.close()
    say()
    say(reason)
    say()
    say(_("The summary was printed instead, and the report was written to {path}").format(path=report))
