"""The headline figures of a comparison. Their keys are those of `compare --json` and `--fail-if`."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from viewer.analysis.compare.noise import Change, Direction, Estimate
from viewer.analysis.provenance import format_throughput
from viewer.model.latency import PERCENTILES
from viewer.model.sweep import LATENCIES
from viewer.support.i18n import N_, _
from viewer.support.units import format_duration, format_share


class Unit(StrEnum):
    NANOSECONDS = "ns"
    TOKENS_PER_SECOND = "tokens/s"
    REQUESTS_PER_SECOND = "requests/s"
    SHARE = "share"

    def show(self, value: float | None) -> str:
        if self is Unit.NANOSECONDS:
            return format_duration(value)
        if self is Unit.SHARE:
            return format_share(value)
        if self is Unit.REQUESTS_PER_SECOND and value is not None:
            return _("{count} requests/s").format(count=f"{value:,.2f}")
        return format_throughput(value)

    def show_estimate(self, estimate: Estimate | None) -> str:
        text = self.show(estimate.value if estimate else None)
        return _("at least {time}").format(time=text) if estimate and estimate.at_least else text


class Outcome(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    CHANGED = "changed"  # really, but it is neither good nor bad
    SAME = "same"
    NOT_RECORDED = "not_recorded"


class FigureKind(NamedTuple):
    title: str
    unit: Unit
    percentile: str = ""

    @property
    def label(self) -> str:
        return f"{_(self.title)} {self.percentile}".rstrip()


FIGURES = {
    "throughput": FigureKind(N_("Throughput"), Unit.TOKENS_PER_SECOND),
    "request_throughput": FigureKind(N_("Request throughput"), Unit.REQUESTS_PER_SECOND),
    "ttft": FigureKind(N_("Time to first token"), Unit.NANOSECONDS),
    "tpot": FigureKind(N_("Time per output token"), Unit.NANOSECONDS),
    "e2e": FigureKind(N_("End-to-end latency"), Unit.NANOSECONDS),
    "operator_share": FigureKind(N_("Operator share"), Unit.SHARE),
    "serving_share": FigureKind(N_("Operator share while serving"), Unit.SHARE),
    "decode_step": FigureKind(N_("Typical decode step"), Unit.NANOSECONDS),
    "decode_token": FigureKind(N_("Decode time per token"), Unit.NANOSECONDS),
    "prefill_step": FigureKind(N_("Typical prefill step"), Unit.NANOSECONDS),
    "prefill_token": FigureKind(N_("Prefill time per token"), Unit.NANOSECONDS),
    "step": FigureKind(N_("Typical step"), Unit.NANOSECONDS),
}
PERCENTILE_FIGURES = {
    f"{key}_{percentile}": FIGURES[key]._replace(percentile=percentile)
    for key in LATENCIES
    for percentile in PERCENTILES
}
FIGURES |= PERCENTILE_FIGURES
SERVING_KEYS = ("throughput", "request_throughput", *LATENCIES, *PERCENTILE_FIGURES)


@dataclass(frozen=True)
class Figure:
    key: str
    change: Change
    judged: bool = True  # False where something other than speed moves it, such as the load or the batch

    @property
    def title(self) -> str:
        return FIGURES[self.key].label

    @property
    def unit(self) -> Unit:
        return FIGURES[self.key].unit

    @property
    def higher_is_better(self) -> bool:
        return self.unit is not Unit.NANOSECONDS

    @property
    def outcome(self) -> Outcome:
        if self.change.is_real and not self.judged:
            return Outcome.CHANGED
        return outcome_of(self.change, self.higher_is_better)


def outcome_of(change: Change, higher_is_better: bool = False) -> Outcome:
    if change.direction is Direction.UNKNOWN:
        return Outcome.NOT_RECORDED
    if change.direction is Direction.SAME:
        return Outcome.SAME
    return Outcome.BETTER if (change.direction is Direction.UP) == higher_is_better else Outcome.WORSE


def format_relative(relative: float) -> str:
    """+12.5%, or ×3.4 once a figure has more than doubled."""
    if relative > 1:
        return f"×{relative + 1:,.1f}"
    return "0%" if abs(relative) < 0.0005 else f"{relative:+.1%}".replace("-", "−")
