"""The best possible step: what the chip's peaks allow, and where the rest of a measured step goes."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from viewer.analysis.absences import why_no_kernels
from viewer.analysis.ledger.rows import clipped, stretches
from viewer.analysis.lookup import totals_by
from viewer.analysis.operators.pipes import SMALL_KERNEL_NS
from viewer.analysis.parts.times import elapsed_of, not_recorded, rows_in
from viewer.analysis.profile import Profile
from viewer.analysis.roofline.calls import Calls, calls_of
from viewer.analysis.roofline.chip import Hardware, find_hardware
from viewer.analysis.roofline.table import peak_factors, roof_ns
from viewer.analysis.steps.statistics import served, step_span, steps_in, typical_row
from viewer.model.arrays import NONE, Bools, Int8s, Int64s, Span
from viewer.model.causes import Phase, StepKind
from viewer.model.groups import sum_per_group
from viewer.model.parts import PARTS, Part
from viewer.model.rows import Rows
from viewer.support.i18n import N_, _


class Share(StrEnum):
    """The shares of a measured step, which add up to it."""

    FLOOR = "floor"
    BELOW_ROOF = "below_roof"
    SMALL_KERNELS = "small_kernels"
    UNRATED = "unrated"
    COMMUNICATION = "communication"
    IDLE = "idle"

    @property
    def label(self) -> str:
        return _(_TEXTS[self][0])

    @property
    def definition(self) -> str:
        return _(_TEXTS[self][1])


_TEXTS = {
    Share.FLOOR: (N_("Floor"), N_("What the kernels with exact shapes would take at the chip's peaks.")),
    Share.BELOW_ROOF: (N_("Below the roof"), N_("What those kernels take beyond that.")),
    Share.SMALL_KERNELS: (N_("Small kernels"), N_("Kernels under 10 µs, whose time is mostly their start.")),
    Share.UNRATED: (
        N_("No known roof"),
        N_("Attention, experts and other kernels whose shapes do not tell their work."),
    ),
    Share.COMMUNICATION: (N_("Communication"), N_("Communication that no computing hides.")),
    Share.IDLE: (N_("Idle"), N_("No kernel runs.")),
}


@dataclass(frozen=True)
class MeasuredStep:
    """A typical step, without stalls. Where no steps are known it is all the kernels, of no kind or row."""

    kind: StepKind | None
    row: int | None  # of `Profile.steps`
    span: Span | None
    wall_ns: int
    calls: Calls
    part: Int8s  # this and the next for each of `calls.rows`
    elapsed: Int64s

    @property
    def parts(self) -> dict[Part, int]:
        """Largest first."""
        times = sum_per_group(self.part, self.elapsed, len(PARTS))
        return {PARTS[code]: int(times[code]) for code in np.argsort(-times, kind="stable") if times[code]}


@dataclass(frozen=True)
class Floor:
    step: MeasuredStep
    hardware: Hardware
    shares: dict[Share, int]
    weight_bytes: int  # of the products with exact shapes; the routed experts' are not known
    weights_ns: int  # to read them
    arithmetic_ns: int  # of the same products
    beaten: bool  # the step is quicker than the peaks allow, so they are wrong, or the cache holds the model

    @property
    def floor_ns(self) -> int:
        return self.shares[Share.FLOOR]


def step_kinds(profile: Profile, span: Span | None = None) -> list[StepKind | None]:
    """The kinds of step that ran kernels, the costliest first; or None alone, for all the kernels."""
    steps = served(steps_in(profile, span))
    steps = steps[steps["kernels"] > 0]
    return [StepKind(kind) for kind in totals_by(steps.texts("kind"), steps["wall_ns"])] or [None]


def measure_step(profile: Profile, kind: StepKind | None, span: Span | None = None) -> MeasuredStep:
    row, wall = None, 0
    if kind is not None:
        steps = steps_in(profile, span)
        row = typical_row(steps[(steps["kind"] == kind) & (steps["kernels"] > 0)])
        span, wall = step_span(profile, row), int(profile.steps["wall_ns"][row])
    elif profile.activity:
        window = profile.activity.window
        wall = (Span(*np.clip(span, *window).tolist()) if span else window).length
    rows, wall = rows_in(profile, span), wall - not_recorded(profile, span).total - _stalled_ns(profile, span)
    elapsed = elapsed_of(profile, rows, span)
    calls, part = calls_of(profile.rank.kernels, rows), profile.parts.part[rows]
    return MeasuredStep(kind, row, span, max(wall, int(elapsed.sum())), calls, part, elapsed)


def _stalled_ns(profile: Profile, span: Span | None) -> int:
    """Idle time that is no steady cost. The only step of its kind may be the one that stalled."""
    if (ledger := clipped(profile.ledger, span)) is None or not ledger.stall.any():
        return 0
    stalled = ledger.stall & (ledger.gap != NONE) & (ledger.phase != Phase.WAITING_FOR_WORK.code)
    return stretches(ledger, stalled).total


def floor_of(step: MeasuredStep, hardware: Hardware) -> Floor | None:
    """None without the chip's peaks, or without a product whose shapes tell its work."""
    table, group, chip = step.calls.table, step.calls.group, hardware.fastest
    products = exact_products(table)
    if chip is None or not chip.gb_per_s or products.empty:
        return None
    talks = step.part == Part.COMMUNICATION.code
    roof = np.where(talks, np.nan, roof_ns(table, chip)[group])
    least = np.fmin(np.nan_to_num(roof), step.elapsed).astype(np.int64)
    rest = step.elapsed - least
    small = ~talks & ((table["total_ns"] / table["count"])[group] < SMALL_KERNEL_NS)
    shares = {
        Share.FLOOR: least.sum(),
        Share.BELOW_ROOF: rest[~small & ~np.isnan(roof)].sum(),
        Share.SMALL_KERNELS: rest[small].sum(),
        Share.UNRATED: rest[~small & ~talks & np.isnan(roof)].sum(),
        Share.COMMUNICATION: rest[talks].sum(),
        Share.IDLE: step.wall_ns - step.elapsed.sum(),
    }
    weights = (products["weight_bytes"] * products["count"]).sum()
    arithmetic = np.nansum(products["flops"] * products["count"] / peak_factors(products)) / (
        1000 * chip.tflops
    )
    beaten = np.nansum(roof_ns(products, chip) * products["count"]) > products["total_ns"].sum()
    return Floor(
        step,
        hardware,
        {share: int(time) for share, time in shares.items()},
        int(weights),
        round(weights / chip.gb_per_s),
        round(arithmetic),
        bool(beaten),
    )


def floors(profile: Profile, span: Span | None = None) -> list[Floor]:
    """One for each kind of step that has one, the costliest kind first."""
    hardware = find_hardware(profile)
    if why_no_floor(profile, hardware):
        return []
    found = (floor_of(measure_step(profile, kind, span), hardware) for kind in step_kinds(profile, span))
    return [floor for floor in found if floor]


def why_no_roofline(profile: Profile) -> str | None:
    kernels = profile.rank.kernels
    if kernels.empty:
        return why_no_kernels(profile)
    if profile.rank.info.device_kind != "NPU":
        return _("A GPU's trace does not record the shapes of its kernels, so their work is not known.")
    if (kernels.texts("input_shapes") == "").all() or (kernels.texts("input_types") == "").all():
        return _(
            "Shapes and data types were not recorded. Profile with profiler_level=ProfilerLevel.Level1, and "
            "keep kernel_details.csv."
        )
    return None


def why_no_floor(profile: Profile, hardware: Hardware) -> str | None:
    if why := why_no_roofline(profile):
        return why
    if hardware.fastest is None:
        return _("The floor needs the chip's peaks. Choose the chip, or enter its peaks.")
    return None


def exact_products(calls: Rows) -> Rows:
    sized: Bools = np.isfinite(calls["weight_bytes"]) & np.isfinite(calls["bytes"])
    return calls[sized].having(capacity="")
