"""Findings for a device that waits for ordinary host code. Each claims its own part of that time."""

import numpy as np

from viewer.analysis.findings import sentences
from viewer.analysis.findings.case import UNUSUAL_COST, USUAL_COST, Case, Claim
from viewer.analysis.findings.finding import Finding
from viewer.analysis.findings.host_waits import stands_alone
from viewer.analysis.lookup import longest_of
from viewer.analysis.steps.encoder import encoder_modality
from viewer.analysis.steps.phases import time_in_phase
from viewer.analysis.steps.statistics import measured
from viewer.model.accounts import Entry
from viewer.model.arrays import NONE, Bools, median
from viewer.model.causes import Cause, ExecutionMode, Phase, StepKind
from viewer.model.rows import Rows
from viewer.support.i18n import _
from viewer.support.prose import join_sentences
from viewer.support.units import MS, SECOND, format_count, format_duration, format_share

_AROUND_FORWARD = (Phase.SCHEDULE, Phase.PREPARE_INPUT, Phase.SAMPLE, Phase.OUTPUT, Phase.OTHER)
# The encoder's share of the steady time, busy or idle, from which it is worth a finding.
ENCODER_COST = 0.15
# Host time is spread thinly unless one particular function holds this share of it.
ONE_FUNCTION = 0.5
# Without stacks, a phase between steps that takes this long is not taken for thinly spread either.
LONGEST_ORDINARY_PHASE = 20 * MS


def encoder(case: Case) -> Finding | None:
    kernels = case.entered(Entry.ENCODER)
    launching = case.caused_by(Cause.HOST, Cause.LAUNCH, Cause.DEVICE_WAIT) & case.in_phase(Phase.ENCODER)
    if not (kernels | launching).any():
        return None
    # Steps with media take longer than others of their kind, and that is no stall. One long stop still is.
    stops = case.time(launching & case.ledger.stall)
    launching &= ~case.during(stops.where(stops.end - stops.start > ENCODER_COST * case.serving_ns))
    claim = case.claim(kernels | launching)
    case.steady_ns += (not_stalls := case.left(launching & case.ledger.stall))
    if not case.matters(claim.ns, ENCODER_COST):
        case.steady_ns -= not_stalls
        return None
    evidence = _(
        "Its kernels run for {busy}, and the {device} waits another {idle} for its host code."
    ).format(
        busy=format_duration(case.left(kernels)),
        device=case.device,
        idle=format_duration(case.left(launching)),
    )
    title = _("The multimodal encoder takes {share} of the time").format(
        share=format_share(min(claim.ns / case.serving_ns, 1))
    )
    runs = time_in_phase(case.profile.phases, Phase.ENCODER)
    runs = runs.clipped(case.span) if case.span else runs
    span = longest_of(runs) if len(runs) else None
    return case.finding("encoder", title, [evidence], claim, span, modality=encoder_modality(case.profile))


def graph_miss(case: Case) -> Finding | None:
    decode = case.steps_of(StepKind.DECODE)
    if not len(missed := _missing_their_graph(case, decode)):
        return None
    rows = (_host_code(case) & case.in_phase(Phase.FORWARD, Phase.DRAFT)) | case.hidden_waits
    if not (claim := _host_bound(case, rows & case.in_steps(missed), UNUSUAL_COST)):
        return None
    others = decode[~np.isin(decode.numbers, missed.numbers)]
    eager = (missed["mode"] == ExecutionMode.EAGER).mean() >= 0.5
    if not len(others):
        title = _("Decode runs eagerly, because its batch is larger than any captured graph")
        pace = _pace(case, missed)
    else:
        if eager:
            title = _("Some decode steps miss the graph and run eagerly")
            pace = _(
                "{missed} of {count} decode steps ran eagerly and took {slow}, against {fast} in a graph."
            )
        else:
            title = _("Some decode steps miss the full graph and drop to piecewise graphs")
            pace = _(
                "{missed} of {count} decode steps ran piecewise and took {slow}, against {fast} in a full "
                "graph."
            )
        pace = pace.format(
            missed=format_count(len(missed)),
            count=format_count(len(decode)),
            slow=format_duration(median(missed["wall_ns"])),
            fast=format_duration(median(others["wall_ns"])),
        )
    sizes = _batch_sizes(missed)
    evidence = [pace, *_sizes(case, sizes, others)]
    return case.finding("graph_miss", title, evidence, claim, case.typical_span(missed), sizes=sizes)


def eager_decode(case: Case) -> Finding | None:
    decode = _("Decode is host-bound: Python launches the kernels one by one while the {device} waits")
    other = _(
        "The forward pass is host-bound: Python launches the kernels one by one while the {device} waits"
    )
    return _in_forward(case, "host_bound_eager", ExecutionMode.EAGER, decode, other)


def piecewise_decode(case: Case) -> Finding | None:
    decode = _("Decode is still host-bound with piecewise graphs: Python runs between the layers")
    other = _("The forward pass is still host-bound with piecewise graphs: Python runs between the layers")
    return _in_forward(case, "host_bound_piecewise", ExecutionMode.PIECEWISE, decode, other)


def graph_update(case: Case) -> Finding | None:
    title = _("The graph waits for the host to start it and to update its attention parameters")
    return _in_forward(case, "graph_update", ExecutionMode.FULL_GRAPH, title, title)


def prefill(case: Case) -> Finding | None:
    steps = case.steps_of(StepKind.PREFILL)
    if not (claim := _forward_pass(case, steps)):
        return None
    if case.server.is_pooling:
        title = _("Encoding is host-bound: its kernels finish faster than Python launches them")
    else:
        title = _("Prefill is host-bound: its kernels finish faster than Python launches them")
    waits = (
        _how_it_waits(case, claim) if (claim.rows & case.hidden_waits).any() else sentences.idle(case, claim)
    )
    return _by_function(case, "host_bound_prefill", title, [waits], claim, steps)


def drafting(case: Case) -> Finding | None:
    if not (claim := _host_bound(case, _host_code(case) & case.in_phase(Phase.DRAFT))):
        return None
    function = sentences.culprit_of(case, claim.rows)
    return case.finding(
        "host_bound_draft",
        _("Drafting for speculation is host-bound: the {device} waits while the host proposes tokens"),
        [sentences.cost(case, claim), sentences.culprit(function), _tracing(case)],
        claim,
        function=function,
        remedy=_(
            "Draft fewer tokens, and let the draft model use graphs if --speculative-config sets "
            "enforce_eager. Compare with a run without speculation: it pays only if enough drafts are "
            "accepted."
        ),
    )


def between_steps(case: Case) -> Finding | None:
    rows = (_host_code(case) | case.entered(Entry.NEXT_STEP)) & case.in_phase(*_AROUND_FORWARD)
    if not _knows_steps(case) or not (claim := _host_bound(case, rows)):
        return None
    times = {phase: case.left(claim.rows & case.in_phase(phase)) for phase in _AROUND_FORWARD}
    phase = max(times, key=times.__getitem__)
    steps = len(case.steps) or 1
    evidence = _(
        "Outside the forward pass it is idle for {time} a step. The largest part is {phase}: {part}."
    ).format(
        time=format_duration(claim.ns / steps), phase=phase.label, part=format_duration(times[phase] / steps)
    )
    guessed = _("Phases are inferred from the kernel sequence.") if case.profile.phases_inferred else ""
    title = _("The {device} waits between steps while the host finishes one and prepares the next")
    if 2 * case.left(claim.rows & case.entered(Entry.NEXT_STEP)) > claim.ns:
        waiting = _("For most of it this worker waits for its engine, whose process the trace does not show.")
        return case.finding("between_steps", title, [evidence, waiting], claim, thinly_spread=False)
    if times[phase] / steps >= LONGEST_ORDINARY_PHASE and not case.profile.rank.info.with_stack:
        too_long = _("Ordinary host code is quicker than that. Capture with stacks to see what it is.")
        return case.finding("between_steps", title, [evidence, guessed, too_long], claim, thinly_spread=False)
    return _by_function(case, "between_steps", title, [evidence, guessed], claim, None, case.in_phase(phase))


def any_program(case: Case) -> Finding | None:
    if _knows_steps(case) or not (claim := _host_bound(case, _host_code(case))):
        return None
    title = _("The run is host-bound: the {device} waits for the host to issue its next kernel")
    evidence = [sentences.idle(case, claim), sentences.inferred(case, claim)]
    return _by_function(case, "host_bound", title, evidence, claim, None)


RULES = (
    graph_miss,
    eager_decode,
    piecewise_decode,
    graph_update,
    prefill,
    drafting,
    between_steps,
    any_program,
)


def _knows_steps(case: Case) -> bool:
    return case.profile.is_vllm and case.profile.step_evidence not in ("", "marks")


def _host_code(case: Case) -> Bools:
    """Idle time that host code causes, with the launch delays that come with it."""
    causes = [
        Cause.HOST,
        *(cause for cause in (Cause.LAUNCH, Cause.DEVICE_WAIT) if not stands_alone(case, cause)),
    ]
    return case.caused_by(*causes) | case.entered(Entry.READ_BACK)


def _host_bound(case: Case, rows: Bools, threshold: float = USUAL_COST) -> Claim | None:
    return None if case.mostly_waiting else case.steady(rows, threshold)


def _forward_pass(case: Case, steps: Rows) -> Claim | None:
    rows = (_host_code(case) & case.in_phase(Phase.FORWARD)) | case.hidden_waits
    return _host_bound(case, rows & case.in_steps(steps))


def _in_forward(case: Case, finding_id: str, mode: ExecutionMode, decode: str, other: str) -> Finding | None:
    """`other` is the title where the steps are not known to be decode."""
    steps = case.steps[
        (case.steps["mode"] == mode) & case.steps.texts("kind").isin((StepKind.DECODE, StepKind.OTHER))
    ]
    if not len(steps):
        return None
    if not (claim := _forward_pass(case, steps)):
        return None
    is_decode = (steps["kind"] == StepKind.DECODE).mean() >= 0.5
    evidence = [_pace(case, steps), _how_it_waits(case, claim), _tracing(case)]
    title, span = decode if is_decode else other, case.typical_span(steps)
    return case.finding(
        finding_id, title, evidence, claim, span, sizes=_batch_sizes(steps) if is_decode else []
    )


def _how_it_waits(case: Case, claim: Claim) -> str:
    idle, told = claim.rows & ~case.hidden_waits, []
    if count := sentences.gap_count(case, idle):
        text = _("In the forward pass the {device} waits {count} times, for {mean} on average.")
        mean = format_duration(case.time(idle).total / count)
        told.append(text.format(device=case.device, count=format_count(count), mean=mean))
    if (hidden := case.left(claim.rows & case.hidden_waits)) >= UNUSUAL_COST * claim.ns:
        text = _(
            "For {time} it stands in collectives, as other ranks launch later still. With them on time it "
            "would idle instead (inferred)."
        )
        return join_sentences([*told, text.format(time=format_duration(hidden))])
    return join_sentences([*told, sentences.inferred(case, claim)])


def _by_function(
    case: Case,
    finding_id: str,
    title: str,
    evidence: list[str],
    claim: Claim,
    steps: Rows | None,
    where: Bools | bool = True,
) -> Finding:
    function = sentences.culprit_of(case, claim.rows & where)
    stands_out = (
        sentences.is_particular(function)
        and sentences.own_idle(case, function) >= ONE_FUNCTION * case.time(claim.rows).total
    )
    return case.finding(
        finding_id,
        title,
        [*evidence, sentences.culprit(function), _tracing(case)],
        claim,
        None if steps is None else case.typical_span(steps),
        function=function if stands_out else "",
        thinly_spread=not stands_out,
    )


def _batch_sizes(steps: Rows) -> list[int]:
    return sorted(set(steps["tokens"].tolist()) - {NONE})


def _pace(case: Case, steps: Rows) -> str:
    steps = measured(steps)
    waits = case.time(case.hidden_waits).covered(steps["start_ns"], steps["end_ns"])
    wall = median(steps["wall_ns"])
    return _(
        "A step takes {wall}, which is {rate} steps a second, but its {kernels} kernels run for only {busy}."
    ).format(
        wall=format_duration(wall),
        rate=f"{SECOND / max(wall, 1):.3g}",
        kernels=format_count(int(median(steps["kernels"]))),
        busy=format_duration(median(steps["device_ns"] - waits)),
    )


def _tracing(case: Case) -> str:
    record = case.profile.record
    if not case.profile.rank.info.with_stack or (record and record.profiler_overhead is not None):
        return ""
    return _("Recording stacks slows the host too. No run without the profiler tells by how much.")


def _missing_their_graph(case: Case, decode: Rows) -> Rows:
    """Steps in a slower mode than others of their kind, or else those above the captured sizes."""
    modes = decode.texts("mode")
    if (modes == ExecutionMode.FULL_GRAPH).any():
        return decode[modes.isin((ExecutionMode.EAGER, ExecutionMode.PIECEWISE))]
    eager = decode[modes == ExecutionMode.EAGER]
    if (modes == ExecutionMode.PIECEWISE).any():
        return eager
    captured = case.server.graph_sizes
    return eager if captured and (eager["tokens"] > max(captured)).all() else decode[:0]


def _sizes(case: Case, missed: list[int], in_graphs: Rows) -> list[str]:
    if not missed:
        return [_("Their batch sizes are not recorded. Level1 records them.")]
    listed = _(", ").join(map(str, missed)) if len(missed) <= 8 else f"{missed[0]}–{missed[-1]}"
    told = [_("Their batch sizes: {sizes}.").format(sizes=listed)]
    if captured := case.server.graph_sizes:
        told.append(_("The largest captured size is {size}.").format(size=max(captured)))
    elif len(in_graphs) and (largest := int(in_graphs["tokens"].max())) != NONE:
        told.append(_("The largest batch that ran in a graph was {size}.").format(size=largest))
    if (limit := case.server.number("--max-num-seqs")) in missed:
        told.append(
            _("The batch is full at --max-num-seqs {limit}, and that size has no graph.").format(limit=limit)
        )
    return told
