"""`ascend-viewer summary`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from viewer.cli.console import progress_bar
from viewer.cli.launch_options import LaunchLine, ReleaseName
from viewer.present.tables import CHIP
from viewer.support.i18n import N_, _

HELP = N_("Print where the time went, why the NPU was idle, and what to change.")


def command(
    path: Annotated[Path, typer.Argument(help=_("A capture folder, trace, table, database or archive."))],
    as_json: Annotated[bool, typer.Option("--json", help=_("Print JSON for scripts."))] = False,
    run: Annotated[str | None, typer.Option(help=_("Which run to read, where PATH holds several."))] = None,
    chip: Annotated[str | None, typer.Option(help=_(CHIP.help))] = None,
    all_ranks: Annotated[
        bool, typer.Option("--all-ranks", help=_("Print every rank in full, not only those that differ."))
    ] = False,
    launch_line: LaunchLine = "",
    release: ReleaseName = "",
) -> None:
    from viewer.store.sweeps import read_sweep, sweep_folder

    if folder := sweep_folder(path):
        from viewer.cli.sweep_terminal import print_sweep

        print_sweep(read_sweep(folder, launch_line, release), folder, as_json=as_json)
        return
    from viewer.api import open_capture
    from viewer.cli.summary_text import print_summary
    from viewer.present.summary import summarise

    with progress_bar() as progress:
        capture = open_capture(path, progress, run=run, chip=chip, launch_line=launch_line, release=release)
        profiles = capture.load_all(progress)
    if as_json:
        print(json.dumps(summarise(profiles, capture.notices), indent=2, allow_nan=False))
    else:
        print_summary(capture, profiles, all_ranks=all_ranks)
