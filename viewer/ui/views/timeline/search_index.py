"""All the text that the lanes show, ready to search. Each distinct text is tested once, off the UI thread."""

import re
from collections.abc import Sequence

import numpy as np

from viewer.analysis.search import Pattern, searchable
from viewer.model.arrays import NONE, Bools, Int32s, Int64s, Ints
from viewer.model.groups import ranked
from viewer.model.rank import Rank
from viewer.support.progress import Progress
from viewer.support.units import format_shapes
from viewer.ui.views.timeline.items import short_name
from viewer.ui.views.timeline.layout import Track
from viewer.ui.views.timeline.rows import BoxRow, SliceRow

_BLOCK = 1 << 16
_KERNEL_FACTS = ("type", "core", "input_shapes", "input_types", "output_shapes")  # as in the drawer
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3})")
_NOTHING = np.empty(0, np.int64)


class SearchIndex:
    def __init__(self, tracks: Sequence[Track], progress: Progress) -> None:
        self._rows = [row for track in tracks for row in track.rows if isinstance(row, BoxRow)]
        self._parts: list[_Labels | _Slices] = []
        for source in dict.fromkeys(row.source for row in self._rows):
            progress.check()
            rows = [row for row in self._rows if row.source is source]
            self._parts += [_Labels(row) for row in rows if not isinstance(row, SliceRow)]
            self._parts.append(_Slices(source.profile.rank, [r for r in rows if isinstance(r, SliceRow)]))

    def find(self, pattern: Pattern) -> dict[BoxRow, Int64s]:
        """The matching boxes of each row that has any, from the top of the timeline down."""
        found = {row: boxes for part in self._parts for row, boxes in part.find(pattern).items()}
        return {row: found[row] for row in self._rows if len(found.get(row, _NOTHING))}


class _Labels:
    """Of a row of steps, phases or the like."""

    def __init__(self, row: BoxRow) -> None:
        self._row = row
        self._codes, keys = ranked(row.label_keys())
        examples = np.empty(len(keys), np.int64)
        examples[self._codes] = np.arange(len(self._codes))
        self._codes = self._codes.astype(np.min_scalar_type(len(keys)))
        labels = map(row.searched_text, examples.tolist())
        self._texts = searchable(f"{label}\n{_THOUSANDS.sub('', label)}" for label in labels)

    def find(self, pattern: Pattern) -> dict[BoxRow, Int64s]:
        wanted = pattern.among(self._texts)
        return {self._row: np.flatnonzero(_each(wanted, self._codes))} if wanted.any() else {}


class _Slices:
    """A rank's slices: by their names, and kernels by their facts too."""

    def __init__(self, rank: Rank, rows: list[SliceRow]) -> None:
        self._kernels, names = rank.kernels, rank.slices.names
        # Only a Python frame is shown with its parts in another order.
        self._names = searchable(f"{name}\n{short_name(name)}" if "): " in name else name for name in names)
        self._names_in = {row: _distinct(row.codes, len(names)) for row in rows}
        self._facts = {
            column: searchable(
                f"{text}\n{format_shapes(text)}" if column.endswith("shapes") else text
                for text in self._kernels.texts(column).names
            )
            for column in _KERNEL_FACTS
        }

    def find(self, pattern: Pattern) -> dict[BoxRow, Int64s]:
        names, kernels = pattern.among(self._names), self._kernels_with(pattern)
        found: dict[BoxRow, Int64s] = {}
        for row, used in self._names_in.items():
            low, high = kernels.searchsorted([row.first, row.first + len(row.codes)])
            if names[used].all():
                found[row] = np.arange(len(row.codes))
            elif high > low or names[used].any():
                chosen = _each(names, row.codes)
                chosen[kernels[low:high] - row.first] = True
                found[row] = np.flatnonzero(chosen)
        return found

    def _kernels_with(self, pattern: Pattern) -> Int64s:
        """Their slices, sorted."""
        chosen = np.zeros(len(self._kernels), bool)
        for column, texts in self._facts.items():
            wanted = pattern.among(texts) & np.array([*map(bool, self._kernels.texts(column).names)], bool)
            if wanted.any():
                chosen |= _each(wanted, self._kernels.texts(column).codes)
        slices = self._kernels["slice"][chosen].astype(np.int64)
        return np.sort(slices[slices != NONE], kind="stable")


def _each(wanted: Bools, codes: Ints) -> Bools:
    """In blocks, because NumPy first widens the indexes, and a copy of millions is slow."""
    chosen = np.empty(len(codes), bool)
    for first in range(0, len(codes), _BLOCK):
        block = slice(first, first + _BLOCK)
        wanted.take(codes[block], out=chosen[block], mode="clip")  # the default mode copies once more
    return chosen


def _distinct(codes: Int32s, size: int) -> Int64s:
    used = np.zeros(size, bool)
    used[codes] = True
    return np.flatnonzero(used)
