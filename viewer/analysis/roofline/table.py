"""The roofline: each kernel type and shape against the chip's peaks."""

from dataclasses import dataclass
from enum import StrEnum
from functools import reduce

import numpy as np

from viewer.analysis.operators.durations import shares_of
from viewer.analysis.operators.pipes import BUSY_PIPE, SMALL_KERNEL_NS, pipe_table
from viewer.analysis.operators.table import in_scope
from viewer.analysis.profile import Profile
from viewer.analysis.roofline.calls import Calls, calls_of
from viewer.analysis.roofline.chip import Hardware, find_hardware
from viewer.model.arrays import Floats, Int64s, Span, ratio
from viewer.model.causes import StepKind
from viewer.model.chips import PEAK_FACTORS, Chip
from viewer.model.groups import sum_per_group
from viewer.model.parts import PARTS, Part, part_names
from viewer.model.rank import COMMUNICATION_CORE
from viewer.model.rows import Rows
from viewer.model.texts import Texts
from viewer.releases import vocabulary

# FLOPs a byte at which the roofs of Ascend chips meet, from the lowest to the highest, with some room.
_ANY_RIDGE = (100.0, 350.0)
_FAST_GB_PER_S = 400  # half of the slowest memory of a server chip


class Bound(StrEnum):
    MEMORY = "memory"
    COMPUTE = "compute"
    LATENCY = "latency"


class Excess(StrEnum):
    """Why a rate lies above the chip's peak."""

    CACHED = "cached"
    ABOVE_PEAK = "above_peak"


@dataclass(frozen=True)
class Roofline:
    """`table` has the columns of `Calls.table`, largest first, and: part, share, mean_ns, intensity, tflops,
    gb_per_s, peak_share, bound, upper_bound, and note (a Capacity, an Excess or "").
    """

    table: Rows
    hardware: Hardware
    rows: Int64s
    group: Int64s

    def members(self, row: int) -> Int64s:
        """The rows of `Rank.kernels` behind a row of the table."""
        return self.rows[np.flatnonzero(self.group == row)]


def roofline(profile: Profile, span: Span | None = None, step_kind: StepKind | None = None) -> Roofline:
    """Rates are those of whole kernels, even where the range cuts them."""
    kernels, hardware = profile.rank.kernels, find_hardware(profile)
    drives = (profile.parts.part == Part.COMMUNICATION.code) & (
        kernels.texts("core") == vocabulary.AI_CPU_CORE
    )
    computing = (kernels.texts("core") != COMMUNICATION_CORE) & ~drives
    calls = calls_of(kernels, np.flatnonzero(computing & in_scope(profile, span, step_kind)))
    table, upper_bound = calls.table, (calls.table["capacity"] != "")
    mean = table["total_ns"] / table["count"]
    rated_ns = np.where(upper_bound | (mean <= 0), np.nan, mean)
    table = table.assign(
        part=_main_parts(profile, calls),
        share=shares_of(table["total_ns"]),
        mean_ns=mean,
        intensity=np.where(upper_bound, np.nan, ratio(table["flops"], table["bytes"])),
        tflops=table["flops"] / rated_ns / 1000,
        gb_per_s=table["bytes"] / rated_ns,
        upper_bound=upper_bound,
    )
    shares = np.array([roof_ns(table, chip) / rated_ns for chip in hardware.chips] or [mean * np.nan])
    cached = np.zeros(len(table), bool)
    for chip in hardware.chips:
        cached |= roof_ns(table.assign(bytes=(table["bytes"] - chip.l2_bytes).clip(0)), chip) <= mean
    excess = np.where(cached, str(Excess.CACHED), str(Excess.ABOVE_PEAK))
    table = table.assign(
        peak_share=np.where(np.isclose(shares.min(0), shares.max(0)), shares[0], np.nan),
        bound=Texts.of(_bounds(table, hardware, _pipes(kernels, calls))),
        note=Texts.of(np.where(shares.min(0) > 1, excess, table["capacity"])),
    )
    order = np.argsort(-table["total_ns"], kind="stable")
    return Roofline(table[order].renumbered(), hardware, calls.rows, np.argsort(order)[calls.group])


def roof_ns(calls: Rows, chip: Chip) -> Floats:
    """The least time of one call on this chip, or NaN."""
    moving = calls["bytes"] / (chip.gb_per_s or np.nan)
    computing = calls["flops"] / (1000 * chip.tflops * peak_factors(calls))
    return np.where((calls["capacity"] != "") | np.isnan(moving), np.nan, np.fmax(moving, computing))


def peak_factors(calls: Rows) -> Floats:
    return np.array([PEAK_FACTORS.get(precision, np.nan) for precision in calls["precision"]], np.float64)


def ridges(hardware: Hardware) -> tuple[float, float]:
    """The lowest and highest intensity at which the two roofs may meet, in 16 bits."""
    known = [1000 * chip.tflops / chip.gb_per_s for chip in hardware.chips if chip.gb_per_s]
    return (min(known), max(known)) if hardware.fastest else _ANY_RIDGE


def _bounds(table: Rows, hardware: Hardware, pipes: Rows) -> np.ndarray:
    """A product is bound by the lower roof at its intensity. For the others, rates and counters tell."""

    def busiest(*keys: str) -> Floats:
        return reduce(np.fmax, (pipes[key] for key in keys if key in pipes), np.zeros(len(pipes)))

    low, high = ridges(hardware)
    intensity = table["intensity"] / peak_factors(table)
    loads = busiest("cube_load", "vector_load", "vector_store")
    arithmetic = busiest("cube_mac", "cube_vector", "vector_compute")
    reasons = [
        (intensity < low, Bound.MEMORY),
        (intensity >= high, Bound.COMPUTE),
        (arithmetic >= BUSY_PIPE, Bound.COMPUTE),
        (np.isnan(table["intensity"]) & (table["gb_per_s"] >= _FAST_GB_PER_S), Bound.MEMORY),
        (table["mean_ns"] < SMALL_KERNEL_NS, Bound.LATENCY),
        (loads >= np.maximum(BUSY_PIPE, 2 * arithmetic), Bound.MEMORY),
    ]
    return np.select([holds for holds, _bound in reasons], [str(bound) for _holds, bound in reasons], "")


def _pipes(kernels: Rows, calls: Calls) -> Rows:
    group = np.full(len(kernels), len(calls.table), np.int64)
    group[calls.rows] = calls.group
    return pipe_table(kernels, group, len(calls.table))


def _main_parts(profile: Profile, calls: Calls) -> Texts:
    size, duration = len(calls.table) * len(PARTS), profile.rank.kernels["duration_ns"][calls.rows]
    time = sum_per_group(calls.group * len(PARTS) + profile.parts.part[calls.rows], duration + 1, size)
    return part_names(time.reshape(-1, len(PARTS)).argmax(1))
