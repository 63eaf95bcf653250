"""What a trace shows for or against a remedy. Each sign is measured only when a remedy asks for it."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from viewer.analysis.lookup import matching, totals_by
from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE, Bools, Int64s, median
from viewer.model.causes import Phase, StepKind
from viewer.model.intervals import Intervals
from viewer.model.rank import COMMUNICATION_CORE
from viewer.model.rows import Rows
from viewer.releases import features, vocabulary

# The share of the time from which a remedy is worth a restart.
WORTH_TRYING = 0.1
WORTH_HIDING = 0.03  # overlapping costs nothing else, and removes all of that time
# Up to this many requests, a step's matrix products mostly read their weights.
FEW_REQUESTS = 16
_MOSTLY = 0.5
_LEAST_WEIGHT_SIDE = 128


class Signs:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._kernels = profile.rank.kernels

    @cached_property
    def model_traits(self) -> frozenset[str]:
        found = {
            "moe": self._is(vocabulary.EXPERT_KERNEL).any(),
            "multimodal": self._has_phase(Phase.ENCODER) or self.load_media,
        }
        return frozenset(name for name, shown in found.items() if shown)

    @property
    def load_media(self) -> str | None:
        load = self._profile.record and self._profile.record.load
        return load.kind if load and load.kind in ("image", "audio") else None

    @property
    def decodes(self) -> bool:
        return bool(len(self._steps(StepKind.DECODE)))

    @property
    def drafts(self) -> bool:
        return self._has_phase(Phase.DRAFT)

    @property
    def quantised(self) -> bool:
        return bool(self._is(vocabulary.QUANTISED_PRODUCT).any())

    @property
    def decode_sizes(self) -> tuple[int, ...]:
        return tuple(sorted(set(self._steps(StepKind.DECODE)["tokens"].tolist()) - {NONE}))

    @property
    def prompt_tokens(self) -> int:
        """Of the typical step that is not decode; 0 if not recorded."""
        steps = self._profile.steps
        tokens = steps["tokens"][(steps["kind"] != StepKind.DECODE) & (steps["tokens"] > 0)]
        return int(median(tokens)) if len(tokens) else 0

    @cached_property
    def reduces_in_prefill(self) -> bool:
        """Most exposed communication is all-reduce in prefill steps that are long enough for FlashComm1."""
        activity, steps = self._profile.activity, self._steps(StepKind.PREFILL)
        if "moe" not in self.model_traits:
            steps = steps[steps["tokens"] > features.FLASHCOMM_LEAST_DENSE_TOKENS]
        if activity is None or not len(steps):
            return False
        reducing = self._time(self._is(vocabulary.ALL_REDUCE)).intersection(activity.exposed)
        return reducing.intersection(_time_of(steps)).total >= _MOSTLY * max(activity.exposed.total, 1)

    @cached_property
    def exchanges_w8a8_experts(self) -> bool:
        """Dispatch and combine take long even at their usual length, around experts that can be fused."""
        exchanges = self._kernels[self._is(vocabulary.UNFUSED_EXCHANGE)]
        alike = exchanges.groups("type")
        usual = alike.quantile(exchanges["duration_ns"], 0.5) * alike.sizes
        experts = self._is(vocabulary.EXPERT_PRODUCT)
        types = self._kernels.texts("input_types")
        is_w8a8 = matching(types, vocabulary.W8A8_INPUTS)[experts].any()
        is_w8a8 |= self.quantised and not (types[experts] != "").any()
        return bool(is_w8a8 and self._is_worth(usual.sum()))

    @cached_property
    def shared_experts_wait(self) -> bool:
        """A dense MLP runs in each MoE layer on the exchange's stream, so that neither hides the other."""
        exchange = self._is(vocabulary.UNFUSED_EXCHANGE)
        if not exchange.any() or (self._kernels["slice"] == NONE).any():
            return False
        lane = self._profile.rank.slices.lane_numbers(self._kernels["slice"])
        rows = np.flatnonzero((lane == lane[exchange][0]) & ~self._is(vocabulary.QUANTISING))
        dense = (self._is(vocabulary.MATRIX) & ~self._is(vocabulary.EXPERT_PRODUCT))[rows]
        middle = (
            np.flatnonzero(dense[:-2] & self._is(vocabulary.GATED_ACTIVATION)[rows][1:-1] & dense[2:]) + 1
        )
        layer = np.cumsum(self._is(vocabulary.ATTENTION))[rows]
        middle = middle[np.isin(layer[middle], layer[exchange[rows]])]
        shared = sum(int(self._durations[rows[middle + step]].sum()) for step in (-1, 0, 1))
        return self._is_worth(min(shared, int(self._durations[exchange].sum())), WORTH_HIDING)

    @cached_property
    def reads_weights_for_few(self) -> bool:
        """Small decode batches keep the device busy, mostly in matrix products that are bound by memory."""
        steps = self._steps(StepKind.DECODE)
        requests = steps["requests"][steps["requests"] > 0]
        if not len(requests) or median(requests) > FEW_REQUESTS or self._profile.activity is None:
            return False
        decoding = _time_of(steps)
        products = self._is(vocabulary.MATRIX) & decoding.contains(self._kernels["start_ns"])
        if {"aic_mac_ratio", "aic_mte2_ratio"} <= set(self._kernels):
            products &= ~(self._kernels["aic_mac_ratio"] > self._kernels["aic_mte2_ratio"])
        is_most_of_serving = steps["wall_ns"].sum() >= _MOSTLY * self._profile.steps["wall_ns"].sum()
        return bool(
            is_most_of_serving and self._durations[products].sum() >= _MOSTLY * steps["wall_ns"].sum()
        )

    @cached_property
    def converts_weights(self) -> bool:
        """Most conversion time is TransData on a tensor that a matrix product then takes as its weight."""
        shapes, converts = self._kernels.texts("input_shapes"), self._is(vocabulary.TRANS_DATA)
        weights = {
            _sides(text.split(";")[1])
            for text in shapes[self._is(vocabulary.MATRIX)].distinct()
            if ";" in text
        }
        time = totals_by(shapes[converts], self._durations[converts])
        weights = {sides for sides in weights if len(sides) == 2 and sides[0] >= _LEAST_WEIGHT_SIDE}
        on_weights = sum(total for text, total in time.items() if _sides(text.split(";")[0]) in weights)
        return bool(
            on_weights >= _MOSTLY * max(self._durations[self._is(vocabulary.FORMAT_CONVERSION)].sum(), 1)
        )

    @cached_property
    def waits_in_few_decode_steps(self) -> bool:
        """A minority of decode steps is held up in the exchange, as when another engine runs a prefill."""
        steps, exchange = self._steps(StepKind.DECODE), self._is(vocabulary.MOE_EXCHANGE)
        if not exchange.any() or not len(steps):
            return False
        inside = self._time(exchange).covered(steps["start_ns"], steps["end_ns"])
        extra = inside - np.median(inside)
        held = extra > median(steps["wall_ns"])
        return bool(held.sum() >= 2 and extra[held].sum() >= WORTH_TRYING * steps["wall_ns"].sum())

    @cached_property
    def _durations(self) -> Int64s:
        return self._kernels["duration_ns"]

    def _is(self, pattern: re.Pattern[str]) -> Bools:
        return matching(self._kernels.texts("type"), pattern)

    def _time(self, rows: Bools) -> Intervals:
        start = self._kernels["start_ns"][rows]
        return Intervals.merged(start, start + self._durations[rows])

    def _steps(self, kind: StepKind) -> Rows:
        return self._profile.steps.having(kind=kind)

    def _has_phase(self, phase: Phase) -> bool:
        return bool((self._profile.phases.texts("phase") == phase).any())

    def _is_worth(self, time_ns: float, share: float = WORTH_TRYING) -> bool:
        computing = self._durations[
            ~self._kernels.texts("core").isin((COMMUNICATION_CORE, vocabulary.AI_CPU_CORE))
        ].sum()
        return bool(time_ns > 0 and time_ns >= share * computing)


def engines_are_uneven(profiles: Sequence[Profile]) -> bool:
    """Whether a rank spends much of its decode time while another rank runs a prefill."""
    kinds = [
        [_time_of(p.steps.having(kind=kind)) for p in profiles]
        for kind in (StepKind.PREFILL, StepKind.DECODE)
    ]
    prefills = Intervals.joined(kinds[0])
    return any(decode.intersection(prefills).total > WORTH_TRYING * decode.total for decode in kinds[1])


def _time_of(steps: Rows) -> Intervals:
    return Intervals.merged(steps["start_ns"], steps["end_ns"])


def _sides(shape: str) -> tuple[int, ...]:
    """A matrix's two sizes in either order, also where it lies in NZ blocks."""
    sizes = [int(size) for size in re.findall(r"[0-9]+", shape)]
    if len(sizes) >= 4 and sizes[-2] == 16:
        sizes = [sizes[-4] * sizes[-1], sizes[-3] * sizes[-2]]
    return tuple(sorted(sizes[-2:]))
