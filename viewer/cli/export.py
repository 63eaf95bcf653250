"""`ascend-viewer export`: one table of a capture as CSV."""

from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from viewer.cli.console import beside, progress_bar, say, warn
from viewer.cli.launch_options import LaunchLine, ReleaseName
from viewer.present.tables import TABLES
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


def command(
    path: Annotated[Path, typer.Argument(help=_("A capture: a folder, an archive or a file."))],
    output: Annotated[
        Path, typer.Option("--output", "-o", help=_("The CSV file to write, or - for standard output."))
    ],
    table: Annotated[
        str, typer.Option(help=_("The table to write: {tables}.").format(tables=", ".join(TABLES)))
    ] = "operators",
    rank: Annotated[int | None, typer.Option(help=_("Only this rank, instead of all."))] = None,
    run: Annotated[str | None, typer.Option(help=_("The run to read, if the folder holds several."))] = None,
    launch_line: LaunchLine = "",
    release: ReleaseName = "",
    **options: str | None,
) -> None:
    from viewer.store.sweeps import read_sweep, sweep_folder

    if folder := sweep_folder(path):
        from viewer.report.sweep import write_sweep_table

        if table not in ("operators", "levels", "requests"):  # the first is the default
            raise typer.BadParameter(_("A sweep has the tables levels and requests."), param_hint="--table")
        _confirm(
            write_sweep_table(read_sweep(folder), folder, output, of_requests=table == "requests"), output
        )
        return
    _check_choices(table, options)
    from viewer.api import open_capture
    from viewer.report.csv import export_table
    from viewer.report.destination import refuse_inside
    from viewer.report.spreadsheet import write_csv

    with progress_bar() as progress:
        capture = open_capture(path, progress, run=run, launch_line=launch_line, release=release)
        try:
            refuse_inside(output, capture)
            profiles = capture.load_all(progress) if rank is None else [_load_rank(capture, rank, progress)]
            tables, problems = export_table(profiles, table, **options)
        finally:
            capture.close()
    for notice in dict.fromkeys([*capture.notices, *(n for profile in profiles for n in profile.notices)]):
        warn(notice)
    if not tables:
        raise ViewerError(path, _("The capture cannot fill this table."), "\n".join(problems))
    for problem in problems:
        warn(problem)
    write_csv(tables, output)
    _confirm(sum(map(len, tables)), output)


def _confirm(count: int, output: Path) -> None:
    written = ngettext("Wrote {count} row to {file}", "Wrote {count} rows to {file}", count)
    with beside(output):
        say(written.format(count=f"{count:,}", file=output))


def _check_choices(table: str, options: dict[str, str | None]) -> None:
    if table not in TABLES:
        problem = _("There is no table {table}. Choose one of these: {tables}.")
        raise typer.BadParameter(problem.format(table=table, tables=", ".join(TABLES)), param_hint="--table")
    for name, value in options.items():
        takers = [key for key, entry in TABLES.items() if name in (each.name for each in entry.options)]
        if value is not None and table not in takers:
            problem = _("It applies only to --table {tables}.").format(tables=", ".join(takers))
            raise typer.BadParameter(problem, param_hint="--" + name.replace("_", "-"))


def _with_table_options(fixed: Signature) -> Signature:
    """Typer reads its flags from a signature, so the registry's options take the place of `**options`."""
    *parameters, _options = fixed.parameters.values()
    for option in dict.fromkeys(option for entry in TABLES.values() for option in entry.options):
        values: Any = Literal[option.choices] if option.choices else str
        flag = Annotated[values | None, typer.Option(help=_(option.help))]
        parameters.append(Parameter(option.name, Parameter.KEYWORD_ONLY, default=None, annotation=flag))
    return fixed.replace(parameters=parameters)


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


command.__signature__ = _with_table_options(signature(command))  # type: ignore[attr-defined]
