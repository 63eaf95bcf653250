"""What to capture, and what came of it."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from viewer.model.record import CaptureRecord
from viewer.store.servers import Server

DEFAULT_REQUESTS = 4
DEFAULT_CAP_SECONDS = 10.0
STEADY_CAP_SECONDS = 3.0
MANUAL_CAP_SECONDS = 60.0
MIN_FREE_BYTES = 10**9

_RANK_RANGE = re.compile(r"([0-9]{1,4})(?:-([0-9]{1,4}))?")


class LoadKind(StrEnum):
    TEXT = "text"
    IMAGE = "image"
    AUDIO = "audio"
    BODIES = "bodies"
    COMMAND = "command"
    TIMER = "timer"
    MANUAL = "manual"

    @property
    def built_in(self) -> bool:
        """Whether we send the requests."""
        return self in (LoadKind.TEXT, LoadKind.IMAGE, LoadKind.AUDIO, LoadKind.BODIES)


@dataclass(frozen=True)
class Load:
    kind: LoadKind = LoadKind.TEXT
    # None: DEFAULT_REQUESTS or one a client; each body of a file once; after a delay, as many as fit.
    requests: int | None = None
    concurrency: int = 1
    prompt_tokens: int = 128  # roughly: the prompt is that many common words
    max_tokens: int = 16
    files: tuple[Path, ...] = ()  # images, audio or request bodies; media are generated without them
    image_size: int = 448  # pixels a side, when generated
    audio_seconds: float = 5.0  # when generated
    command: str = ""  # run by this machine's shell
    seconds: float = 5.0  # for TIMER
    url: str = ""  # where requests go if not to the profiled servers, such as a prefill-decode proxy
    warm_up: bool = True
    baseline: bool | None = None  # the unprofiled run. None: for built-in load, but not for a command
    rate: float | None = None  # requests a second that arrive at random, in place of `concurrency`


@dataclass(frozen=True)
class CaptureOptions:
    servers: tuple[Server, ...]  # all are profiled at once; the first has a URL
    destination: Path
    load: Load = field(default_factory=Load)
    label: str = ""
    delay: float = 0.0  # seconds of load before the profile starts
    max_seconds: float | None = None  # None: see `cap_seconds`
    min_free_bytes: int = MIN_FREE_BYTES  # on the server; below it the profile is refused or ended
    ranks: tuple[int, ...] = ()  # those to analyse and pull; empty for all
    all_files: bool = False  # also the parsed files that only other tools read
    tables_only: bool = False  # leave the traces on the server, to be collected later
    collect: bool = True  # False: end once the stop is sent, and collect later
    ignore_unfinished: bool = False  # start although an unfinished folder suggests a running profile
    start_timeout: float = 120.0
    stop_timeout: float = 3600.0

    @property
    def cap_seconds(self) -> float:
        """The longest that the profiler stays on."""
        if self.load.kind is LoadKind.TIMER:
            return min(self.load.seconds, self.max_seconds or self.load.seconds)
        if self.max_seconds:
            return self.max_seconds
        if self.load.kind is LoadKind.MANUAL:
            return MANUAL_CAP_SECONDS
        return STEADY_CAP_SECONDS if self.delay else DEFAULT_CAP_SECONDS


@dataclass(frozen=True)
class CaptureResult:
    path: Path | None  # opens as a capture; None when it was left to collect later
    record: CaptureRecord
    warnings: tuple[str, ...]
    pending_id: str | None = None  # set while something is left to collect


def parse_ranks(text: str) -> tuple[int, ...] | None:
    """From "0, 4-7". Empty stands for all, and None for a text that is no such list."""
    ranks: set[int] = set()
    for part in filter(None, re.split(r"[\s,，、]+", re.sub(r"\s*-\s*", "-", text))):
        match = _RANK_RANGE.fullmatch(part)
        if not match or not (numbers := range(int(match[1]), int(match[2] or match[1]) + 1)):
            return None
        ranks.update(numbers)
    return tuple(sorted(ranks))
