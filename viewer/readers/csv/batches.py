"""A table's cells as text, a few thousand rows at a time."""

import csv
import io
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv

from viewer.readers.csv.cells import NOT_AVAILABLE
from viewer.readers.csv.layout import LONGEST_LINE, Layout, split_rows, text_lines
from viewer.readers.text_files import damaged, read_head
from viewer.support.arrow import texts_to_arrow
from viewer.support.i18n import _

_BLOCK_BYTES = 1 << 20
_BATCH_ROWS = 5_000


class Batch(NamedTuple):
    columns: dict[int, pa.Array]  # by position
    share_read: float
    broken_rows: int = 0


class Irregular(Exception):
    """The file is not UTF-8, or its rows differ in length."""


def regular_batches(path: Path, layout: Layout, positions: list[int], floats: set[int]) -> Iterator[Batch]:
    """The quick way, for a file as the vendor writes it. The columns in `floats` come as numbers."""
    if b"\0" in read_head(path, 256) or f'{layout.delimiter} "' in layout.body:
        raise Irregular
    names = [str(position) for position in range(len(layout.cells))]
    wanted = [names[position] for position in positions]
    size = max(path.stat().st_size, 1)
    try:
        with (
            pa.OSFile(os.fsencode(path)) as file,
            pyarrow.csv.open_csv(
                file,
                pyarrow.csv.ReadOptions(
                    column_names=names,
                    skip_rows=layout.header_line + 1,
                    block_size=_BLOCK_BYTES,
                    use_threads=False,
                ),
                pyarrow.csv.ParseOptions(delimiter=layout.delimiter, newlines_in_values=True),
                pyarrow.csv.ConvertOptions(
                    include_columns=wanted,
                    column_types={
                        names[at]: pa.float32() if at in floats else pa.string() for at in positions
                    },
                    null_values=list(NOT_AVAILABLE),
                    strings_can_be_null=True,
                ),
            ) as reader,
        ):
            for count, batch in enumerate(reader, 1):
                yield Batch(
                    dict(zip(positions, batch.columns, strict=True)), min(count * _BLOCK_BYTES / size, 1)
                )
    except pa.ArrowInvalid as error:
        raise Irregular from error


def irregular_batches(path: Path, layout: Layout, positions: list[int]) -> Iterator[Batch]:
    """The patient way. A row may lack its last cells, unless the file ends in the middle of it."""
    width, size = len(layout.cells), max(path.stat().st_size, 1)
    with path.open("rb") as file:
        lines = _Lines(path, file)
        rows = split_rows(islice(lines, layout.header_line + 1, None), layout.delimiter)
        while not lines.exhausted:
            whole: list[list[str]] = []
            broken = 0
            try:
                for row in islice(rows, _BATCH_ROWS):
                    cut = len(row) < width and not lines.last.endswith("\n") and any(map(str.strip, row))
                    if cut or any(map(str.strip, row[width:])):
                        broken += 1
                    else:
                        whole.append(row + [""] * (width - len(row)))
            except csv.Error:
                broken += 1
            columns = {
                position: texts_to_arrow((row[position].strip() for row in whole), blank_is_null=True)
                for position in positions
            }
            yield Batch(columns, file.tell() / size, broken)


class _Lines:
    def __init__(self, path: Path, file: io.BufferedReader) -> None:
        self._path = path
        self._lines = text_lines(file)
        self.last = ""
        self.exhausted = False

    def __iter__(self) -> Iterator[str]:
        for line in self._lines:
            if len(line) == LONGEST_LINE:
                raise damaged(self._path, _("a line is longer than 4 MB"))
            self.last = line
            yield line.replace("\x1a", "")
        self.exhausted = True
