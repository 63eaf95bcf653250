"""Reading one event's arguments back from its file."""

from collections.abc import Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

from viewer.model.arrays import NONE
from viewer.readers.trace import limits
from viewer.readers.trace.blocks import TraceFile
from viewer.readers.trace.events import lenient_event
from viewer.readers.trace.origins import split_origin
from viewer.readers.trace.splitting import Splitter
from viewer.readers.trace.stream import explained
from viewer.support.errors import ViewerError
from viewer.support.i18n import _

_BLOCK_BYTES = 1 << 20


def read_event_args(
    paths: Sequence[Path], origin: int, *, frontend: Sequence[Path] = ()
) -> dict[str, object]:
    """The `args` of a slice, given its origin and the files that `read_trace` was given.

    The first call for a gzipped file unpacks it up to the event, which can take seconds.
    """
    if origin == NONE:
        return {}
    number, offset, place = split_origin(int(origin))
    path = [*paths, *frontend][number]
    text = b""
    with explained(path), closing(TraceFile(path, number).blocks(_BLOCK_BYTES, offset)) as blocks:
        for block in blocks:
            text += block.read()
            for _offset, event in islice(Splitter(text).events_before(len(text)), place, None):
                try:
                    args = lenient_event(event, float).get("args")
                except ValueError:  # an integer of thousands of digits
                    return {}
                return args if isinstance(args, dict) else {}
            limits.check_event_size(len(text) - _BLOCK_BYTES)
    raise ViewerError(path, _("The file has changed since it was opened."), _("Open the capture again."))
