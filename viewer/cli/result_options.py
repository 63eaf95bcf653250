"""The options that say what to bring home, shared by capture and pull."""

from typing import Annotated

import typer

from viewer.support.i18n import _

Ranks = Annotated[str, typer.Option(metavar="0,2-4", help=_("Analyse and pull only these ranks."))]
AllFiles = Annotated[
    bool, typer.Option("--all-files", help=_("Also pull the parsed files that only other tools read."))
]
Label = Annotated[str, typer.Option(metavar="TEXT", help=_("A name for the library."))]
Summary = Annotated[bool, typer.Option(help=_("Print the summary afterwards."))]


def parse_ranks(text: str) -> tuple[int, ...]:
    """0,2-4"""
    ranks: list[int] = []
    for part in filter(None, text.replace(" ", "").split(",")):
        first, dash, last = part.partition("-")
        last = last if dash else first
        if not (first.isdecimal() and last.isdecimal() and int(first) <= int(last) < 100_000):
            raise typer.BadParameter(_("Write ranks like 0,2-4."), param_hint="--ranks")
        ranks += range(int(first), int(last) + 1)
    return tuple(ranks)
