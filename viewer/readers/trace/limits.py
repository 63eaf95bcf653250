"""Bounds on a trace, far above real use, that keep a damaged or hostile file from exhausting the machine."""

from pathlib import Path

from viewer.support.errors import ViewerError
from viewer.support.i18n import _

EVENT_BYTES = 32_000_000  # also for the text before and after the list of events
TRACE_BYTES = 250_000_000_000
FILES = 1000
BROKEN_EVENTS = 100_000
# Real traces shrink 10 to 20 times.
GZIP_RATIO = 200
GZIP_FREE_BYTES = 256_000_000


class PastLimit(Exception):
    """Carries the cause, in the user's language."""

    def about(self, path: Path) -> ViewerError:
        return ViewerError(
            path, str(self), _("Check that this is a profiler's trace, and export or copy it again.")
        )


def check_event_size(size: int) -> None:
    if size > EVENT_BYTES:
        raise PastLimit(
            _("One event is larger than the limit of {size} MB.").format(size=EVENT_BYTES // 10**6)
        )


def check_broken_events(count: int) -> None:
    if count > BROKEN_EVENTS:
        raise PastLimit(_("More than {count:,} events are not valid JSON.").format(count=BROKEN_EVENTS))


def check_trace_size(size: int, stored_size: int) -> None:
    if size > TRACE_BYTES:
        raise PastLimit(
            _("The trace is larger than the limit of {size} GB.").format(size=TRACE_BYTES // 10**9)
        )
    if size > max(GZIP_FREE_BYTES, GZIP_RATIO * stored_size):
        raise PastLimit(
            _("The file expands to more than the limit of {ratio} times its size.").format(ratio=GZIP_RATIO)
        )


def check_file_count(count: int) -> None:
    if count > FILES:
        raise PastLimit(
            _("The trace is cut into more than the limit of {count:,} files.").format(count=FILES)
        )


def nested_too_deeply() -> PastLimit:
    return PastLimit(_("The JSON is nested hundreds of levels deep, which is past the limit."))
