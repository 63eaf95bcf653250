"""Predictions in words. Every surface uses these sentences."""

from viewer.analysis.replay.edits import Edit, OverlapHost, PeersOnTime, RemoveSync, ScaleFunction
from viewer.analysis.replay.graphs_on import GraphsOn
from viewer.analysis.replay.path import Limit, Resource
from viewer.analysis.replay.prediction import Gain, Prediction, Replay
from viewer.model.causes import ExecutionMode, Phase
from viewer.releases.vocabulary import short_function
from viewer.support.i18n import N_, _
from viewer.support.prose import join_sentences
from viewer.support.units import format_duration, format_share

# A smaller change cannot be told from the difference between two runs.
_NEGLIGIBLE = (0.92, 1.06)
_RESOURCES = {
    Resource.HOST: N_("Host code"),
    Resource.LAUNCH: N_("Launching"),
    Resource.KERNELS: N_("Device kernels"),
    Resource.COMMUNICATION: N_("Communication"),
    Resource.COPIES: N_("Copies"),
    Resource.DELAY: N_("Unexplained delays"),
}
_LIMITS = {
    Resource.HOST: N_("the host's code"),
    Resource.LAUNCH: N_("the launch thread"),
    Resource.KERNELS: N_("the device's kernels"),
    Resource.COMMUNICATION: N_("communication between ranks"),
    Resource.COPIES: N_("memory copies"),
    Resource.DELAY: N_("delays on the device that the capture does not explain"),
}


def edit_name(edit: Edit) -> str:
    """A remedy as the subject of a sentence."""
    match edit:
        case GraphsOn(mode=ExecutionMode.PIECEWISE):
            return _("Replaying piecewise graphs")
        case GraphsOn():
            return _("Replaying a full graph")
        case OverlapHost():
            return _("Async scheduling")
        case RemoveSync(function=str(function)):
            return _("Removing the synchronisation in {function}").format(function=short_function(function))
        case RemoveSync():
            return _("Removing the needless synchronisations")
        case ScaleFunction(function=function, factor=0):
            return _("Removing the time spent in {function}").format(function=short_function(function))
        case PeersOnTime():
            return _("Having every rank on time")
    return _("This change")


def gain_sentences(change: str, prediction: Prediction, replay: Replay | None = None) -> str:
    """Leads with real serving. Beside it the profiled run gets no factor, which nobody would ever see."""
    step, real, gain = _step_name(replay), prediction.unprofiled, prediction.leading
    if not gain.narrow and replay and replay.waits_for_a_peer:
        return _("This rank waits for others, so its own step cannot tell what the job would gain.")
    if not gain.narrow:
        return _("The gain rests too much on assumed costs to be predicted within a narrow range.")
    if is_negligible(gain):
        if real:
            text = _("{change} would make next to no difference to {step} in real serving (predicted).")
        else:
            text = _("{change} would make next to no difference to {step} (predicted).")
        return text.format(change=change, step=step)
    if real:
        text = _(
            "{change} would make {step} {factor} as fast in real serving: {after} in place of {before} "
            "(predicted)."
        )
        profiled = _("Under the profiler it would take {after} in place of {before}.")
        note = profiled.format(**_times(prediction.profiled))
    else:
        text = _(
            "{change} would make {step} {factor} as fast under the profiler: {after} in place of {before} "
            "(predicted)."
        )
        note = _("No run without the profiler was recorded, so the gain in real serving is not known.")
    return join_sentences([text.format(change=change, step=step, factor=factor(gain), **_times(gain)), note])


def is_negligible(gain: Gain) -> bool:
    return gain.low > _NEGLIGIBLE[0] and gain.high < _NEGLIGIBLE[1]


def limit_sentence(limit: Limit | None, changed: bool = True) -> str:
    if limit is None:
        return _("The limit is not known: much of the step is a wait for another rank or stage.")
    if changed:
        text = _("The step would then be limited by {resource}, with {share} of its critical path.")
    else:
        text = _("The step is limited by {resource}, with {share} of its critical path.")
    part = part_label(limit.resource, limit.part)
    return join_sentences(
        [
            text.format(resource=_(_LIMITS[limit.resource]), share=format_share(limit.share)),
            part and _("The largest part of that: {part}.").format(part=part),
        ]
    )


def factor(gain: Gain) -> str:
    decimals = 1 if gain.low >= 2 else 2
    return f"{gain.low:.{decimals}f}–{gain.high:.{decimals}f}×"


def duration_range(gain: Gain) -> str:
    low, high = map(format_duration, gain.after_ns)
    unit = " " + high.partition(" ")[2]
    return high if low == high else f"{low.removesuffix(unit)}–{high}"


def resource_label(resource: str) -> str:
    return _(_RESOURCES[Resource(resource)])


def part_label(resource: str, part: str) -> str:
    return Phase(part).label if part and resource == Resource.HOST else part


def _step_name(replay: Replay | None) -> str:
    if replay is not None and replay.mode is not ExecutionMode.FULL_GRAPH:
        alike = replay.profile.steps.having(kind=replay.kind)
        if 2 * len(alike.having(mode=replay.mode)) < len(alike):
            return _("a step that misses its graph")
    return _("the typical step")


def _times(gain: Gain) -> dict[str, str]:
    return {"before": format_duration(gain.before_ns), "after": duration_range(gain)}
