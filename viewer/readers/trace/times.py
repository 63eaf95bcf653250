"""Microseconds as written in a trace, to exact nanoseconds."""

from collections.abc import Sequence
from decimal import Decimal

import msgspec
import numpy as np

from viewer.model.arrays import Int64s

NO_TIME = int(np.iinfo(np.int64).min)
# Far enough from the end of int64 that a time, a base and a duration can be added. It is in the year 2116.
LATEST_NS = 1 << 62

_LONGEST_US = 1e14
_WHOLE_DIGITS = 16
_FRACTION_DIGITS = 9
_POWERS = 10 ** np.arange(_FRACTION_DIGITS + 1, dtype=np.int64)
_ALL_BUT_DIGITS_AND_COMMA = bytes(range(256)).translate(None, b"0123456789,")
_DOT_TO_COMMA = bytes.maketrans(b".", b",")


def parse_times(texts: Sequence[msgspec.Raw]) -> Int64s:
    """Each text is a JSON value: a number, or a number in a string. NO_TIME for anything else."""
    if not texts:
        return np.empty(0, np.int64)
    joined = b",".join(texts).translate(None, b'" ') + b","
    times = _uniform_decimals(joined, len(texts))
    if times is None:
        times = _plain_decimals(joined, len(texts))
    return np.array([_any_number(bytes(text)) for text in texts], np.int64) if times is None else times


def parse_durations(values: Sequence[float | str | None]) -> Int64s:
    """A double holds any real duration to the nanosecond. NO_TIME where it is absent or negative."""
    try:
        microseconds = np.fromiter(values, np.float64, len(values))
    except (TypeError, ValueError):
        microseconds = np.array([_float(value) for value in values])
    sound = (microseconds >= 0) & (microseconds < _LONGEST_US)
    return np.where(sound, np.rint(np.where(sound, microseconds, 0) * 1000).astype(np.int64), NO_TIME)


def _uniform_decimals(text: bytes, count: int) -> Int64s | None:
    """The usual case: all of one width, with three decimals, so that the digits are the nanoseconds."""
    width = text.index(b",") + 1
    if (
        not len("0.000,") <= width <= _WHOLE_DIGITS + len(".000,")
        or len(text) != width * count
        or text[width - 1 :: width] + text[width - 5 :: width] != b"," * count + b"." * count
    ):
        return None
    digits = text.translate(None, _ALL_BUT_DIGITS_AND_COMMA)
    if len(digits) != (width - 1) * count or digits.count(b",") != count:
        return None
    times = np.fromstring(digits[:-1], np.uint64, sep=",")
    return times.view(np.int64) if times.max() < LATEST_NS else None


def _plain_decimals(text: bytes, count: int) -> Int64s | None:
    """None unless the text is `count` unsigned decimals, each followed by a comma."""
    if text.translate(None, b"0123456789.,"):
        return None
    characters = np.frombuffer(text, np.uint8)
    marks = np.flatnonzero(characters < ord("0"))
    digits = np.diff(marks, prepend=-1) - 1
    is_dot = characters[marks] == ord(".")
    is_fraction = np.roll(is_dot, 1)
    if (
        len(marks) - np.count_nonzero(is_dot) != count
        or (is_dot & is_fraction).any()
        or ((digits < 1) | (digits > np.where(is_fraction, _FRACTION_DIGITS, _WHOLE_DIGITS))).any()
    ):
        return None
    parts = np.fromstring(text[:-1].translate(_DOT_TO_COMMA), np.int64, sep=",")
    whole = parts[~is_fraction]
    scale = _POWERS[digits[is_fraction]]
    times: Int64s = whole * 1000
    times[is_dot[~is_fraction]] += (parts[is_fraction] * 1000 + scale // 2) // scale
    times[whole >= LATEST_NS // 1000] = NO_TIME
    return times


def _any_number(text: bytes) -> int:
    try:
        microseconds = Decimal(text.strip(b'"').replace(rb"\t", b"").decode())
        if abs(microseconds) < LATEST_NS // 1000:
            return int((microseconds * 1000).to_integral_value("ROUND_HALF_UP"))
    except (ArithmeticError, ValueError):
        pass
    return NO_TIME


def _float(value: float | str | None) -> float:
    try:
        return np.nan if value is None else float(value)
    except ValueError:
        return np.nan
