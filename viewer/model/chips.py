"""Ascend chips and their peaks, for one device as the profiler counts them: an A3 package is two.

Cores, clocks and cache sizes are from hicann/runtime 681ef76 (src/platform/platform_config). Bandwidths and
the FP32 peak are from Ascend/msmodeling 84fec85 (tensor_cast/device.py), which names products, so matching
them to chips is inference. The dense peak follows Ascend/msprof-analyze 8399c1c (chip_peak_flops.py).
"""

import math
import re
from dataclasses import dataclass
from enum import StrEnum

from viewer.support.errors import ViewerError
from viewer.support.i18n import _

_FLOPS_PER_CYCLE = 8192  # of one cube core, in FP16 or BF16
_PEAKS = re.compile(r"tflops=([\d.]+),gb_per_s=([\d.]+)")


class Precision(StrEnum):
    """Of a product's activations, which sets how fast the cube cores multiply."""

    BITS_32 = "32-bit"
    BITS_16 = "16-bit"
    BITS_8 = "8-bit"
    BITS_4 = "4-bit"


# Against the 16-bit peak. No source gives a 4-bit peak.
PEAK_FACTORS = {Precision.BITS_32: 0.28, Precision.BITS_16: 1.0, Precision.BITS_8: 2.0}


@dataclass(frozen=True)
class Chip:
    name: str  # "" for peaks that the user entered
    tflops: float  # dense, in FP16 or BF16
    gb_per_s: float | None  # None where no source confirms it
    family: str = ""
    cores: int = 0  # cube cores
    l2_bytes: int = 192 << 20

    @property
    def mhz(self) -> float:
        return self.tflops * 1e6 / _FLOPS_PER_CYCLE / self.cores


def dense_tflops(cores_times_mhz: float) -> float:
    return cores_times_mhz * _FLOPS_PER_CYCLE / 1e6


def _chips(family: str, *rows: tuple[str, int, int, float | None, int]) -> list[Chip]:
    return [
        Chip(name, dense_tflops(cores * mhz), gb_per_s, family, cores, l2_mib << 20)
        for names, cores, mhz, gb_per_s, l2_mib in rows
        for name in names.split()
    ]


CHIPS = (
    *_chips(
        "A2",
        ("910B1", 24, 1850, 1600, 192),
        ("910B2 910B2C", 24, 1800, 1600, 192),
        ("910B3", 20, 1800, 1600, 192),
        ("910B4", 20, 1500, 800, 96),
        ("910B4-1", 20, 1500, 1600, 168),
    ),
    *_chips(
        "A3",
        ("910_9391 910_9392", 24, 1850, 1600, 192),
        ("910_9381 910_9382", 24, 1800, 1600, 192),
        ("910_9372", 20, 1800, 1600, 192),
        ("910_9362", 20, 1500, 1600, 168),
    ),
    *_chips("310P", ("310P3", 8, 1060, 204, 16)),
    *_chips(
        "A5",
        ("950PR_957b 950PR_957c", 28, 1650, 1400, 112),
        ("950-32", 32, 1650, None, 128),  # the other 950PR and 950DT chips, by their number of cores
        ("950-36", 36, 1800, None, 128),
    ),
)


def chips_named(text: str) -> list[Chip]:
    """The chip or the family, however people write it: `Ascend 910b3`, `9382`, `A3`, `910B`."""
    key = _plain(text)
    family = {"910b": "a2", "910": "a3", "910c": "a3", "950": "a5", "950pr": "a5", "950dt": "a5"}.get(
        key, key
    )
    return [
        chip
        for chip in CHIPS
        if key in (_plain(chip.name), _plain(chip.name.partition("_")[2]) or None)
        or family == chip.family.lower()
    ]


def chips_chosen(text: str) -> list[Chip]:
    """What the user gave: a name, or peaks as in `peaks_text`."""
    if named := chips_named(text):
        return named
    match = _PEAKS.fullmatch("".join(text.lower().split()))
    try:
        peaks = [float(number) for number in match.groups()] if match else []
    except ValueError:
        peaks = []
    if peaks and all(0 < peak < math.inf for peak in peaks):
        return [Chip("", peaks[0], peaks[1])]
    remedy = _("Choose one of {chips}, or enter the 16-bit and memory peaks like this: {example}")
    names = _(", ").join(chip.name for chip in CHIPS)
    raise ViewerError(
        text, _("No such chip is known."), remedy.format(chips=names, example=peaks_text(280, 1600))
    )


def peaks_text(tflops: float, gb_per_s: float) -> str:
    return f"tflops={tflops:g},gb_per_s={gb_per_s:g}"


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower()).removeprefix("ascend")
