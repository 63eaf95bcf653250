"""Changes that would shorten a step's kernels, and by how much. Every assumed factor is a range."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from viewer.analysis.lookup import matching, size_in
from viewer.analysis.roofline.floor import MeasuredStep, exact_products
from viewer.analysis.roofline.table import roof_ns
from viewer.model.arrays import Bools, Floats, ratio
from viewer.model.chips import Chip
from viewer.model.groups import sum_per_group
from viewer.model.parts import Part
from viewer.model.rows import Rows
from viewer.releases.vocabulary import FUSED_WITH_A_COLLECTIVE
from viewer.support.units import US

# Where only ratios matter, any server chip will do.
ANY_CHIP = Chip("", 300, 1600)
# What no shape, type or batch takes off a kernel. Ascend/msmodeling 84fec85 allows 5 µs for a product.
START_NS = 10 * US
# In 8 bits a product has half the bytes and twice the peak, but its activations must be quantised first.
# In the op_statistic.csv pair of ash934141435/vllm-ascend-performance-lab (a 910B4) that comes to about 0.65.
_IN_8_BITS = (0.5, 0.66)
_WIDE_TYPES = ("BF16", "FLOAT16", "FLOAT")
_SLOW_FACTOR = 2
# A peer that beats this share of its roof is probably served by the cache.
_BEST_EFFICIENCY = 0.75
# What twice the batch does to a kernel that reads weights, to a small one, and to every other.
_WITH_TWICE_THE_BATCH = {"weights": (1.0, 1.15), "small": (1.0, 1.3), "other": (1.4, 2.0)}


@dataclass(frozen=True)
class Saving:
    chosen: Bools  # for each of the step's kernels
    time_ns: int  # that they take now
    factors: tuple[float, float]  # of that time, hopeful and cautious

    @property
    def most_ns(self) -> int:
        return round(self.time_ns * (1 - self.factors[0]))


@dataclass(frozen=True)
class SlowShape:
    call: dict[str, Any]  # its row of `Calls.table`
    peer: dict[str, Any]  # the shape that shows what is possible
    saving: Saving


def in_8_bits(step: MeasuredStep, *parts: Part) -> Saving:
    """The products of these parts, routed experts included, whose weights have 16 bits or more."""
    table = step.calls.table
    wide = table.texts("weight_type").isin(_WIDE_TYPES) & (_mean(table) > 2 * START_NS)
    chosen = wide[step.calls.group] & np.isin(step.part, [part.code for part in parts])
    above_start = 1 - START_NS / 2 * chosen.sum() / max(step.elapsed[chosen].sum(), 1)
    hopeful, cautious = (1 - (1 - factor) * max(above_start, 0) for factor in _IN_8_BITS)
    return _saving(step, chosen, hopeful, cautious)


def has_narrow_weights(step: MeasuredStep) -> bool:
    return not step.calls.table.texts("weight_type").isin(["", *_WIDE_TYPES]).all()


def slow_shape(step: MeasuredStep, kernels: Rows, chip: Chip) -> SlowShape | None:
    """The product that loses most against the step's best other product under the same roof."""
    table = exact_products(step.calls.table)
    table = table[(_mean(table) > 2 * START_NS) & ~matching(table.texts("type"), FUSED_WITH_A_COLLECTIVE)]
    mean, roof = _mean(table), roof_ns(table, chip)
    efficiency, on_cores, by_memory = (
        roof / mean,
        _on_cores(step, kernels)[table.numbers],
        _by_memory(table, chip),
    )
    found = []
    for place in np.flatnonzero(on_cores).tolist():
        peer = int(np.where(by_memory == by_memory[place], efficiency, 0).argmax())
        expected = START_NS + roof[place] / min(efficiency[peer], _BEST_EFFICIENCY)
        if mean[place] > _SLOW_FACTOR * expected:
            factor = float(expected / mean[place])
            saving = _saving(
                step, step.calls.group == table.numbers[place], factor, factor + (1 - factor) / 4
            )
            found.append(SlowShape(table.row(place), table.row(peer), saving))
    return max(found, key=lambda slow: slow.saving.most_ns, default=None)


def without_padding(step: MeasuredStep, chip: Chip, tokens: int, padded: int) -> Saving:
    """Padding costs arithmetic and activations. Weights are read anyway, and attention skips padded rows."""
    table = step.calls.table
    first_size = size_in(table.texts("input_shapes"))
    mean, roof, fewer = _mean(table), roof_ns(table, chip), roof_ns(_with_rows(table, tokens / padded), chip)
    saved = np.where(first_size == padded, np.nan_to_num((mean - START_NS).clip(0) * (1 - fewer / roof)), 0)
    chosen = saved[step.calls.group] > 0
    most = min(saved[step.calls.group].sum() / max(step.elapsed[chosen].sum(), 1), 1)
    return _saving(step, chosen, 1 - most, 1 - 0.7 * most)


def reading_weights(step: MeasuredStep, chip: Chip) -> Bools:
    """The step's products that memory would still bound with twice the tokens."""
    table = step.calls.table
    reads = np.isin(table.numbers, exact_products(table).numbers) & _by_memory(_with_rows(table, 2), chip)
    return np.asarray(reads[step.calls.group])


def with_twice_the_batch(step: MeasuredStep, chip: Chip) -> tuple[float, float]:
    """The step's length, hopeful and cautious."""
    reads = reading_weights(step, chip)
    small = ~reads & (_mean(step.calls.table)[step.calls.group] < START_NS)
    times = {"weights": int(step.elapsed[reads].sum()), "small": int(step.elapsed[small].sum())}
    times["other"] = step.wall_ns - sum(times.values())
    hopeful, cautious = (
        sum(time * _WITH_TWICE_THE_BATCH[kind][end] for kind, time in times.items()) for end in (0, 1)
    )
    return hopeful, cautious


def _saving(step: MeasuredStep, chosen: Bools, hopeful: float, cautious: float) -> Saving:
    return Saving(chosen, int(step.elapsed[chosen].sum()), (hopeful, cautious))


def _mean(calls: Rows) -> Floats:
    return ratio(calls["total_ns"], calls["count"])


def _with_rows(calls: Rows, factor: float) -> Rows:
    weights = np.nan_to_num(calls["weight_bytes"])
    return calls.assign(flops=calls["flops"] * factor, bytes=weights + (calls["bytes"] - weights) * factor)


def _by_memory(calls: Rows, chip: Chip) -> Bools:
    return roof_ns(calls, chip) <= roof_ns(calls.assign(flops=np.nan), chip)


def _on_cores(step: MeasuredStep, kernels: Rows) -> Bools:
    """For each shape, whether its time is its own. A kernel also lasts while another holds the cores."""
    table, group, rows = step.calls.table, step.calls.group, step.calls.rows
    start, duration = (kernels[name][rows] for name in ("start_ns", "duration_ns"))
    computing = np.flatnonzero(step.part != Part.COMMUNICATION.code)
    own = step.elapsed.copy()
    own[computing[:-1]] = np.minimum(own[computing[:-1]], np.diff(start[computing]))
    if "aicore_time(us)" in kernels:
        core_ns = np.nan_to_num(kernels["aicore_time(us)"][rows]) * US
        own = np.minimum(own, np.where(core_ns > 0, core_ns, duration)).astype(np.int64)
    return np.asarray(3 * sum_per_group(group, own, len(table)) >= 2 * table["total_ns"])
