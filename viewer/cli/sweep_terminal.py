"""A sweep in the terminal: its plan, each level as it finishes, and its answer."""

from pathlib import Path

import typer

from viewer.analysis.provenance import format_statistic
from viewer.analysis.sweep.answer import answer_of
from viewer.analysis.sweep.wording import level_text, throughput_text
from viewer.cli.console import say, warn
from viewer.cli.pending_captures import reminding
from viewer.cli.server_options import ServerOptions
from viewer.cli.terminal import Terminal, can_ask
from viewer.model.sweep import Sweep
from viewer.present.sweep.curve import usual_latency
from viewer.remote.sweep.options import SweepOptions
from viewer.remote.sweep.workflow import run_sweep
from viewer.report.sweep import sweep_json_text, sweep_text
from viewer.support.i18n import _
from viewer.support.prose import labelled


class _SweepTerminal(Terminal):
    def __init__(self, options: ServerOptions, asks: bool) -> None:
        super().__init__(options)
        self.sweep = Sweep()
        self._asks = asks

    def confirm_load(self, plan: list[tuple[str, str]]) -> bool:
        self.note(_("This is about to be sent:"))
        for name, value in plan:
            self.note(f"  {labelled(name, value)}")
        return not (self._asks and can_ask()) or self._confirm(_("Send this load?"))

    def on_sweep(self, sweep: Sweep) -> None:
        figure, statistic = usual_latency(sweep)
        for level in sweep.levels:
            if all(level is not earlier for earlier in self.sweep.levels):
                latency = f"{figure}_{statistic} {format_statistic(level.latency(figure), statistic)}"
                self.note("  " + labelled(level_text(level), f"{throughput_text(level)}, {latency}"))
        self.sweep = sweep


def sweep_in_terminal(options: SweepOptions, reach: ServerOptions, *, asks: bool, as_json: bool) -> None:
    """The levels that finished are printed however it ends. Unless it ran its course, the status is 1."""
    with _SweepTerminal(reach, asks) as terminal, reminding(terminal):
        try:
            run_sweep(options, terminal, terminal.progress)
        finally:
            terminal.clear()
            if terminal.sweep.levels:
                print_sweep(
                    terminal.sweep, options.destination, as_json=as_json, told=terminal.sweep.warnings
                )
        terminal.note(_("The sweep is in {path}").format(path=options.destination))
    if terminal.sweep.interruption:
        raise typer.Exit(1)


def print_sweep(sweep: Sweep, folder: Path, *, as_json: bool, told: tuple[str, ...] = ()) -> None:
    if as_json:
        print(sweep_json_text(sweep))
    else:
        say(sweep_text(sweep, folder))
    for warning in answer_of(sweep).warnings:
        if warning not in told:
            warn(warning)
