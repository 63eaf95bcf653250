"""The headline figures of a comparison. Their keys are those of `compare --json` and `--fail-if`."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from viewer.analysis.compare.noise import Change, Direction
from viewer.analysis.provenance import format_throughput
from viewer.support.i18n import N_, _
from viewer.support.units import format_duration, format_share


class Unit(StrEnum):
    NANOSECONDS = "ns"
    TOKENS_PER_SECOND = "tokens/s"
    SHARE = "share"

    def show(self, value: float | None) -> str:
        if self is Unit.NANOSECONDS:
            return format_duration(value)
        if self is Unit.SHARE:
            return format_share(value)
        return format_throughput(value)


class Outcome(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    CHANGED = "changed"  # really, but it is neither good nor bad
    SAME = "same"
    NOT_RECORDED = "not_recorded"


class FigureKind(NamedTuple):
    title: str
    unit: Unit


FIGURES = {
    "throughput": FigureKind(N_("Throughput"), Unit.TOKENS_PER_SECOND),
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
SERVING_KEYS = ("throughput", "ttft", "tpot", "e2e")


@dataclass(frozen=True)
class Figure:
    key: str
    change: Change
    judged: bool = True  # False where the load or the batch size differs, and moves it by itself

    @property
    def title(self) -> str:
        return _(FIGURES[self.key].title)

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
