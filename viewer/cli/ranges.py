"""Reading a time range from the command line."""

import re
from decimal import Decimal

import typer

from viewer.support.i18n import _
from viewer.support.units import MS

_RANGE = re.compile(r"(\d{1,12}(?:\.\d+)?):(\d{1,12}(?:\.\d+)?)")


def parse_range(text: str | None, flag: str = "--range") -> tuple[int, int] | None:
    """From milliseconds to nanoseconds."""
    if text is None:
        return None
    if match := _RANGE.fullmatch(text):
        start, end = (round(Decimal(number) * MS) for number in match.groups())
        if start < end:
            return start, end
    raise typer.BadParameter(_("Give a start and a later end in ms, as in 120:180.5."), param_hint=flag)
