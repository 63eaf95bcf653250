"""Counter samples to curves."""

import re

import numpy as np

from viewer.model.arrays import Span
from viewer.model.rank import Counter
from viewer.readers.trace.lanes import Processes
from viewer.readers.trace.table import MEMORY_EVENT, EventTable, Series

_BYTES_IN = {"B": 1, "KB": 1 << 10, "MB": 1 << 20, "GB": 1 << 30}
_BARE_UNITS = frozenset({*_BYTES_IN, "MHz"})
_UNIT_SUFFIX = re.compile(r"(.*?)\s*\(([^()]*)\)")


def build_counters(
    table: EventTable, plausible: Span, other_devices: set[int]
) -> tuple[tuple[Counter, ...], int]:
    """The curves, and the number of samples left out for their wild times."""
    processes = Processes(table)
    code, time, value = table.samples["series"], table.samples["time"], table.samples["value"]
    tame = np.flatnonzero((time >= plausible.start) & (time <= plausible.end))
    order = tame[np.lexsort((time[tame], code[tame]))]
    bounds = np.searchsorted(code[order], np.arange(len(table.series) + 1))
    counters = []
    for series, number in table.series.items():
        rows = order[bounds[number] : bounds[number + 1]]
        if len(rows) and not series.frontend and processes.device(series.pid) not in other_devices:
            group, name, unit = _describe(series, processes)
            with np.errstate(over="ignore"):
                values = value[rows] * _BYTES_IN.get(unit, 1)
            counters.append(Counter(group, name, "B" if unit in _BYTES_IN else unit, time[rows], values))
    return tuple(sorted(counters, key=lambda counter: (counter.group, counter.name))), len(time) - len(tame)


def _describe(series: Series, processes: Processes) -> tuple[str, str, str]:
    """The key of a sample is a unit ("MHz"), a name with a unit ("Read(MB/s)") or only a name."""
    if series.key == MEMORY_EVENT:
        return "Memory", series.name, "B"
    if series.key in _BARE_UNITS:
        detail, unit = "", series.key
    elif len(series.key) < 200 and (match := _UNIT_SUFFIX.fullmatch(series.key)):
        detail, unit = match[1], match[2]
    else:
        detail, unit = series.key, ""
    name = series.name if detail == "value" or detail in series.name else f"{series.name} {detail}"
    return processes.name(series.pid) or series.name, name, unit
