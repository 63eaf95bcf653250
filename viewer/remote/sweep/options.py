"""What a sweep is to send."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from viewer.model.sweep import Objective
from viewer.remote.options import Load
from viewer.store.servers import Server
from viewer.support.errors import ViewerError
from viewer.support.i18n import _

MOST_LOAD = 1024
MAX_TOKENS = 64
LEVEL_SECONDS = 10.0
ENOUGH_REQUESTS = 100  # for a p99
_ROUNDS = 4
_FEWEST_ARRIVALS = 20


@dataclass(frozen=True)
class SweepOptions:
    server: Server
    destination: Path
    # `requests` counts for each level; its concurrency is not used.
    load: Load = field(default_factory=lambda: Load(max_tokens=MAX_TOKENS))
    levels: tuple[float, ...] = ()  # none: search for the best one
    by_rate: bool = False  # the levels are requests a second, and not concurrencies
    most: float = MOST_LOAD  # where a search ends
    slo: tuple[Objective, ...] = ()
    profile: bool = False
    label: str = ""
    patience: float | None = None  # seconds of silence that count as a hang. None: by the answers so far

    def requests_at(self, level: float) -> int:
        """The most that a level sends."""
        if self.by_rate:
            return self.load.requests or max(round(level * LEVEL_SECONDS), _FEWEST_ARRIVALS)
        if self.load.requests:
            return max(self.load.requests, int(level))
        # Whole rounds, since a last one that is half empty would lower the throughput.
        return int(level) * max(math.ceil(ENOUGH_REQUESTS / level), _ROUNDS)


def parse_levels(text: str, *, by_rate: bool) -> tuple[float, ...]:
    """From "1, 2, 4". Rates may have decimals."""
    parts = list(filter(None, re.split(r"[\s,，、]+", text)))
    number = r"[0-9]{1,4}(\.[0-9]*)?|\.[0-9]+" if by_rate else r"[0-9]{1,4}"
    if not all(re.fullmatch(number, part) and 0 < float(part) <= MOST_LOAD for part in parts):
        raise ViewerError(
            text,
            _("This is not a list of levels."),
            _("Write numbers above 0 and up to {most}, like 1,2,4. Only a rate can have decimals.").format(
                most=MOST_LOAD
            ),
        )
    return tuple(sorted({float(part) if by_rate else int(part) for part in parts}))
