"""`ascend-viewer report`: a capture as one HTML file, or as Markdown."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from viewer.cli.console import beside, progress_bar, say, warn
from viewer.cli.launch_options import LaunchLine, ReleaseName
from viewer.cli.ranges import parse_range
from viewer.present.tables import CHIP
from viewer.support.files import is_standard_output
from viewer.support.i18n import N_, _
from viewer.support.units import format_size

HELP = N_("Write a report on a capture: one HTML file that opens offline, or a summary in Markdown.")


def command(
    path: Annotated[Path, typer.Argument(help=_("A capture: a folder, an archive or a file."))],
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            help=_("The file to write, or - for standard output: HTML, or Markdown if it ends in .md."),
        ),
    ],
    anonymous: Annotated[
        bool, typer.Option("--anonymous", help=_("Remove host names, user names, paths and prompts."))
    ] = False,
    markdown: Annotated[
        bool, typer.Option("--markdown", help=_("Write Markdown, whatever the file's name."))
    ] = False,
    time_range: Annotated[
        str | None,
        typer.Option("--range", metavar="START:END", help=_("Only this range, in ms from the first event.")),
    ] = None,
    rank: Annotated[int | None, typer.Option(help=_("The rank that the report opens on."))] = None,
    run: Annotated[str | None, typer.Option(help=_("The run to read, if the folder holds several."))] = None,
    chip: Annotated[str | None, typer.Option(help=_(CHIP.help))] = None,
    launch_line: LaunchLine = "",
    release: ReleaseName = "",
) -> None:
    offsets = parse_range(time_range)
    from viewer.store.sweeps import read_sweep, sweep_folder

    if folder := sweep_folder(path):
        from viewer.report.sweep import write_sweep_report

        removed = write_sweep_report(
            read_sweep(folder, launch_line, release), folder, output, anonymous=anonymous, markdown=markdown
        )
        with beside(output):
            say_removed(removed)
        _confirm(output)
        return
    from viewer.analysis.compare.side import index_of_rank
    from viewer.api import open_capture
    from viewer.present.places import range_from
    from viewer.report.destination import refuse_inside
    from viewer.report.html import write_report
    from viewer.report.markdown import write_summary
    from viewer.report.subject import subject_of

    with (
        progress_bar() as progress,
        closing(
            open_capture(path, progress, run=run, chip=chip, launch_line=launch_line, release=release)
        ) as capture,
    ):
        refuse_inside(output, capture)
        profiles = capture.load_all(progress)
        first = index_of_rank(profiles, rank, capture.label)
        span = offsets and range_from(profiles[first], *offsets)
        if markdown or output.suffix.lower() == ".md":
            subject = subject_of(profiles, span, first, capture.notices, anonymous)
            write_summary(subject, output)
            removed = subject.removed
        else:
            removed = write_report(
                profiles,
                output,
                label=capture.label,
                span=span,
                anonymous=anonymous,
                notices=capture.notices,
                progress=progress,
                first=first,
            )
    for notice in dict.fromkeys(
        [*capture.notices, *(each for profile in profiles for each in profile.notices)]
    ):
        warn(notice)
    with beside(output):
        say_removed(removed)
    _confirm(output)


def _confirm(output: Path) -> None:
    if is_standard_output(output):
        return
    if not output.is_file():
        say(_("Wrote {file}.").format(file=output))
        return
    say(_("Wrote {file} ({size}).").format(file=output, size=format_size(output.stat().st_size)))


def say_removed(removed: list[str]) -> None:
    if removed:
        say("\n  ".join([_("What was removed"), *removed]))
