"""The options that tell how a server was started, shared by every command that diagnoses."""

from typing import Annotated

import typer

from viewer.support.i18n import _

LaunchLine = Annotated[
    str,
    typer.Option(
        metavar="'vllm serve …'|@FILE",
        help=_("The command that started the server, if it is not recorded. The advice then edits it."),
    ),
]
ReleaseName = Annotated[
    str,
    typer.Option("--release", metavar="0.18.0", help=_("The release of vllm-ascend, if it is not recorded.")),
]
