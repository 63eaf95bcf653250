"""`ascend-viewer summary`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from viewer.cli.console import progress_bar, say, warn
from viewer.cli.launch_options import LaunchLine, ReleaseName
from viewer.present.tables import CHIP
from viewer.store import summaries
from viewer.store.summaries import Printed
from viewer.support.i18n import N_, _

if TYPE_CHECKING:
    from viewer.analysis.profile import Profile
    from viewer.api import Capture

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
    # A launch line may name files of its own, which could change unseen.
    key = None if launch_line else summaries.key_of(path, (as_json, run, chip, all_ranks, release))
    if not (printed := summaries.recall(key)):
        from viewer.store.sweeps import read_sweep, sweep_folder

        if folder := sweep_folder(path):
            from viewer.cli.sweep_terminal import print_sweep

            print_sweep(read_sweep(folder, launch_line, release), folder, as_json=as_json)
            return
        from viewer.api import open_capture

        with progress_bar() as progress:
            capture = open_capture(
                path, progress, run=run, chip=chip, launch_line=launch_line, release=release
            )
            profiles = capture.load_all(progress)
        printed = _as_json(capture, profiles) if as_json else _as_text(capture, profiles, all_ranks)
        if len(profiles) == len(capture.sources):  # another time there may be memory for all
            summaries.remember(key, printed)
    say(printed.text)
    for warning in printed.warnings:
        warn(warning)


def _as_json(capture: "Capture", profiles: "Sequence[Profile]") -> Printed:
    from viewer.present.summary import summarise

    return Printed(json.dumps(summarise(profiles, capture.notices), indent=2, allow_nan=False), [])


def _as_text(capture: "Capture", profiles: "Sequence[Profile]", all_ranks: bool) -> Printed:
    from viewer.cli.summary_text import summary_to_print

    return summary_to_print(capture, profiles, all_ranks=all_ranks)
