"""The table that readers, analyses and views hand one another: named columns of NumPy arrays.

It does the little that they need of pandas, whose import alone takes a fifth of the time to a verdict on a
usual trace. `viewer.api` turns it into a DataFrame for those who ask for one.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from viewer.model.arrays import NONE, Int64s, Selection
from viewer.model.groups import Groups
from viewer.model.texts import Texts

Values = NDArray[Any] | Texts
_NOT_RECORDED = {"b": False, "i": NONE, "f": np.nan, "O": ""}  # by the kind of array


@dataclass(init=False, eq=False)
class Rows:
    """Never changed once made. Rows that are chosen from others keep their `numbers`."""

    columns: dict[str, Values]
    _numbers: Int64s | None

    def __init__(self, columns: Mapping[str, Any] | None = None, numbers: Int64s | None = None) -> None:
        """A column is an array, a list, `Texts`, or one value for all rows."""
        given = {name: _as_column(values) for name, values in (columns or {}).items()}
        lengths = {len(values) for values in given.values() if isinstance(values, Texts) or values.ndim}
        if len(lengths) > 1:
            raise ValueError(f"columns differ in length: {sorted(lengths)}")
        count = lengths.pop() if lengths else 0
        self.columns = {
            name: values if isinstance(values, Texts) or values.ndim else np.full(count, values)
            for name, values in given.items()
        }
        self._numbers = numbers

    @classmethod
    def of(cls, records: Sequence[Mapping[str, Any]]) -> "Rows":
        return cls({name: [record[name] for record in records] for name in (records[0] if records else ())})

    @classmethod
    def stacked(cls, parts: Sequence["Rows"]) -> "Rows":
        """One below the other. Where a part lacks a column, that reads "", NONE, NaN or false."""
        if len(parts) == 1:
            return parts[0].renumbered()
        examples = {name: values for part in parts for name, values in part.columns.items()}
        return cls({name: _joined(parts, name, example) for name, example in examples.items()})

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    @overload
    def __getitem__(self, key: str) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, key: Selection) -> "Rows": ...
    def __getitem__(self, key: str | Selection) -> "NDArray[Any] | Rows":
        """A column by its name, or some rows. For a long column of text, `texts` is far quicker."""
        if isinstance(key, str):
            values = self.columns[key]
            return values.spelled_out() if isinstance(values, Texts) else values
        if not isinstance(key, slice) and key.dtype == bool:
            key = np.flatnonzero(key)
        return Rows({name: values[key] for name, values in self.columns.items()}, self.numbers[key])

    @property
    def empty(self) -> bool:
        return not len(self)

    @property
    def numbers(self) -> Int64s:
        return np.arange(len(self)) if self._numbers is None else self._numbers

    @property
    def coded_texts(self) -> dict[str, Texts]:
        return {name: values for name, values in self.columns.items() if isinstance(values, Texts)}

    def texts(self, name: str) -> Texts:
        values = self.columns[name]
        return values if isinstance(values, Texts) else Texts.of(values)

    def row(self, position: int | np.integer[Any]) -> dict[str, Any]:
        return {
            name: values[position] if isinstance(values, Texts) else values.item(int(position))
            for name, values in self.columns.items()
        }

    def tuples(self, *names: str) -> Iterator[tuple[Any, ...]]:
        return zip(*(self[name].tolist() for name in names), strict=True)

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self, row, strict=True)) for row in self.tuples(*self)]

    def having(self, **values: object) -> "Rows":
        chosen = np.ones(len(self), bool)
        for name, value in values.items():
            chosen &= self.columns[name] == value
        return self[chosen]

    def largest(self, count: int, name: str) -> "Rows":
        return self[np.argsort(-self[name], kind="stable")[:count]]

    def only(self, *names: str) -> "Rows":
        return Rows({name: self.columns[name] for name in names}, self._numbers)

    def without(self, *names: str) -> "Rows":
        return self.only(*(name for name in self if name not in names))

    def assign(self, **columns: Any) -> "Rows":
        return Rows(self.columns | columns, self._numbers)

    def renumbered(self) -> "Rows":
        return Rows(self.columns)

    def sorted_by(self, *names: str) -> "Rows":
        """Numbered anew. A minus before a name puts the largest first. Ties keep their order; NaN is last."""
        keys = [-self._key(name[1:]) if name[0] == "-" else self._key(name) for name in reversed(names)]
        return self[np.lexsort(keys)].renumbered()

    def groups(self, *names: str) -> Groups:
        return Groups(*map(self._key, names))

    def gathered(self, *keys: str, **figures: Callable[[Groups, NDArray[Any]], NDArray[Any]]) -> "Rows":
        """A row for each group, as in `kernels.gathered("type", duration_ns=Groups.sum)`."""
        groups = self.groups(*keys)
        columns = {name: figure(groups, self[name]) for name, figure in figures.items()}
        return Rows(self.only(*keys)[groups.first].columns | columns)

    def _key(self, name: str) -> NDArray[Any]:
        values = self.columns[name]
        return self.texts(name).codes if isinstance(values, Texts) or values.dtype == object else values


def _as_column(values: Any) -> Values:
    if isinstance(values, Texts):
        return values
    if isinstance(values, np.ndarray):
        return values.astype(object) if values.dtype.kind == "U" else values
    is_text = isinstance(values, Iterable) and isinstance(next(iter(values), ""), str)
    return np.array(values, object if is_text else None)


def _joined(parts: Sequence[Rows], name: str, example: Values) -> Values:
    if isinstance(example, Texts):
        return Texts.joined([part.texts(name) if name in part else Texts.blank(len(part)) for part in parts])
    missing = _NOT_RECORDED[example.dtype.kind]
    return np.concatenate(
        [part[name] if name in part else np.full(len(part), missing, example.dtype) for part in parts]
    )
