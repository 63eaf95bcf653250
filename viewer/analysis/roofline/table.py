"""The roofline: each kernel type and shape against the chip's peaks."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from viewer.analysis.lookup import sum_per_group
from viewer.analysis.operators.durations import shares_of
from viewer.analysis.operators.pipes import BUSY_PIPE, SMALL_KERNEL_NS, pipe_table
from viewer.analysis.operators.table import in_scope
from viewer.analysis.profile import Profile
from viewer.analysis.roofline.calls import Calls, calls_of
from viewer.analysis.roofline.chip import Hardware, find_hardware
from viewer.model.arrays import Floats, Int64s, Span
from viewer.model.causes import StepKind
from viewer.model.chips import PEAK_FACTORS, Chip
from viewer.model.parts import PARTS, Part, part_names
from viewer.model.rank import COMMUNICATION_CORE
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

    table: pd.DataFrame
    hardware: Hardware
    rows: Int64s
    group: Int64s

    def members(self, row: int) -> Int64s:
        """The rows of `Rank.kernels` behind a row of the table."""
        return self.rows[np.flatnonzero(self.group == row)]


def roofline(profile: Profile, span: Span | None = None, step_kind: StepKind | None = None) -> Roofline:
    """Rates are those of whole kernels, even where the range cuts them."""
    kernels, hardware = profile.rank.kernels, find_hardware(profile)
    drives = (profile.parts.part == Part.COMMUNICATION.code) & (kernels["core"] == vocabulary.AI_CPU_CORE)
    computing = ((kernels["core"] != COMMUNICATION_CORE) & ~drives).to_numpy()
    calls = calls_of(kernels, np.flatnonzero(computing & in_scope(profile, span, step_kind)))
    table, upper_bound = calls.table, (calls.table["capacity"] != "").to_numpy(bool)
    mean = (table["total_ns"] / table["count"]).to_numpy(np.float64)
    rated_ns = np.where(upper_bound | (mean <= 0), np.nan, mean)
    table = table.assign(
        part=_main_parts(profile, calls),
        share=shares_of(table["total_ns"].to_numpy()),
        mean_ns=mean,
        intensity=(table["flops"] / table["bytes"]).where(~upper_bound),
        tflops=table["flops"] / rated_ns / 1000,
        gb_per_s=table["bytes"] / rated_ns,
        upper_bound=upper_bound,
    )
    shares = np.array([roof_ns(table, chip) / rated_ns for chip in hardware.chips] or [mean * np.nan])
    table["peak_share"] = np.where(np.isclose(shares.min(0), shares.max(0)), shares[0], np.nan)
    table["bound"] = pd.Categorical(_bounds(table, hardware, _pipes(kernels, calls)))
    cached = np.zeros(len(table), bool)
    for chip in hardware.chips:
        cached |= roof_ns(table.assign(bytes=(table["bytes"] - chip.l2_bytes).clip(lower=0)), chip) <= mean
    excess = np.where(cached, str(Excess.CACHED), str(Excess.ABOVE_PEAK))
    table["note"] = pd.Categorical(np.where(shares.min(0) > 1, excess, table["capacity"]))
    order = np.argsort(-table["total_ns"].to_numpy(), kind="stable")
    return Roofline(
        table.iloc[order].reset_index(drop=True), hardware, calls.rows, np.argsort(order)[calls.group]
    )


def roof_ns(calls: pd.DataFrame, chip: Chip) -> Floats:
    """The least time of one call on this chip, or NaN."""
    moving = calls["bytes"].to_numpy(np.float64) / (chip.gb_per_s or np.nan)
    computing = calls["flops"].to_numpy(np.float64) / (1000 * chip.tflops * peak_factors(calls))
    return np.where((calls["capacity"] != "") | np.isnan(moving), np.nan, np.fmax(moving, computing))


def peak_factors(calls: pd.DataFrame) -> Floats:
    return np.array([PEAK_FACTORS.get(precision, np.nan) for precision in calls["precision"]], np.float64)


def ridges(hardware: Hardware) -> tuple[float, float]:
    """The lowest and highest intensity at which the two roofs may meet, in 16 bits."""
    known = [1000 * chip.tflops / chip.gb_per_s for chip in hardware.chips if chip.gb_per_s]
    return (min(known), max(known)) if hardware.fastest else _ANY_RIDGE


def _bounds(table: pd.DataFrame, hardware: Hardware, pipes: pd.DataFrame) -> np.ndarray:
    """A product is bound by the lower roof at its intensity. For the others, rates and counters tell."""

    def busiest(*keys: str) -> Floats:
        return np.asarray(pipes.reindex(columns=list(keys)).max(axis=1).fillna(0), np.float64)

    low, high = ridges(hardware)
    intensity = table["intensity"].to_numpy(np.float64) / peak_factors(table)
    loads = busiest("cube_load", "vector_load", "vector_store")
    arithmetic = busiest("cube_mac", "cube_vector", "vector_compute")
    reasons = [
        (intensity < low, Bound.MEMORY),
        (intensity >= high, Bound.COMPUTE),
        (arithmetic >= BUSY_PIPE, Bound.COMPUTE),
        (table["intensity"].isna() & (table["gb_per_s"] >= _FAST_GB_PER_S), Bound.MEMORY),
        (table["mean_ns"] < SMALL_KERNEL_NS, Bound.LATENCY),
        (loads >= np.maximum(BUSY_PIPE, 2 * arithmetic), Bound.MEMORY),
    ]
    return np.select([np.asarray(holds) for holds, _b in reasons], [str(bound) for _h, bound in reasons], "")


def _pipes(kernels: pd.DataFrame, calls: Calls) -> pd.DataFrame:
    group = np.full(len(kernels), len(calls.table), np.int64)
    group[calls.rows] = calls.group
    return pipe_table(kernels, group, len(calls.table))


def _main_parts(profile: Profile, calls: Calls) -> pd.Categorical:
    size, duration = len(calls.table) * len(PARTS), profile.rank.kernels["duration_ns"].to_numpy()[calls.rows]
    time = sum_per_group(calls.group * len(PARTS) + profile.parts.part[calls.rows], duration + 1, size)
    return part_names(time.reshape(-1, len(PARTS)).argmax(1))
