"""What the rules look at, and the thresholds that they share."""

from functools import cached_property

import numpy as np
import pandas as pd

from viewer.analysis.findings.finding import Finding
from viewer.analysis.findings.remedies import choose_remedy
from viewer.analysis.findings.server import Server
from viewer.analysis.idle.gaps import pieces_in
from viewer.analysis.lookup import sum_per_group
from viewer.analysis.profile import Profile
from viewer.analysis.steps.statistics import step_span, steps_in, typical_row
from viewer.analysis.totals import Totals
from viewer.model.arrays import NONE, Bools, Int8s, Int64s, Span
from viewer.model.causes import Cause, ExecutionMode, Phase, StepKind
from viewer.releases.vocabulary import short_function
from viewer.support.i18n import _, ngettext
from viewer.support.prose import join_sentences
from viewer.support.units import format_count, format_duration, format_share

# Shares of the time spent serving. Some host and communication time is normal; a stall is not.
USUAL_COST = 0.10
UNUSUAL_COST = 0.05
MOSTLY_WAITING = 0.5
# Every launch takes a little time in the queue and on the device. Below this share of the idle time,
# that is part of being host-bound and no finding of its own.
OWN_FINDING_SHARE_OF_IDLE = 0.2


class Case:
    """A profile within a span. Masks are over `pieces`, the idle time cut by cause and phase."""

    def __init__(self, profile: Profile, span: Span | None, totals: Totals) -> None:
        self.profile = profile
        self.span = span
        self.totals = totals
        self.server = Server.of(profile)
        self.device = profile.rank.info.device_kind
        self.steps = steps_in(profile, span)
        self._steps_of: dict[tuple[StepKind, ExecutionMode | None], pd.DataFrame] = {}
        self.pieces = pieces_in(profile, span)
        self._length = self.pieces.time.end - self.pieces.time.start
        self.waiting_ns = self.idle(self.caused_by(Cause.WAITING_FOR_WORK))
        self.serving_ns = max(totals.window_ns - self.waiting_ns, 1)

    @property
    def mostly_waiting(self) -> bool:
        return self.waiting_ns >= MOSTLY_WAITING * self.totals.window_ns

    @cached_property
    def kernels(self) -> pd.DataFrame:
        """The kernels that overlap the span, with their durations cut to it."""
        kernels = self.profile.rank.kernels[["slice", "type", "core", "start_ns", "duration_ns"]]
        if self.span is None:
            return kernels
        start = kernels["start_ns"].clip(lower=self.span.start)
        end = (kernels["start_ns"] + kernels["duration_ns"]).clip(upper=self.span.end)
        return kernels.assign(duration_ns=end - start)[end > start]

    @cached_property
    def lost_to_synchronising(self) -> Bools:
        """Time blocked in a synchronisation, and the gaps that one opens inside a step."""
        gap = self.pieces.gap
        opens = (self.profile.gaps["sync_slice"].to_numpy() != NONE)[gap] & (np.diff(gap, prepend=NONE) != 0)
        if self.profile.is_vllm:
            # A step must wait once for its tokens, and a full graph once before its replay.
            opens &= self.in_phase(Phase.PREPARE_INPUT, Phase.ENCODER, Phase.FORWARD, Phase.DRAFT)
            opens &= ~(self.in_steps("mode", ExecutionMode.FULL_GRAPH) & self.in_phase(Phase.FORWARD))
        refilling = np.isin(gap, gap[opens]) & self.caused_by(Cause.HOST, Cause.LAUNCH, Cause.DEVICE_WAIT)
        return self.caused_by(Cause.SYNC) | refilling

    @cached_property
    def lost_to_host_code(self) -> Bools:
        """Idle time that host code causes, with the launch delays that come with it."""
        delays = [cause for cause in (Cause.LAUNCH, Cause.DEVICE_WAIT) if not self.stands_alone(cause)]
        return self.caused_by(Cause.HOST, *delays) & ~self.lost_to_synchronising

    def stands_alone(self, cause: Cause) -> bool:
        cost, serving_idle = self.idle(self.caused_by(cause)), self.totals.idle_ns - self.waiting_ns
        return self.matters(cost, USUAL_COST) and cost >= OWN_FINDING_SHARE_OF_IDLE * serving_idle

    def caused_by(self, *causes: Cause) -> Bools:
        return _among(self.pieces.cause, [cause.code for cause in causes])

    def in_phase(self, *phases: Phase) -> Bools:
        return _among(self.pieces.phase, [phase.code for phase in phases])

    def in_steps(self, column: str, value: StepKind | ExecutionMode) -> Bools:
        inside = np.zeros(len(self._runs), bool)
        inside[1::2] = self.profile.steps[column] == value
        return np.repeat(inside, self._runs)

    def steps_of(self, kind: StepKind, mode: ExecutionMode | None = None) -> pd.DataFrame:
        if (kind, mode) not in self._steps_of:
            steps = self.steps[self.steps["kind"] == kind]
            self._steps_of[kind, mode] = steps if mode is None else steps[steps["mode"] == mode]
        return self._steps_of[kind, mode]

    def idle(self, mask: Bools) -> int:
        return int(np.einsum("i,i", self._length, mask))  # several times as fast as a masked sum

    def matters(self, cost_ns: float, threshold: float) -> bool:
        return cost_ns >= threshold * self.serving_ns

    def gap_count(self, mask: Bools) -> int:
        return int(np.count_nonzero(np.diff(self.pieces.gap[mask], prepend=NONE)))

    def largest_gap(self, mask: Bools) -> int:
        return int(sum_per_group(self.pieces.gap[mask], self._length[mask], len(self.profile.gaps)).argmax())

    def gap_span(self, gap: int) -> Span:
        return Span(int(self.profile.gaps["start_ns"].iloc[gap]), int(self.profile.gaps["end_ns"].iloc[gap]))

    def typical_span(self, steps: pd.DataFrame, mask: Bools) -> Span:
        """A typical one of these steps; without any, the gap with the most of the mask."""
        return (
            step_span(self.profile, typical_row(steps))
            if len(steps)
            else self.gap_span(self.largest_gap(mask))
        )

    def idle_sentence(self, mask: Bools) -> str:
        cost, count = self.idle(mask), self.gap_count(mask)
        return ngettext(
            "That leaves the {device} idle for {time} ({share} of the window) in {count} gap.",
            "That leaves the {device} idle for {time} ({share} of the window) in {count} gaps, {mean} each.",
            count,
        ).format(
            device=self.device,
            time=format_duration(cost),
            share=format_share(cost / self.totals.window_ns),
            count=format_count(count),
            mean=format_duration(cost / max(count, 1)),
        )

    def culprit_sentence(self, mask: Bools) -> str:
        culprit = self.profile.gaps["culprit"]
        names, codes = culprit.cat.categories, culprit.cat.codes.to_numpy()[self.pieces.gap[mask]]
        time = sum_per_group(codes, self._length[mask], len(names)) * (names != "")
        if not time.any():
            return ""
        return _("The function that fills most of these gaps is {function}.").format(
            function=short_function(names[int(time.argmax())])
        )

    def inferred_sentence(self, mask: Bools) -> str:
        mostly = 2 * self.idle(mask & self.pieces.inferred) > self.idle(mask)
        return _("This is inferred from the nearest evidence.") if mostly else ""

    def finding(
        self,
        finding_id: str,
        title: str,
        evidence: list[str],
        cost_ns: float,
        span: Span | None,
        *,
        index: int = NONE,
        alarm: bool = True,
        of_window: bool = False,
        **remedy_values: object,
    ) -> Finding:
        """`of_window` measures the gain against the whole window, not against the time spent serving."""
        advice = choose_remedy(finding_id, self.server, **remedy_values)
        gain = (
            gain_sentence(cost_ns, self.totals.window_ns if of_window else self.serving_ns) if alarm else ""
        )
        text = join_sentences(evidence)
        return Finding(
            finding_id,
            title,
            text,
            gain,
            advice.text,
            advice.command,
            int(cost_ns),
            span,
            index,
            alarm,
            advice.edits,
        )

    @cached_property
    def _runs(self) -> Int64s:
        """How many pieces lie before the first step, in it, between it and the next, and so on."""
        edges = self.profile.steps[["start_ns", "end_ns"]].to_numpy().ravel()
        firsts = np.maximum.accumulate(np.searchsorted(self.pieces.time.start, edges))
        return np.diff(firsts, prepend=0, append=len(self._length))


def _among(codes: Int8s, wanted: list[int]) -> Bools:
    """Comparing bytes is many times quicker than looking each up."""
    found = np.zeros(len(codes), bool)
    for code in wanted:
        found |= codes == code
    return found


def gain_sentence(cost_ns: float, whole_ns: int) -> str:
    share = min(cost_ns / whole_ns, 1.0)
    values = {"time": format_duration(cost_ns), "share": format_share(share)}
    if share > 0.99:
        return _("At most {time}, which is {share} of the time.").format(**values)
    return _("At most {time}, which is {share} of the time: up to {factor}× as fast.").format(
        factor=f"{1 / (1 - share):.{1 if share >= 0.5 else 2}f}", **values
    )
