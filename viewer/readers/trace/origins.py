"""Where an event lies, in one int64 that sorts in file order.

msgspec does not tell each event's offset, so this holds the file, the offset of a run of events,
and the event's place in that run.
"""

_PLACE_BITS = 15
_OFFSET_BITS = 38
LONGEST_RUN = 1 << _PLACE_BITS


def origin_of(file: int, offset: int) -> int:
    """The origin of a run's first event. The others count up from it."""
    return (file << _OFFSET_BITS | offset) << _PLACE_BITS


def split_origin(origin: int) -> tuple[int, int, int]:
    """The file, the run's offset and the place in the run."""
    run, place = divmod(origin, LONGEST_RUN)
    return *divmod(run, 1 << _OFFSET_BITS), place
