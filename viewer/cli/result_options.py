"""The options that say what to bring home, shared by capture and pull."""

from typing import Annotated

import typer

from viewer.remote.options import parse_ranks
from viewer.support.i18n import _

Ranks = Annotated[str, typer.Option(metavar="0,2-4", help=_("Analyse and pull only these ranks."))]
AllFiles = Annotated[
    bool, typer.Option("--all-files", help=_("Also pull the parsed files that only other tools read."))
]
TablesOnly = Annotated[
    bool,
    typer.Option(
        "--tables-only",
        help=_("Pull only the small tables, for a provisional verdict. The traces can follow."),
    ),
]
Label = Annotated[str, typer.Option(metavar="TEXT", help=_("A name for the library."))]
Summary = Annotated[bool, typer.Option(help=_("Print the summary afterwards."))]


def read_ranks(text: str) -> tuple[int, ...]:
    ranks = parse_ranks(text)
    if ranks is None:
        raise typer.BadParameter(_("Write ranks like 0,2-4."), param_hint="--ranks")
    return ranks
