"""`ascend-viewer pull`: captures that are already on a server, and raw ones that need analysing."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from viewer.cli.console import output_folder, say
from viewer.cli.load_options import only_one
from viewer.cli.result_options import AllFiles, Label, Ranks, Summary, TablesOnly, read_ranks
from viewer.cli.server_options import ServerOptions, with_server_options
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_, _, ngettext
from viewer.support.units import format_size

if TYPE_CHECKING:
    from viewer.remote.fetch.outputs import RemoteRun

HELP = N_(
    "List the captures on a server with their sizes. With -o, analyse and pull one; "
    "repeat the command to resume."
)


@with_server_options
def command(
    reach: ServerOptions,
    url: Annotated[
        str,
        typer.Argument(
            metavar="[URL]", help=_("The server, or a saved server's name. Not needed with --profile-dir.")
        ),
    ] = "",
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="DIR", callback=output_folder, help=_("The folder to pull into.")
        ),
    ] = None,
    run: Annotated[
        str, typer.Option(metavar="NAME", help=_("The capture to pull; the newest unless given."))
    ] = "",
    ranks: Ranks = "",
    all_files: AllFiles = False,
    tables_only: TablesOnly = False,
    label: Label = "",
    summary: Summary = True,
    raw: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            help=_(
                "Analyse this raw capture from this machine: on the server into -o, or with no server, here."
            ),
        ),
    ] = None,
) -> None:
    chosen_ranks, server = read_ranks(ranks), reach.server(url)
    is_given = bool(server.url or server.ssh or server.profile_dir or server.container or server.exec_prefix)
    if not is_given and not raw:
        raise typer.BadParameter(_("Give the server's URL, --ssh or --profile-dir."))
    if raw and is_given != bool(output):
        raise typer.BadParameter(_("Give both a server and -o DIR, or neither."), param_hint="--raw")
    only_one({"--all-files": all_files, "--tables-only": tables_only})
    only_one({"--raw": raw, "--tables-only": tables_only})
    from viewer.cli.pending_captures import reminding
    from viewer.cli.terminal import Terminal
    from viewer.remote.fetch import pulling
    from viewer.remote.fetch.collecting import choose_ranks
    from viewer.remote.fetch.raw import analyse_here, analyse_on_server, raw_folders

    with Terminal(reach) as terminal, reminding(terminal):
        if raw and output:
            result = analyse_on_server(raw_folders(raw), server, output, terminal, terminal.progress)
        elif raw:
            result = analyse_here(raw_folders(raw), terminal, terminal.progress)
        else:
            runs = pulling.browse(server, terminal, terminal.progress)
            terminal.clear()
            if not output:
                for listed in [_choose(runs, run, server.title)] if run or not runs else runs:
                    _list(listed, ())
                return
            chosen = _choose(runs, run, server.title)
            choose_ranks(chosen, chosen_ranks)
            _list(chosen, chosen_ranks)
            result = pulling.pull(
                server,
                chosen,
                output,
                terminal,
                terminal.progress,
                ranks=chosen_ranks,
                label=label,
                all_files=all_files,
                tables_only=tables_only,
            )
        terminal.present(result, summary=summary)


def _choose(runs: list["RemoteRun"], name: str, server: str) -> "RemoteRun":
    if not runs:
        raise ViewerError(
            server,
            _("The profile directory holds no capture."),
            _("Check the directory, or make a capture first."),
        )
    for run in runs:
        if not name or name in (run.name, *(output.short_name for output in run.outputs)):
            return run
    names = ", ".join(run.name for run in runs)
    raise ViewerError(
        name, _("There is no capture of this name."), _("Choose from: {names}").format(names=names)
    )


def _list(run: "RemoteRun", ranks: tuple[int, ...]) -> None:
    count = ngettext("{count} rank", "{count} ranks", len(run.outputs)).format(count=len(run.outputs))
    say(f"{run.name}  {run.created:%Y-%m-%d %H:%M:%S}  {count}")
    for rank, output in zip(run.ranks, run.outputs, strict=True):
        if not ranks or rank in ranks:
            text = (
                _("rank {rank}: {state}, {size} on the server")
                if output.pull_size is None
                else _("rank {rank}: {state}, {size} on the server, {pulled} to pull")
            )
            sizes = {"size": format_size(output.size), "pulled": format_size(output.pull_size)}
            say(f"  {text.format(rank=rank, state=output.state.title, **sizes)}  {output.short_name}")
