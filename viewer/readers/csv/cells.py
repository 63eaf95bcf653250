"""Turning columns of text into numbers, whichever way a spreadsheet wrote them."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from viewer.model.arrays import NONE, Floats, Int64s
from viewer.model.texts import Texts
from viewer.support.arrow import from_arrow

NOT_AVAILABLE = ("", "N/A", "n/a", "NA", "#N/A", "NaN", "nan", "null", "NULL", "None")

_WRAPPING = " \t\r\n\"'=\u00a0\u202f\u3000\ufeff\u200b"
# Bounded so that Arrow's 38-digit decimals hold whatever passes.
_EXACT_NUMBER = r"^\+?(\d{1,19}(\.\d{0,18})?|\d(\.\d{0,18})?[eE]\+?0?[01]?\d)$"
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$"
_MARKS = {".": r"\.", ",": ","}
_OTHER_MARK = {".": ",", ",": "."}
_GROUPED = {mark: re.compile(rf"-?[1-9]\d{{0,2}}({sign}\d{{3}})+") for mark, sign in _MARKS.items()}
_WITH_FRACTION = {
    mark: re.compile(rf"[-+]?[\d.,'’\s]*{sign}\d+([eE][-+]?\d+)?") for mark, sign in _MARKS.items()
}
_VOTES_NEEDED = 5


def proven_decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that some cell proves: "6,7" does, but "6,700" may have a thousands separator."""
    votes = dict.fromkeys(_MARKS, 0)
    for text in dict.fromkeys(cell.strip(_WRAPPING)[:80] for cell in cells):
        for mark in filter(text.__contains__, _MARKS):
            if not _GROUPED[mark].fullmatch(text):
                votes[mark] += bool(_WITH_FRACTION[mark].fullmatch(text))
            elif text.count(mark) > 1:
                votes[_OTHER_MARK[mark]] += 1
        if max(votes.values()) == _VOTES_NEEDED:
            break
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def to_floats(cells: pa.Array, mark: str) -> Floats:
    """NaN for what is not a number."""
    numbers = None
    if mark == ".":
        with suppress(pa.ArrowInvalid):
            numbers = pc.cast(cells, pa.float64())
    if numbers is None:
        numbers = pc.cast(_only(_plain(cells, mark), _NUMBER), pa.float64())
    values = from_arrow(numbers, np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def to_instants(cells: pa.Array, mark: str, scale: int) -> Int64s:
    """Exact nanoseconds from units of `scale` nanoseconds; NONE for what is not a time."""
    text = _only(pc.ascii_trim_whitespace(cells), _EXACT_NUMBER)
    if mark != "." or text.null_count > cells.null_count:
        text = _only(_plain(cells, mark), _EXACT_NUMBER)
    if len(text) == 0:
        return np.empty(0, np.int64)
    exact = pc.cast(text, pa.decimal128(38, len(str(scale)) - 1), safe=False)
    low, high = np.frombuffer(exact.buffers()[1], np.int64, 2 * len(exact)).reshape(-1, 2).T
    valid = from_arrow(exact.is_valid()) & (high == 0) & (low >= 0) & (low < 2**62)
    return np.where(valid, low, NONE)


def to_texts(batches: list[pa.Array]) -> Texts:
    """Dictionary-encoded batches as one column, without the vendor's quotes and with "" for N/A."""
    if not batches:
        return Texts.blank(0)
    whole = pa.chunked_array(batches).unify_dictionaries().combine_chunks()
    return Texts.picked(map(clean_text, whole.dictionary.to_pylist()), from_arrow(whole.indices, NONE))


def clean_text(text: str) -> str:
    text = unicodedata.normalize("NFC", text).strip().strip('"')
    return "" if text in NOT_AVAILABLE else text


def _plain(cells: pa.Array, mark: str) -> pa.Array:
    """With a decimal point and no thousands separators. A separator out of place is left, to be refused."""
    text = pc.utf8_trim(pc.utf8_normalize(cells, "NFKC"), _WRAPPING)
    separator = f"[{_OTHER_MARK[mark]} '’]"
    grouped = pc.match_substring_regex(text, rf"^-?\d{{1,3}}({separator}\d{{3}})+({_MARKS[mark]}\d*)?$")
    text = pc.if_else(grouped, pc.replace_substring_regex(text, separator, ""), text)
    return pc.replace_substring(text, ",", ".") if mark == "," else text


def _only(text: pa.Array, pattern: str) -> pa.Array:
    return pc.if_else(pc.match_substring_regex(text, pattern), text, pa.nulls(1, pa.string())[0])
