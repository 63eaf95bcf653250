"""Findings for the idle causes other than host code and waiting for requests."""

from viewer.analysis.findings.case import UNUSUAL_COST, USUAL_COST, Case
from viewer.analysis.findings.finding import Finding
from viewer.analysis.idle.stacks import function_at
from viewer.model.arrays import Bools
from viewer.model.causes import Cause
from viewer.releases.vocabulary import short_function
from viewer.support.i18n import _


def synchronisation(case: Case) -> Finding | None:
    lost = case.lost_to_synchronising
    if not case.matters(case.idle(lost), UNUSUAL_COST):
        return None
    blocked = lost & case.caused_by(Cause.SYNC)
    gap = case.profile.gaps.iloc[case.largest_gap(blocked if blocked.any() else lost)]
    slices, call = case.profile.rank.slices, int(gap["sync_slice"])
    inside = case.pieces.time.start[blocked & (case.pieces.gap == gap.name)]
    time = int(inside[0]) if len(inside) else int(slices.start[call])
    function = short_function(function_at(slices, int(gap["thread"]), time))
    detail = _("The costliest such call is made in {function}.").format(function=function) if function else ""
    title = _("The host stops to synchronise with the {device}, which then runs out of work")
    return _stall(case, "synchronisation", title, lost, detail)


def slow_launch(case: Case) -> Finding | None:
    if not case.stands_alone(Cause.LAUNCH):
        return None
    title = _("The launch thread is slow: issued kernels wait in the task queue and the runtime")
    return _stall(case, "slow_launch", title, case.caused_by(Cause.LAUNCH))


def device_wait(case: Case) -> Finding | None:
    if not case.stands_alone(Cause.DEVICE_WAIT):
        return None
    title = _("Launched kernels wait on the {device} before they start")
    return _stall(case, "device_wait", title, case.caused_by(Cause.DEVICE_WAIT))


def garbage_collection(case: Case) -> Finding | None:
    return _unusual(case, "garbage_collection", _("Python's garbage collector stops the host"), Cause.GC)


def compilation(case: Case) -> Finding | None:
    title = _("The host was compiling, so this capture is a cold start and not the steady state")
    return _unusual(case, "compilation", title, Cause.COMPILE)


def copies(case: Case) -> Finding | None:
    return _unusual(case, "copies", _("The {device} computes nothing while memory is copied"), Cause.COPY)


def unexplained(case: Case) -> Finding | None:
    unknown = case.caused_by(Cause.UNKNOWN)
    if not case.matters(case.idle(unknown), USUAL_COST):
        return None
    return _stall(case, "unexplained", _("The capture does not tell why the {device} was idle"), unknown)


RULES = (synchronisation, slow_launch, device_wait, garbage_collection, compilation, copies, unexplained)


def _unusual(case: Case, finding_id: str, title: str, cause: Cause) -> Finding | None:
    mask = case.caused_by(cause)
    return _stall(case, finding_id, title, mask) if case.matters(case.idle(mask), UNUSUAL_COST) else None


def _stall(case: Case, finding_id: str, title: str, mask: Bools, detail: str = "") -> Finding:
    gap = case.largest_gap(mask)
    return case.finding(
        finding_id,
        title.format(device=case.device),
        [case.idle_sentence(mask), detail, case.inferred_sentence(mask)],
        case.idle(mask),
        case.gap_span(gap),
        index=int(case.profile.gaps["next_slice"].iloc[gap]),
    )
