"""Noticing that a table's times have lost digits on their way through another program."""

import numpy as np

from viewer.model.arrays import Int64s
from viewer.readers.csv.layout import Layout

# A spreadsheet keeps 15 digits, which leaves tens of microseconds of a time since the epoch.
_SPREADSHEET_STEP_NS = 10_000
_EPOCH_SIZE_NS = 10**18
# A double holds quarters of a microsecond there, and prints them as .25, .2, .75 or .8.
_FRACTIONS_OF_A_DOUBLE = (0, 200, 250, 500, 750, 800)
_ROWS_TO_TELL = 10


def were_rounded(times: Int64s, layout: Layout) -> bool:
    """Whether the times are too coarse to place anything."""
    if len(times) == 0 or _kept_as_text(layout):
        return False
    return bool(np.mean((times >= _EPOCH_SIZE_NS) & (times % _SPREADSHEET_STEP_NS == 0)) > 0.5)


def are_coarse(times: Int64s, layout: Layout) -> bool:
    """Whether the times are good only to about a microsecond."""
    if len(times) < _ROWS_TO_TELL or _kept_as_text(layout):
        return False
    return bool(np.isin(times % 1000, _FRACTIONS_OF_A_DOUBLE).all())


def _kept_as_text(layout: Layout) -> bool:
    """The vendor ends each time with a tab, so that spreadsheets leave it alone."""
    return any(cell.endswith("\t") for row in layout.sample()[:5] for cell in row)
