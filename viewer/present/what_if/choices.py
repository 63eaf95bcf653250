"""What can be tried on a capture's typical step."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from viewer.analysis.absences import RECORDED_BY_TRACE, why_no_gaps, why_no_steps
from viewer.analysis.findings.fixes import fix_of, line_fix
from viewer.analysis.findings.recommendation import recommend
from viewer.analysis.findings.server import Server
from viewer.analysis.lookup import totals_by
from viewer.analysis.profile import Profile
from viewer.analysis.replay import edits
from viewer.analysis.replay.edits import Edit, ScaleFunction, ScaleOperator
from viewer.analysis.replay.graph import StepGraph
from viewer.analysis.replay.graphs_on import GraphsOn
from viewer.analysis.replay.late_rank import peers_on_time
from viewer.analysis.replay.prediction import Replay, typical_steps
from viewer.analysis.replay.samples import MOST_TASKS
from viewer.model.arrays import NONE, Span, median
from viewer.model.causes import ExecutionMode, StepKind
from viewer.model.texts import Texts
from viewer.present.overview import judge
from viewer.releases.edits import Edit as LineEdit
from viewer.releases.edits import apply_edit
from viewer.releases.vocabulary import short_function
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.prose import LONGEST_NAME, shortened
from viewer.support.units import format_count, format_duration


@dataclass(frozen=True)
class Scalable:
    name: str  # as in the trace
    is_function: bool  # on the host; otherwise a type of kernel
    time_ns: float = field(compare=False)

    @property
    def label(self) -> str:
        return short_function(self.name) if self.is_function else shortened(self.name, LONGEST_NAME)

    @property
    def entry(self) -> str:
        text = _("{name} · {time} on the host") if self.is_function else _("{name} · {time} on the device")
        return text.format(name=self.label, time=format_duration(self.time_ns))

    def scaled(self, factor: float) -> Edit:
        return ScaleFunction(self.name, factor) if self.is_function else ScaleOperator(self.name, factor)


@dataclass(frozen=True)
class Choices:
    replay: Replay
    missing: str = ""  # why no step can be replayed
    remedies: Sequence[Edit] = ()
    recommended: Sequence[Edit] = ()  # those of the recommended launch line
    scalables: list[Scalable] = field(default_factory=list)

    @property
    def title(self) -> str:
        titles = {StepKind.DECODE: _("The typical decode step"), StepKind.PREFILL: _("The typical prefill")}
        return titles.get(self.replay.kind, _("The typical step"))


def choices_for(profile: Profile, span: Span | None, ranks: Sequence[Profile], progress: Progress) -> Choices:
    """`ranks` is empty until all have been read."""
    replay = Replay(profile, typical_steps(profile, span))
    if not replay.possible:
        return Choices(replay, why_no_replay(replay))
    findings = judge(profile, span, ranks, progress).findings
    recommended = [fix for edit in recommend(profile, findings).edits if (fix := line_fix(profile, edit))]
    found = [fix for finding in findings if (fix := fix_of(profile, finding))]
    remedies = [*recommended, *found, *_further_remedies(replay, found), peers_on_time(replay, ranks)]
    return Choices(
        replay, "", [*dict.fromkeys(filter(None, remedies))], recommended, _scalables(replay.graph)
    )


def why_no_replay(replay: Replay) -> str:
    profile = replay.profile
    if reason := why_no_gaps(profile) or why_no_steps(profile):
        return reason
    if not len(replay.steps):
        return _("Widen or clear the selected range.")
    if 2 * (profile.chains.issued != NONE).sum() <= len(profile.chains.issued):
        return _(RECORDED_BY_TRACE)
    if median(replay.steps["kernels"]) > MOST_TASKS:
        return _("A step of more than {count} tasks is not replayed.").format(count=format_count(MOST_TASKS))
    return _(
        "When they are repeated, these steps do not keep their measured pace, so they are no sample of "
        "steady serving. Capture more steps under a steady load."
    )


def _further_remedies(replay: Replay, found: list[Edit]) -> list[Edit]:
    """Those that no finding asks for, but that the server could start with: they may gain beside another."""
    graph, line, further = replay.graph, Server.of(replay.profile).line, list[Edit]()
    if graph.is_vllm and replay.kind is StepKind.DECODE:
        if replay.mode is not ExecutionMode.FULL_GRAPH and apply_edit(line, LineEdit("full_graphs")):
            further.append(GraphsOn())
        if not graph.reads_output_late and apply_edit(line, LineEdit("async_scheduling")):
            further.append(edits.OverlapHost())
    if edits.avoidable_waits(graph).any() and not any(isinstance(each, edits.RemoveSync) for each in found):
        further.append(edits.RemoveSync())
    return further


def _scalables(graph: StepGraph) -> list[Scalable]:
    """Operators, then functions, longest first. A function counts with its callees, but not its waits."""
    duration, device = graph.network.duration, graph.on_device
    operators = totals_by(Texts.of(graph.operator[device]), duration[device])
    functions = graph.frames.time_by_name(graph.host_code)
    return [
        Scalable(name, is_function, time)
        for is_function, times in ((False, operators), (True, functions))
        for name, time in times.items()
        if time > 0
    ]
