"""Findings for a host that is held up in one place, and for kernels that wait once they are issued."""

import numpy as np

from viewer.analysis.findings import sentences
from viewer.analysis.findings.case import UNUSUAL_COST, USUAL_COST, Case
from viewer.analysis.findings.finding import Finding
from viewer.analysis.idle.stacks import function_at
from viewer.analysis.lookup import count_between, named, time_of
from viewer.model.accounts import Entry
from viewer.model.arrays import NONE, Bools, take, union
from viewer.model.causes import Cause, ExecutionMode, Phase
from viewer.model.groups import sum_per_group
from viewer.model.slices import LaneKind
from viewer.model.tasks import TaskRole
from viewer.releases import vocabulary
from viewer.releases.vocabulary import is_own_code, package_of, short_function
from viewer.support.i18n import _
from viewer.support.prose import shortened
from viewer.support.units import MS, US

# Every launch takes a little time in the queue and on the device. Below this share of the idle time,
# that is part of being host-bound and no finding of its own.
OWN_FINDING_SHARE_OF_IDLE = 0.2
# A host that launches kernels one by one never stays away this long, or this many times its usual pace.
SHORTEST_STANDSTILL = 3 * MS
STANDSTILL_IN_LAUNCHES = 20
# Code that leaves the device idle for less than this between its launches is a model's, not a plugin's own.
PLUGIN_TIME_PER_LAUNCH = 300 * US
_FUNCTIONS_WEIGHED = 50
_PART_OF_THE_COSTLIEST = 0.05


def synchronisation(case: Case) -> Finding | None:
    rows = case.entered(Entry.SYNCHRONISATION) | case.caused_by(Cause.SYNC)
    read_back = case.entered(Entry.READ_BACK)
    overlaps = _schedules_ahead(case)
    rows |= read_back if overlaps else read_back & (case.ledger.cause == Cause.SYNC.code)
    if not (claim := case.steady(rows, UNUSUAL_COST)):
        return None
    function, call = _synchronising_call(case, claim.rows)
    if overlaps and 2 * case.left(claim.rows & read_back) > claim.ns:
        title = _(
            "A function synchronises with the {device} at the end of each step, which defeats async "
            "scheduling"
        )
        how = _("It reads a value back, so the next step is prepared only once this one has ended.")
    else:
        title, how = _("The host stops to synchronise with the {device}, which then runs out of work"), ""
    if function:
        made_in = _("The costliest such call is {call}, made in {function}.")
    else:
        made_in = _("The costliest such call is {call}.")
    detail = made_in.format(call=call, function=short_function(function)) if call else ""
    evidence = [how, detail, sentences.idle(case, claim), sentences.inferred(case, claim)]
    remedy = ""
    if vocabulary.ASYNC_COPY_CALL.search(call):
        remedy = _(
            "Copy to and from pinned memory, with non_blocking=True, or make that copy on another thread."
        )
    own = bool(vocabulary.SERVING_CODE.search(function))
    return case.finding(
        "synchronisation", title, evidence, claim, function=function, remedy=remedy, in_the_server=own
    )


def plugin(case: Case) -> Finding | None:
    """Code from outside the serving stack that works on the host and launches next to nothing."""
    if (
        not case.profile.is_vllm
        or case.mostly_waiting
        or not case.profile.rank.slices.lanes_of(LaneKind.PYTHON)
    ):
        return None
    on_the_host = (
        case.caused_by(Cause.HOST) | case.entered(Entry.BLOCKED, Entry.READ_BACK)
    ) & ~case.ledger.stall
    if not case.matters(case.left(on_the_host), USUAL_COST):
        return None
    package, names, own = _costliest_package(case)
    if not case.matters(own, USUAL_COST):
        return None
    slices = case.profile.rank.slices
    frames = slices.select(
        slices.names_where(names.__contains__, LaneKind.PYTHON),
        LaneKind.PYTHON,
        thread=case.profile.main_thread,
    )
    time, edges = time_of(slices, frames), case.ledger.edges
    inside = time.covered(edges[:-1], edges[1:]) * on_the_host
    launches = count_between(np.sort(case.profile.chains.issued), time.start, time.end).sum()
    if not inside.any() or inside.sum() < PLUGIN_TIME_PER_LAUNCH * launches:
        return None
    claim = case.claim(inside > 0, share=min(inside.sum(), own) / case.lengths[inside > 0].sum())
    if not case.matters(claim.ns, USUAL_COST):
        return None
    title = _("The {{device}} waits for {function}, which is not a part of vLLM").format(
        function=short_function(names[0])
    )
    evidence = [
        _("It comes from {package}, a plugin or a library.").format(package=package),
        sentences.cost(case, claim),
    ]
    remedy = _("Make that code quicker, keep its work on the device, or run without it to confirm the gain.")
    return case.finding("slow_plugin", title, evidence, claim, remedy=remedy, function=names[0])


def standstill(case: Case) -> Finding | None:
    rows = case.entered(Entry.BLOCKED) | _long_stops_in_forward(case)
    if case.mostly_waiting or not (claim := case.steady(rows, USUAL_COST)):
        return None
    function = sentences.function_in(case, claim.rows) if case.profile.rank.info.with_stack else ""
    if 2 * case.left(claim.rows & case.entered(Entry.BLOCKED)) > claim.ns:
        title = _("The host waits on a lock, a socket or a timer while the {device} has nothing to run")
    else:
        title = _("The host stands still inside the forward pass, and launches nothing for a long time")
    if function:
        remedy = _(
            "Find out what that function is working on or waiting for. No graph or CPU setting removes it."
        )
    elif case.server.kv_role:
        remedy = _("The KV connector is the likeliest cause (inferred). Capture with stacks to confirm it.")
    else:
        remedy = _("Capture with stacks, to see what the host is working on or waiting for there.")
    evidence = [sentences.idle(case, claim), sentences.host_in(function)]
    return case.finding("host_standstill", title, evidence, claim, remedy=remedy, function=function)


def slow_launch(case: Case) -> Finding | None:
    if not stands_alone(case, Cause.LAUNCH) or not (
        claim := case.steady(case.caused_by(Cause.LAUNCH), USUAL_COST)
    ):
        return None
    title = _("The launch thread is slow: issued kernels wait in the task queue and the runtime")
    evidence = [sentences.idle(case, claim), sentences.inferred(case, claim)]
    return case.finding("slow_launch", title, evidence, claim)


def device_wait(case: Case) -> Finding | None:
    rows = case.caused_by(Cause.DEVICE_WAIT)
    if not stands_alone(case, Cause.DEVICE_WAIT) or not (claim := case.steady(rows, USUAL_COST)):
        return None
    task = _wait_task(case, claim.rows)
    evidence = [
        sentences.idle(case, claim),
        _("For most of that time a stream stands in the task {name}.").format(name=shortened(task))
        if task
        else "",
        sentences.inferred(case, claim),
    ]
    return case.finding(
        "device_wait", _("Launched kernels wait on the {device} before they start"), evidence, claim
    )


RULES = (synchronisation, plugin, standstill, slow_launch, device_wait)


def stands_alone(case: Case, cause: Cause) -> bool:
    by_cause, idle = case.steady_idle
    return by_cause[cause] >= OWN_FINDING_SHARE_OF_IDLE * idle


def _costliest_package(case: Case) -> tuple[str, list[str], int]:
    """Of those outside the serving stack: its name, its costly functions, and the idle time beneath them."""
    packages: dict[str, dict[str, int]] = {}
    for name, idle in case.functions[:_FUNCTIONS_WEIGHED].tuples("name", "idle_ns"):
        if is_own_code(name) and not vocabulary.SERVING_CODE.search(name):
            packages.setdefault(package_of(name), {})[name] = idle
    package = max(packages, key=lambda name: sum(packages[name].values()), default="")
    times = packages.get(package, {})
    # A wrapper has next to no time of its own, and would bring in all that it calls.
    costly = [name for name, idle in times.items() if idle >= _PART_OF_THE_COSTLIEST * max(times.values())]
    return shortened(package), costly, sum(times[name] for name in costly)


def _schedules_ahead(case: Case) -> bool:
    """Without async scheduling the step waits for its tokens anyway, so a second wait there costs nothing."""
    if case.server.async_scheduling is not None:
        return case.server.async_scheduling
    return bool(len(named(case.profile.rank.slices, vocabulary.ASYNC_LOOP, LaneKind.PYTHON)))


def _synchronising_call(case: Case, rows: Bools) -> tuple[str, str]:
    """The function that makes the costliest blocking call, and that call."""
    gaps, slices = case.profile.gaps, case.profile.rank.slices
    lost = sum_per_group(case.ledger.gap[rows], case.lengths[rows], len(gaps))
    calls = gaps["sync_slice"]
    gap = int((lost * (calls != NONE)).argmax())
    if calls[gap] == NONE or not lost[gap]:
        return sentences.function_in(case, rows), ""
    span = slices.span_of(int(calls[gap]))
    function = function_at(slices, int(gaps["thread"][gap]), span.start + span.length // 2)
    call = slices.name_of(int(calls[gap])).rpartition("@")[2]
    return function if function != call else "", short_function(call)


def _long_stops_in_forward(case: Case) -> Bools:
    """Before a full graph's replay the host has long work of its own, which `graph_update` tells of."""
    in_forward = case.caused_by(Cause.HOST) & case.in_phase(Phase.FORWARD)
    length = case.lengths
    if not (rows := in_forward & (length >= SHORTEST_STANDSTILL)).any():
        return rows
    issued = union(case.profile.chains.issued)
    pace = np.median(np.diff(issued[issued != NONE]))
    launching = case.steps[case.steps.texts("mode").isin((ExecutionMode.EAGER, ExecutionMode.PIECEWISE))]
    return np.asarray(rows & (length >= STANDSTILL_IN_LAUNCHES * pace) & case.in_steps(launching))


def _wait_task(case: Case, rows: Bools) -> str:
    """The wait that fits these gaps. One that spans a whole replay tells nothing."""
    slices, tasks = case.profile.rank.slices, case.profile.rank.tasks
    found = tasks.slice[tasks.role == TaskRole.WAIT]
    inside = case.time(rows).covered(slices.start[found], slices.end[found])
    inside[4 * inside < 3 * (slices.end[found] - slices.start[found])] = 0
    by_name = sum_per_group(take(slices.name, found), inside, len(slices.names))
    return slices.names[int(by_name.argmax())] if 2 * by_name.max(initial=0) > case.left(rows) else ""
