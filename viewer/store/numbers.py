"""Numbers in a stored file that no measurement gives: NaN, infinities, and sizes that would overflow."""

from typing import Any

from msgspec import inspect

_LARGEST = 2**63
_SMALLEST = 1e-30
_UNKNOWN = object()


def without_wild_numbers(document: Any, kind: type, dropped: list[str]) -> Any:
    """Each is left out, and so is an object that cannot do without it. `dropped` gets their keys."""
    if not _holds_wild(document):
        return document
    tamed = _tamed(document, inspect.type_info(kind), "", dropped)
    return {} if tamed is _UNKNOWN else tamed


def _holds_wild(value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        return any(map(_holds_wild, value.values() if isinstance(value, dict) else value))
    return isinstance(value, int | float) and value != 0 and not _SMALLEST < abs(value) < _LARGEST


def _tamed(value: Any, kind: inspect.Type | None, key: str, dropped: list[str]) -> Any:
    if isinstance(kind, inspect.UnionType):
        kind = next(member for member in kind.types if not isinstance(member, inspect.NoneType))
    if isinstance(value, dict):
        fields = {field.name: field for field in getattr(kind, "fields", ())}
        members = {
            name: _tamed(member, fields[name].type if name in fields else None, name, dropped)
            for name, member in value.items()
        }
        if any(field.required and members.get(name) is _UNKNOWN for name, field in fields.items()):
            return _UNKNOWN
        return {name: member for name, member in members.items() if member is not _UNKNOWN}
    if isinstance(value, list | tuple):
        items = (_tamed(item, getattr(kind, "item_type", None), key, dropped) for item in value)
        return [item for item in items if item is not _UNKNOWN]
    if _holds_wild(value):
        dropped.append(key)
        return _UNKNOWN
    return value
