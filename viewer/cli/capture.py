"""`ascend-viewer capture`: profile a running server."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from viewer.cli.console import output_folder, say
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
from viewer.cli.result_options import AllFiles, Label, Ranks, Summary, TablesOnly, read_ranks
from viewer.cli.server_options import ServerOptions, saved_if_readable, with_server_options
from viewer.remote.options import MIN_FREE_BYTES, CaptureOptions, Load, LoadKind
from viewer.store.servers import Server
from viewer.support.i18n import N_, _

HELP = N_(
    "Profile a running vLLM server, and pull the result. "
    "It sends a few text requests, unless you choose other load."
)
_GB = 10**9


@with_server_options
def command(
    reach: ServerOptions,
    url: Annotated[str, typer.Argument(metavar="URL", help=_("The server, or a saved server's name."))] = "",
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="DIR", callback=output_folder, help=_("A new folder for the capture.")
        ),
    ] = None,
    requests: Annotated[
        int | None, typer.Option(min=1, metavar="N", help=_("Send this many requests."))
    ] = None,
    seconds: Annotated[
        float | None, time_option(_("Send nothing, and watch other traffic this long."))
    ] = None,
    manual: Annotated[
        bool, typer.Option("--manual", help=_("Send nothing; start and stop with Enter."))
    ] = False,
    run_command: Annotated[
        str, typer.Option("--command", metavar="LINE", help=_("Run this on this machine to send the load."))
    ] = "",
    bodies: Bodies = None,
    image: Image = None,
    audio: Audio = None,
    image_size: ImageSize = None,
    audio_seconds: AudioSeconds = None,
    concurrency: Annotated[
        int, typer.Option(min=1, max=1024, metavar="N", help=_("Requests open at once."))
    ] = Load.concurrency,
    prompt_tokens: PromptTokens = Load.prompt_tokens,
    max_tokens: MaxTokens = Load.max_tokens,
    load_url: LoadUrl = "",
    warm_up: WarmUp = True,
    baseline: Annotated[
        bool | None,
        typer.Option(
            "--baseline/--no-baseline", help=_("Also run the load unprofiled. On, except for --command.")
        ),
    ] = None,
    delay: Annotated[float | None, time_option(_("Start profiling this far into steady load."))] = None,
    max_seconds: Annotated[
        float | None, time_option(_("The time cap: 10 s, or 3 s with --delay and 60 s with --manual."))
    ] = None,
    min_free_gb: Annotated[
        float, typer.Option(min=0, max=1e9, metavar="GB", help=_("Keep this much free on the server's disk."))
    ] = MIN_FREE_BYTES / _GB,
    also: Annotated[
        list[str] | None,
        typer.Option(
            metavar="URL[,SSH]", help=_("Another instance to profile, or its saved name. Repeatable.")
        ),
    ] = None,
    node: Annotated[
        list[str] | None,
        typer.Option(metavar="SSH", help=_("Another node of this server, to collect from. Repeatable.")),
    ] = None,
    ranks: Ranks = "",
    all_files: AllFiles = False,
    tables_only: TablesOnly = False,
    label: Label = "",
    summary: Summary = True,
    start_timeout: Annotated[
        float, time_option(_("How long to wait for the start's answer."))
    ] = CaptureOptions.start_timeout,
    stop_timeout: Annotated[
        float, time_option(_("How long to wait for the stop's answer."))
    ] = CaptureOptions.stop_timeout,
    ignore_unfinished: Annotated[
        bool,
        typer.Option("--ignore-unfinished", help=_("Start although an earlier profile seems unfinished.")),
    ] = False,
    later: Annotated[
        bool, typer.Option("--later", help=_("End once the stop is sent; --collect later."))
    ] = False,
    pending: Annotated[
        bool, typer.Option("--pending", help=_("List the captures not yet collected."))
    ] = False,
    stop: Annotated[
        str, typer.Option(metavar="ID", help=_("Send the stop that a pending capture owes."))
    ] = "",
    collect: Annotated[str, typer.Option(metavar="ID", help=_("Collect a pending capture."))] = "",
    forget: Annotated[str, typer.Option(metavar="ID", help=_("Drop a pending capture from the list."))] = "",
) -> None:
    chosen_ranks = read_ranks(ranks)
    only_one({"--all-files": all_files, "--tables-only": tables_only})
    if pending or stop or collect or forget:
        only_one({"--pending": pending, "--stop": stop, "--collect": collect, "--forget": forget})
        from viewer.cli import pending_captures

        if pending:
            pending_captures.show()
        elif forget:
            pending_captures.forget(forget)
        elif stop:
            pending_captures.stop(stop, reach)
        else:
            floor = int(min_free_gb * _GB)
            pending_captures.collect(
                collect, reach, output, chosen_ranks or None, floor, summary=summary, tables_only=tables_only
            )
        return
    if not url or not output:
        raise typer.BadParameter(_("Give the server's URL and -o DIR."))
    watching = {"--seconds": seconds, "--manual": manual, "--command": run_command}
    kinds = {LoadKind.TIMER: seconds, LoadKind.MANUAL: manual, LoadKind.COMMAND: run_command}
    only_one({"--requests": requests, **watching})
    only_one(
        {**watching, "--bodies": bodies, "--image": image or image_size, "--audio": audio or audio_seconds}
    )
    load = built_in_load(bodies, image, audio, image_size, audio_seconds)
    load = replace(
        load,
        kind=next((kind for kind, given in kinds.items() if given), load.kind),
        requests=requests,
        concurrency=concurrency,
        prompt_tokens=prompt_tokens,
        max_tokens=max_tokens,
        command=run_command,
        seconds=seconds or Load.seconds,
        url=load_url,
        warm_up=warm_up,
        baseline=baseline,
    )
    options = CaptureOptions(
        servers=_servers(reach.server(url), also or [], node or []),
        destination=output,
        load=load,
        label=label,
        delay=delay or 0.0,
        max_seconds=max_seconds,
        min_free_bytes=int(min_free_gb * _GB),
        ranks=chosen_ranks,
        all_files=all_files,
        tables_only=tables_only,
        collect=not later,
        ignore_unfinished=ignore_unfinished,
        start_timeout=start_timeout,
        stop_timeout=stop_timeout,
    )
    _run(options, reach, summary=summary)


def _run(options: CaptureOptions, reach: ServerOptions, *, summary: bool) -> None:
    from viewer.cli.pending_captures import reminding, warn_of_stops_owed
    from viewer.cli.terminal import Terminal
    from viewer.remote.capture import capture
    from viewer.remote.fetch.collecting import collect_remedy

    with Terminal(reach) as terminal, reminding(terminal):
        warn_of_stops_owed(terminal)
        result = capture(options, terminal, terminal.progress, terminal.controls)
        if result.path:
            terminal.present(result, summary=summary)
        elif result.pending_id:
            say(collect_remedy(result.pending_id))


def _servers(first: Server, instances: list[str], nodes: list[str]) -> tuple[Server, ...]:
    """Those not saved are reached in the same way as the first."""
    like = replace(first, name="")
    others = []
    for instance in instances:
        url, _comma, ssh = instance.partition(",")
        others.append(saved_if_readable(instance) or replace(like, url=url, ssh=ssh or first.ssh))
    others += [replace(saved_if_readable(ssh) or replace(like, ssh=ssh), url="") for ssh in nodes]
    return (first, *others)
