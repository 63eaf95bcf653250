"""Numbers as people read them."""

import math

from viewer.support.i18n import _

US = 1_000
MS = 1_000_000
SECOND = 1_000_000_000

_TIME_UNITS = ((SECOND, "s"), (MS, "ms"), (US, "µs"), (1, "ns"))
_SIZE_UNITS = ((10**12, "TB"), (10**9, "GB"), (10**6, "MB"), (10**3, "kB"), (1, "B"))


def not_recorded() -> str:
    return _("not recorded")


def format_duration(ns: float | None) -> str:
    """Three significant digits: 10.4 ms."""
    return _scaled(ns, _TIME_UNITS)


def format_size(size_bytes: float | None) -> str:
    return _scaled(size_bytes, _SIZE_UNITS)


def format_share(share: float | None) -> str:
    """0.017 reads 1.7%. A part is never rounded to none or all."""
    if share is None or math.isnan(share):
        return not_recorded()
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1:
        return ">99.9%"
    return f"{share:.1%}" if share not in (0, 1) else f"{share:.0%}"


def format_count(count: int | None) -> str:
    return not_recorded() if count is None else f"{count:,}"


def format_shapes(shapes: str) -> str:
    """The vendor's `1,896;896` looks like two large numbers. `[1,896] [896]` does not."""
    return " ".join(f"[{shape}]" for shape in shapes.split(";") if shape)


def _scaled(value: float | None, units: tuple[tuple[int, str], ...]) -> str:
    if value is None or math.isnan(value):
        return not_recorded()
    if value == 0:
        return "0"
    size, unit = next((pair for pair in units if abs(value) >= pair[0] * 0.9995), units[-1])
    number = value / size
    decimals = 0 if size == 1 or abs(number) >= 99.95 else 1 if abs(number) >= 9.995 else 2
    return f"{number:,.{decimals}f} {unit}"
