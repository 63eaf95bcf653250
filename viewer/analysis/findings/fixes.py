"""Each remedy as edits of the replayed step. A remedy that is not here cannot be modelled."""

import numpy as np

from viewer.analysis.findings.finding import Finding, Pattern
from viewer.analysis.findings.server import Server
from viewer.analysis.profile import Profile
from viewer.analysis.replay.edits import Edit, OverlapHost, RemoveSync, ScaleFunction
from viewer.analysis.replay.graphs_on import GraphsOn
from viewer.analysis.replay.prediction import typical_steps
from viewer.analysis.steps.statistics import measured, steps_in
from viewer.model.arrays import Span
from viewer.model.causes import ExecutionMode, StepKind
from viewer.model.rows import Rows
from viewer.releases import deployment
from viewer.releases.edits import Edit as LineEdit

_LINE_EDITS: dict[str, Edit] = {
    "full_graphs": GraphsOn(ExecutionMode.FULL_GRAPH),
    "piecewise_graphs": GraphsOn(ExecutionMode.PIECEWISE),
    "async_scheduling": OverlapHost(),
    "launch_blocking_off": RemoveSync(),
}
# These are about the steps of one graph mode, which need not be the commonest.
_WITHOUT_GRAPHS = ("host_bound_eager", "host_bound_piecewise", "graph_miss")
# The function that these name holds up only its own rank. In other findings it waits for a peer.
_OWN_WORK = (
    "slow_plugin",
    "host_standstill",
    "kv_connector",
    "between_steps",
    "host_bound",
    "host_bound_prefill",
)


def line_fix(profile: Profile, edit: LineEdit) -> Edit | None:
    return _same_graphs_as_the_rest(profile) if edit.name == "graph_sizes" else _LINE_EDITS.get(edit.name)


def fix_of(profile: Profile, finding: Finding) -> Edit | None:
    if not finding.alarm or finding.pattern is Pattern.STALL:
        return None
    if finding.edits:
        return next(filter(None, (line_fix(profile, edit) for edit in finding.edits)), None)
    if finding.id == "synchronisation":
        return RemoveSync(finding.function or None)
    if finding.function and finding.id in _OWN_WORK:
        return ScaleFunction(finding.function, 0, with_callees=False)
    if finding.id in _WITHOUT_GRAPHS and _can_have_graphs(profile, finding):
        return _same_graphs_as_the_rest(profile) if finding.id == "graph_miss" else GraphsOn()
    return None


def steps_of(profile: Profile, finding: Finding, span: Span | None) -> Rows:
    """The steps that the finding's gain is about."""
    if finding.id not in _WITHOUT_GRAPHS or finding.span is None:
        return typical_steps(profile, span)
    steps = steps_in(profile, span)
    shown = steps_in(profile, finding.span)
    return measured(steps[np.isin(steps["kind"], shown["kind"]) & np.isin(steps["mode"], shown["mode"])])


def _same_graphs_as_the_rest(profile: Profile) -> GraphsOn:
    modes, line = profile.steps.having(kind=StepKind.DECODE).texts("mode"), Server.of(profile).launch
    if (modes != ExecutionMode.EAGER).any():
        full = bool((modes == ExecutionMode.FULL_GRAPH).any())
    else:
        full = deployment.has_full_graphs(line)
    return GraphsOn(ExecutionMode.FULL_GRAPH if full else ExecutionMode.PIECEWISE)


def _can_have_graphs(profile: Profile, finding: Finding) -> bool:
    """For advice that leads to graphs by way of an upgrade or of the server's log."""
    server, kinds = Server.of(profile), steps_of(profile, finding, None)["kind"]
    return bool((kinds == StepKind.DECODE).any()) and not server.never_decodes and not server.runs_v0
