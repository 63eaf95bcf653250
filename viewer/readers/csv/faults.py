"""Keeping count of the rows and cells of a table that could not be read."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from viewer.model.arrays import Bools
from viewer.readers.csv.batches import Batch
from viewer.readers.csv.cells import NOT_AVAILABLE
from viewer.readers.csv.layout import Layout
from viewer.support.arrow import from_arrow, texts_to_arrow
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_, _
from viewer.support.notice import Notice

_BROKEN_ROWS = N_("{file} is cut short or damaged. Rows left out: {count:,}.")
_UNREADABLE_ROWS = N_(
    'Rows of {file} that could not be read and are left out: {count:,}. In one, "{column}" is "{value}".'
)
_UNREADABLE_CELLS = N_(
    'Cells of {file} that are not numbers and count as not recorded: {count:,}. One "{column}" is "{value}".'
)


class Faults:
    def __init__(self, path: Path, layout: Layout) -> None:
        self._path = path
        self._layout = layout
        self._cells = 0
        self._examples: dict[str, dict[str, str]] = {}
        self.rows = 0

    def rows_lost(self, batch: Batch, position: int, lost: Bools) -> None:
        """Empty rows are no loss, and nor is the header where files were joined end to end."""
        if lost.any():
            filled = [
                _other_than(text, ["", self._layout.cells[at].strip()])
                for at, text in batch.columns.items()
                if text.type == pa.string()
            ]
            self.rows += self._note(_UNREADABLE_ROWS, batch, position, lost & np.any(filled, axis=0))

    def cells_lost(self, batch: Batch, position: int, lost: Bools) -> None:
        """The vendor marks what it does not know with N/A or a negative number."""
        text = batch.columns[position]
        if lost.sum() > text.null_count:
            signed = from_arrow(pc.starts_with(text, "-"))
            unread = lost & ~signed & _other_than(text, list(NOT_AVAILABLE))
            self._cells += self._note(_UNREADABLE_CELLS, batch, position, unread)

    def notices(self) -> tuple[Notice, ...]:
        counts = {_UNREADABLE_ROWS: self.rows, _UNREADABLE_CELLS: self._cells}
        if _UNREADABLE_ROWS not in self._examples:
            counts[_BROKEN_ROWS] = counts.pop(_UNREADABLE_ROWS)
        return tuple(
            Notice(text, file=self._path.name, count=count, **self._examples.get(text, {}))
            for text, count in counts.items()
            if count
        )

    def no_rows(self) -> ViewerError:
        if example := self._examples.get(_UNREADABLE_ROWS):
            cause = _('No row could be read: "{column}" holds "{value}", which is not a usable number.')
            return ViewerError(
                self._path, cause.format(**example), _("Open the file as the profiler wrote it.")
            )
        return ViewerError(
            self._path,
            _("The table has a header but no whole row."),
            _("Copy it again from where it was made."),
        )

    def _note(self, text: str, batch: Batch, position: int, faulty: Bools) -> int:
        if faulty.any():
            cell = batch.columns[position][int(faulty.argmax())].as_py() or ""
            example = {"column": self._layout.cells[position].strip()[:80], "value": cell.strip()[:40]}
            self._examples.setdefault(text, example)
        return int(faulty.sum())


def _other_than(text: pa.Array, values: list[str]) -> Bools:
    listed = pc.is_in(pc.utf8_trim_whitespace(text), texts_to_arrow(values))
    return ~from_arrow(pc.or_(listed, text.is_null()))
