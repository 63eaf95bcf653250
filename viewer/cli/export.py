"""`ascend-viewer export`: one table of a capture as CSV."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from viewer.cli.console import progress_bar, say, warn
from viewer.model.causes import StepKind
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_, _, ngettext

if TYPE_CHECKING:
    from viewer.analysis.profile import Profile
    from viewer.api import Capture
    from viewer.support.progress import Progress

HELP = N_(
    "Write a table of a capture as CSV. Times are nanoseconds since each rank's first event; "
    "what was not recorded is an empty cell."
)


class Table(StrEnum):
    OPERATORS = "operators"
    KERNELS = "kernels"
    GAPS = "gaps"
    STEPS = "steps"


class GroupBy(StrEnum):
    """`analysis.operators.table.Grouping` and the host lanes, named here so that --help needs no pandas."""

    TYPE = "type"
    SHAPE = "shape"
    CORE = "core"
    OPERATOR = "operator"
    MODULE = "module"
    COLLECTIVE = "collective"
    PYTHON = "python"
    FRAMEWORK = "framework"
    RUNTIME = "runtime"


def command(
    path: Annotated[Path, typer.Argument(help=_("A capture: a folder, an archive or a file."))],
    output: Annotated[Path, typer.Option("--output", "-o", help=_("The CSV file to write."))],
    table: Annotated[Table, typer.Option(help=_("The table to write."))] = Table.OPERATORS,
    group_by: Annotated[
        GroupBy | None,
        typer.Option(
            help=_("How to group operators; by type unless given. The last three list calls on the host.")
        ),
    ] = None,
    step_kind: Annotated[
        StepKind | None, typer.Option(help=_("Only what ran in steps of this kind."))
    ] = None,
    rank: Annotated[int | None, typer.Option(help=_("Only this rank, instead of all."))] = None,
    run: Annotated[str | None, typer.Option(help=_("The run to read, if the folder holds several."))] = None,
) -> None:
    if group_by and table is not Table.OPERATORS:
        raise typer.BadParameter(_("It applies only to --table operators."), param_hint="--group-by")
    from viewer.api import open_capture
    from viewer.present.export_tables import export_table
    from viewer.report.destination import refuse_inside
    from viewer.support.csv_export import write_csv

    with progress_bar() as progress:
        capture = open_capture(path, progress, run=run)
        try:
            refuse_inside(output, capture)
            profiles = capture.load_all(progress) if rank is None else [_load_rank(capture, rank, progress)]
            rows, problems = export_table(profiles, table, group_by or GroupBy.TYPE, step_kind)
        finally:
            capture.close()
    for notice in dict.fromkeys([*capture.notices, *(n for profile in profiles for n in profile.notices)]):
        warn(notice)
    if rows is None:
        raise ViewerError(path, _("The capture cannot fill this table."), "\n".join(problems))
    for problem in problems:
        warn(problem)
    write_csv(rows, output)
    written = ngettext("Wrote {count} row to {file}", "Wrote {count} rows to {file}", len(rows))
    say(written.format(count=f"{len(rows):,}", file=output))


def _load_rank(capture: "Capture", number: int, progress: "Progress") -> "Profile":
    numbers = [source.number for source in capture.sources]
    if number in numbers:
        return capture.load(numbers.index(number), progress)
    known = ", ".join(str(other) for other in numbers if other is not None)
    remedy = (
        _("Choose one of these ranks: {ranks}.") if known else _("It numbers no ranks: leave out --rank.")
    )
    cause = _("The capture has no rank {rank}.").format(rank=number)
    raise ViewerError(capture.path, cause, remedy.format(ranks=known))
