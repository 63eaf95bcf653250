"""Dataclasses, arrays and tables in one file whose arrays are mapped, not read.

The file is a fixed head, a JSON outline, and the arrays. Unlike a pickle it holds no instructions: it can
only name data classes that this package has already imported, and their constructors are not run.
"""

import dataclasses
import json
import mmap
import struct
import sys
import zlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from viewer.support.notice import Notice

_MAGIC = b"ASCVIEW1"
_HEAD = struct.Struct("<8sQI")  # the magic, the outline's size, and the CRC of all after the head
_ALIGNMENT = 64
_PLAIN = (str, int, float, bool, type(None))
_ARRAY_KINDS = "biuf"
_CHECK_BYTES = 1 << 20


class Damaged(Exception):
    """The file is not what `pack` wrote."""


def pack(value: object, stream: BinaryIO) -> None:
    packer = _Packer()
    outline = json.dumps(packer.outline(value)).encode()
    outline += b" " * (-(_HEAD.size + len(outline)) % _ALIGNMENT)
    stream.write(bytes(_HEAD.size))
    parts = [outline, *packer.parts]
    with ThreadPoolExecutor(1) as thread:
        checksum = thread.submit(_checksum, parts)
        stream.writelines(parts)
    stream.seek(0)
    stream.write(_HEAD.pack(_MAGIC, len(outline), checksum.result()))


def unpack(path: Path, verify: bool = True) -> object:
    """The mapping is private, so nothing that is done to an array reaches the file."""
    with path.open("rb") as stream:
        try:
            magic, outline_size, checksum = _HEAD.unpack(stream.read(_HEAD.size))
            parts = iter(lambda: stream.read(_CHECK_BYTES), b"")
            if magic != _MAGIC or (verify and _checksum(parts) != checksum):
                raise Damaged
            mapped = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY))[_HEAD.size :]
            return _restore(json.loads(bytes(mapped[:outline_size])), mapped[outline_size:])
        except (struct.error, ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise Damaged from error


def _checksum(parts: Iterable[bytes | memoryview]) -> int:
    checksum = 0
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    return checksum


class _Packer:
    def __init__(self) -> None:
        self.parts: list[bytes | memoryview] = []
        self._size = 0

    def outline(self, value: Any) -> Any:
        """A plain value stands for itself; anything else becomes a list that starts with its kind."""
        if type(value) in _PLAIN:
            return value
        if isinstance(value, Enum):
            return ["enum", _class_name(value), value.name]
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray):
            return ["objects", self.outline(value.tolist())] if value.dtype == object else self._array(value)
        if isinstance(value, Notice):
            return ["notice", value.template, self.outline(value.values)]
        if dataclasses.is_dataclass(value):
            fields = [self.outline(getattr(value, field.name)) for field in dataclasses.fields(value)]
            return ["record", _class_name(value), fields]
        if isinstance(value, dict):
            return ["dict", self.outline(list(value)), self.outline(list(value.values()))]
        if isinstance(value, tuple):
            return [
                "tuple",
                _class_name(value) if hasattr(value, "_fields") else None,
                self.outline([*value]),
            ]
        if isinstance(value, list):
            plain = set(map(type, value)).issubset(_PLAIN)
            return ["plain", value] if plain else ["list", [self.outline(item) for item in value]]
        raise TypeError(f"cannot store a {type(value).__name__}")

    def _array(self, array: NDArray[Any]) -> list[Any]:
        if array.dtype.kind not in _ARRAY_KINDS:
            raise TypeError(f"cannot store an array of {array.dtype}")
        offset, padding = self._size, -array.nbytes % _ALIGNMENT
        self.parts += [np.ascontiguousarray(array).reshape(-1).view(np.uint8).data, bytes(padding)]
        self._size += array.nbytes + padding
        return ["array", array.dtype.str, array.shape, offset]


def _restore(outline: Any, data: memoryview) -> Any:
    match outline:
        case ["plain", list(items)]:
            return items
        case ["list", list(items)]:
            return [_restore(item, data) for item in items]
        case ["tuple", name, items]:
            return tuple.__new__(_known_class(name) if name else tuple, _restore(items, data))
        case ["dict", keys, values]:
            return dict(zip(_restore(keys, data), _restore(values, data), strict=True))
        case ["enum", name, member]:
            return _known_class(name).__members__[member]
        case ["notice", str(template), values]:
            return Notice(template, **_restore(values, data))
        case ["record", name, values]:
            record = object.__new__(_known_class(name))
            for field, value in zip(dataclasses.fields(record), values, strict=True):
                object.__setattr__(record, field.name, _restore(value, data))
            return record
        case ["array", str(dtype), shape, int(offset)] if np.dtype(dtype).kind in _ARRAY_KINDS:
            return np.frombuffer(data, dtype, int(np.prod(shape)), offset).reshape(shape)
        case ["objects", values]:
            return np.array(_restore(values, data), object)
        case list() | dict():
            raise Damaged
    return outline


def _class_name(value: object) -> str:
    return f"{type(value).__module__}:{type(value).__name__}"


def _known_class(name: str) -> Any:
    module, _colon, attribute = name.partition(":")
    found = vars(sys.modules[module])[attribute]
    if not isinstance(found, type) or not found.__module__.startswith("viewer."):
        raise Damaged
    if not (dataclasses.is_dataclass(found) or issubclass(found, Enum | tuple)):
        raise Damaged
    return found
