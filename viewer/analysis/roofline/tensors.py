"""A kernel's inputs or outputs, from the vendor's three lists."""

import re
from itertools import zip_longest
from math import prod
from typing import NamedTuple

_SHAPE = re.compile(r"\d{1,12}(,\d{1,12}){0,15}")
_BITS_IN_NAME = re.compile(r"(?:U?INT|HIFLOAT|FLOAT|BF|BFLOAT|FP|COMPLEX)(\d{1,3})(?!\d)")
_BITS = {"FLOAT": 32, "DOUBLE": 64, "BOOL": 8, "HALF": 16}


class Tensor(NamedTuple):
    shape: tuple[int, ...]  # empty for a scalar, and for an optional input that was left out
    type: str  # without DT_
    format: str

    @property
    def elements(self) -> int:
        return prod(self.shape) if self.shape else 0

    @property
    def bits(self) -> int | None:
        match = _BITS_IN_NAME.match(self.type)
        return int(match[1]) if match else _BITS.get(self.type)

    @property
    def size(self) -> int | None:
        """In bytes, by the type shown, so that INT4 counts the same whether or not it is packed in INT32."""
        if not self.elements:
            return 0
        return -(-self.elements * self.bits // 8) if self.bits else None

    @property
    def plain_shape(self) -> tuple[int, ...]:
        """FRACTAL_NZ lists a matrix as four sizes of tiles. Some operators list it plainly all the same."""
        if "NZ" not in self.format or len(self.shape) < 4:
            return self.shape
        *batch, column_tiles, row_tiles, rows, columns = self.shape
        return (*batch, row_tiles * rows, column_tiles * columns)


def tensors_of(shapes: str, types: str, formats: str) -> list[Tensor] | None:
    """None unless every shape is a list of sizes: a dynamic graph lists -1, and a long list is cut."""
    tensors = []
    lists = ("".join(text.split()).strip('"').split(";") for text in (shapes, types, formats))
    for shape, data_type, layout in zip_longest(*lists, fillvalue=""):
        if shape and not _SHAPE.fullmatch(shape):
            return None
        sizes = tuple(map(int, shape.split(","))) if shape else ()
        tensors.append(Tensor(sizes, data_type.upper().removeprefix("DT_"), layout.upper()))
    return tensors


def total_size(tensors: list[Tensor]) -> int | None:
    sizes = [tensor.size for tensor in tensors]
    return None if None in sizes else sum(filter(None, sizes))
