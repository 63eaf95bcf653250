"""Finding a table's header, its delimiter and its kind from the first lines of a file."""

import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

from viewer.readers.csv.columns import SCHEMAS, Title, locate_columns, missing_columns, parse_title
from viewer.readers.source import FileKind
from viewer.support.text import decode

_DELIMITERS = ",;\t|"
HEADER_LINES = 50
LONGEST_HEADER = 20_000
HEADER_WORDS = re.compile("duration|total|computing|allocation", re.IGNORECASE)
_SAMPLE_ROWS = 200
LONGEST_LINE = 1 << 22


@dataclass(frozen=True)
class Layout:
    kind: FileKind
    delimiter: str
    header_line: int  # counted from 0
    cells: list[str]  # the header as written
    titles: list[Title]
    body: str  # the text that follows the header, as far as it was read

    def sample(self) -> list[list[str]]:
        """The first whole rows."""
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows += islice(split_rows(io.StringIO(self.body, newline=None), self.delimiter), _SAMPLE_ROWS)
        return rows if len(rows) < 2 or self.body.endswith(("\n", "\r")) else rows[:-1]

    def sample_of(self, name: str) -> list[str]:
        position = locate_columns(self.kind, self.titles).get(name)
        return [row[position] for row in self.sample() if position is not None and position < len(row)]


def split_rows(lines: Iterator[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def text_lines(file: io.BufferedReader) -> Iterator[str]:
    """Lines of bounded length, each decoded by itself, since only a few may show that a file is GBK."""
    encoding = json.detect_encoding(file.peek(4))
    narrow = encoding.startswith("utf-8")
    text = io.TextIOWrapper(file, "latin-1" if narrow else encoding, "replace")
    try:
        for line in iter(partial(text.readline, LONGEST_LINE), ""):
            yield decode(line.encode("latin-1")) if narrow and not line.isascii() else line
    finally:
        if not file.closed:
            text.detach()


def find_layout(head: bytes, *, within_limits: bool = True) -> Layout | None:
    for number, delimiter, cells, lines in _possible_headers(head, within_limits):
        titles = [parse_title(cell) for cell in cells]
        for kind in SCHEMAS:
            if not missing_columns(kind, titles):
                return Layout(kind, delimiter, number, cells, titles, "".join(lines[number + 1 :]))
    return None


def columns_lacking(head: bytes) -> list[str]:
    """For a table that is nearly a kernel or an operator table, the columns that it would need."""
    for _number, _delimiter, cells, _lines in _possible_headers(head):
        titles = [parse_title(cell) for cell in cells]
        kinds = (FileKind.KERNELS, FileKind.OPERATOR_TOTALS)
        nearest = max(kinds, key=lambda kind: len(locate_columns(kind, titles)))
        if len(locate_columns(nearest, titles)) >= 4:
            return missing_columns(nearest, titles)
    return []


def _possible_headers(
    head: bytes, within_limits: bool = True
) -> Iterator[tuple[int, str, list[str], list[str]]]:
    lines = list(text_lines(io.BufferedReader(io.BytesIO(head))))
    for number, line in enumerate(lines[:HEADER_LINES] if within_limits else lines):
        delimiter = max(_DELIMITERS, key=line.count)
        if delimiter in line and (len(line) < LONGEST_HEADER or not within_limits):
            if not (within_limits or HEADER_WORDS.search(line)):
                continue
            with suppress(csv.Error):
                yield number, delimiter, next(split_rows(iter([line.rstrip("\r\n")]), delimiter)), lines
