"""A capture's summary in the terminal, as several commands print it."""

from collections.abc import Sequence

from viewer.analysis.profile import Profile
from viewer.api import Capture
from viewer.cli.console import say, warn
from viewer.present.summary import collect_warnings
from viewer.report.text import MOST_RANKS_IN_FULL, summary_text
from viewer.store.summaries import Printed


def print_summary(capture: Capture, profiles: Sequence[Profile], *, all_ranks: bool = False) -> None:
    printed = summary_to_print(capture, profiles, all_ranks=all_ranks)
    say(printed.text)
    for warning in printed.warnings:
        warn(warning)


def summary_to_print(capture: Capture, profiles: Sequence[Profile], *, all_ranks: bool) -> Printed:
    text = summary_text(capture.label, profiles, all_ranks=all_ranks)
    return Printed(
        text, collect_warnings(profiles, capture.notices, None if all_ranks else MOST_RANKS_IN_FULL)
    )
