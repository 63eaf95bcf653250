"""A column of text, in which each distinct text is stored once."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from viewer.model.arrays import NONE, Bools, Ints, Selection


@dataclass(frozen=True, eq=False)
class Texts:
    """Row i reads `names[codes[i]]`. The names are distinct, and rows sort and group in their order."""

    codes: Ints
    names: list[str]

    @classmethod
    def of(cls, values: Iterable[str], names: Iterable[str] | None = None) -> "Texts":
        """Unless they are given, the names are the values in alphabetical order."""
        listed = values.tolist() if isinstance(values, np.ndarray) else list(values)
        code = {name: code for code, name in enumerate(sorted(set(listed)) if names is None else names)}
        codes = np.fromiter(map(code.__getitem__, listed), _code_type(len(code)), len(listed))
        return cls(codes, [*map(str, code)])

    @classmethod
    def picked(cls, texts: Iterable[str], codes: Ints) -> "Texts":
        """`texts[codes]`, in which texts may repeat and the code NONE reads ""."""
        listed = [*texts, ""]
        return cls.of(listed, dict.fromkeys(listed))[codes]

    @classmethod
    def blank(cls, count: int) -> "Texts":
        return cls(np.zeros(count, np.int8), [""])

    @classmethod
    def joined(cls, parts: Sequence["Texts"]) -> "Texts":
        names = list(dict.fromkeys(name for part in parts for name in part.names))
        code = _codes_of(names)
        return cls(np.concatenate([part._coded_as(code) for part in parts]), names)

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[str]:
        return map(self.names.__getitem__, self.codes.tolist())

    @overload
    def __getitem__(self, rows: int | np.integer[Any]) -> str: ...
    @overload
    def __getitem__(self, rows: Selection) -> "Texts": ...
    def __getitem__(self, rows: int | np.integer[Any] | Selection) -> "str | Texts":
        if isinstance(rows, int | np.integer):
            return self.names[self.codes.item(int(rows))]
        return Texts(self.codes[rows], self.names)

    def __eq__(self, text: object) -> Bools:  # type: ignore[override]
        equal: Bools = self.codes == (self.names.index(text) if text in self.names else NONE)
        return equal

    def __ne__(self, text: object) -> Bools:  # type: ignore[override]
        return ~(self == text)

    def isin(self, texts: Collection[str]) -> Bools:
        return self.where(set(texts).__contains__)

    def where(self, test: Callable[[str], object], among: Selection = slice(None)) -> Bools:
        """Whether each row's text passes. Only the texts `among` some rows are tried, each of them once."""
        passes, tried = np.zeros(len(self.names), bool), self[among]._used()
        passes[tried] = [bool(test(self.names[code])) for code in tried]
        return passes.take(self.codes)

    def distinct(self) -> list[str]:
        return [self.names[code] for code in self._used()]

    def commonest(self) -> list[str]:
        """Several, if they are equally frequent."""
        counts = np.bincount(self.codes)
        return [self.names[code] for code in np.flatnonzero(counts == counts.max(initial=1))]

    def codes_in(self, names: Sequence[str]) -> Ints:
        """For each row, where its text stands among these names, or NONE."""
        return self._coded_as(_codes_of(names))

    def converted(self, convert: Callable[[str], str]) -> "Texts":
        """With only the names in use, in alphabetical order. Each is converted once."""
        used = self._used()
        new = Texts.of(convert(self.names[code]) for code in used)
        codes = np.zeros(len(self.names), new.codes.dtype)
        codes[used] = new.codes
        return Texts(codes.take(self.codes), new.names)

    def tidied(self) -> "Texts":
        return self.converted(str)

    def spelled_out(self) -> NDArray[np.object_]:
        if len(self.codes) < len(self.names):
            return np.array(list(self), object)
        return np.array(self.names, object)[self.codes]

    def _used(self) -> list[int]:
        used: list[int] = np.flatnonzero(np.bincount(self.codes)).tolist()
        return used

    def _coded_as(self, code: dict[str, int]) -> Ints:
        return np.array([code.get(name, NONE) for name in self.names], _code_type(len(code))).take(self.codes)


def _codes_of(names: Sequence[str]) -> dict[str, int]:
    return {name: code for code, name in enumerate(names)}


def _code_type(names: int) -> np.dtype[Any]:
    return np.min_scalar_type(NONE - names)
