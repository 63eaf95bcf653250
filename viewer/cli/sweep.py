"""`ascend-viewer sweep`: find the load that a server can carry."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from viewer.cli.console import output_folder
from viewer.cli.load_options import (
    Audio,
    AudioSeconds,
    Bodies,
    Image,
    ImageSize,
    LoadUrl,
    MaxTokens,
    PromptTokens,
    WarmUp,
    built_in_load,
    only_one,
    time_option,
)
from viewer.cli.server_options import ServerOptions, with_server_options
from viewer.remote.options import Load
from viewer.remote.sweep.options import MAX_TOKENS, MOST_LOAD, SweepOptions, parse_levels
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_, _

HELP = N_(
    "Run the load at rising levels with the profiler off, name the best level that meets the SLO, "
    "and say what limits the next."
)


@with_server_options
def command(
    reach: ServerOptions,
    url: Annotated[str, typer.Argument(metavar="URL", help=_("The server, or a saved server's name."))],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="DIR", callback=output_folder, help=_("A new folder for the sweep.")
        ),
    ],
    concurrency: Annotated[
        str, typer.Option(metavar="1,2,4", help=_("The levels. Without any, it searches for the best one."))
    ] = "",
    rate: Annotated[
        str,
        typer.Option(
            metavar="1,2,4|auto", help=_("Levels of requests a second that arrive at random, instead.")
        ),
    ] = "",
    slo: Annotated[
        list[str] | None,
        typer.Option(metavar="ttft_p99=500ms", help=_("A limit on ttft, tpot or e2e. Repeatable.")),
    ] = None,
    requests: Annotated[
        int | None, typer.Option(min=1, metavar="N", help=_("Send this many requests at each level."))
    ] = None,
    up_to: Annotated[
        int,
        typer.Option(min=1, max=MOST_LOAD, metavar="N", help=_("The highest level that a search may try.")),
    ] = MOST_LOAD,
    prompt_tokens: PromptTokens = Load.prompt_tokens,
    max_tokens: MaxTokens = MAX_TOKENS,
    bodies: Bodies = None,
    image: Image = None,
    audio: Audio = None,
    image_size: ImageSize = None,
    audio_seconds: AudioSeconds = None,
    load_url: LoadUrl = "",
    warm_up: WarmUp = True,
    patience: Annotated[
        float | None,
        time_option(_("Give up after this long without a token. It is at least 20 s unless given.")),
    ] = None,
    profile: Annotated[
        bool, typer.Option("--profile", help=_("Then capture at the best level, and just past it."))
    ] = False,
    label: Annotated[str, typer.Option(metavar="TEXT", help=_("A name for the sweep."))] = "",
    yes: Annotated[bool, typer.Option("--yes", "-y", help=_("Start without asking."))] = False,
    as_json: Annotated[bool, typer.Option("--json", help=_("Print JSON for scripts."))] = False,
) -> None:
    only_one({"--concurrency": concurrency, "--rate": rate})
    from viewer.analysis.sweep.slo import parse_slo
    from viewer.cli.sweep_terminal import sweep_in_terminal

    try:
        given = "" if (rate or concurrency) == "auto" else rate or concurrency
        levels, objectives = parse_levels(given, by_rate=bool(rate)), parse_slo(slo or ())
    except ViewerError as error:
        raise typer.BadParameter(str(error)) from None
    load = replace(
        built_in_load(bodies, image, audio, image_size, audio_seconds),
        requests=requests,
        prompt_tokens=prompt_tokens,
        max_tokens=max_tokens,
        url=load_url,
        warm_up=warm_up,
    )
    options = SweepOptions(
        reach.server(url), output, load, levels, bool(rate), up_to, objectives, profile, label, patience
    )
    sweep_in_terminal(options, reach, asks=not yes, as_json=as_json)
