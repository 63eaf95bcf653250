"""The largest allocations of device memory."""

from viewer.analysis.memory import MemoryUse, memory_use, why_no_memory
from viewer.analysis.profile import Profile
from viewer.model.arrays import Span
from viewer.model.rows import Rows
from viewer.present.sheet import Column, Kind, Sheet
from viewer.support.i18n import _


def allocations(profile: Profile, span: Span | None) -> Sheet:
    return allocations_sheet(profile, memory_use(profile, span))


def allocations_sheet(profile: Profile, use: MemoryUse) -> Sheet:
    kept = _("A dash means that it was still held when the capture ended.")
    columns = [
        Column("name", _("Allocated by")),
        Column("size_bytes", _("Size"), Kind.SIZE),
        Column("allocated_ns", _("Allocated at"), Kind.TIME),
        Column("released_ns", _("Released at"), Kind.TIME, kept),
        Column("lifetime_ns", _("Held for"), Kind.DURATION, kept),
        Column("at_peak", _("Held at the peak"), Kind.FLAG),
    ]
    origin = use.span.start if use.span and not len(profile.rank.slices) else profile.origin_ns
    if use.allocations is None:
        missing = _("Single allocations were not recorded. They come from operator_memory.csv.")
        return Sheet(Rows(), columns, origin, why_no_memory(profile) or missing)
    empty = _("No recorded allocation is alive in the selected range.")
    return Sheet(use.allocations, columns, origin, empty=empty)
