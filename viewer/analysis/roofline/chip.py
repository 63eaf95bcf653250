"""Which chip ran a capture. The evidence often leaves several, and then all of them are kept."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import reduce

import numpy as np

from viewer.analysis.lookup import matching
from viewer.analysis.profile import Profile
from viewer.analysis.roofline.calls import calls_of
from viewer.model.arrays import Floats, median, ratio
from viewer.model.chips import CHIPS, Chip, chips_chosen, chips_named, dense_tflops
from viewer.model.rank import Rank
from viewer.model.rows import Rows

# A row of `npu-smi info` opens with the device's number and name: | 0     910B4    | OK |
_SMI_ROW = re.compile(r"^\|\s*(\d{1,4})\s+((?:Ascend\s?)?\d{3}[\w-]*)\s*\|", re.MULTILINE)
_PRODUCT = re.compile(r"(?i)^(quantbatch)?matmul(v\d)?$")
_CLOCK_TOLERANCE = 0.01
_ENOUGH_ROWS = 5000


class Evidence(StrEnum):
    CHOSEN = "chosen"
    NPU_SMI = "npu-smi"
    CAPTURE = "capture"
    NONE = "none"


@dataclass(frozen=True)
class Hardware:
    chips: tuple[Chip, ...]  # all that fit, at the clock that the capture shows; empty without any evidence
    evidence: Evidence
    measured_tflops: float | None = None  # the peak by the capture's own cores and clock

    @property
    def tflops(self) -> float | None:
        """The peak, where all the chips agree on it. So is `gb_per_s`."""
        return _agreed([chip.tflops for chip in self.chips]) if self.chips else self.measured_tflops

    @property
    def gb_per_s(self) -> float | None:
        return _agreed([chip.gb_per_s for chip in self.chips])

    @property
    def ambiguous(self) -> bool:
        return len({(round(chip.tflops), chip.gb_per_s) for chip in self.chips}) > 1

    @property
    def fastest(self) -> Chip | None:
        """The best peaks among the chips, so that a floor holds whichever it was."""
        rates = [chip.gb_per_s for chip in self.chips if chip.gb_per_s]
        if not rates or len(rates) < len(self.chips):
            return None
        return Chip("", max(chip.tflops for chip in self.chips), max(rates))

    @property
    def contradicted(self) -> bool:
        """The capture's counters show other cores than those of the chip that was named."""
        named, measured = self.chips and self.chips[0].name, self.measured_tflops
        return bool(named and measured and not any(_near(chip.tflops, measured) for chip in self.chips))


def find_hardware(profile: Profile) -> Hardware:
    rank = profile.rank
    if profile.chip:
        chips, evidence = chips_chosen(profile.chip), Evidence.CHOSEN
    elif rank.info.device_kind != "NPU":
        return Hardware((), Evidence.NONE)
    elif chips := _from_npu_smi(profile):
        evidence = Evidence.NPU_SMI
    else:
        chips, evidence = list(CHIPS), Evidence.CAPTURE
    cores_times_mhz, mhz = _counted_cycles(rank)
    measured = dense_tflops(cores_times_mhz) if cores_times_mhz else None
    fitting = _fitting(chips, measured, mhz, _most_blocks(rank.kernels))
    if evidence is Evidence.CAPTURE and len(fitting) in (0, len(chips)):
        return Hardware((), Evidence.NONE, measured)
    return Hardware(tuple(_quick_enough(fitting or chips, rank.kernels)), evidence, measured)


def _from_npu_smi(profile: Profile) -> list[Chip]:
    servers = (profile.record.server, *profile.record.other_servers) if profile.record else ()
    rows = [row for server in servers for row in _SMI_ROW.findall(server.npu_smi or "")]
    own = [row for row in rows if int(row[0]) == profile.rank.info.device]
    return list(dict.fromkeys(chip for _number, name in own or rows for chip in chips_named(name)))


def _counted_cycles(rank: Rank) -> tuple[float | None, float | None]:
    """Cube cores times MHz, and MHz. `cube_utilization` is the cycles used over those that all cores had."""
    kernels = rank.kernels[:_ENOUGH_ROWS]

    def typical(values: Floats) -> float | None:
        sound = values[np.isfinite(values) & (values > 0)]
        return median(sound) if len(sound) else None

    def cycles_per(*names: str) -> Floats:
        if not {"aic_total_cycles", *names} <= set(kernels):
            return np.empty(0)
        return reduce(ratio, (kernels[name] for name in names), kernels["aic_total_cycles"].astype(float))

    clocks = [np.median(c.value) for c in rank.counters if c.group == "AI Core Freq" and len(c.value)]
    mhz = float(clocks[0]) if clocks else typical(cycles_per("aicore_time(us)", "block_num"))
    return typical(1e5 * cycles_per("duration_ns", "cube_utilization(%)")), mhz


def _most_blocks(kernels: Rows) -> float:
    """A large product is split over all the cube cores."""
    if "block_num" not in kernels:
        return 0
    return float(np.nanmax(kernels["block_num"][matching(kernels.texts("type"), _PRODUCT)], initial=0))


def _fitting(chips: list[Chip], tflops: float | None, mhz: float | None, blocks: float) -> list[Chip]:
    """Chips run at clocks that no table lists, so the capture's clock wins, and the cores must fit."""
    chips = [chip for chip in chips if chip.cores]
    if tflops:
        at_clock = [chip for chip in chips if mhz and _near(dense_tflops(chip.cores * mhz), tflops)]
        fitting = [chip for chip in at_clock or chips if _near(chip.tflops, tflops)] or at_clock
        return [replace(chip, tflops=round(tflops, 1)) for chip in fitting]
    chips = [chip for chip in chips if chip.cores == blocks] or chips
    if not mhz:
        return chips
    if listed := [chip for chip in chips if _near(chip.mhz, mhz)]:
        return listed
    one_size = len({chip.cores for chip in chips}) == 1
    return [replace(chip, tflops=dense_tflops(chip.cores * mhz)) for chip in chips] if one_size else chips


def _quick_enough(chips: list[Chip], kernels: Rows) -> list[Chip]:
    """A product that moves more than the cache holds shows the least that the memory can do."""
    if len({chip.gb_per_s for chip in chips}) < 2:
        return chips
    calls = calls_of(kernels, np.flatnonzero(matching(kernels.texts("type"), _PRODUCT))[:_ENOUGH_ROWS]).table
    calls = calls[(calls["capacity"] == "") & (calls["total_ns"] > 0)]
    mean = calls["total_ns"] / calls["count"]
    return [
        chip
        for chip in chips
        if not chip.gb_per_s or not ((calls["bytes"] - chip.l2_bytes) / mean > chip.gb_per_s).any()
    ] or chips


def _near(value: float, other: float) -> bool:
    return abs(value - other) <= _CLOCK_TOLERANCE * other


def _agreed(values: list[float | None] | list[float]) -> float | None:
    return values[0] if len(set(values)) == 1 else None
