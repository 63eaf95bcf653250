"""`ascend-viewer compare`: what changed between two captures, or several runs side by side."""

import json
import sys
from contextlib import ExitStack, closing
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from viewer.cli.console import beside, printable, progress_bar, say, warn
from viewer.cli.report import say_removed
from viewer.support.errors import ViewerError
from viewer.support.files import is_standard_output
from viewer.support.i18n import N_, _

if TYPE_CHECKING:
    from viewer.analysis.compare.thresholds import Judgement, Threshold
    from viewer.api import Capture

HELP = N_(
    "Compare two captures, or set more captures or sweeps side by side. "
    "The exit status is 3 when a --fail-if threshold fails."
)
REGRESSION_STATUS = 3


class Basis(StrEnum):
    STEP = "step"
    TOKEN = "token"


def command(
    before: Annotated[Path, typer.Argument(help=_("The capture before the change."))],
    after: Annotated[Path, typer.Argument(help=_("The capture after the change."))],
    more: Annotated[
        list[Path] | None,
        typer.Argument(help=_("Further captures or sweeps, to set side by side with the first two.")),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help=_("Print JSON instead of text."))] = False,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help=_("Also write an HTML report. With -, it goes to standard output.")
        ),
    ] = None,
    more_before: Annotated[
        list[Path] | None, typer.Option("--before", help=_("A repeat of the first capture. May be repeated."))
    ] = None,
    more_after: Annotated[
        list[Path] | None, typer.Option("--after", help=_("A repeat of the second capture. May be repeated."))
    ] = None,
    before_result: Annotated[
        list[Path] | None, typer.Option(help=_("A vllm bench serve or ais_bench result for the first side."))
    ] = None,
    after_result: Annotated[list[Path] | None, typer.Option(help=_("The same for the second side."))] = None,
    fail_if: Annotated[
        list[str] | None,
        typer.Option(
            metavar="THRESHOLD",
            help=_("Such as throughput:5% (over 5% worse) or 'ttft_p99>200ms'. May be repeated."),
        ),
    ] = None,
    per: Annotated[
        Basis | None, typer.Option(help=_("By default per step, or per token where batch sizes differ."))
    ] = None,
    rank: Annotated[int | None, typer.Option(help=_("The rank to compare; by default the first."))] = None,
    run: Annotated[
        list[str] | None,
        typer.Option(
            help=_("The run to read, if a folder holds several. Give it twice for before and after.")
        ),
    ] = None,
    launch_line: Annotated[
        list[str] | None,
        typer.Option(
            metavar="'vllm serve …'|@FILE",
            help=_(
                "The command that started the server, if it is not recorded. Give it twice for before and "
                "after."
            ),
        ),
    ] = None,
    release: Annotated[
        list[str] | None,
        typer.Option(metavar="0.18.0", help=_("The release of vllm-ascend, once or twice likewise.")),
    ] = None,
    anonymous: Annotated[
        bool,
        typer.Option(
            "--anonymous", help=_("Remove host names, user names, paths and prompts from the report.")
        ),
    ] = False,
) -> None:
    if anonymous and output is None:
        raise typer.BadParameter(
            _("It applies to the HTML report: add -o FILE.html."), param_hint="--anonymous"
        )
    if as_json and is_standard_output(output):
        raise typer.BadParameter(
            _("Only one of the report and the JSON can go to standard output."), param_hint="--json"
        )
    paths = [before, after, *(more or ())]
    for name, given in {"--run": run, "--launch-line": launch_line, "--release": release}.items():
        if given and len(given) not in (1, len(paths)):
            raise typer.BadParameter(_("Give it once for all, or once for each."), param_hint=name)
    thresholds = [_parsed(text) for text in fail_if or ()]
    from viewer.api import open_capture
    from viewer.store.sweeps import sweep_folder

    def opener(place: int) -> "partial[Capture]":
        chosen, line, version = (
            given[place % len(given)] if given else "" for given in (run, launch_line, release)
        )
        return partial(open_capture, run=chosen or None, launch_line=line, release=version)

    if more or any(map(sweep_folder, paths)):
        of_pairs: dict[str, object] = {"--before": more_before, "--after": more_after, "--per": per}
        of_pairs |= {"--before-result": before_result, "--after-result": after_result}
        if misplaced := [name for name, given in of_pairs.items() if given]:
            raise typer.BadParameter(
                _("It applies only to a comparison of two captures."), param_hint=misplaced[0]
            )
        from viewer.cli.lineup import compare_runs

        runs = [(path, opener(place)) for place, path in enumerate(paths)]
        _announce(compare_runs(runs, rank, thresholds, output, anonymous=anonymous, as_json=as_json))
        return
    from viewer.analysis.compare.breakdown import Per
    from viewer.analysis.compare.comparison import compare
    from viewer.analysis.compare.thresholds import judge
    from viewer.cli.comparison_text import print_comparison
    from viewer.present.comparison_json import comparison_json
    from viewer.report.comparison_html import write_comparison
    from viewer.report.destination import refuse_inside
    from viewer.report.sides import load_side

    inputs = ((before, more_before or [], before_result or []), (after, more_after or [], after_result or []))
    with progress_bar() as progress, ExitStack() as stack:
        sides = []
        for place, (path, repeats, results) in enumerate(inputs):
            captures = [stack.enter_context(closing(opener(place)(path, progress)))]
            captures += [
                stack.enter_context(closing(opener(place)(each, progress, run=None))) for each in repeats
            ]
            if output:
                refuse_inside(output, *captures, others=results)
            sides.append(load_side(captures, results, rank, progress))
        comparison = compare(sides[0], sides[1], Per(per) if per else None, progress)
        removed = (
            write_comparison(comparison, output, anonymous=anonymous, progress=progress) if output else []
        )
    if not as_json:
        with beside(output):
            print_comparison(comparison)
            if output:
                say_removed(removed)
                say(_("Wrote {file}.").format(file=output))
    judgements = [judge(threshold, comparison.figures) for threshold in thresholds]
    if as_json:
        print(json.dumps(comparison_json(comparison, judgements), indent=2))
    for warning in [*comparison.warnings, *comparison.notices]:
        warn(warning)
    _announce(judgements)


def _parsed(text: str) -> "Threshold":
    from viewer.analysis.compare.thresholds import parse_threshold

    try:
        return parse_threshold(text)
    except ViewerError as error:
        raise typer.BadParameter(printable(error), param_hint="--fail-if") from error


def _announce(judgements: "list[Judgement]") -> None:
    for judged in judgements:
        line = _("Failed {threshold}: {message}") if judged.failed else _("Passed {threshold}: {message}")
        print(line.format(threshold=judged.threshold.text, message=judged.message), file=sys.stderr)
    if any(judged.failed for judged in judgements):
        raise typer.Exit(REGRESSION_STATUS)
