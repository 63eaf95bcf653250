"""Whether a capture that opens can be believed."""

from viewer.analysis.idle.gaps import cause_totals
from viewer.analysis.ledger.rows import time_in
from viewer.analysis.profile import Profile
from viewer.analysis.totals import totals
from viewer.model.accounts import Entry
from viewer.model.causes import Cause
from viewer.support.check import Check, Status
from viewer.support.i18n import N_, _
from viewer.support.notice import Notice
from viewer.support.units import SECOND, format_duration, format_share

# A lower share is possible, but more often the capture missed the load.
SUSPICIOUS_SHARE = 0.01
_SHORTEST_SUSPICIOUS_WINDOW = SECOND // 10

_LOW_SHARE = N_(
    "Operators ran for only {share} of the window, so the capture may have missed the steady work. "
    "Capture again after warming up, under load that reaches this rank."
)
_DOUBTS = {
    Entry.LOST_KERNELS: N_(
        "Kernels are missing from the trace for {time}. The totals count that as idle; the findings do not."
    ),
    Entry.IMPOSSIBLE_DURATION: N_(
        "Some durations cannot be true. The totals hold {time} that only they cover; the findings do not."
    ),
}


def suspicious_share(profile: Profile) -> Notice | None:
    split = totals(profile)
    if not split or split.window_ns < _SHORTEST_SUSPICIOUS_WINDOW:
        return None
    working = (split.computing_ns + split.communication_exposed_ns) / split.window_ns
    return (
        Notice(_LOW_SHARE, share=format_share(split.operator_share)) if working < SUSPICIOUS_SHARE else None
    )


def doubts(profile: Profile) -> list[Notice]:
    """What the trace lacks or gets wrong."""
    times = {text: time_in(profile.ledger, entry) for entry, text in _DOUBTS.items() if profile.ledger}
    return [Notice(text, time=format_duration(time)) for text, time in times.items() if time]


def check_profile(profile: Profile) -> list[Check]:
    split, causes, name = totals(profile), cause_totals(profile), _("Operator share")
    if split is None or causes is None:
        fix = _("Open a capture with device times: its trace_view.json, database or kernel_details.csv.")
        return [Check(name, Status.WARNING, _("Device times are not recorded."), fix)]
    detail = _("Operators ran for {share} of the window.").format(share=format_share(split.operator_share))
    if suspicious_share(profile) or 2 * causes[Cause.WAITING_FOR_WORK] > split.window_ns:
        fix = _("Capture again after warming up, under load that reaches this rank.")
        return [Check(name, Status.WARNING, detail, fix)]
    return [Check(name, Status.OK, detail)]
